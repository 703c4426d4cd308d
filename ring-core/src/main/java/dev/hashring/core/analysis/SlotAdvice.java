package dev.hashring.core.analysis;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import java.util.Arrays;
import java.util.Optional;

/**
 * Reports that the table of a {@code slots} circle has too few slots to balance its members, and
 * the size that would. Changing the option {@code slots} moves nearly every key.
 *
 * @param slots the ring's number of slots
 * @param peakToFair the exact {@link Balance#peakToFair} of the ring's table
 * @param recommendedSlots a power of two; it equals {@code slots} if that is already the maximum
 * @param sufficient whether {@code recommendedSlots} meets {@link #MAX_PEAK_TO_FAIR} for about 99%
 *     of all sets of member names; if not, it is the maximum
 */
public record SlotAdvice(int slots, double peakToFair, int recommendedSlots, boolean sufficient) {
  /** The highest {@link Balance#peakToFair} that counts as balanced. */
  public static final double MAX_PEAK_TO_FAIR = 1.1;

  private static final int MAX_SLOT_COUNT = 1 << 24;

  /** Chernoff's bound is about ten times the probability here, so this corresponds to 1%. */
  private static final double MAX_OVERLOAD_BOUND = 0.1;

  /**
   * Returns advice if {@code ring} is on the {@code slots} circle and its table exceeds {@link
   * #MAX_PEAK_TO_FAIR}. It builds no other table.
   *
   * @throws dev.hashring.core.NoMemberException if no member is available
   */
  public static Optional<SlotAdvice> evaluateRing(ConsistentHash<?> ring) {
    if (!ring.placement().circle().equals("slots")) {
      return Optional.empty();
    }
    double peakToFair = Balance.of(ring).peakToFair();
    if (peakToFair <= MAX_PEAK_TO_FAIR) {
      return Optional.empty();
    }
    int slotCount = ring.circle().arcs().orElseThrow().count();
    double[] fairShares = Member.fairShares(ring.members());
    for (int size = 2 * Integer.highestOneBit(slotCount); size <= MAX_SLOT_COUNT; size *= 2) {
      if (computeOverloadBound(fairShares, size) <= MAX_OVERLOAD_BOUND) {
        return Optional.of(new SlotAdvice(slotCount, peakToFair, size, true));
      }
    }
    return Optional.of(new SlotAdvice(slotCount, peakToFair, MAX_SLOT_COUNT, false));
  }

  /**
   * Bounds the probability that any member exceeds {@link #MAX_PEAK_TO_FAIR}. A member's slot count
   * is nearly normal, and its variance is half its mean, because its scores are a permutation of
   * fixed values instead of independent samples.
   */
  private static double computeOverloadBound(double[] fairShares, int slotCount) {
    double excess = MAX_PEAK_TO_FAIR - 1;
    return Arrays.stream(fairShares)
        .filter(share -> share > 0)
        .map(share -> Math.exp(-share * slotCount * excess * excess))
        .sum();
  }
}
