package dev.hashring.core;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ShuffleShardTest {
  private final ConsistentHash<String> ring = Rings.of("slots", Rings.createMembers(20));

  @Test
  void tenThousandTenantsHaveDistinctShardsWithHypergeometricOverlap() {
    ConsistentHash<String> large = Rings.of("slots", Rings.createMembers(1000));
    List<Set<String>> shards =
        Rings.createKeys(10_000).stream()
            .map(tenant -> Set.copyOf(large.selectShuffleShard(tenant, 6).values()))
            .toList();
    assertEquals(10_000, Set.copyOf(shards).size());
    long overlapCount =
        IntStream.range(1, shards.size())
            .filter(i -> !Collections.disjoint(shards.get(i - 1), shards.get(i)))
            .count();
    // 1 - C(994, 6) / C(1000, 6) = 0.03555, within five standard deviations.
    assertEquals(355, (double) overlapCount, 93);
  }

  @Test
  void keysWithEqualPositionsHaveIndependentShards() {
    ConsistentHash<String> colliding =
        Rings.createWithPoints(
            Map.of("a", new long[] {1}, "b", new long[] {2}, "c", new long[] {3}), "a", "b", "c");
    assertEquals(
        3,
        IntStream.range(0, 50)
            .mapToObj(zeroCount -> colliding.selectShuffleShard("0".repeat(zeroCount) + "7", 1))
            .map(ConsistentHash::values)
            .distinct()
            .count());
  }

  @Test
  void selectsMembersInProportionToWeight() {
    ConsistentHash<String> weighted = ring.withWeight("node-0", 5).withWeight("node-1", 2);
    Map<String, Long> counts =
        Rings.createKeys(25_000).stream()
            .collect(
                groupingBy(key -> weighted.selectShuffleShard(key, 1).locate(key), counting()));
    for (Member member : weighted.members()) {
      double expected = 1000 * member.weight();
      assertEquals(
          expected,
          counts.get(member.name()).doubleValue(),
          5 * Math.sqrt(expected),
          member.name());
    }
  }

  @Property(seed = "1", tries = 200)
  void addingMemberReplacesAtMostOneMember(@ForAll long seed) {
    Random random = new Random(seed);
    List<Member> members = createRandomMembers(random);
    ConsistentHash<String> after = createSmallTableRing(members);
    String added = members.get(random.nextInt(members.size())).name();
    ConsistentHash<String> before = after.without(added);
    for (String tenant : Rings.createKeys(20)) {
      int size = 1 + random.nextInt(12);
      Set<String> gained = new HashSet<>(after.selectShuffleShard(tenant, size).values());
      gained.removeAll(before.selectShuffleShard(tenant, size).values());
      assertTrue(Set.of(added).containsAll(gained), gained::toString);
    }
  }

  @Property(seed = "2", tries = 200)
  void shardIsPrefixOfLargerShardAndEvenOverZones(@ForAll long seed) {
    Random random = new Random(seed);
    List<Member> members = createRandomMembers(random);
    ConsistentHash<String> original = createSmallTableRing(members);
    List<Member> all = original.selectShuffleShard(seed, Integer.MAX_VALUE).members();
    assertEquals(Set.copyOf(members), Set.copyOf(all));
    Collections.shuffle(members, random);
    ConsistentHash<String> shuffled = createSmallTableRing(members);
    Map<String, Long> zoneSizes = countByZone(members);
    for (int size = 1; size <= Math.min(12, members.size()); size++) {
      List<Member> shard = shuffled.selectShuffleShard(seed, size).members();
      assertEquals(all.subList(0, size), shard);
      Map<String, Long> counts = countByZone(shard);
      long maxCount = Collections.max(counts.values());
      zoneSizes.forEach(
          (zone, zoneSize) ->
              assertTrue(counts.getOrDefault(zone, 0L) >= Math.min(zoneSize, maxCount - 1)));
    }
  }

  @Test
  void downMembersStayInShardAndDrainedMembersLeave() {
    List<String> names = ring.selectShuffleShard("tenant", 3).values();
    ConsistentHash<String> degraded =
        ring.withDown(names.get(0), true).withDown(names.get(1), true);
    ConsistentHash<String> shard = degraded.selectShuffleShard("tenant", 3);
    assertEquals(names, shard.values());
    assertEquals(List.of(names.get(2)), shard.replicas("k", 3));
    ConsistentHash<String> allDown =
        degraded.withDown(names.get(2), true).selectShuffleShard("tenant", 3);
    assertThrows(NoMemberException.class, () -> allDown.locate("k"));
    assertEquals(
        ring.without(names.get(0)).selectShuffleShard("tenant", 3).values(),
        ring.withWeight(names.get(0), 0).selectShuffleShard("tenant", 3).values());
  }

  @Test
  void boundedLoadStaysWithinShard() {
    ConsistentHash<String> shard = ring.selectShuffleShard("tenant", 4);
    BoundedLoad<String> tenantLoad = BoundedLoad.over(shard);
    BoundedLoad<String> sharedLoad = BoundedLoad.over(ring);
    List<BoundedLoad.Lease<String>> leases = new ArrayList<>();
    for (int i = 0; i < 80; i++) {
      leases.add(tenantLoad.acquire("hot"));
      leases.add(sharedLoad.acquire("hot", shard.values()::contains));
    }
    assertTrue(leases.stream().map(BoundedLoad.Lease::value).allMatch(shard.values()::contains));
    // 1.25 times a quarter of 80.
    assertEquals(25, tenantLoad.openLeases(shard.locate("hot")));
    assertEquals(25, sharedLoad.openLeases(shard.locate("hot")));
  }

  @Test
  void hashSeedChangesShards() {
    ConsistentHash<String> seeded =
        ConsistentHash.<String>builder()
            .hashOption("seed", 7)
            .build()
            .withMembers(ring.members(), Member::name);
    assertNotEquals(
        ring.selectShuffleShard("tenant", 6).values(),
        seeded.selectShuffleShard("tenant", 6).values());
  }

  @Test
  void rejectsNonPositiveSizeAndEmptyRing() {
    assertEquals(
        "the shard size must be positive, not 0",
        assertThrows(IllegalArgumentException.class, () -> ring.selectShuffleShard("tenant", 0))
            .getMessage());
    assertThrows(
        NoMemberException.class, () -> Rings.of("slots", List.of()).selectShuffleShard("t", 1));
  }

  /** Returns 2 to 151 members, some down, with skewed zone sizes and possibly skewed weights. */
  private static List<Member> createRandomMembers(Random random) {
    int zoneCount = 1 + random.nextInt(8);
    double weightSpread = List.of(0.0, 0.5, 10.0).get(random.nextInt(3));
    List<Member> members = new ArrayList<>(Rings.createMembers(2 + random.nextInt(150)));
    members.replaceAll(
        member ->
            member
                .withZone("zone-" + random.nextInt(1 + random.nextInt(zoneCount)))
                .withWeight(Math.exp(weightSpread * random.nextGaussian()))
                .withDown(random.nextInt(10) == 0));
    return members;
  }

  private static ConsistentHash<String> createSmallTableRing(List<Member> members) {
    return ConsistentHash.<String>builder()
        .option("slots", 4096)
        .build()
        .withMembers(members, Member::name);
  }

  private static Map<String, Long> countByZone(List<Member> members) {
    return members.stream().collect(groupingBy(Member::zone, counting()));
  }
}
