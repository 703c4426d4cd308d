package dev.hashring.core.cache;

import dev.hashring.core.cache.CacheStatus.Stage;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The topologies of a cache, each with its stage. Copies {@linkplain #merge merge} in any order to
 * the same result.
 *
 * @param entries oldest first
 * @param minEpoch topologies with a lower epoch were dropped, so their cache entries are invalid
 */
record TopologyLog(List<Entry> entries, int minEpoch, LogOwner owner) {
  static final TopologyLog EMPTY = new TopologyLog(List.of(), 0, LogOwner.NONE);

  /** The maximum number of topologies that are kept and not live. */
  private static final int MAX_HISTORY = 64;

  /** Shortens the history of a large ring, so that the log fits in a memcached item of 1 MB. */
  private static final int MAX_MEMBERS_IN_HISTORY = 16_384;

  /**
   * A topology and its progress.
   *
   * @param elapsedMillis how long processes that have exited saw this stage on the servers
   */
  record Entry(CacheTopology topology, Stage stage, long elapsedMillis) {
    private static final Comparator<Entry> BY_PROGRESS =
        Comparator.comparing(Entry::stage).thenComparingLong(Entry::elapsedMillis);

    boolean hasReached(Stage other) {
      return stage.compareTo(other) >= 0;
    }

    private Entry merge(Entry other) {
      return BY_PROGRESS.compare(this, other) >= 0 ? this : other;
    }
  }

  TopologyLog merge(TopologyLog other) {
    if (equals(other)) {
      return this;
    }
    SortedMap<CacheTopology, Entry> union = new TreeMap<>();
    entries.forEach(entry -> union.put(entry.topology, entry));
    other.entries.forEach(entry -> union.merge(entry.topology, entry, Entry::merge));
    int mergedMinEpoch = Math.max(minEpoch, other.minEpoch);
    union.keySet().removeIf(topology -> topology.epoch() < mergedMinEpoch);
    return new TopologyLog(List.copyOf(union.values()), mergedMinEpoch, owner.merge(other.owner))
        .compact();
  }

  /** Adds a topology, or advances one. */
  TopologyLog with(Entry entry) {
    return merge(new TopologyLog(List.of(entry), minEpoch, owner));
  }

  TopologyLog withOwner(LogOwner nextOwner) {
    return new TopologyLog(entries, minEpoch, nextOwner);
  }

  /** Returns the newest {@code FINAL} topology and all later ones, oldest first. */
  List<Entry> getLiveEntries() {
    return entries.subList(Math.max(0, findNewest(Stage.FINAL)), entries.size());
  }

  /** Returns the index of the newest entry that has reached {@code stage}, or -1. */
  int findNewest(Stage stage) {
    int index = entries.size() - 1;
    while (index >= 0 && !entries.get(index).hasReached(stage)) {
      index--;
    }
    return index;
  }

  /** Returns the newest entry. The log must not be empty. */
  Entry getNewest() {
    return entries.get(entries.size() - 1);
  }

  int getNewestEpoch() {
    return entries.isEmpty() ? 0 : getNewest().topology.epoch();
  }

  /** Returns the servers that some live topology has and no newer one revokes. */
  Set<Long> findLiveServerIds() {
    Set<Long> serverIds = new HashSet<>();
    for (Entry entry : getLiveEntries()) {
      serverIds.removeAll(entry.topology.revokedIds());
      serverIds.addAll(entry.topology.getServerIds());
    }
    return serverIds;
  }

  /**
   * Drops each topology that is not live and that a later one subsumes, so that a flapping server
   * does not fill the history. Then drops the oldest, down to the limit.
   */
  private TopologyLog compact() {
    int finalIndex = Math.max(0, findNewest(Stage.FINAL));
    List<Entry> kept = new ArrayList<>();
    for (int i = 0; i < finalIndex; i++) {
      CacheTopology topology = entries.get(i).topology;
      if (entries.subList(i + 1, finalIndex + 1).stream()
          .noneMatch(later -> later.topology.subsumes(topology))) {
        kept.add(new Entry(topology, Stage.FINAL, 0));
      }
    }
    int memberCount =
        kept.isEmpty() ? 1 : entries.get(finalIndex).topology.assignment().ring().members().size();
    int excess = kept.size() - Math.min(MAX_HISTORY, MAX_MEMBERS_IN_HISTORY / memberCount);
    kept.addAll(getLiveEntries());
    int nextMinEpoch =
        excess <= 0
            ? minEpoch
            : Math.min(
                kept.get(excess - 1).topology.epoch() + 1,
                entries.get(finalIndex).topology.epoch());
    kept.removeIf(entry -> entry.topology.epoch() < nextMinEpoch);
    return new TopologyLog(List.copyOf(kept), nextMinEpoch, owner);
  }
}
