package dev.hashring.core.circle;

import java.util.Arrays;
import java.util.stream.IntStream;

/** Assigns nearly all slots by enumerating a prefix of every member's permutation. */
final class SlotTableBuilder {
  /** Permutation entries per loop: enough to benefit from SIMD, few enough to stay in cache. */
  private static final int LANE_COUNT = 512;

  private final Rendezvous rendezvous;
  private final SlotPermutation[] permutations;
  private final int[] membersByRank;

  /** The score at which each prefix ends. It affects speed, never the finished table. */
  final long cutoffScore;

  /** Takes the cost per slot of the {@link SlotFiller} that assigns the remaining slots. */
  SlotTableBuilder(Rendezvous rendezvous, double fillCost) {
    this.rendezvous = rendezvous;
    permutations = rendezvous.permutations;
    membersByRank = rendezvous.membersByRank;
    // After v entries per slot, a fraction e^-v of the slots is unassigned. The total cost per
    // slot, v + fillCost * e^-v, is minimal at v = ln(fillCost).
    cutoffScore = Double.doubleToRawLongBits(Math.log(fillCost) / rendezvous.totalWeight);
  }

  /**
   * Returns a table in which slots with no score up to {@link #cutoffScore} are unassigned, as are
   * those that {@link MinScoreTable} leaves unassigned.
   */
  OwnerTable build() {
    OwnerTable owners =
        OwnerTable.createUnassigned(rendezvous.permutationLength, permutations.length);
    if (rendezvous.hasEqualWeights) {
      assignByIndex(owners);
    } else {
      new MinScoreTable(rendezvous, cutoffScore).copyOwnersTo(owners);
    }
    return owners;
  }

  /**
   * With equal weights no scores are needed: entries are written in descending index order, so the
   * lowest index overwrites the others. Each outer iteration computes {@code stride} entries of
   * every member, one per array lane.
   */
  private void assignByIndex(OwnerTable owners) {
    int rankCount = membersByRank.length;
    int stride = Math.max(1, LANE_COUNT / rankCount);
    int[] members = new int[stride * rankCount];
    Arrays.setAll(members, lane -> membersByRank[lane % rankCount]);
    int[] a = Arrays.stream(members).map(i -> permutations[i].a).toArray();
    int[] b =
        IntStream.range(0, a.length)
            .map(lane -> permutations[members[lane]].b + a[lane] * (lane / rankCount))
            .toArray();
    int[] c = Arrays.stream(members).map(i -> permutations[i].c).toArray();
    int[] d = Arrays.stream(members).map(i -> permutations[i].d).toArray();
    int[] slots = new int[members.length];
    SlotPermutation first = permutations[membersByRank[0]];
    int mask = first.mask;
    int shift = first.shift;
    int prefixLength = first.computePrefixLength(cutoffScore);
    for (int index = prefixLength - prefixLength % stride; index >= 0; index -= stride) {
      for (int i = 0; i < slots.length; i++) {
        slots[i] = SlotPermutation.computeSlot(index, mask, shift, a[i], b[i], c[i], d[i]);
      }
      for (int i = Math.min(stride, prefixLength - index) * rankCount - 1; i >= 0; i--) {
        owners.set(slots[i], members[i]);
      }
    }
  }
}
