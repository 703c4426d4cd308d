package dev.hashring.core;

import dev.hashring.api.Arcs;
import dev.hashring.api.Circle;
import dev.hashring.api.Member;
import dev.hashring.api.internal.ObjectPool;
import dev.hashring.core.circle.SmallCircleSorter;
import dev.hashring.core.concurrent.CallRateThreshold;
import dev.hashring.core.zone.ReplicaPicker;
import dev.hashring.core.zone.ZoneLayout;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds a position's replicas, and caches short replica lists once the call rate reaches a
 * threshold. Thread-safe and lock-free.
 */
final class ReplicaLocator {
  private final Circle circle;
  private final int memberCount;
  private final int availableCount;
  private final ObjectPool<ReplicaPicker> pickers;

  /** Null unless it supports the circle, and the zone rule cannot reorder a preference list. */
  private final @Nullable SmallCircleSorter sorter;

  /** Null if the circle has no arcs, or too many to cache. */
  private final @Nullable Arcs arcs;

  private final CallRateThreshold cacheThreshold;

  // Not volatile: its fields are final, and a thread that reads null computes the same result.
  private @Nullable ReplicaCache lazyCache;

  ReplicaLocator(Circle circle, List<Member> members) {
    this.circle = circle;
    ZoneLayout layout = new ZoneLayout(members);
    memberCount = members.size();
    availableCount = layout.getAvailableCount();
    if (availableCount == 0) {
      throw NoMemberException.forNoAvailableMember(members);
    }
    pickers = new ObjectPool<>(() -> new ReplicaPicker(layout));
    sorter = layout.preservesPreferenceOrder() ? SmallCircleSorter.createIfSupported(circle) : null;
    arcs = circle.arcs().filter(all -> all.count() <= ReplicaCache.MAX_ARCS).orElse(null);
    cacheThreshold = new CallRateThreshold(arcs == null ? 0 : arcs.count(), availableCount);
  }

  /**
   * Writes the {@code values} of the first replicas of {@code position} to {@code destination}, and
   * returns the number written.
   */
  int findReplicas(long position, Object[] values, Object[] destination) {
    int count = Math.min(destination.length, availableCount);
    if (count <= 1) {
      if (count == 1) {
        destination[0] = values[circle.owner(position)];
      }
      return count;
    }
    ReplicaCache cache = count <= ReplicaCache.MAX_REPLICAS ? getCacheIfEnabled() : null;
    if (cache == null && sorter != null) {
      sorter.writePreferenceList(position, count, values, destination);
      return count;
    }
    return cache != null && cache.readReplicas(position, count, values, destination)
        ? count
        : computeReplicas(position, count, cache, values, destination);
  }

  boolean hasCache() {
    return lazyCache != null;
  }

  private @Nullable ReplicaCache getCacheIfEnabled() {
    ReplicaCache cache = lazyCache;
    if (cache == null && arcs != null && cacheThreshold.recordCall()) {
      cache = new ReplicaCache(arcs, memberCount);
      lazyCache = cache;
    }
    return cache;
  }

  private int computeReplicas(
      long position,
      int maxCount,
      @Nullable ReplicaCache cache,
      Object[] values,
      Object[] destination) {
    ObjectPool.Handle<ReplicaPicker> pooled = pickers.acquire();
    ReplicaPicker picker = pooled.value();
    int count = picker.pickReplicas(circle, position, maxCount);
    for (int i = 0; i < count; i++) {
      destination[i] = values[picker.getReplica(i)];
    }
    if (cache != null) {
      cache.storeReplicas(position, count, picker);
    }
    pooled.release();
    return count;
  }
}
