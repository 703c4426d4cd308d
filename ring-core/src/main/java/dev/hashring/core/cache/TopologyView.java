package dev.hashring.core.cache;

import static java.util.stream.Collectors.toSet;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.cache.CacheStatus.Stage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Answers, for one version of the log, where a key is read and invalidated. A call may rely on the
 * answers only if the view is {@linkplain #isFresh fresh} before its first request, and for a write
 * also after its last reply. Thread-safe.
 */
final class TopologyView {
  /** A key's server in the topology of {@code epoch}. */
  record Replica(long serverId, int epoch) {}

  /** One topology, with its ring rebuilt. */
  private static final class Layout {
    final CacheTopology topology;

    /** The servers that newer topologies revoke. */
    final Set<Long> skippedIds;

    /** Null if this process cannot rebuild the ring. */
    final @Nullable ReplicaSelector<Long> selector;

    Layout(CacheTopology topology, Set<Long> skippedIds, @Nullable ConsistentHash<?> ring) {
      this.topology = topology;
      this.skippedIds = skippedIds;
      RingDefinition definition = topology.assignment().ring();
      Map<String, Long> serverIds = new HashMap<>(topology.assignment().serverIds());
      definition.members().stream()
          .filter(Member::down)
          .map(Member::name)
          .forEach(serverIds::remove);
      selector =
          ring == null
              ? null
              : new ReplicaSelector<>(
                  ring, definition.copies(), member -> serverIds.get(member.name()));
    }

    List<Long> findReplicas(String key) {
      return selector == null ? List.of() : selector.findReplicas(key);
    }

    /** Without the ring, any of the servers may have {@code key}. */
    List<Long> findPossibleReplicas(String key) {
      return selector == null ? listServers() : selector.findReplicas(key);
    }

    List<Long> listServers() {
      return topology.getServerIds().stream().distinct().toList();
    }

    List<Long> removeSkipped(List<Long> serverIds) {
      return skippedIds.isEmpty() || Collections.disjoint(skippedIds, serverIds)
          ? serverIds
          : serverIds.stream().filter(serverId -> !skippedIds.contains(serverId)).toList();
    }
  }

  final TopologyLog log;

  private final CacheContext context;
  private final List<Layout> layouts;
  private final List<Layout> liveLayouts;
  private final Set<Long> liveServerIds;
  private final Set<Long> unpropagatedRevocations;

  /** The index of the topology that reads use, or -1. */
  private final int activeIndex;

  /** The index of the oldest topology that warm-up copies from, or the active index. */
  private final int sourceIndex;

  private volatile long freshUntilNanos;
  private volatile long freshUntilWallMillis;

  /** Creates a view of a log that is not empty. It is not fresh yet. */
  TopologyView(TopologyLog log, RingResolver resolver, CacheContext context) {
    this.log = log;
    this.context = context;
    Layout[] oldestFirst = new Layout[log.entries().size()];
    Set<Long> revokedIds = new HashSet<>();
    for (int i = oldestFirst.length - 1; i >= 0; i--) {
      CacheTopology topology = log.entries().get(i).topology();
      oldestFirst[i] =
          new Layout(
              topology, Set.copyOf(revokedIds), resolver.resolve(topology.assignment().ring()));
      revokedIds.addAll(topology.revokedIds());
    }
    layouts = List.of(oldestFirst);
    liveLayouts = layouts.subList(layouts.size() - log.getLiveEntries().size(), layouts.size());
    liveServerIds = log.findLiveServerIds();
    unpropagatedRevocations = findUnpropagatedRevocations(log.getLiveEntries());
    activeIndex = log.findNewest(Stage.ACTIVE);
    sourceIndex = Math.max(0, log.findNewest(Stage.WARM));
    expire();
  }

  boolean isFresh() {
    return context.nanoTime() - freshUntilNanos < 0 && isFreshByWallClock();
  }

  /** The monotonic clock can stop while a virtual machine is suspended. */
  private boolean isFreshByWallClock() {
    return context.wallClock().getAsLong() < freshUntilWallMillis;
  }

  /** Keeps this view fresh for a log lease from the start of a poll, as both clocks gave it. */
  void renew(long pollStartNanos, long pollStartWallMillis) {
    freshUntilWallMillis =
        pollStartWallMillis + TimeUnit.NANOSECONDS.toMillis(StageTimer.LOG_LEASE_NANOS);
    freshUntilNanos = pollStartNanos + StageTimer.LOG_LEASE_NANOS;
  }

  void expire() {
    freshUntilNanos = context.nanoTime();
  }

  /** Returns the epoch of the active topology, or 0 if there is none. */
  int getActiveEpoch() {
    return activeIndex < 0 ? 0 : layouts.get(activeIndex).topology.epoch();
  }

  boolean isActiveServer(long serverId) {
    return activeIndex >= 0
        && layouts.get(activeIndex).topology.getServerIds().contains(serverId)
        && !layouts.get(activeIndex).skippedIds.contains(serverId);
  }

  boolean isLiveServer(long serverId) {
    return liveServerIds.contains(serverId);
  }

  /** Returns the servers that {@code key} is read from and stored on. */
  List<Long> findActiveReplicas(String key) {
    if (activeIndex < 0) {
      return List.of();
    }
    Layout active = layouts.get(activeIndex);
    return active.removeSkipped(active.findReplicas(key));
  }

  /**
   * Returns the replicas of {@code key} in each live topology, oldest first and without consecutive
   * repeats. Warm-up copies values only towards newer topologies, so invalidating in this order
   * overtakes any copy.
   */
  List<List<Long>> findInvalidationSteps(String key) {
    List<List<Long>> steps = new ArrayList<>(1);
    for (Layout layout : liveLayouts) {
      List<Long> step = layout.removeSkipped(layout.findPossibleReplicas(key));
      if (!step.isEmpty() && (steps.isEmpty() || !steps.get(steps.size() - 1).equals(step))) {
        steps.add(step);
      }
    }
    return steps;
  }

  /** As {@link #findInvalidationSteps}, for all keys. */
  List<List<Long>> listClearSteps() {
    return liveLayouts.stream().map(layout -> layout.removeSkipped(layout.listServers())).toList();
  }

  /** Returns the previous replicas that warm-up may copy {@code key} from, newest first. */
  List<Replica> findWarmupSources(String key) {
    List<Replica> sources = new ArrayList<>();
    List<Long> activeReplicas = sourceIndex < activeIndex ? findActiveReplicas(key) : List.of();
    for (int i = activeIndex - 1; i >= sourceIndex; i--) {
      Layout layout = layouts.get(i);
      for (long serverId : layout.removeSkipped(layout.findReplicas(key))) {
        if (!activeReplicas.contains(serverId)) {
          sources.add(new Replica(serverId, layout.topology.epoch()));
        }
      }
    }
    return sources;
  }

  /** Returns the first replica of {@code key} in each topology that any process may be reading. */
  List<Replica> findFirstReplicas(String key) {
    List<Replica> replicas = new ArrayList<>();
    for (Layout layout : layouts.subList(sourceIndex, layouts.size())) {
      List<Long> serverIds = layout.removeSkipped(layout.findReplicas(key));
      if (!serverIds.isEmpty()) {
        replicas.add(new Replica(serverIds.get(0), layout.topology.epoch()));
      }
    }
    return replicas;
  }

  /**
   * Returns whether {@code replica} had {@code key} in every topology from its own to that of
   * {@code entryEpoch}. If so, every write of the key since then has been sent to it.
   */
  boolean isContinuous(String key, Replica replica, int entryEpoch) {
    if (entryEpoch < log.minEpoch() || entryEpoch > log.getNewestEpoch()) {
      return false;
    }
    int minEpoch = Math.min(entryEpoch, replica.epoch);
    int maxEpoch = Math.max(entryEpoch, replica.epoch);
    int lastIndex = maxEpoch <= getActiveEpoch() ? activeIndex : layouts.size() - 1;
    for (int i = lastIndex; i >= 0 && layouts.get(i).topology.epoch() >= minEpoch; i--) {
      Layout layout = layouts.get(i);
      if (layout.topology.epoch() <= maxEpoch
          && !layout.findReplicas(key).contains(replica.serverId)) {
        return false;
      }
    }
    return true;
  }

  /**
   * Returns whether a process that does not know of a revocation yet could still copy {@code key},
   * or with null any key, from the revoked server. An invalidation must then be repeated later.
   */
  boolean mayBeCopiedFromRevokedServer(@Nullable String key) {
    return !unpropagatedRevocations.isEmpty()
        && (key == null
            || liveLayouts.stream()
                .flatMap(layout -> layout.findPossibleReplicas(key).stream())
                .anyMatch(unpropagatedRevocations::contains));
  }

  /** Returns the servers of pending revocations, if another topology could warm up from them. */
  private static Set<Long> findUnpropagatedRevocations(List<TopologyLog.Entry> liveEntries) {
    return liveEntries.size() <= 2
        ? Set.of()
        : liveEntries.stream()
            .filter(entry -> entry.stage() == Stage.PENDING)
            .flatMap(entry -> entry.topology().revokedIds().stream())
            .collect(toSet());
  }
}
