package dev.hashring.core.circle;

import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Searches a slot's preference list, inverting each member's permutation once. Reusable, but not
 * thread-safe.
 *
 * <p>Most callers need only the first few members, so the list is sorted lazily, in selection
 * rounds. The round with shift {@code s} collects the members below the score threshold that 2^s
 * members are expected to be below.
 */
final class FallbackSearch {
  /** Selects about eight members, which usually include one from each of three zones. */
  private static final int FIRST_ROUND_SHIFT = 3;

  /**
   * Each round scans all members, so the threshold quadruples between rounds. For the second round
   * it only doubles, which completes nearly every short list.
   */
  private static final int SHIFT_INCREMENT = 2;

  /** Shift of the final round, which selects every member. */
  private static final int FINAL_ROUND_SHIFT = Integer.SIZE - 1;

  /** Up to this size, a branch-free selection sort is faster than {@link Arrays#sort}. */
  private static final int MAX_SELECTION_SORT_SIZE = 32;

  /**
   * A range of {@link #candidateBits} without a candidate. With at least this many members, a scan
   * costs far more than its candidates do, so the first round selects twice as many.
   */
  private static final int[] EMPTY_RANGE = new int[1024];

  private final Rendezvous rendezvous;

  /** By rank, the permutation index of the current slot. */
  private final int[] indexes;

  /** By rank, the member's bit within its group of eight. */
  private final int[] rankBits;

  /** By rank, that bit for a candidate of the current round, or 0. Padded to a multiple of 8. */
  private final int[] candidateBits;

  private final long[] sortKeys;

  FallbackSearch(Rendezvous rendezvous) {
    this.rendezvous = rendezvous;
    indexes = new int[rendezvous.membersByRank.length];
    candidateBits = new int[(indexes.length + Byte.SIZE - 1) & -Byte.SIZE];
    rankBits = new int[indexes.length];
    Arrays.setAll(rankBits, rank -> 1 << (rank % Byte.SIZE));
    sortKeys = new long[indexes.length];
  }

  /** Returns the eligible member with the lowest score for {@code slot}, or -1. */
  int findFirstEligible(int slot, IntPredicate eligible) {
    rendezvous.computeIndexes(slot, indexes);
    long bestKey = Long.MAX_VALUE;
    double bestScore = Double.MAX_VALUE;
    int maxIndex = rendezvous.permutationLength;
    for (int rank = findNextRank(maxIndex, 0);
        rank < indexes.length;
        rank = findNextRank(maxIndex, rank + 1)) {
      if (rendezvous.computeLowerBound(rank, indexes[rank]) <= bestScore
          && eligible.test(rendezvous.membersByRank[rank])) {
        bestKey = Math.min(bestKey, rendezvous.computeSortKey(rank, indexes[rank]));
        if (rendezvous.hasEqualWeights) {
          maxIndex = indexes[rank];
        } else {
          // Above maxIndex, even a member of maxWeight has a score greater than bestScore.
          bestScore = Double.longBitsToDouble(bestKey);
          maxIndex = (int) (bestScore * rendezvous.maxWeight * rendezvous.permutationLength);
        }
      }
    }
    return bestKey == Long.MAX_VALUE ? -1 : rendezvous.decodeMember(bestKey);
  }

  private int findNextRank(int maxIndex, int fromRank) {
    int rank = fromRank;
    while (rank < indexes.length && indexes[rank] > maxIndex) {
      rank++;
    }
    return rank;
  }

