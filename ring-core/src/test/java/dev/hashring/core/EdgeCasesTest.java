package dev.hashring.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.hashring.api.Arcs;
import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.core.analysis.Balance;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.config.RingFileException;
import dev.hashring.core.plugin.Plugins;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Edge cases that have caused bugs in other libraries. */
class EdgeCasesTest {
  @Test
  void labelsOfSimilarNamesDoNotCollide() {
    Arcs arcs =
        ConsistentHash.builder()
            .circle("ring")
            .option("points", 200)
            .add("db1", 1)
            .add("db11", 2)
            .build()
            .circle()
            .arcs()
            .orElseThrow();
    assertEquals(400, IntStream.range(0, arcs.count() - 1).mapToLong(arcs::end).distinct().count());
  }

  @Test
  void breaksTiesBetweenEqualPointsByName() {
    Map<String, long[]> points = Map.of("oak", new long[] {42, 42}, "elm", new long[] {42, 42});
    for (ConsistentHash<String> ring :
        List.of(
            Rings.createWithPoints(points, "oak", "elm"),
            Rings.createWithPoints(points, "elm", "oak"),
            Rings.createWithPoints(points, "oak").with("elm", "elm"),
            Rings.createWithPoints(points, "elm").with("oak", "oak"))) {
      assertEquals(List.of("elm", "oak"), ring.replicas("42", 2));
      assertEquals("elm", ring.locate("43"));
      assertEquals("oak", ring.without("elm").locate("42"));
    }
    Rings.assertSameArcs(
        Rings.createWithPoints(points, "elm"),
        Rings.createWithPoints(points, "oak", "elm").without("oak"));
  }

