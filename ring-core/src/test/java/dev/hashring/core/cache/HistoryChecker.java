package dev.hashring.core.cache;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Records a simulation's calls, and checks each read against the cache's guarantees. Events are
 * ordered by a counter, since many happen at the same virtual time.
 */
final class HistoryChecker {
  private static final long MAX_STALENESS_MILLIS = 5000;

  /** A put, remove or clear. Its end is infinite while it runs. */
  static final class Write {
    final SimulatedProcess process;
    final long start;
    long end = Long.MAX_VALUE;
    long endMillis;

    Write(SimulatedProcess process, long start) {
      this.process = process;
      this.start = start;
    }
  }

  /**
   * A value that {@code put} stored, or if that is null, that a loader read at {@code loadTime}.
   */
  private record Value(int id, String key, Write put, long loadTime) {
    /** Returns the time after which a write certainly replaces this value. */
    long getOriginTime() {
      return put == null ? loadTime : put.end;
    }
  }

  /** The start of a read. */
  record Read(SimulatedProcess process, long start, long startMillis) {}

  private record Hit(Read read, long end, Value value) {}

  final List<String> violations = new ArrayList<>();
  long hitCount;
  long maxStalenessMillis;

  private final SimulatedCluster cluster;
  private final boolean allowsStaleness;
  private final List<Value> values = new ArrayList<>();
  private final Map<String, List<Write>> writesByKey = new HashMap<>();
  private final Map<String, Hit> lastHitByKey = new HashMap<>();
  private long time;

  /** Creates a checker that, if {@code allowsStaleness}, applies the bound for failures. */
  HistoryChecker(SimulatedCluster cluster, boolean allowsStaleness) {
    this.cluster = cluster;
    this.allowsStaleness = allowsStaleness;
  }

  /** Runs {@code call} as a write of {@code keys}. */
  void recordWrite(SimulatedProcess process, Collection<String> keys, Consumer<Write> call) {
    Write write = new Write(process, ++time);
    keys.forEach(key -> writesByKey.computeIfAbsent(key, unused -> new ArrayList<>()).add(write));
    call.accept(write);
    write.end = ++time;
    write.endMillis = cluster.getMillis();
  }

  /** Returns a unique value, for {@code put} or, with null, for a loader that reads it now. */
  byte[] createValue(String key, Write put) {
    values.add(new Value(values.size(), key, put, ++time));
    return ByteBuffer.allocate(Integer.BYTES).putInt(values.size() - 1).array();
  }

  Read startRead(SimulatedProcess process) {
    return new Read(process, ++time, cluster.getMillis());
  }

  void checkRead(Read read, String key, byte[] bytes) {
    if (bytes == null) {
      return;
    }
    Value value = values.get(ByteBuffer.wrap(bytes).getInt());
    if (!value.key.equals(key)) {
      addViolation(read, value, "it belongs to another key than " + key);
    } else if (value.loadTime < read.start) {
      hitCount++;
      for (Write write : writesByKey.getOrDefault(key, List.of())) {
        if (write.start > value.getOriginTime() && write.end < read.start) {
          checkStaleRead(read, value, write);
        }
      }
      checkConvergence(new Hit(read, ++time, value));
    }
  }

  private void checkStaleRead(Read read, Value value, Write write) {
    long excusedUntilMillis =
        Math.max(
            write.process.excusedUntilMillis,
            value.put == null ? 0 : value.put.process.excusedUntilMillis);
    long stalenessMillis = read.startMillis - Math.max(write.endMillis, excusedUntilMillis);
    maxStalenessMillis = Math.max(maxStalenessMillis, stalenessMillis);
    if (read.process == write.process && !isLatePutOfAnotherProcess(value, write)) {
      addViolation(read, value, "its own process replaced it at " + write.endMillis);
    } else if (!allowsStaleness || stalenessMillis > MAX_STALENESS_MILLIS) {
      addViolation(read, value, "it was replaced at " + write.endMillis);
    }
  }

  /** Such a put arrives after the write, which therefore has not replaced it on the server. */
  private boolean isLatePutOfAnotherProcess(Value value, Write write) {
    return allowsStaleness && value.put != null && value.put.process != write.process;
  }

  /** Once two concurrent puts have settled, reads must agree on which came last. */
  private void checkConvergence(Hit hit) {
    Hit previous = lastHitByKey.put(hit.value.key, hit);
    if (previous != null
        && previous.end < hit.read.start
        && !previous.value.equals(hit.value)
        && isSettled(previous.value, previous.read)
        && isSettled(hit.value, previous.read)) {
      addViolation(hit.read, hit.value, "an earlier read saw value " + previous.value.id);
    }
  }

  private boolean isSettled(Value value, Read read) {
    Write put = value.put;
    return put != null
        && put.end < read.start
        && (!allowsStaleness
            || read.startMillis - Math.max(put.endMillis, put.process.excusedUntilMillis)
                > MAX_STALENESS_MILLIS);
  }

  private void addViolation(Read read, Value value, String reason) {
    violations.add(
        "a read of "
            + value.key
            + " at "
            + read.startMillis
            + " ms returned value "
            + value.id
            + ", but "
            + reason);
  }
}
