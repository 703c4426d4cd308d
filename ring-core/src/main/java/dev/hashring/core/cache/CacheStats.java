package dev.hashring.core.cache;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * What a cache has done since it was opened, on its current and former nodes.
 *
 * @param hits requested keys that were found
 * @param misses requested keys that were not found, for any reason
 * @param failures requests to a node that failed or were rejected
 * @param ejections how often this process found a node to be down
 * @param owedRemovals pending invalidations; a clear counts as one
 * @param loads keys that were passed to a loader
 * @param rejectedFills loaded values that were not stored, mostly since the key had been written
 * @param warmupCopies values that were copied from a previous replica
 * @param epoch that of the topology which reads use, or 0 if there is none
 * @param nodes the members of the current ring, by name and in order
 */
public record CacheStats(
    long hits,
    long misses,
    long failures,
    long ejections,
    long owedRemovals,
    long loads,
    long rejectedFills,
    long warmupCopies,
    long epoch,
    Map<String, NodeStats> nodes) {

  /** Creates the statistics. */
  public CacheStats {
    nodes = Collections.unmodifiableMap(new LinkedHashMap<>(nodes));
  }

  /** Returns the fraction of requested keys that were found, or 1 if none was requested. */
  public double hitRate() {
    return misses == 0 ? 1 : (double) hits / (hits + misses);
  }

  /**
   * One node's share. A hit counts for the node that had the value, and a miss for the key's first
   * replica.
   *
   * @param up whether reads go to it: it responds, and the active topology has it
   */
  public record NodeStats(
      boolean up, long hits, long misses, long failures, long ejections, long owedRemovals) {}
}
