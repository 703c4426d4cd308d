package dev.hashring.core.cache;

import dev.hashring.api.Options;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.cache.CacheStats.NodeStats;
import dev.hashring.core.cache.FillLease.Fill;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Keeps a cache's entries on its servers. Unless stated, no method throws because of a server.
 * Thread-safe, except that ring changes and {@link #close} must be serialized.
 */
interface CacheBackend {
  /** The maximum number of distinct keys in one call. */
  int MAX_BATCH_SIZE = 4096;

  /** The time between two polls of a server. */
  Duration POLL_INTERVAL = Duration.ofMillis(500);

  /** As {@link CacheServerRegistry#openMembers}, and then follows {@code ring}. */
  void setRing(ConsistentHash<?> ring, Function<String, Options> findOptions);

  /** Completes {@code lookups}. If {@code acquiresLeases}, each miss creates or joins a lease. */
  void read(List<CacheLookup> lookups, boolean acquiresLeases);

  /** Fills or releases leases, and returns how many values were stored. */
  int fill(List<Fill> fills);

  /** Stores the {@code values} of {@code keys}, and removes each key that has none. */
  void write(List<String> keys, Map<String, byte[]> values, long ttlMillis);

  /** Implements {@link RingCache#putIfAbsent}. */
  boolean putIfAbsent(String key, byte[] value, long ttlMillis);

  /** Implements {@link RingCache#clear(String)}. */
  void clear(String keyPrefix);

  /** Returns the statistics of the current members, by name and in order. */
  Map<String, NodeStats> getNodeStats();

  long countPendingInvalidations();

  /** Returns the epoch of the topology that reads use, or 0. */
  int getEpoch();

  CacheStatus getStatus();

  /** Flushes the pending invalidations as far as possible, and closes the servers. */
  void close();

  static NodeStats createNodeStats(CacheServer server, boolean isUp, long pendingCount) {
    return new NodeStats(
        isUp && !server.health.isSuspended(),
        server.counters.getCount(CacheCounters.Event.HIT),
        server.counters.getCount(CacheCounters.Event.MISS),
        server.counters.getCount(CacheCounters.Event.FAILURE),
        server.counters.getCount(CacheCounters.Event.EJECTION),
        pendingCount);
  }
}
