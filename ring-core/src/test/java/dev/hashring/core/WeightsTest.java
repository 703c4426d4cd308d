package dev.hashring.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.hashring.api.Member;
import dev.hashring.core.analysis.Balance;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests members with zero or very low weight. */
class WeightsTest {
  @Property(seed = "1", tries = 20)
  void zeroWeightIsEquivalentToRemoval(@ForAll(supplier = RingSpec.Generator.class) RingSpec spec) {
    String drained = spec.members().get(0).name();
    ConsistentHash<String> absent = spec.buildRing().without(drained);
    ConsistentHash<String> ring = spec.buildRing().withWeight(drained, 0);
    Rings.assertSameArcs(absent, ring);
    assertEquals(absent.replicas("k", 300), ring.replicas("k", 300));
    BoundedLoad<String> expected = BoundedLoad.over(absent);
    BoundedLoad<String> load = BoundedLoad.over(ring);
    for (int i = 0; i < 200; i++) {
      assertEquals(expected.acquire("k").value(), load.acquire("k").value());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"slots", "ring"})
  void reportsThatAllUpMembersHaveZeroWeight(String circle) {
    ConsistentHash<String> ring =
        Rings.of(circle, Rings.createMembers(2))
            .withDown("node-0", true)
            .withWeight("node-1", -0.0);
    assertEquals(Member.named("node-1").withWeight(0), ring.members().get(1));
    assertEquals(
        "every member of the ring that is up has weight 0",
        assertThrows(NoMemberException.class, () -> ring.locate("k")).getMessage());
    assertThrows(NoMemberException.class, () -> ring.replicas("k", 2));
    assertThrows(NoMemberException.class, () -> BoundedLoad.over(ring).acquire("k"));
    assertEquals("node-1", ring.withWeight("node-1", 1).locate("k"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"slots", "ring"})
  void lowWeightMemberGetsProportionalShareInLargeRing(String circle) {
    ConsistentHash<String> ring =
        Rings.of(circle, Rings.createMembers(1000)).withWeight("node-0", 0.05);
    assertEquals(0.05 / 1000, Balance.of(ring).members().get(0).share(), 0.04 / 1000);
  }

  @ParameterizedTest
  @ValueSource(strings = {"slots", "ring"})
  void minWeightMemberIsStillFallbackNode(String circle) {
    ConsistentHash<String> ring =
        Rings.of(circle, Rings.createMembers(2)).withWeight("node-0", 1e-100);
    assertEquals(List.of("node-1", "node-0"), ring.replicas("k", 2));
    assertEquals("node-0", ring.withDown("node-1", true).locate("k"));
  }
}
