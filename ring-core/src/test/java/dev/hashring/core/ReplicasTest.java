package dev.hashring.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Circle;
import dev.hashring.api.Member;
import dev.hashring.api.PointCircle;
import dev.hashring.core.analysis.Balance;
import dev.hashring.core.zone.ReplicaPicker;
import dev.hashring.core.zone.ZoneLayout;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@PropertyDefaults(tries = 50)
class ReplicasTest {
  @Property(seed = "1")
  void replicasAreDistinctPrefixStableAndSpreadOverZones(
      @ForAll(supplier = RingSpec.Generator.class) RingSpec spec,
      @ForAll @IntRange(min = 1, max = 6) int count) {
    ConsistentHash<Member> ring = spec.buildRing().placement().ringOf(spec.members());
    for (String key : Rings.createKeys(15)) {
      List<Member> prefix = ring.replicas(key, count);
      List<Member> all = ring.replicas(key, Integer.MAX_VALUE);
      assertEquals(ring.members().size(), Set.copyOf(all).size());
      assertEquals(ring.locate(key), all.get(0));
      assertEquals(all.subList(0, prefix.size()), prefix);
      Member[] destination = new Member[prefix.size()];
      assertEquals(
          prefix,
          Arrays.asList(destination).subList(0, ring.replicas(key.getBytes(UTF_8), destination)));
      Map<String, Integer> countsByZone = new HashMap<>();
      List<Integer> rounds =
          all.stream()
              .map(member -> countsByZone.merge(String.valueOf(member.zone()), 1, Integer::sum))
              .toList();
      assertEquals(rounds.stream().sorted().toList(), rounds);
    }
  }

  @Property(seed = "2")
  void addedMemberIsOnlyNewReplica(
      @ForAll(supplier = RingSpec.Generator.class) RingSpec spec,
      @ForAll @IntRange(max = 5) int zone,
      @ForAll @IntRange(min = 1, max = 7) int count) {
    ConsistentHash<String> ring = spec.buildRing();
    ConsistentHash<String> expandedRing =
        ring.with(Member.named("new").withWeight(3).withZone("z" + zone), "new");
    for (String key : Rings.createKeys(500)) {
      Set<String> gained = new HashSet<>(expandedRing.replicas(key, count));
      ring.replicas(key, count).forEach(gained::remove);
      assertTrue(Set.of("new").containsAll(gained), () -> key + " gained " + gained);
    }
  }

  @Property(seed = "3")
  void fallbackNodesReplaceDownMemberInOrder(
      @ForAll(supplier = RingSpec.Generator.class) RingSpec spec) {
    ConsistentHash<String> ring = spec.withoutZones().buildRing();
    String down = ring.locate("key0");
    ConsistentHash<String> degraded = ring.withDown(down, true);
    for (String key : Rings.createKeys(300)) {
      assertEquals(
          ring.replicas(key, 4).stream().filter(name -> !name.equals(down)).limit(3).toList(),
          degraded.replicas(key, 3),
          key);
    }
  }

  /** Covers both sides of the limits of {@code SmallCircleSorter} on members and on zones. */
  @Property(seed = "27", tries = 300)
  void replicasOfSmallRingFollowZoneRule(
      @ForAll @IntRange(min = 2, max = 6) int memberCount,
      @ForAll @IntRange(min = 1, max = 6) int zoneCount,
      @ForAll @IntRange(min = 1, max = 3) int maxWeight,
      @ForAll long seed) {
    Random random = new Random(seed);
    List<Member> members =
        IntStream.range(0, memberCount)
            .mapToObj(
                i ->
                    Member.named(random.nextInt(100) + "-" + i)
                        .withZone("z" + i % zoneCount)
                        .withWeight(1 + random.nextInt(maxWeight))
                        .withDown(i != 1 && random.nextInt(5) == 0))
            .toList();
    ConsistentHash<Member> ring = Rings.of("slots", List.of()).placement().ringOf(members);
    for (long position : random.longs(20).toArray()) {
      List<Member> expected = computeExpectedReplicas(ring.circle(), members, position);
      Member[] replicas = new Member[1 + random.nextInt(memberCount)];
      int count = ring.replicasAt(position, replicas);
      assertEquals(
          expected.stream().limit(replicas.length).toList(),
          Arrays.asList(replicas).subList(0, count));
    }
  }

  @Property(seed = "4", tries = 30)
  void replicasAreEqualWithAndWithoutCache(
      @ForAll(supplier = RingSpec.Generator.class) RingSpec spec) {
    ConsistentHash<String> ring = spec.buildRing();
    long[] positions = new Random(4).longs(40).toArray();
    List<List<Member>> expected =
        Arrays.stream(positions)
            .mapToObj(position -> computeExpectedReplicas(ring.circle(), spec.members(), position))
            .toList();
    ReplicaLocator locator = new ReplicaLocator(ring.circle(), spec.members());
    Object[] values = spec.members().toArray();
    assertFalse(locator.hasCache());
    Rings.runConcurrently(
        4,
        () -> {
          for (boolean hadCache = false; !hadCache; ) {
            hadCache = locator.hasCache();
            for (int i = 0; i < positions.length; i++) {
              for (int count : new int[] {2, 4, 3, 0, 1, 7}) {
                Object[] destination = new Object[count];
                assertEquals(
                    expected.get(i).subList(0, Math.min(count, values.length)),
                    Arrays.asList(destination)
                        .subList(0, locator.findReplicas(positions[i], values, destination)));
              }
            }
          }
        });
  }