  /** Implements {@link dev.hashring.api.Circle#takeStandIns} for {@code slot}. */
  int selectMembers(int slot, int maxCount, IntPredicate eligible, IntConsumer consumer) {
    rendezvous.computeIndexes(slot, indexes);
    int selectedCount = 0;
    boolean isFinalRound = false;
    int firstShift = FIRST_ROUND_SHIFT + (indexes.length < EMPTY_RANGE.length ? 0 : 1);
    for (int shift = firstShift;
        !isFinalRound;
        shift += shift == firstShift ? 1 : SHIFT_INCREMENT) {
      isFinalRound = 1 << shift >= indexes.length;
      int size =
          collectCandidates(
              isFinalRound ? FINAL_ROUND_SHIFT : shift, shift == firstShift ? null : eligible);
      long threshold = isFinalRound ? Long.MAX_VALUE : computeThreshold(shift);
      if (size > MAX_SELECTION_SORT_SIZE) {
        Arrays.sort(sortKeys, 0, size);
      }
      for (int i = 0; i < size; i++) {
        long sortKey = size > MAX_SELECTION_SORT_SIZE ? sortKeys[i] : extractMin(i, size);
        int member = rendezvous.decodeMember(sortKey);
        if (sortKey < threshold && eligible.test(member)) {
          consumer.accept(member);
          if (++selectedCount == maxCount) {
            return selectedCount;
          }
        }
      }
    }
    return selectedCount;
  }

  /** Returns a sort key below which the candidates of a round omit no member. */
  private long computeThreshold(int shift) {
    return rendezvous.hasEqualWeights
        ? Long.MAX_VALUE
        : Double.doubleToRawLongBits((1 << shift) / rendezvous.totalWeight);
  }

  /**
   * Writes a round's candidates to {@link #sortKeys}, and returns their count. With unequal
   * weights, a few exceed the threshold. A bit mask is built first, so only candidates cost a
   * branch.
   */
  private int collectCandidates(int shift, @Nullable IntPredicate filter) {
    int[] limits = rendezvous.expectedSlotCounts;
    for (int rank = 0; rank < indexes.length; rank++) {
      // Branch-free form of: (index >> shift) < limit ? bit : 0
      candidateBits[rank] = (((indexes[rank] >> shift) - limits[rank]) >> 31) & rankBits[rank];
    }
    int size = 0;
    for (int start = skipEmptyGroups(0);
        start < indexes.length;
        start = skipEmptyGroups(start + Long.SIZE)) {
      for (long mask = packCandidateBits(start); mask != 0; mask &= mask - 1) {
        int rank = start + Long.numberOfTrailingZeros(mask);
        if (filter == null || filter.test(rendezvous.membersByRank[rank])) {
          sortKeys[size++] = rendezvous.computeSortKey(rank, indexes[rank]);
        }
      }
    }
    return size;
  }

  /** Skips groups of eight ranks without a candidate, by the JDK's vectorized array comparison. */
  private int skipEmptyGroups(int startRank) {
    int length = EMPTY_RANGE.length;
    int rank = startRank;
    for (; rank + length <= candidateBits.length; rank += length) {
      int offset = Arrays.mismatch(candidateBits, rank, rank + length, EMPTY_RANGE, 0, length);
      if (offset >= 0) {
        return rank + (offset & -Byte.SIZE);
      }
    }
    return rank;
  }

  /** Packs up to 64 ranks into a mask, in independent groups of eight that the CPU pipelines. */
  private long packCandidateBits(int startRank) {
    long mask = 0;
    int endRank = Math.min(startRank + Long.SIZE, candidateBits.length);
    for (int groupStart = startRank; groupStart < endRank; groupStart += Byte.SIZE) {
      int groupMask = 0;
      for (int i = 0; i < Byte.SIZE; i++) {
        groupMask |= candidateBits[groupStart + i];
      }
      mask |= (long) groupMask << (groupStart - startRank);
    }
    return mask;
  }

  /** Returns the minimum of {@code sortKeys[from, to)}, leaving the others after {@code from}. */
  private long extractMin(int from, int to) {
    long min = sortKeys[from];
    for (int i = from + 1; i < to; i++) {
      long delta = sortKeys[i] - min;
      long negativeDelta = delta & (delta >> 63); // Math.min would branch.
      sortKeys[i] -= negativeDelta;
      min += negativeDelta;
    }
    return min;
  }
}
