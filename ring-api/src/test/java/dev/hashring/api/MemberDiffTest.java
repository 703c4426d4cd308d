package dev.hashring.api;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.util.List;
import org.junit.jupiter.api.Test;

class MemberDiffTest {
  private static final Member A = Member.named("a");
  private static final Member B = Member.named("b");
  private static final Member C = Member.named("c");

  @Test
  void retainsMembersWhoseIndexZoneOrAddressChanges() {
    MemberDiff diff =
        new MemberDiff(List.of(A, B, C), List.of(C.withZone("z"), A.withAddress("memory:"), B));
    assertDiff(diff, new int[] {1, 2, 0}, new int[0], new int[0]);
  }

  @Test
  void findsAddedAndRemovedMembers() {
    MemberDiff diff = new MemberDiff(List.of(A, B), List.of(B, C));
    assertDiff(diff, new int[] {MemberDiff.GONE, 0}, new int[] {1}, new int[] {0});
  }

  @Test
  void treatsWeightChangeAsRemovalAndAddition() {
    MemberDiff diff = new MemberDiff(List.of(A, B, C), List.of(A, B.withWeight(2), C));
    assertDiff(diff, new int[] {0, MemberDiff.GONE, 2}, new int[] {1}, new int[] {1});
  }

  @Test
  void treatsDownMembersAsAbsent() {
    MemberDiff diff = new MemberDiff(List.of(A, B.withDown(true)), List.of(A.withDown(true), B));
    assertDiff(diff, new int[] {MemberDiff.GONE, MemberDiff.GONE}, new int[] {1}, new int[] {0});
  }

  private static void assertDiff(MemberDiff diff, int[] newIndexes, int[] added, int[] removed) {
    assertArrayEquals(newIndexes, diff.newIndexes());
    assertArrayEquals(added, diff.joining());
    assertArrayEquals(removed, diff.leaving());
  }
}