  @Test
  void builderRejectsDuplicateNameAndWithReplacesMember() {
    assertThrows(
        SettingException.class, () -> ConsistentHash.builder().add("oak", 1).add("oak", 2));
    ConsistentHash<String> ring =
        Rings.createWithPoints(
                Map.of("oak", new long[] {10, 30}, "elm", new long[] {40}), "oak", "elm")
            .with(Member.named("oak"), "new oak");
    assertEquals(List.of("new oak", "elm"), List.of(ring.locate("10"), ring.locate("30")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"slots", "ring"})
  void returnsOrThrowsWhenTooFewMembersAreAvailable(String circle) {
    ConsistentHash<String> ring = Rings.of(circle, Rings.createMembers(2));
    assertEquals(2, ring.replicas("k", 5).size());
    assertThrows(IllegalArgumentException.class, () -> ring.replicas("k", 0));
    assertThrows(IllegalArgumentException.class, () -> ring.without("unknown"));
    ConsistentHash<String> allDown = ring.withDown("node-0", true).withDown("node-1", true);
    for (ConsistentHash<String> unavailableRing :
        List.of(allDown, ring.without("node-0").without("node-1"))) {
      assertThrows(NoMemberException.class, () -> unavailableRing.locate("k"));
      assertThrows(NoMemberException.class, () -> unavailableRing.replicas("k", 2));
      assertThrows(NoMemberException.class, () -> Balance.of(unavailableRing));
      assertThrows(
          NoMemberException.class, () -> BoundedLoad.over(unavailableRing, 1.25).acquire("k"));
    }
    assertEquals("node-1", allDown.withDown("node-1", false).locate("k"));
  }

  @Test
  void replicasSkipDuplicatesAndWrapAround() {
    ConsistentHash<String> ring =
        Rings.createWithPoints(
            Map.of("oak", new long[] {10, 20, 30}, "elm", new long[] {40}), "oak", "elm");
    assertEquals(List.of("oak", "elm"), ring.replicas("5", 2));
    assertEquals(List.of("elm", "oak"), ring.replicas("40", 2));
    assertEquals(List.of("oak", "elm"), ring.replicas("45", 2));
  }

  @Test
  void lookupsMatchArcsAtBoundaryPositions() {
    Map<String, long[]> points =
        Map.of(
            "zero",
            new long[] {0},
            "max",
            new long[] {Long.MAX_VALUE},
            "min",
            new long[] {Long.MIN_VALUE},
            "last",
            new long[] {-1});
    ConsistentHash<String> ring = Rings.createWithPoints(points, "zero", "max", "min", "last");
    Arcs arcs = ring.circle().arcs().orElseThrow();
    points.forEach(
        (name, memberPoints) -> {
          assertEquals(name, ring.locate(Long.toString(memberPoints[0])));
          assertEquals(name, ring.values().get(arcs.ownerOf(arcs.arcAt(memberPoints[0]))));
        });
    assertEquals(
        List.of(0x1p-64, 0.5, 0x1p-64, 0.5),
        Balance.of(ring).members().stream().map(Balance.Share::share).toList());
  }

  @ParameterizedTest
  @CsvSource({"cart{u7}:a, u7", "{u7}b, u7", "cart{u7, cart{u7", "x{}y{z}, x{}y{z}", "}p{q}, q"})
  void extractsSameHashTagAsRedis(String key, String expectedHashInput) {
    assertEquals(
        Plugins.installed().hash("xxh3").hash(expectedHashInput),
        ConsistentHash.builder().hashTag("{}").build().placement().hash().hash(key));
  }

  @Test
  void validatesSettingsWithoutAvailableMembers() {
    assertThrows(
        SettingException.class, () -> ConsistentHash.builder().option("slots", "banana").build());
    assertThrows(
        SettingException.class,
        () ->
            ConsistentHash.builder()
                .circle("ring")
                .add(Member.named("a").withWeight(1e-9).withDown(true), 1)
                .build());
  }

  @Test
  void reusedPlacementHashGivesSameOwners() {
    RingBuilder<String> builder =
        ConsistentHash.<String>builder().hashTag("{}").add("a", "a").add("b", "b");
    ConsistentHash<String> ring = builder.build();
    assertEquals(
        ring.locateAll(Rings.createKeys(99)),
        builder.hash(ring.placement().hash()).build().locateAll(Rings.createKeys(99)));
  }

  @Test
  void createsNoValuesForInvalidFile() {
    RingConfig config = RingConfig.parse("{\"hash\": \"absent\", \"nodes\": [{\"name\": \"a\"}]}");
    assertThrows(
        RingFileException.class,
        () ->
            config.ring(
                member -> {
                  throw new AssertionError("the value factory was called");
                }));
  }

  @Test
  void rejectsNameThatIsNotNfc() {
    assertThrows(SettingException.class, () -> Member.named("zoe" + (char) 0x308));
  }

  @Test
  void doesNotExpandPlaceholderInMemberName() {
    Arcs arcs =
        ConsistentHash.builder()
            .circle("ring")
            .option("points", 1)
            .add("{index}$1", 1)
            .build()
            .circle()
            .arcs()
            .orElseThrow();
    assertEquals(Plugins.installed().hash("xxh3").hash("{index}$1#0"), arcs.end(0));
  }

  @Test
  void keepsMemberAndValueEqualWhenValueIsMember() {
    ConsistentHash<Member> ring = RingConfig.parse("{\"nodes\": [{\"name\": \"a\"}]}").ring();
    assertEquals(3, ring.withWeight("a", 3).locate("k").weight());
    assertEquals(5, ring.with("b", Member.named("b").withWeight(5)).members().get(1).weight());
  }

  @ParameterizedTest
  @ValueSource(doubles = {1e-100, 1e100})
  void slotsDependsOnlyOnWeightRatios(double unit) {
    ConsistentHash<String> ring =
        Rings.of(
            "slots",
            List.of(
                Member.named("a").withWeight(unit < 1 ? unit : unit / 3),
                Member.named("b").withWeight(unit < 1 ? 3 * unit : unit)));
    assertEquals(0.25, Balance.of(ring).members().get(0).share(), 0.005);
  }
}
