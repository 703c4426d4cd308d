package dev.hashring.core.reshard;

import dev.hashring.api.TransferNode.Dump;
import dev.hashring.api.TransferNode.Entry;
import dev.hashring.core.migration.MigrationBatches;
import dev.hashring.core.migration.MigrationThrottle;
import dev.hashring.core.reshard.ReshardCluster.KeyLocation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Counts one server's keys by location, and measures its outbound keys. Not thread-safe. */
final class ServerScan {
  final ReshardServer server;
  final Map<ReshardServer, TransferTotals> transfersByTarget = new HashMap<>();

  /** The first key found for each location. */
  final Map<KeyLocation, byte[]> exampleKeys = new EnumMap<>(KeyLocation.class);

  /** The other servers that are the old owners of keys on this one. */
  final Set<ReshardServer> otherOldOwners = new HashSet<>();

  /** The first key with different values on its two owners, if clients may have written it. */
  byte @Nullable [] conflictingKey;

  private final ReshardCluster cluster;
  private final OutboundKeys outboundKeys;
  private final boolean mayHaveConflicts;
  private final Map<KeyLocation, Long> keyCounts = new EnumMap<>(KeyLocation.class);
  private final List<byte[]> outboundBatch = new ArrayList<>();

  ServerScan(ReshardCluster cluster, ReshardServer server, OutboundKeys outboundKeys) {
    this.cluster = cluster;
    this.server = server;
    this.outboundKeys = outboundKeys;
    mayHaveConflicts = cluster.checkpoints.hasClientWritesSinceLastRun();
  }

  void scanKeys(MigrationThrottle progress) {
    server.scanAllKeys(progress, this::recordKey);
    flushOutboundBatch();
  }

  long countKeys(KeyLocation location) {
    return keyCounts.getOrDefault(location, 0L);
  }

  long countKeys() {
    return keyCounts.values().stream().mapToLong(Long::longValue).sum();
  }

  private void recordKey(byte[] key) {
    KeyLocation location = cluster.classifyKey(key, server);
    if (keyCounts.merge(location, 1L, Long::sum) == 1) {
      exampleKeys.put(location, key);
    }
    if (location == KeyLocation.OLD_OWNER) {
      outboundBatch.add(key);
      if (outboundBatch.size() == MigrationBatches.MAX_KEYS) {
        flushOutboundBatch();
      }
    } else if (location != KeyLocation.UNCHANGED_OWNER) {
      otherOldOwners.add(cluster.getOldOwner(key));
    }
  }

  private void flushOutboundBatch() {
    for (Entry entry : server.node.measure(outboundBatch)) {
      transfersByTarget
          .computeIfAbsent(
              cluster.getNewOwner(entry.key()), target -> new TransferTotals(server, target))
          .addEntry(entry);
      outboundKeys.addEntry(server, entry);
    }
    if (mayHaveConflicts) {
      outboundBatch.stream()
          .collect(Collectors.groupingBy(cluster::getNewOwner))
          .forEach(this::detectConflict);
    }
    outboundBatch.clear();
  }

  private void detectConflict(ReshardServer newOwner, List<byte[]> keys) {
    for (Entry entry : newOwner.node.measure(keys)) {
      if (conflictingKey == null
          && !Arrays.equals(readPayload(server, entry), readPayload(newOwner, entry))) {
        conflictingKey = entry.key();
      }
    }
  }

  private static byte[] readPayload(ReshardServer owner, Entry entry) {
    return owner.node.dump(List.of(entry)).stream()
        .map(Dump::payload)
        .findAny()
        .orElse(new byte[0]);
  }
}
