package dev.hashring.core.analysis;

import static java.util.Objects.requireNonNullElse;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.hashring.api.DigestHash;
import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.core.RingSpec;
import dev.hashring.core.Rings;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class AnalysisTest {
  private static final Map<String, long[]> POINTS =
      Map.of(
          "oak",
          new long[] {100},
          "elm",
          new long[] {200},
          "fir",
          new long[] {150},
          "ash",
          new long[] {50});

  @Test
  void addingOnePointMovesOneArc() {
    ConsistentHash<String> ring = Rings.createWithPoints(POINTS, "oak", "elm");
    Plan plan = Plan.between(ring, ring.with("fir", "fir"));
    assertEquals(List.of(new Plan.Arc(100, 150, "elm", "fir")), plan.arcs());
    assertEquals(List.of(new Plan.Move("elm", "fir", 50 * 0x1p-64)), plan.moves());
    assertEquals(1 / 3.0, plan.minimum(), 1e-12);
  }

  @Test
  void coalescesArcThatWrapsAround() {
    ConsistentHash<String> ring = Rings.createWithPoints(POINTS, "oak", "elm");
    assertEquals(
        List.of(new Plan.Arc(200, 50, "oak", "ash")),
        Plan.between(ring, ring.with("ash", "ash")).arcs());
    Plan all =
        Plan.between(Rings.createWithPoints(POINTS, "oak"), Rings.createWithPoints(POINTS, "elm"));
    assertEquals(List.of(new Plan.Arc(-1, -1, "oak", "elm")), all.arcs());
    assertEquals(1, all.moved());
  }

  @Property(seed = "1", tries = 25)
  void exactSharesMatchLookups(
      @ForAll(supplier = RingSpec.Generator.class) RingSpec spec, @ForAll boolean toSlots) {
    List<Member> members = spec.members();
    ConsistentHash<String> before = spec.buildRing();
    ConsistentHash<String> after =
        Rings.of(toSlots ? "slots" : "ring", members.subList(1, members.size())).with("new", "new");
    Plan plan = Plan.between(before, after);
    assertEquals(Basis.ARCS, plan.basis());
    NavigableMap<Long, Plan.Arc> arcs = new TreeMap<>(Long::compareUnsigned);
    plan.arcs().forEach(arc -> arcs.put(arc.last(), arc));
    int keyCount = 20_000;
    Map<String, Integer> keyCounts = new HashMap<>();
    Tally<Plan> tally = Plan.tally(before, after);
    int movedCount = 0;
    for (String key : Rings.createKeys(keyCount)) {
      long position = before.placement().hash().hash(key);
      Plan.Arc arc = requireNonNullElse(arcs.ceilingEntry(position), arcs.firstEntry()).getValue();
      boolean inArc =
          Long.compareUnsigned(position - arc.after() - 1, arc.last() - arc.after() - 1) <= 0;
      assertEquals(
          inArc ? List.of(arc.from(), arc.to()) : List.of(after.locate(key), before.locate(key)),
          List.of(before.locate(key), after.locate(key)));
      movedCount += inArc ? 1 : 0;
      keyCounts.merge(before.locate(key), 1, Integer::sum);
      tally.add(key);
    }
    assertEquals((double) movedCount / keyCount, plan.moved(), 0.015);
    assertEquals((double) movedCount / keyCount, tally.result().moved(), 1e-9);
    Balance balance = Balance.of(before);
    balance
        .members()
        .forEach(
            share ->
                assertEquals(
                    (double) keyCounts.getOrDefault(share.name(), 0) / keyCount,
                    share.share(),
                    0.015));
    assertEquals(1, balance.zones().stream().mapToDouble(Balance.Share::share).sum(), 1e-9);
  }

  @Test
  void sharesSumToOneWhenSlotCountIsNotPowerOfTwo() {
    Balance balance =
        Balance.of(ConsistentHash.builder().option("slots", 1000).add("a", 1).add("b", 2).build());
    assertEquals(1, balance.members().get(0).share() + balance.members().get(1).share(), 1e-12);
    assertEquals(
        Math.rint(1000 * balance.members().get(0).share()),
        1000 * balance.members().get(0).share(),
        1e-3);
  }

  @Test
  void distinguishesHashInstancesOfSameClassAndName() {
    List<ConsistentHash<String>> rings =
        Stream.of("MD5", "SHA-1")
            .map(
                algorithm ->
                    ConsistentHash.<String>builder()
                        .hash(new DigestHash("same", algorithm) {})
                        .add("a", "a")
                        .add("b", "b")
                        .build())
            .toList();
    assertEquals(0.5, Plan.between(rings.get(0), rings.get(1)).moved(), 0.005);
  }

  @Property(seed = "2", tries = 30)
  void sparseSumTableMatchesTreeMap(@ForAll long seed) {
    Random random = new Random(seed);
    long keyLimit = random.nextBoolean() ? 1 + random.nextInt(9000) : 65_535L * 65_535;
    SparseSumTable sums = new SparseSumTable(keyLimit);
    Map<Integer, Double> expected = new TreeMap<>(Integer::compareUnsigned);
    random
        .longs(random.nextInt(20_000), 0, keyLimit)
        .forEach(
            key -> {
              double amount = 1 + random.nextInt(9);
              sums.add((int) key, amount);
              expected.merge((int) key, amount, Double::sum);
            });
    expected.forEach((key, sum) -> assertEquals(sum, sums.get(key)));
    assertArrayEquals(
        expected.keySet().stream()
            .sorted(Comparator.comparing(key -> -expected.get(key)))
            .mapToInt(key -> key)
            .toArray(),
        sums.sortKeysBySum());
  }

  @Test
  void samplesKeysWhenHashesDiffer() {
    RingBuilder<String> builder = ConsistentHash.<String>builder().add("a", "a").add("b", "b");
    Plan plan =
        Plan.between(builder.build(), builder.hash(new DigestHash("sha256", "SHA-256") {}).build());
    assertFalse(plan.exact());
    assertEquals(0.5, plan.moved(), 0.005);
    assertEquals(0, plan.minimum());
    assertEquals(plan.moved(), plan.needless());
    assertThrows(IllegalStateException.class, plan::arcs);
  }
}
