package dev.hashring.core.reshard;

import dev.hashring.api.RemediationHint;
import dev.hashring.api.StoreException;
import dev.hashring.api.TransferNode;
import dev.hashring.api.TransferNode.Dump;
import dev.hashring.api.TransferNode.Status;
import dev.hashring.core.migration.MigrationBatches;
import dev.hashring.core.migration.MigrationThrottle;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * One database of a reshard, which may have several member names and addresses. Writes go through
 * this class, which counts them in order to detect the writes of clients.
 */
final class ReshardServer {
  static final RemediationHint STOP_WRITERS_HINT =
      RemediationHint.of("Stop every writer of that server; CLIENT LIST there shows its clients");
  static final RemediationHint RAISE_MAXMEMORY_HINT =
      RemediationHint.of("Raise its maxmemory to prevent further evictions");

  final TransferNode node;
  final Set<String> memberNames = new LinkedHashSet<>();

  /** The status when this run began. */
  final Status initialStatus;

  /** The checkpoint that this run last read or wrote; empty for none. */
  private volatile String expectedCheckpoint;

  /** The writes that this run has started on the process, in units of {@link Status#writes}. */
  private final AtomicLong ownWriteCount;

  /** The databases of one process share an entry in {@code ownWriteCountsByRunId}. */
  ReshardServer(TransferNode node, Map<String, AtomicLong> ownWriteCountsByRunId) {
    this.node = node;
    initialStatus = node.status();
    ownWriteCount =
        ownWriteCountsByRunId.computeIfAbsent(initialStatus.process(), unused -> new AtomicLong());
    expectedCheckpoint = initialStatus.note();
  }

  String getName() {
    return String.join("+", memberNames);
  }

  /** Returns a value that is equal for the databases of one process, if that has a run id. */
  Object getProcessKey() {
    return initialStatus.process().isEmpty() ? this : initialStatus.process();
  }

  /** Passes the keys that match {@code filter} to {@code action}, in batches. */
  void scanKeys(Predicate<byte[]> filter, int batchSize, Consumer<List<byte[]>> action) {
    MigrationBatches.forEach(node.allKeys().filter(filter).iterator(), batchSize, action);
  }

  /** Passes every key to {@code action}, and records it in {@code progress}. */
  void scanAllKeys(MigrationThrottle progress, Consumer<byte[]> action) {
    scanKeys(
        key -> true,
        MigrationBatches.MAX_KEYS,
        keys -> {
          keys.forEach(action);
          progress.recordProgress(keys.size());
        });
  }

  /**
   * Returns the current status, or throws if, since this run began, the server has restarted,
   * evicted keys, executed a client's write, or had its checkpoint changed.
   */
  Status requireNoExternalChanges() {
    Status current = requireNoRestartOrEviction();
    if (!current.note().equals(expectedCheckpoint)) {
      throw createCheckpointChangedException();
    }
    if (current.clientWrites() != initialStatus.clientWrites() || exceedsOwnWrites(current)) {
      throw createException("was written during the reshard", STOP_WRITERS_HINT);
    }
    return current;
  }

  /** Returns the current status, or throws if the server restarted or evicted during this run. */
  Status requireNoRestartOrEviction() {
    Status current = node.status();
    long evictedCount = countEvictions(initialStatus.evictedKeys(), current);
    if (!current.process().equals(initialStatus.process())) {
      throw createException("failed over or restarted during the reshard");
    } else if (evictedCount > 0) {
      throw createException(formatEvictions(evictedCount), RAISE_MAXMEMORY_HINT);
    }
    return current;
  }

  /** Returns the evictions since {@code earlierCount}. A count that has fallen was reset to 0. */
  static long countEvictions(long earlierCount, Status current) {
    return current.evictedKeys() - (current.evictedKeys() < earlierCount ? 0 : earlierCount);
  }

  static String formatEvictions(long evictedCount) {
    return "has evicted " + evictedCount + " keys since the reshard began";
  }

  void checkRestore(Dump dump) {
    ownWriteCount.incrementAndGet();
    node.checkRestore(dump);
  }

  void restoreDumps(List<Dump> dumps) {
    ownWriteCount.addAndGet(dumps.size());
    node.restore(dumps);
  }

  /** Returns the number of keys deleted. If the checkpoint has changed, deletes none and throws. */
  int deleteKeys(List<byte[]> keys) {
    ownWriteCount.addAndGet(keys.isEmpty() ? 0 : 1);
    return node.delete(keys, expectedCheckpoint)
        .orElseThrow(this::createCheckpointChangedException);
  }

  /** Stores {@code checkpoint}, or deletes the stored one if {@code checkpoint} is empty. */
  void replaceCheckpoint(String checkpoint) {
    if (checkpoint.equals(expectedCheckpoint)) {
      return;
    }
    ownWriteCount.addAndGet(checkpoint.isEmpty() ? 1 : 2);
    if (!node.replaceNote(expectedCheckpoint, checkpoint)) {
      throw createCheckpointChangedException();
    }
    expectedCheckpoint = checkpoint;
  }

  /** Creates an exception whose description is the server's name followed by {@code reason}. */
  StoreException createException(String reason, RemediationHint... hints) {
    return new StoreException("node \"" + getName() + "\" " + reason).withHints(hints);
  }

  /**
   * Detects a client that uses only the write commands that a reshard uses. This run's writes are
   * counted before they are sent, so there are no false positives. Writes in flight can temporarily
   * mask a client's, but none is in flight during verification.
   */
  private boolean exceedsOwnWrites(Status current) {
    return current.writes() - initialStatus.writes() > ownWriteCount.get();
  }

  private StoreException createCheckpointChangedException() {
    return createException(
        "has lost its data, or another reshard has replaced its checkpoint and must finish first");
  }
}
