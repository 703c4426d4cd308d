package dev.hashring.core;

import dev.hashring.api.Member;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Each member's remaining capacity in an {@link Assignment}. A member's quota is its share rounded
 * down. The spare keys go to members with a fractional share, one each, in order of request.
 */
final class AssignmentQuotas {
  /** A decimal of up to 15 digits round-trips through a double, so 0.1 counts as exactly 1/10. */
  private static final MathContext WEIGHT_PRECISION = new MathContext(15, RoundingMode.HALF_EVEN);

  private final int[] remainingQuotas;
  private final boolean[] canRoundUp;
  private int spareKeyCount;

  /** At least one of {@code members} must be available. */
  AssignmentQuotas(List<Member> members, int keyCount) {
    Map<Double, BigDecimal> decimalsByWeight = new HashMap<>();
    List<BigDecimal> weights =
        members.stream()
            .map(member -> member.takesKeys() ? member.weight() : 0)
            .map(weight -> decimalsByWeight.computeIfAbsent(weight, AssignmentQuotas::toDecimal))
            .toList();
    BigDecimal totalWeight = weights.stream().reduce(BigDecimal.ZERO, BigDecimal::add);
    remainingQuotas = new int[members.size()];
    canRoundUp = new boolean[members.size()];
    spareKeyCount = keyCount;
    for (int i = 0; i < remainingQuotas.length; i++) {
      BigDecimal scaled = weights.get(i).multiply(BigDecimal.valueOf(keyCount));
      int quota = scaled.divide(totalWeight, 0, RoundingMode.FLOOR).intValueExact();
      remainingQuotas[i] = quota;
      canRoundUp[i] = scaled.divide(totalWeight, 0, RoundingMode.CEILING).intValueExact() > quota;
      spareKeyCount -= quota;
    }
  }

  boolean hasCapacity(int memberIndex) {
    return remainingQuotas[memberIndex] > 0 || (spareKeyCount > 0 && canRoundUp[memberIndex]);
  }

  /** Counts one key against a member, which must have capacity. */
  void consumeQuota(int memberIndex) {
    if (remainingQuotas[memberIndex] > 0) {
      remainingQuotas[memberIndex]--;
    } else {
      canRoundUp[memberIndex] = false;
      spareKeyCount--;
    }
  }

  private static BigDecimal toDecimal(double weight) {
    return new BigDecimal(weight, WEIGHT_PRECISION);
  }
}
