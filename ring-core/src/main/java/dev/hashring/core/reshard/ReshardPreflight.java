package dev.hashring.core.reshard;

import dev.hashring.api.FencedNode.Usage;
import dev.hashring.api.StoreException;
import dev.hashring.api.TransferNode.Dump;
import dev.hashring.api.TransferNode.Entry;
import dev.hashring.api.TransferNode.Status;
import dev.hashring.core.concurrent.Futures;
import dev.hashring.core.migration.MemoryHeadroom;
import dev.hashring.core.migration.MigrationBatches;
import dev.hashring.core.migration.Quoting;
import dev.hashring.core.store.StoreReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Checks the servers before a reshard, without modifying any key. */
final class ReshardPreflight {
  /** The minimum time without writes. A less frequent writer is detected during the migration. */
  private static final Duration QUIET_PERIOD = Duration.ofMillis(250);

  /** The size per key of a server's key and expiry hash tables, while they are being resized. */
  private static final int KEY_OVERHEAD_BYTES = 80;

  private final ReshardCluster cluster;
  private final long startNanos = System.nanoTime();

  /** Throws if a server has so little memory headroom that a scan's replies would evict keys. */
  ReshardPreflight(ReshardCluster cluster) {
    this.cluster = cluster;
    for (ReshardServer server : cluster.servers) {
      if (server.initialStatus.evicts()) {
        MemoryHeadroom.requireToStart(
            server.getName(), server.initialStatus.usage(), MigrationBatches.MAX_BYTES);
      }
    }
  }

  /** Throws if any server was written since this run began, even by another reshard. */
  void requireNoWrites() {
    for (ReshardServer server : cluster.servers) {
      if (server.requireNoRestartOrEviction().writes() != server.initialStatus.writes()) {
        throw server.createException(
            "is being written; nothing was changed", ReshardServer.STOP_WRITERS_HINT);
      }
    }
  }

  /** Waits for the remainder of {@link #QUIET_PERIOD}, and checks for writes again. */
  void requireNoWritesForQuietPeriod() {
    Futures.await(
        new CompletableFuture<>(), QUIET_PERIOD.minusNanos(System.nanoTime() - startNanos));
    requireNoWrites();
  }

  /** Throws if a server lacks memory headroom, and returns that of each server that gains keys. */
  List<StoreReport.Room> requireMemoryHeadroom(List<TransferTotals> transfers) {
    List<StoreReport.Room> headrooms = new ArrayList<>();
    for (ReshardServer server : cluster.servers) {
      long inboundBytes = 0;
      long maxValueBytes = 0;
      long maxReplyBytes = 0;
      for (TransferTotals transfer : transfers) {
        if (isSameProcess(transfer.target, server)) {
          inboundBytes += transfer.totalBytes + transfer.keyCount * KEY_OVERHEAD_BYTES;
          maxValueBytes = Math.max(maxValueBytes, transfer.getMaxValueBytes());
        }
        if (isSameProcess(transfer.source, server) && server.initialStatus.evicts()) {
          maxReplyBytes =
              Math.max(maxReplyBytes, MigrationBatches.MAX_BYTES + transfer.getMaxValueBytes());
        }
      }
      Usage usage = server.initialStatus.usage();
      long requiredBytes =
          MemoryHeadroom.computeRequiredBytes(usage, inboundBytes, maxValueBytes) + maxReplyBytes;
      MemoryHeadroom.requireToStart(server.getName(), usage, requiredBytes);
      if (inboundBytes > 0) {
        headrooms.add(
            new StoreReport.Room(
                server.getName(), requiredBytes, MemoryHeadroom.computeFreeBytes(usage)));
      }
    }
    return headrooms;
  }

  /** Returns a warning for each source whose process has keys in databases that no ring names. */
  List<String> createOtherDatabaseWarnings(List<ReshardServer> sources) {
    List<String> warnings = new ArrayList<>();
    for (ReshardServer source : sources) {
      long keyCount = source.initialStatus.otherDatabaseKeys();
      for (ReshardServer other : cluster.servers) {
        if (other != source && isSameProcess(other, source)) {
          Status status = other.initialStatus;
          keyCount -= status.usage().keys().orElse(0) + (status.note().isEmpty() ? 0 : 1);
        }
      }
      if (keyCount > 0) {
        warnings.add(
            "The server of \""
                + source.getName()
                + "\" also holds "
                + keyCount
                + (keyCount == 1 ? " key in another database" : " keys in other databases")
                + ", which this reshard does not migrate; INFO keyspace there lists each database.");
      }
    }
    return warnings;
  }

  /**
   * Dumps each transfer's largest value of each type, and checks that the target can restore it.
   */
  void requireRestorablePayloads(List<TransferTotals> transfers) {
    for (TransferTotals transfer : transfers) {
      for (Entry entry : transfer.largestEntryByType.values()) {
        for (Dump dump : transfer.source.node.dump(List.of(entry))) {
          try {
            transfer.target.checkRestore(dump);
          } catch (StoreException e) {
            String description =
                String.format(
                    "cannot migrate the %s %s from \"%s\", so nothing was changed: %s",
                    entry.type(),
                    Quoting.quoteKey(entry.key()),
                    transfer.source.getName(),
                    e.description());
            throw new StoreException(description, e).withHints(e.hints());
          }
        }
      }
    }
  }

  private static boolean isSameProcess(ReshardServer first, ReshardServer second) {
    return first.getProcessKey().equals(second.getProcessKey());
  }
}
