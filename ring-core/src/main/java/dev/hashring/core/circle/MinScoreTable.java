package dev.hashring.core.circle;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Finds each slot's lowest score among permutation prefixes of unequal weights.
 *
 * <p>Random access to the table takes most of the time, so a slot has a single int: a rounded
 * fixed-point score above a 16-bit member index. If rounding could change the order of the lowest
 * two scores, the slot stays unassigned, and {@link SlotFiller} compares the exact scores.
 */
final class MinScoreTable {
  /** Permutation indexes per batch: small enough that a batch's arrays stay in the L1 cache. */
  private static final int BATCH_SIZE = 2048;

  /** The fixed-point value of the cutoff score, safely below that of an empty entry. */
  private static final int FIXED_POINT_CUTOFF = 32_000;

  /** Adding this to a smaller float leaves the nearest integer in the low bits of the sum. */
  private static final float ROUNDING_BIAS = 0x1p23f;

  /** Two fixed-point units. The rounding error of a score is below 0.51 units. */
  private static final int MIN_ENTRY_DISTANCE = 2 << Character.SIZE;

  /** The member index that {@link OwnerTable#set} takes as unassigned, at either entry width. */
  private static final int NO_MEMBER = 0xFFFF;

  private final int[] entries;
  private final int[] offsets = IntStream.range(0, BATCH_SIZE).toArray();
  private final int[] slots = new int[BATCH_SIZE];
  private final float[] unweightedScores = new float[BATCH_SIZE];

  /** Enumerates each member's scores up to {@code cutoffScore}. */
  MinScoreTable(Rendezvous rendezvous, long cutoffScore) {
    entries = new int[rendezvous.permutationLength];
    Arrays.fill(entries, Integer.MAX_VALUE);
    int[] members = rendezvous.membersByRank;
    int[] prefixLengths = new int[members.length];
    Arrays.setAll(
        prefixLengths,
        rank -> rendezvous.permutations[members[rank]].computePrefixLength(cutoffScore));
    int maxLength = Arrays.stream(prefixLengths).max().orElseThrow();
    double scale = FIXED_POINT_CUTOFF / Double.longBitsToDouble(cutoffScore);
    for (int start = 0; start < maxLength; start += BATCH_SIZE) {
      computeUnweightedScores(start, Math.min(BATCH_SIZE, maxLength - start));
      for (int rank = 0; rank < members.length; rank++) {
        int size = Math.min(BATCH_SIZE, prefixLengths[rank] - start);
        if (size > 0) {
          SlotPermutation permutation = rendezvous.permutations[members[rank]];
          computeSlots(permutation, start, size);
          updateEntries(members[rank], (float) (scale / permutation.weight), size);
        }
      }
    }
  }

  void copyOwnersTo(OwnerTable owners) {
    for (int slot = 0; slot < entries.length; slot++) {
      owners.set(slot, (char) entries[slot]);
    }
  }

  private void computeUnweightedScores(int start, int size) {
    for (int i = 0; i < size; i++) {
      unweightedScores[i] =
          (float) SlotPermutation.computeUnweightedScore(start + i, entries.length);
    }
  }

  /**
   * Reads {@code i} from an array, because JDK 17 does not vectorize arithmetic on a loop index.
   */
  private void computeSlots(SlotPermutation permutation, int start, int size) {
    int mask = permutation.mask;
    int shift = permutation.shift;
    int a = permutation.a;
    int b = permutation.b + a * start;
    int c = permutation.c;
    int d = permutation.d;
    for (int i = 0; i < size; i++) {
      slots[i] = SlotPermutation.computeSlot(offsets[i], mask, shift, a, b, c, d);
    }
  }

  private void updateEntries(int member, float scale, int size) {
    for (int i = 0; i < size; i++) {
      int score = Float.floatToRawIntBits(unweightedScores[i] * scale + ROUNDING_BIAS);
      int entry = (score << Character.SIZE) | member;
      int slot = slots[i];
      int previous = entries[slot];
      entries[slot] = Math.min(entry, previous);
      // One comparison for: -MIN_ENTRY_DISTANCE <= entry - previous < MIN_ENTRY_DISTANCE
      if (((entry - previous + MIN_ENTRY_DISTANCE) & (-2 * MIN_ENTRY_DISTANCE)) == 0) {
        entries[slot] |= NO_MEMBER;
      }
    }
  }
}
