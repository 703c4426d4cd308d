package dev.hashring.core.reshard;

import dev.hashring.api.TransferNode.Entry;
import dev.hashring.core.migration.MigrationBatches;
import dev.hashring.core.reshard.ReshardCluster.KeyLocation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The keys to migrate from each server. Scanning is most of a server's work, so the keys of the
 * first scan are cached if they fit in half of the free heap, and otherwise rescanned. Thread-safe.
 */
final class OutboundKeys {
  /** The heap size of an entry, its array's header and padding, and its list element. */
  private static final int ENTRY_OVERHEAD_BYTES = 64;

  private final ReshardCluster cluster;
  private final Map<ReshardServer, List<Entry>> cachedEntries = new HashMap<>();

  /** The remaining capacity of the cache; negative once caching is disabled. */
  private long remainingBytes;

  OutboundKeys(ReshardCluster cluster) {
    this.cluster = cluster;
    Runtime runtime = Runtime.getRuntime();
    remainingBytes = (runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory()) / 2;
  }

  /** A value larger than a batch disables caching, since migrating it may need the whole heap. */
  synchronized void addEntry(ReshardServer source, Entry entry) {
    remainingBytes =
        entry.bytes() > MigrationBatches.MAX_BYTES
            ? -1
            : remainingBytes - ENTRY_OVERHEAD_BYTES - entry.key().length;
    if (remainingBytes < 0) {
      cachedEntries.clear();
    } else {
      cachedEntries.computeIfAbsent(source, unused -> new ArrayList<>()).add(entry);
    }
  }

  /** Passes the outbound keys of {@code source} to {@code action}. Some may have expired. */
  void forEachBatch(ReshardServer source, int batchSize, Consumer<List<Entry>> action) {
    List<Entry> entries = getCachedEntries(source);
    if (entries != null) {
      MigrationBatches.forEach(entries.iterator(), batchSize, action);
    } else {
      source.scanKeys(
          key -> cluster.classifyKey(key, source) == KeyLocation.OLD_OWNER,
          batchSize,
          keys -> action.accept(source.node.measure(keys)));
    }
  }

  /** Deletes from {@code source} the outbound keys that their new owners already have. */
  void deleteMigratedKeys(ReshardServer source) {
    forEachBatch(
        source,
        MigrationBatches.MAX_KEYS,
        entries ->
            toKeys(entries).stream()
                .collect(Collectors.groupingBy(cluster::getNewOwner))
                .forEach((owner, keys) -> source.deleteKeys(toKeys(owner.node.measure(keys)))));
  }

  private static List<byte[]> toKeys(List<Entry> entries) {
    return entries.stream().map(Entry::key).toList();
  }

  private synchronized @Nullable List<Entry> getCachedEntries(ReshardServer source) {
    return cachedEntries.get(source);
  }
}
