package dev.hashring.core.reshard;

import dev.hashring.api.TransferNode.Dump;
import dev.hashring.api.TransferNode.Entry;
import dev.hashring.core.migration.MemoryHeadroom;
import dev.hashring.core.migration.MigrationBatches;
import dev.hashring.core.migration.MigrationThrottle;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Dumps outbound keys, restores them on their new owners, and then deletes them. Thread-safe. */
final class DumpRestoreMigrator {
  private final ReshardCluster cluster;
  private final OutboundKeys outboundKeys;
  private final MigrationThrottle throttle;

  /** Keeps at most one value larger than a batch in the heap. */
  private final Object largeValueLock = new Object();

  DumpRestoreMigrator(
      ReshardCluster cluster, OutboundKeys outboundKeys, MigrationThrottle throttle) {
    this.cluster = cluster;
    this.outboundKeys = outboundKeys;
    this.throttle = throttle;
  }

  void drainSource(ReshardServer source) {
    outboundKeys.forEachBatch(
        source,
        throttle.getBatchSize(),
        entries -> {
          throttle.acquire(entries.size());
          migrateInBatches(source, entries);
        });
  }

  private void migrateInBatches(ReshardServer source, List<Entry> entries) {
    List<Entry> batch = new ArrayList<>();
    long batchBytes = 0;
    for (Entry entry : entries) {
      if (entry.bytes() > MigrationBatches.MAX_BYTES) {
        synchronized (largeValueLock) {
          migrateBatch(source, List.of(entry));
        }
        continue;
      }
      if (batchBytes + entry.bytes() > MigrationBatches.MAX_BYTES) {
        migrateBatch(source, batch);
        batch.clear();
        batchBytes = 0;
      }
      batch.add(entry);
      batchBytes += entry.bytes();
    }
    migrateBatch(source, batch);
  }

  private void migrateBatch(ReshardServer source, List<Entry> entries) {
    List<Dump> dumps = source.node.dump(entries);
    source.requireNoExternalChanges();
    dumps.stream()
        .collect(Collectors.groupingBy(dump -> cluster.getNewOwner(dump.entry().key())))
        .forEach(DumpRestoreMigrator::restoreDurably);
    // A value that a client has changed since the dump must not be deleted.
    source.requireNoExternalChanges();
    throttle.recordProgress(
        source.deleteKeys(dumps.stream().map(dump -> dump.entry().key()).toList()));
  }

  /** Locks {@code target}, so that two batches cannot claim the same memory headroom. */
  private static void restoreDurably(ReshardServer target, List<Dump> dumps) {
    long requiredBytes =
        dumps.stream().mapToLong(dump -> dump.entry().bytes() + dump.payload().length).sum();
    synchronized (target) {
      MemoryHeadroom.requireToContinue(
          target.getName(), target.requireNoExternalChanges().usage(), requiredBytes);
      target.restoreDumps(dumps);
    }
    target.node.flushWriteLog();
    // The source must keep its keys if the target has restarted or evicted keys.
    target.requireNoExternalChanges();
  }
}