  @Property(seed = "5", tries = 30)
  void pickerSkipsMembersThatAreDownOnlyInItsLayout(
      @ForAll(supplier = RingSpec.Generator.class) RingSpec spec, @ForAll long seed) {
    Random random = new Random(seed);
    List<Member> members = new ArrayList<>(spec.members());
    members.subList(1, members.size()).replaceAll(member -> member.withDown(random.nextBoolean()));
    ConsistentHash<String> degraded = Rings.of(spec.circle(), members);
    Circle allUpCircle = spec.buildRing().circle();
    ZoneLayout layout = new ZoneLayout(members);
    ReplicaPicker picker = new ReplicaPicker(layout);
    for (String key : Rings.createKeys(100)) {
      int maxCount = 1 + random.nextInt(Math.min(7, layout.getAvailableCount()));
      int count = picker.pickReplicas(allUpCircle, degraded.placement().hash().hash(key), maxCount);
      assertEquals(
          degraded.replicas(key, maxCount),
          IntStream.range(0, count)
              .mapToObj(i -> members.get(picker.getReplica(i)).name())
              .toList());
    }
  }

  @Test
  void laterRoundReplacesMemberWithoutPoints() {
    List<Member> members =
        List.of(Member.named("a"), Member.named("no-points").withZone("own"), Member.named("bb"));
    Circle circle =
        PointCircle.of(
            members,
            Long.SIZE,
            member -> member.zone() == null ? new long[] {member.name().length()} : new long[0]);
    ReplicaLocator locator = new ReplicaLocator(circle, members);
    for (int count : new int[] {2, 3, 2, 3}) {
      Object[] destination = new Object[count];
      assertEquals(2, locator.findReplicas(2, members.toArray(), destination));
      assertEquals(
          List.of(members.get(2), members.get(0)), Arrays.asList(destination).subList(0, 2));
    }
  }

  /** Sorts the full preference list by round, as docs/placement.md specifies. */
  private static List<Member> computeExpectedReplicas(
      Circle circle, List<Member> members, long position) {
    Map<String, Integer> countsByZone = new HashMap<>();
    Map<Member, Integer> rounds = new LinkedHashMap<>();
    BitSet visited = new BitSet();
    for (int next; (next = circle.standIn(position, member -> !visited.get(member))) >= 0; ) {
      visited.set(next);
      Member member = members.get(next);
      rounds.put(member, countsByZone.merge(String.valueOf(member.zone()), 1, Integer::sum));
    }
    return rounds.keySet().stream().sorted(Comparator.comparing(rounds::get)).toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"slots", "ring"})
  void alwaysUsesSingleMemberZoneInLargeRing(String circle) {
    List<Member> members = new ArrayList<>(Rings.createMembers(1000));
    members.replaceAll(member -> member.withZone("z" + (member.name().hashCode() & 1)));
    members.set(500, Member.named("alone").withZone("tiny").withWeight(0.25));
    ConsistentHash<String> ring = Rings.of(circle, members);
    Rings.createKeys(3000).forEach(key -> assertTrue(ring.replicas(key, 3).contains("alone")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"slots", "ring"})
  void locateAndArrayReplicasDoNotAllocate(String circle) {
    ConsistentHash<String> ring = Rings.of(circle, Rings.createMembers(50));
    com.sun.management.ThreadMXBean threadBean =
        (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    String[] destination = new String[6];
    byte[] key = new byte[21];
    ring.replicas(0, destination);
    Balance.of(ring); // Builds the lookup table now, so that its allocation is not counted.
    long initialBytes = threadBean.getCurrentThreadAllocatedBytes();
    for (long i = 0; i < 50_000; i++) {
      assertSame(ring.locate(i), ring.replicas(i, destination) == 6 ? destination[0] : null);
      assertNotNull(ring.locate(key));
    }
    assertTrue(threadBean.getCurrentThreadAllocatedBytes() - initialBytes < 200_000);
  }

  @Test
  void allocatesNoPerThreadBuffers() throws InterruptedException {
    ConsistentHash<String> ring = Rings.of("slots", Rings.createMembers(10_000));
    com.sun.management.ThreadMXBean threadBean =
        (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    long[] allocated = new long[400];
    for (int i = 0; i < allocated.length; i++) {
      int key = i;
      Thread thread =
          new Thread(
              () -> {
                ring.replicas(key, 3);
                allocated[key] = threadBean.getCurrentThreadAllocatedBytes();
              });
      thread.start();
      thread.join();
    }
    Arrays.sort(allocated);
    // The search buffers for this ring take at least 40 kB.
    assertTrue(allocated[200] < 4000, "the median thread allocated " + allocated[200] + " bytes");
  }

  @Test
  void lookupIsReentrantFromPredicate() {
    ConsistentHash<String> ring = Rings.of("slots", Rings.createMembers(50));
    for (String key : Rings.createKeys(200)) {
      assertEquals(
          ring.replicas(key, 2).get(1),
          ring.locate(
              key, name -> ring.replicas(name, 6).size() == 6 && !name.equals(ring.locate(key))));
    }
  }
}
