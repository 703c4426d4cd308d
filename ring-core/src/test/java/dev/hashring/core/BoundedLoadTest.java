package dev.hashring.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.BoundedLoad.Lease;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BoundedLoadTest {
  @Property(seed = "1", tries = 50)
  void leasesFirstMemberInPreferenceListBelowCapacity(
      @ForAll(supplier = RingSpec.Generator.class) RingSpec spec,
      @ForAll @IntRange(min = 100, max = 160) int factorPercent,
      @ForAll @IntRange(max = 8) int floor,
      @ForAll long seed) {
    Random random = new Random(seed);
    List<Member> members = spec.withoutZones().members().stream().limit(30).toList();
    ConsistentHash<Member> ring = Rings.of(spec.circle(), List.of()).placement().ringOf(members);
    long totalQuarterWeight = (long) (4 * members.stream().mapToDouble(Member::weight).sum());
    BoundedLoad<Member> load = BoundedLoad.over(ring, factorPercent / 100.0, floor);
    List<Lease<Member>> openLeases = new ArrayList<>();
    for (int i = 0; i < 400; i++) {
      String key = "hot" + random.nextInt(3);
      Member expected =
          ring.replicas(key, members.size()).stream()
              .filter(
                  member ->
                      load.openLeases(member.name()) < floor
                          || load.openLeases(member.name()) * 100L * totalQuarterWeight
                              < factorPercent
                                  * (long) (4 * member.weight())
                                  * (openLeases.size() + 1))
              .findFirst()
              .orElseThrow();
      Lease<Member> lease =
          random.nextBoolean() ? load.acquire(key) : load.acquire(key, any -> true);
      openLeases.add(lease);
      assertEquals(expected, lease.value(), "lease " + i);
      assertEquals(!expected.equals(ring.locate(key)), lease.spilled(), "lease " + i);
      if (random.nextInt(3) == 0) {
        openLeases.remove(random.nextInt(openLeases.size())).close();
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"1, 7", "8, 2"})
  void roundsCapacityUpForSevenLeases(int memberCount, int expectedMaxLeases) {
    BoundedLoad<String> load =
        BoundedLoad.over(Rings.of("slots", Rings.createMembers(memberCount)), 1.25);
    Map<String, Long> leaseCounts =
        Stream.generate(() -> load.acquire("k").value())
            .limit(7)
            .collect(Collectors.groupingBy(name -> name, Collectors.counting()));
    assertEquals(expectedMaxLeases, Collections.max(leaseCounts.values()));
  }

  @Test
  void tryPeekIsEmptyWhileEligibleMembersAreAtCapacity() {
    BoundedLoad<String> load = BoundedLoad.over(Rings.of("slots", Rings.createMembers(4)), 1);
    assertEquals(Optional.of("node-0"), load.tryPeek("k", "node-0"::equals));
    try (var lease = load.acquireOn("node-0").orElseThrow()) {
      assertEquals(Optional.empty(), load.tryPeek("k", lease.value()::equals));
      assertEquals(Optional.of("node-1"), load.tryPeek("k", "node-1"::equals));
    }
    assertEquals(Optional.empty(), load.tryPeek("k", name -> false));
  }

  @Test
  void hotKeySpillsAfterEightLeasesByDefault() {
    BoundedLoad<String> load = BoundedLoad.over(Rings.of("slots", Rings.createMembers(10)));
    assertEquals(
        8, Stream.generate(() -> load.acquire("hot")).takeWhile(lease -> !lease.spilled()).count());
  }

  @Test
  void retrySelectsNextEligibleMember() {
    ConsistentHash<String> ring = Rings.of("slots", Rings.createMembers(10));
    List<String> preferenceList = ring.replicas("k", 2);
    Lease<String> retry =
        BoundedLoad.over(ring).acquire("k", name -> !name.equals(preferenceList.get(0)));
    assertEquals(preferenceList.get(1), retry.value());
    assertFalse(retry.spilled());
  }

  @Test
  void balancesAmongEligibleMembersWhenAllAreAtCapacity() {
    BoundedLoad<String> load = BoundedLoad.over(Rings.of("slots", Rings.createMembers(10)), 1);
    for (int i = 0; i < 100; i++) {
      load.acquire("hot", Set.of("node-3", "node-7")::contains);
    }
    assertEquals(List.of(50, 50), List.of(load.openLeases("node-3"), load.openLeases("node-7")));
  }

  @Test
  void leaksNoLeaseWhenPredicateRejectsAllOrThrows() {
    BoundedLoad<String> load = BoundedLoad.over(Rings.of("slots", Rings.createMembers(2)), 1);
    String owner = load.acquire("k").value();
    assertThrows(NoMemberException.class, () -> load.acquire("k", name -> false));
    assertThrows(
        ArithmeticException.class,
        () -> load.acquire("k", name -> 1 / (name.equals(owner) ? 1 : 0) == 1));
    // With a third lease counted, the owner's capacity would be 2.
    assertTrue(load.acquire("k").spilled());
  }

  @Test
  void retainsLeaseCountsAcrossSwitchTo() {
    ConsistentHash<String> ring = Rings.of("ring", Rings.createMembers(3));
    BoundedLoad<String> load = BoundedLoad.over(ring, 1);
    Lease<String> lease = load.acquire("k");
    load.switchTo(ring.without(lease.value()));
    load.switchTo(ring);
    assertEquals(1, load.openLeases(lease.value()));
    assertNotEquals(lease.value(), load.acquire("k").value());
    lease.close();
    lease.close();
    assertEquals(0, load.openLeases(lease.value()));
  }

  @Test
  void withRingSharesLeaseCounts() {
    ConsistentHash<String> ring = Rings.of("ring", Rings.createMembers(3));
    String owner = ring.locate("k");
    BoundedLoad<String> withoutOwner = BoundedLoad.over(ring.without(owner), 1);
    Lease<String> lease = withoutOwner.withRing(ring).acquire("k");
    System.gc(); // Only the lease now references its member's counter.
    assertEquals(1, withoutOwner.openLeases(owner));
    assertEquals(2, withoutOwner.ring().members().size());
    assertTrue(withoutOwner.withRing(ring).acquire("k").spilled());
    lease.close();
    assertEquals(0, withoutOwner.openLeases(owner));
  }

  @Test
  void enforcesCapacityDuringConcurrentSwitchTo() {
    ConsistentHash<String> ring = Rings.of("slots", Rings.createMembers(10));
    ConsistentHash<String> reordered = ring.without("node-0").with("node-0", "node-0");
    BoundedLoad<String> load = BoundedLoad.over(ring, 1.25);
    List<Lease<String>> leases =
        IntStream.range(0, 20_000)
            .parallel()
            .mapToObj(
                i -> {
                  if (i % 100 == 0) {
                    load.switchTo(i % 200 == 0 ? ring : reordered);
                  }
                  return load.acquire("hot");
                })
            .toList();
    assertEquals(2500, ring.values().stream().mapToInt(load::openLeases).max().orElseThrow());
    leases.parallelStream().forEach(Lease::close);
    assertEquals(0, ring.values().stream().mapToInt(load::openLeases).sum());
  }

  @Test
  void capacityCountsLeasesOfOtherThreadsUntilTheyClose() {
    BoundedLoad<String> load = BoundedLoad.over(Rings.of("slots", Rings.createMembers(2)), 1, 8);
    String fallback = load.ring().replicas("k", 2).get(1);
    Queue<Lease<String>> leases = new ConcurrentLinkedQueue<>();
    Rings.runConcurrently(20, () -> leases.add(load.acquireOn(fallback).orElseThrow()));
    // With 20 leases on the fallback node, the owner reaches half of the total at 21.
    for (int i = 0; i < 21; i++) {
      assertFalse(load.acquire("k").spilled(), "lease " + i);
    }
    assertEquals(fallback, load.peek("k"));
    leases.forEach(Lease::close);
    assertEquals(
        21, Stream.generate(() -> load.acquire("k")).limit(99).takeWhile(Lease::spilled).count());
  }

  @ParameterizedTest
  @ValueSource(doubles = {0.99, Double.NaN, Double.POSITIVE_INFINITY})
  void rejectsInvalidFactor(double factor) {
    assertThrows(
        IllegalArgumentException.class,
        () -> BoundedLoad.over(Rings.of("ring", Rings.createMembers(1)), factor));
  }

  @Test
  void peekThenAcquireOnMatchesAcquire() {
    RingBuilder<String> builder = ConsistentHash.builder();
    List.of("a", "b", "c", "d", "e").forEach(name -> builder.add(name, name));
    BoundedLoad<String> oneStep = BoundedLoad.over(builder.build(), 1.1, 2);
    BoundedLoad<String> twoStep = BoundedLoad.over(builder.build(), 1.1, 2);
    Predicate<String> eligible = name -> name.compareTo("c") < 0;
    Random random = new Random(1);
    for (int i = 0; i < 2000; i++) {
      String key = "k" + random.nextInt(4);
      boolean usePredicate = random.nextBoolean();
      String peeked = usePredicate ? twoStep.peek(key, eligible) : twoStep.peek(key);
      assertEquals(
          (usePredicate ? oneStep.acquire(key, eligible) : oneStep.acquire(key)).value(), peeked);
      assertEquals(peeked, twoStep.acquireOn(peeked).orElseThrow().value());
    }
    assertEquals(Optional.empty(), twoStep.acquireOn("unknown"));
  }
}
