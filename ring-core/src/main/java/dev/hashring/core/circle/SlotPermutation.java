package dev.hashring.core.circle;

import dev.hashring.api.Member;

/**
 * One member's invertible pseudo-random permutation of the slots, seeded by its name, and its score
 * at each index. {@code docs/placement.md} defines both, and neither may ever change.
 *
 * <p>A score of type {@code long} is the bit pattern of a positive double, which has the same
 * order.
 */
final class SlotPermutation {
  /** The low bits of a score. They are always 0, so that a sort key can store a rank in them. */
  static final long RANK_MASK = 0xFFFF;

  private static final double LN_2 = 0.6931471805599453;

  final Member member;
  final double weight;
  final int mask;
  final int shift;

  // The coefficients, named as in docs/placement.md.
  final int a;
  final int b;
  final int c;
  final int d;
  final int inverseA;
  final int inverseC;

  /** Creates a permutation of {@code length} slots, which must be a power of two. */
  SlotPermutation(Member member, int length) {
    this.member = member;
    weight = member.weight();
    mask = length - 1;
    shift = (Integer.bitCount(mask) + 1) / 2;
    long first = SplitMix.mix(SplitMix.hashName(member.name()) + SplitMix.STEP);
    long second = SplitMix.mix(first + SplitMix.STEP);
    a = (int) first | 1;
    b = (int) (first >>> 32);
    c = (int) second | 1;
    d = (int) (second >>> 32);
    inverseA = computeModularInverse(a);
    inverseC = computeModularInverse(c);
  }

  /** Returns the permutation length for {@code slotCount}, rounding up to a power of two. */
  static int computeLength(int slotCount) {
    return Integer.highestOneBit(2 * slotCount - 1);
  }

  /** Returns the slot at the zero-based {@code index}. */
  int computeSlot(int index) {
    return computeSlot(index, mask, shift, a, b, c, d);
  }

  /** Takes the coefficients as parameters, so that a loop over arrays of them is vectorized. */
  static int computeSlot(int index, int mask, int shift, int a, int b, int c, int d) {
    int x = (index * a + b) & mask;
    return ((x ^ (x >>> shift)) * c + d) & mask;
  }

  /** Returns the index of {@code slot}: the inverse of {@link #computeSlot}. */
  int computeIndex(int slot) {
    return computeIndex(slot, mask, shift, inverseA, b, inverseC, d);
  }

  static int computeIndex(int slot, int mask, int shift, int inverseA, int b, int inverseC, int d) {
    int x = ((slot - d) * inverseC) & mask;
    return (((x ^ (x >>> shift)) - b) * inverseA) & mask;
  }

  long computeScore(int index) {
    return applyWeight(computeUnweightedScore(index, mask + 1));
  }

  long applyWeight(double unweightedScore) {
    return applyWeight(unweightedScore, weight);
  }

  static long applyWeight(double unweightedScore, double weight) {
    return Double.doubleToRawLongBits(unweightedScore / weight) & ~RANK_MASK;
  }

  /** Returns whether this member at {@code index} sorts before {@code other}, by score and name. */
  boolean precedes(int index, SlotPermutation other, int otherIndex) {
    long delta =
        weight == other.weight
            ? (long) otherIndex - index
            : other.computeScore(otherIndex) - computeScore(index);
    return delta > 0 || (delta == 0 && Member.BY_NAME.compare(member, other.member) < 0);
  }

  /** Returns the number of indexes whose score is at most {@code maxScore}. */
  int computePrefixLength(long maxScore) {
    int low = 0;
    for (int high = mask + 1; low < high; ) {
      int middle = (low + high) >>> 1;
      if (computeScore(middle) <= maxScore) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /**
   * Returns {@code -ln(1 - (index + 0.5) / length)} to six digits, using only operations that every
   * language rounds identically. It increases with {@code index} and exceeds {@code index /
   * length}.
   */
  static double computeUnweightedScore(int index, int length) {
    double uniform = 1 - (index + 0.5) / length;
    int n = -1 - Math.getExponent(uniform);
    double m = uniform * (1 << n);
    double z = (1 - m) / (1 + m);
    double s = z * z;
    return n * LN_2 + z * (2 + s * (2.0 / 3 + s * (2.0 / 5 + s * (2.0 / 7 + s * (2.0 / 9)))));
  }

  /** Inverts {@code odd} modulo 2^32. Each Newton iteration doubles the number of correct bits. */
  private static int computeModularInverse(int odd) {
    int inverse = odd;
    for (int i = 0; i < 4; i++) {
      inverse *= 2 - odd * inverse;
    }
    return inverse;
  }
}
