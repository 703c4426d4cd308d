package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.formatString;

import dev.hashring.bench.SharedHistory.Counter;
import dev.hashring.bench.SharedHistory.Read;
import dev.hashring.bench.SharedHistory.Write;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * Checks the stale reads of a soak against the cache's three guarantees, given its outages and the
 * interruptions of its clients. Thread-safe.
 *
 * <p>The only exemption is for a writer that is killed or paused while it has a pending
 * invalidation. The soak always leaves the processes a server in common, and allows {@code INFO}.
 */
final class StalenessChecker {
  private static final long MAX_STALENESS_NANOS = Duration.ofSeconds(5).toNanos();

  /**
   * A process reaches a server again only at its next poll, and a topology that was appended just
   * before the recovery takes a log lease to propagate.
   */
  private static final long RECOVERY_NANOS = Duration.ofSeconds(3).toNanos();

  private static final int MAX_EXAMPLES = 10;

  /** The classes of stale reads, from the least severe. */
  enum Verdict {
    WITHIN_BOUND,
    EXEMPT,
    /** Breaks the first guarantee. */
    WITHOUT_OUTAGE,
    /** Breaks the third guarantee. */
    PAST_BOUND,
    /** Breaks the second guarantee. */
    OWN_WRITE;

    boolean isViolation() {
      return this != WITHIN_BOUND && this != EXEMPT;
    }
  }

  /**
   * The result of a check.
   *
   * @param maxStalenessNanos of the reads that are not exempt
   * @param examples descriptions of the first violations
   */
  record Summary(Map<Verdict, Long> counts, long maxStalenessNanos, List<String> examples) {
    long getCount(Verdict verdict) {
      return counts.getOrDefault(verdict, 0L);
    }
  }

  private record Interval(long startNanos, long endNanos) {}

  /** A kill or pause, with the end times of the writes that may have been pending. */
  private record Interruption(int processId, Interval unflushedWrites) {}

  private final SharedHistory history;
  private final long originNanos = System.nanoTime();
  private final List<Interval> outages = new ArrayList<>();
  private final List<Interruption> interruptions = new ArrayList<>();
  private int hostStallCount;

  StalenessChecker(SharedHistory history) {
    this.history = history;
  }

  /** Records that from {@code startNanos} until now, some process lacked a server in use. */
  synchronized void recordOutage(long startNanos) {
    outages.add(new Interval(startNanos, System.nanoTime() + RECOVERY_NANOS));
  }

  /** Records that the host has delayed every server from {@code startNanos} until now. */
  synchronized void recordHostStall(long startNanos) {
    recordOutage(startNanos);
    hostStallCount++;
  }

  synchronized int getHostStallCount() {
    return hostStallCount;
  }

  /** Records that the process has just been killed or paused. */
  synchronized void recordInterruption(int processId) {
    long flushedNanos = history.getCounter(processId, Counter.FLUSHED_NANOS);
    interruptions.add(new Interruption(processId, new Interval(flushedNanos, System.nanoTime())));
  }

  /** Returns the share of the time so far in which no stale read is allowed. */
  synchronized double computeStrictShare() {
    long nowNanos = System.nanoTime();
    long strictNanos = 0;
    long coveredUntilNanos = originNanos;
    for (Interval outage :
        outages.stream().sorted(Comparator.comparingLong(Interval::startNanos)).toList()) {
      strictNanos += Math.max(0, outage.startNanos - coveredUntilNanos);
      coveredUntilNanos = Math.max(coveredUntilNanos, outage.endNanos);
    }
    strictNanos += Math.max(0, nowNanos - coveredUntilNanos);
    return (double) strictNanos / (double) (nowNanos - originNanos);
  }

  double toElapsedSeconds(long nanos) {
    return (nanos - originNanos) / 1e9;
  }

  synchronized Summary checkStaleReads() {
    Map<Verdict, Long> counts = new EnumMap<>(Verdict.class);
    List<String> examples = new ArrayList<>();
    long maxStalenessNanos = 0;
    for (Read read : history.listStaleReads()) {
      Verdict worst = Verdict.WITHIN_BOUND;
      for (Write write : history.findMissedWrites(read)) {
        Verdict verdict = classifyRead(read, write);
        if (verdict != Verdict.EXEMPT) {
          maxStalenessNanos = Math.max(maxStalenessNanos, read.startNanos() - write.endNanos());
        }
        if (verdict.isViolation() && !worst.isViolation() && examples.size() < MAX_EXAMPLES) {
          examples.add(describeViolation(verdict, read, write));
        }
        worst = verdict.compareTo(worst) > 0 ? verdict : worst;
      }
      counts.merge(worst, 1L, Long::sum);
    }
    return new Summary(counts, maxStalenessNanos, examples);
  }

  private Verdict classifyRead(Read read, Write write) {
    // A put that timed out can be applied after the write, which then has not replaced it.
    Write put = history.getWrite(read.valueVersion());
    boolean mayBeLatePut =
        read.isFromPut() && put.wasPending() && put.processId() != read.processId();
    if (write.processId() == read.processId() && !mayBeLatePut) {
      return Verdict.OWN_WRITE;
    }
    long firstNanos = mayBeLatePut ? put.startNanos() : write.startNanos();
    boolean hadOutage =
        outages.stream()
            .anyMatch(
                outage -> outage.startNanos <= read.startNanos() && firstNanos <= outage.endNanos);
    if (hadOutage && read.startNanos() - write.endNanos() <= MAX_STALENESS_NANOS) {
      return Verdict.WITHIN_BOUND;
    } else if (wasInterrupted(write, read) || (mayBeLatePut && wasInterrupted(put, read))) {
      return Verdict.EXEMPT;
    }
    return read.startNanos() - write.endNanos() > MAX_STALENESS_NANOS
        ? Verdict.PAST_BOUND
        : Verdict.WITHOUT_OUTAGE;
  }

  /** Returns whether the writer was killed or paused before {@code read}, with a pending write. */
  private boolean wasInterrupted(Write write, Read read) {
    return write.wasPending()
        && interruptions.stream()
            .filter(interruption -> interruption.processId == write.processId())
            .map(Interruption::unflushedWrites)
            .anyMatch(
                unflushed ->
                    unflushed.startNanos <= write.endNanos()
                        && write.endNanos() <= unflushed.endNanos
                        && unflushed.endNanos <= read.startNanos());
  }

  private String describeViolation(Verdict verdict, Read read, Write write) {
    return formatString(
        "%s: at %.3f s process %d read the %s of version %d, after a write by process %d from %.3f s to %.3f s%s",
        verdict,
        toElapsedSeconds(read.startNanos()),
        read.processId(),
        read.isFromPut() ? "put" : "load",
        read.valueVersion(),
        write.processId(),
        toElapsedSeconds(write.startNanos()),
        toElapsedSeconds(write.endNanos()),
        write.wasPending() ? " that may have been pending" : "");
  }
}
