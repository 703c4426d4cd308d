package dev.hashring.core.analysis;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingSpec;
import dev.hashring.core.Rings;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests {@link Balance} and {@link Plan} with replicas, and the components of a plan's total. */
class ReplicaAnalysisTest {
  /** Creates a ring in which each member's zone is the first letter of its name. */
  private static ConsistentHash<String> createZonedRing(String... names) {
    return Rings.of(
        "slots",
        Arrays.stream(names)
            .map(name -> Member.named(name).withZone(name.substring(0, 1)))
            .toList());
  }

  @Test
  void reportsSingleMemberZoneAsOverloaded() {
    ConsistentHash<String> ring = createZonedRing("e1", "e2", "w1");
    Balance balance = Balance.of(ring, 2);
    assertEquals(new Balance.Share("w1", 0.5, 1 / 3.0), balance.fullest());
    assertEquals(List.of(new Balance.Share("w", 0.5, 1 / 3.0)), balance.overloadedZones());
    assertTrue(balance.toString().startsWith("Balance[fullest w1 at 1.500 of its fair share"));
    assertEquals(List.of(), Balance.of(ring).overloadedZones());
    assertEquals(
        List.of(), Balance.of(createZonedRing("e1", "e2", "w1", "w2"), 2).overloadedZones());
  }

  @Test
  void reportsNoOverloadWithinSamplingError() {
    Tally<Balance> tally = Balance.tally(createZonedRing("a1", "a2", "b1", "b2", "c1"), 2);
    tally.add("key");
    assertEquals(List.of(), tally.result().overloadedZones());
  }

  @Property(seed = "1", tries = 6)
  void sharesMatchReplicaLists(
      @ForAll(supplier = RingSpec.Generator.class) RingSpec spec,
      @ForAll @IntRange(min = 2, max = 4) int requestedCount) {
    List<Member> members = spec.members().stream().limit(12).toList();
    ConsistentHash<String> before = Rings.of(spec.circle(), members);
    ConsistentHash<String> after = before.without(members.get(0).name()).with("new", "new");
    int replicas = Math.min(members.size(), requestedCount);
    List<String> keys = Rings.createKeys(10_000);
    double replicaShare = 1.0 / keys.size() / replicas;
    Tally<Balance> balance = Balance.tally(before, replicas);
    Tally<Plan> plan = Plan.tally(before, after, replicas);
    Map<String, Double> expectedShares = new HashMap<>();
    Map<String, Double> expectedGains = new HashMap<>();
    for (String key : keys) {
      List<String> addedReplicas = new ArrayList<>(after.replicas(key, replicas));
      addedReplicas.removeAll(before.replicas(key, replicas));
      addedReplicas.forEach(name -> expectedGains.merge(name, replicaShare, Double::sum));
      before
          .replicas(key, replicas)
          .forEach(name -> expectedShares.merge(name, replicaShare, Double::sum));
      balance.add(key);
      plan.add(key);
    }
    assertSharesMatch(expectedShares, expectedGains, balance.result(), plan.result(), 1e-9);
    assertSharesMatch(
        expectedShares,
        expectedGains,
        Balance.of(before, replicas),
        Plan.between(before, after, replicas),
        0.015);
  }

  private static void assertSharesMatch(
      Map<String, Double> expectedShares,
      Map<String, Double> expectedGains,
      Balance balance,
      Plan plan,
      double tolerance) {
    for (Balance.Share share : balance.members()) {
      assertEquals(
          expectedShares.getOrDefault(share.name(), 0.0), share.share(), tolerance, share.name());
    }
    for (Plan.Change change : plan.changes()) {
      assertEquals(
          expectedGains.getOrDefault(change.name(), 0.0),
          change.gained(),
          tolerance,
          change.name());
    }
    assertEquals(
        expectedGains.values().stream().mapToDouble(share -> share).sum(), plan.moved(), tolerance);
  }

  @Test
  void minimumAccountsForOneReplicaPerZone() {
    // Zone a has a third of the replicas, and the added member's fair share is a third of those.
    Plan plan =
        Plan.between(
            createZonedRing("a1", "a2", "b1", "c1"),
            createZonedRing("a1", "a2", "a3", "b1", "c1"),
            3);
    assertEquals(1 / 9.0, plan.minimum(), 1e-12);
    assertEquals(1 / 9.0, plan.moved(), 0.002);
  }

  @Test
  void idealDistributionCapsMemberAtOneReplica() {
    ConsistentHash<String> ring =
        createZonedRing("a1", "a2", "a3").withWeight("a1", 10).withWeight("a2", 3);
    assertArrayEquals(
        new double[] {0.5, 0.375, 0.125},
        IdealDistribution.computeShares(ring.members(), 2),
        1e-12);
  }

  @Test
  void attributesMissingReplicasToEmptyName() {
    Plan growing = Plan.between(createZonedRing("a", "b"), createZonedRing("a", "b", "c"), 5);
    Plan shrinking = Plan.between(createZonedRing("a", "b", "c"), createZonedRing("a", "b"), 5);
    assertEquals(3, growing.replicas());
    assertEquals(List.of(new Plan.Move("", "c", 1 / 3.0)), growing.moves());
    assertEquals(List.of(new Plan.Move("c", "", 1 / 3.0)), shrinking.moves());
    assertEquals(List.of(0.0, 0.0), List.of(growing.extra(), shrinking.extra()));
  }

  @Test
  void excludesZeroWeightMemberFromExtremesAndZones() {
    ConsistentHash<String> ring = createZonedRing("a", "b", "c");
    ConsistentHash<String> drained = ring.withWeight("c", 0);
    Balance balance = Balance.of(drained, 3);
    assertEquals(2, balance.replicas());
    assertEquals(new Balance.Share("c", 0, 0), balance.members().get(2));
    assertEquals(List.of(1.0, 1.0), List.of(balance.peakToFair(), balance.emptiest().toFair()));
    assertEquals(1 / 3.0, Plan.between(ring, drained, 2).minimum(), 1e-12);
    assertEquals(0, Plan.between(drained, drained.without("c"), 2).moved());
  }

  @Test
  void reportsExtraMovementWhenMemberIsReplaced() {
    // A key moves only if d or e is first among the five equal members: a probability of 2/5.
    Plan plan =
        Plan.between(createZonedRing("a", "b", "c", "d"), createZonedRing("a", "b", "c", "e"));
    assertEquals(0.4, plan.moved(), 0.005);
    assertEquals(0.15, plan.extra(), 0.005);
    assertTrue(
        plan.toString().endsWith("% of keys; minimum 25.00%; e joins (zone e); d leaves]"),
        plan.toString());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 33})
  void rejectsReplicaCountOutOfRange(int replicas) {
    ConsistentHash<String> ring = createZonedRing("a");
    assertThrows(IllegalArgumentException.class, () -> Balance.of(ring, replicas));
    assertThrows(IllegalArgumentException.class, () -> Plan.tally(ring, ring, replicas));
  }
}
