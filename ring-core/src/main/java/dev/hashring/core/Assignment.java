package dev.hashring.core;

import dev.hashring.api.Circle;
import dev.hashring.api.Member;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A balanced assignment of a known set of keys, such as partitions or tenants, to a ring's members.
 * Immutable and thread-safe.
 *
 * <p>Each {@linkplain Member#takesKeys available} member has a quota: its weighted share of the
 * keys, rounded down or up. A key is assigned to its owner on the ring unless the owner's quota is
 * exhausted, so a change of members or keys moves few other keys. The result depends only on the
 * ring and the key set, and is the same in every release, so processes need no coordination.
 *
 * @param <T> the type of the members' values
 */
public final class Assignment<T> {
  private final ConsistentHash<T> ring;
  private final SortedKeys keys;
  private final int[] memberIndexesByRank;

  // Each member's keys, as a linked list of ranks that is terminated by -1.
  private final Map<String, Integer> headRanksByName = new HashMap<>();
  private final int[] nextRanks;

  private Assignment(ConsistentHash<T> ring, SortedKeys keys, int[] memberIndexesByRank) {
    this.ring = ring;
    this.keys = keys;
    this.memberIndexesByRank = memberIndexesByRank;
    int[] headRanks = new int[ring.members().size()];
    Arrays.fill(headRanks, -1);
    nextRanks = new int[keys.size()];
    for (int rank = 0; rank < nextRanks.length; rank++) {
      nextRanks[rank] = headRanks[memberIndexesByRank[rank]];
      headRanks[memberIndexesByRank[rank]] = rank;
    }
    for (int i = 0; i < headRanks.length; i++) {
      headRanksByName.put(ring.members().get(i).name(), headRanks[i]);
    }
  }

  /**
   * Assigns {@code keys} to the members of {@code ring}, ignoring their order and any duplicates.
   * Keys that share a hash tag stay together only as far as the quotas allow.
   *
   * @throws NoMemberException if {@code keys} is not empty and no member is available
   */
  public static <T> Assignment<T> of(ConsistentHash<T> ring, Collection<String> keys) {
    SortedKeys sorted = new SortedKeys(keys, ring.placement().hash());
    return new Assignment<>(
        ring, sorted, sorted.size() == 0 ? new int[0] : assignKeys(ring, sorted));
  }

  /**
   * Returns the value of the member that {@code key} is assigned to.
   *
   * @throws IllegalArgumentException if {@code key} is not in this assignment
   */
  public T ownerOf(String key) {
    int rank = keys.findRank(key);
    if (rank < 0) {
      throw new IllegalArgumentException("key \"" + key + "\" is not in this assignment");
    }
    return ring.getValue(memberIndexesByRank[rank]);
  }

  /** Returns the sorted keys of member {@code name}; empty if the ring has no such member. */
  public List<String> keysOf(String name) {
    return IntStream.iterate(
            headRanksByName.getOrDefault(name, -1), rank -> rank >= 0, rank -> nextRanks[rank])
        .mapToObj(keys::getKey)
        .sorted()
        .toList();
  }

  /** Returns the sorted keys that member {@code name} has now but not in {@code before}. */
  public List<String> gained(Assignment<?> before, String name) {
    return keysOf(name).stream().filter(key -> !name.equals(before.findOwnerName(key))).toList();
  }

  /**
   * Returns the sorted keys that member {@code name} has in {@code before} but not now, including
   * keys that were removed from the set.
   */
  public List<String> lost(Assignment<?> before, String name) {
    return before.gained(this, name);
  }

  @Override
  public String toString() {
    return "Assignment[" + keys.size() + " keys, " + ring.members().size() + " members]";
  }

  private @Nullable String findOwnerName(String key) {
    int rank = keys.findRank(key);
    return rank < 0 ? null : ring.members().get(memberIndexesByRank[rank]).name();
  }

  /** Implements {@code docs/placement.md}; the result must never change. */
  private static int[] assignKeys(ConsistentHash<?> ring, SortedKeys keys) {
    List<Member> members = ring.members();
    Circle circle = ring.circle();
    int[] owners = new int[keys.size()];
    for (int rank = 0; rank < owners.length; rank++) {
      owners[rank] = circle.owner(keys.getPosition(rank));
    }
    AssignmentQuotas quotas = new AssignmentQuotas(members, keys.size());
    IntStream.Builder overflowRanks = IntStream.builder();
    for (int rank = 0; rank < owners.length; rank++) {
      if (quotas.hasCapacity(owners[rank])) {
        quotas.consumeQuota(owners[rank]);
      } else {
        overflowRanks.add(rank);
      }
    }
    IntPredicate hasCapacity = quotas::hasCapacity;
    for (int rank : overflowRanks.build().toArray()) {
      int fallback = circle.standIn(keys.getPosition(rank), hasCapacity);
      // Ketama can give a low-weight member no points, which omits it from every preference list.
      owners[rank] = fallback >= 0 ? fallback : findFirstByName(members, hasCapacity);
      quotas.consumeQuota(owners[rank]);
    }
    return owners;
  }

  private static int findFirstByName(List<Member> members, IntPredicate eligible) {
    return IntStream.range(0, members.size())
        .filter(eligible)
        .boxed()
        .min(Comparator.comparing(members::get, Member.BY_NAME))
        .orElseThrow();
  }
}
