package dev.hashring.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class AssignmentTest {
  @Property(seed = "1", tries = 60)
  void assignsRoundedSharesRegardlessOfInputOrder(
      @ForAll(supplier = RingSpec.Generator.class) RingSpec spec,
      @ForAll @IntRange(max = 2000) int keyCount,
      @ForAll long seed) {
    Random random = new Random(seed);
    List<Member> members = new ArrayList<>(spec.members());
    members.addAll(
        List.of(Member.named("down").withDown(true), Member.named("drained").withWeight(0)));
    List<String> keys = new ArrayList<>(Rings.createKeys(keyCount));
    Assignment<String> assignment = Assignment.of(Rings.of(spec.circle(), members), keys);
    keys.addAll(Rings.createKeys(keyCount / 2));
    Collections.shuffle(keys, random);
    Collections.shuffle(members, random);
    Assignment<String> shuffledAssignment = Assignment.of(Rings.of(spec.circle(), members), keys);

    double totalWeight = spec.members().stream().mapToDouble(Member::weight).sum();
    int assignedCount = 0;
    for (Member member : spec.members()) {
      List<String> memberKeys = assignment.keysOf(member.name());
      assertTrue(
          Math.abs(memberKeys.size() - keyCount * member.weight() / totalWeight) < 1,
          member + " has " + memberKeys.size());
      assertEquals(memberKeys, shuffledAssignment.keysOf(member.name()));
      memberKeys.forEach(key -> assertEquals(member.name(), shuffledAssignment.ownerOf(key)));
      assignedCount += memberKeys.size();
    }
    assertEquals(keyCount, assignedCount);
  }

  @Test
  void treatsWeightsAsExactDecimals() {
    ConsistentHash<String> ring =
        Rings.of(
            "slots", List.of(Member.named("a").withWeight(0.1), Member.named("b").withWeight(0.3)));
    for (int offset = 0; offset < 100; offset++) {
      assertEquals(
          1,
          Assignment.of(ring, Rings.createKeys(offset + 4).subList(offset, offset + 4))
              .keysOf("a")
              .size());
    }
  }

  @Test
  void assignsKeysWithSameTagInUtf8Order() {
    ConsistentHash<String> ring =
        ConsistentHash.<String>builder().hashTag("{}").add("a", "a").add("b", "b").build();
    // UTF-16 would put the emoji before the fullwidth letter.
    Assignment<String> assignment = Assignment.of(ring, List.of("{t}😀", "{t}ｎ", "{t}ｎ"));
    assertEquals(List.of("{t}ｎ"), assignment.keysOf(ring.locate("t")));
    assertNotEquals(ring.locate("t"), assignment.ownerOf("{t}😀"));
  }

  @Test
  void gainedAndLostIncludeAddedAndRemovedMembersAndKeys() {
    ConsistentHash<String> singleMemberRing = Rings.of("slots", List.of(Member.named("a")));
    Assignment<String> before = Assignment.of(singleMemberRing, List.of("z", "y", "x"));
    Assignment<String> otherKeys = Assignment.of(singleMemberRing, List.of("w", "x"));
    assertEquals(List.of("w"), otherKeys.gained(before, "a"));
    assertEquals(List.of("y", "z"), otherKeys.lost(before, "a"));
    Assignment<String> otherMember =
        Assignment.of(singleMemberRing.with("b", "b").without("a"), List.of("x"));
    assertEquals(List.of("x", "y", "z"), otherMember.lost(before, "a"));
    assertEquals(List.of("x"), otherMember.gained(before, "b"));
    assertThrows(IllegalArgumentException.class, () -> otherMember.ownerOf("y"));
    assertThrows(
        NoMemberException.class, () -> Assignment.of(singleMemberRing.without("a"), List.of("x")));
    assertEquals(List.of(), Assignment.of(singleMemberRing.without("a"), List.of()).keysOf("a"));
  }

  @Test
  void addingMemberMovesCloseToMinimum() {
    ConsistentHash<String> expandedRing = Rings.of("slots", Rings.createMembers(21));
    ConsistentHash<String> ring = expandedRing.without("node-20");
    long movedCount = 0;
    for (int set = 0; set < 100; set++) {
      String prefix = set + ":";
      List<String> keys = Rings.createKeys(500).stream().map(prefix::concat).toList();
      Assignment<String> before = Assignment.of(ring, keys);
      Assignment<String> after = Assignment.of(expandedRing, keys);
      movedCount +=
          keys.stream().filter(key -> !before.ownerOf(key).equals(after.ownerOf(key))).count();
    }
    double ratioToMinimum = movedCount / (100 * 500 / 21.0);
    assertTrue(ratioToMinimum <= 1.7, "moved " + ratioToMinimum + " times the minimum");
  }
}
