package dev.hashring.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.fail;

import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** Tests bulk membership changes, and lookups with a predicate. */
class MembershipTest {
  private static final Member A = Member.named("a").withAddress("one");
  private static final Member B = Member.named("b").withAddress("two");

  @Property(seed = "1", tries = 20)
  void withMembersMatchesFullRebuild(
      @ForAll(supplier = RingSpec.Generator.class) RingSpec spec, @ForAll long seed) {
    Random random = new Random(seed);
    String circle = spec.circle();
    List<Member> before = spec.members();
    List<Member> after = new ArrayList<>(List.of(Member.named("added")));
    for (Member member : before) {
      switch (random.nextInt(40)) {
        case 0 -> {}
        case 1 -> after.add(member.withWeight(member.weight() * 2));
        case 2 -> after.add(member.withDown(true));
        case 3 -> after.add(member.withAddress("elsewhere"));
        case 4 -> after.add(Member.named(member.name() + "-successor"));
        default -> after.add(member);
      }
    }
    if (random.nextBoolean()) {
      Collections.shuffle(after, random);
    }
    ConsistentHash<String> changed = Rings.of(circle, before).withMembers(after, Member::name);
    assertEquals(after, changed.members());
    Rings.assertSameArcs(Rings.of(circle, after), changed);
  }

  @Test
  void withMembersCreatesValuesOnlyForNewNamesAndAddresses() {
    ConsistentHash<String> ring = Rings.of("slots", List.of(A, B, Member.named("c")));
    List<Member> next =
        List.of(Member.named("d"), B.withAddress("three"), A.withWeight(3).withZone("z"));
    assertEquals(
        List.of("new d", "new b", "a"), ring.withMembers(next, member -> "new " + member).values());
  }

  @Test
  void withMembersUpdatesValuesThatAreMembers() {
    ConsistentHash<Member> ring = ConsistentHash.<Member>builder().add(A, A).build();
    List<Member> next = List.of(A.withWeight(3), B);
    assertEquals(next, ring.withMembers(next, member -> member).values());
  }

  @Test
  void withMembersCreatesNoValuesForInvalidMembers() {
    ConsistentHash<String> ring = Rings.of("ring", List.of(A));
    for (List<Member> invalid : List.of(List.of(B, A, B), List.of(B.withWeight(1e12)))) {
      assertThrows(
          SettingException.class, () -> ring.withMembers(invalid, member -> fail("value created")));
    }
  }

  @Test
  void withNameReplacesOnlyValue() {
    Member customized = A.withZone("east").withWeight(3).withDown(true);
    ConsistentHash<String> ring = Rings.of("slots", List.of(customized, B));
    assertEquals(List.of(customized, B), ring.with("a", "new").members());
    assertEquals(List.of("new", "b"), ring.with("a", "new").values());
    assertEquals(List.of(A, B), ring.with(A, "new").members());
  }

  @Property(seed = "1", tries = 20)
  void skipsIneligibleMembersAsIfDown(
      @ForAll(supplier = RingSpec.Generator.class) RingSpec spec, @ForAll long seed) {
    Random random = new Random(seed);
    String circle = spec.circle();
    List<Member> members = spec.members();
    Set<String> excluded = new HashSet<>();
    List<Member> markedMembers = new ArrayList<>(members.subList(0, 1));
    for (Member member : members.subList(1, members.size())) {
      markedMembers.add(member.withDown(random.nextBoolean() && excluded.add(member.name())));
    }
    ConsistentHash<String> ring = Rings.of(circle, members);
    ConsistentHash<String> degraded = Rings.of(circle, markedMembers);
    for (int key = 0; key < 200; key++) {
      byte[] bytes = {(byte) key};
      assertEquals(degraded.locate("k" + key), ring.locate("k" + key, n -> !excluded.contains(n)));
      assertEquals(degraded.locate(bytes), ring.locate(bytes, n -> !excluded.contains(n)));
      assertEquals(degraded.locate(key), ring.locate(key, n -> !excluded.contains(n)));
    }
  }

  @Test
  void throwsWhenOnlyEligibleMemberIsDown() {
    ConsistentHash<String> ring = Rings.of("slots", List.of(A.withDown(true), B));
    assertEquals(
        "none of the 1 available members matches the `eligible` predicate",
        assertThrows(NoMemberException.class, () -> ring.locate("key", "a"::equals)).getMessage());
  }

  @Test
  void fingerprintDependsOnlyOnPlacement() {
    ConsistentHash<String> ring = Rings.of("slots", List.of(A, B));
    assertEquals(
        ring.fingerprint(), Rings.of("slots", List.of(B, A.withAddress("x"))).fingerprint());
    assertNotEquals(ring.fingerprint(), ring.withWeight("a", 2).fingerprint());
  }

  @Test
  void toStringTruncatesMembersAndOmitsAddresses() {
    assertEquals(
        "ConsistentHash[ring circle, xxh3 hash, members [a (weight 2, zone z, down), b]]",
        Rings.of("ring", List.of(A.withWeight(2).withZone("z").withDown(true), B)).toString());
    String large = Rings.of("ring", Rings.createMembers(12)).toString();
    assertEquals("node-9] and 2 more]", large.substring(large.indexOf("node-9")));
  }
}
