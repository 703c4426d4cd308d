package dev.hashring.core.analysis;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SlotAdviceTest {
  @ParameterizedTest
  @CsvSource({"10, 1, 160", "50, 1, 1000", "100, 5, 5000", "1000, 1, 262144"})
  void recommendedSizeBalancesRing(int memberCount, int maxWeight, int slotCount) {
    RingBuilder<String> builder = createBuilder(memberCount, maxWeight).option("slots", slotCount);
    SlotAdvice advice = SlotAdvice.evaluateRing(builder.build()).orElseThrow();
    assertEquals(slotCount, advice.slots());
    assertTrue(advice.sufficient());
    double peakToFair =
        Balance.of(builder.option("slots", advice.recommendedSlots()).build()).peakToFair();
    assertTrue(peakToFair <= 1.1, advice + " gives " + peakToFair);
    // A much lower ratio would mean that the table is needlessly large.
    assertTrue(peakToFair > 1.015, advice + " gives " + peakToFair);
  }

  @Test
  void reportsWhenMaxSizeIsInsufficient() {
    RingBuilder<String> builder = createBuilder(16_000, 1);
    SlotAdvice advice = SlotAdvice.evaluateRing(builder.build()).orElseThrow();
    assertEquals(1 << 24, advice.recommendedSlots());
    assertFalse(advice.sufficient());
  }

  @Test
  void givesNoAdviceForBalancedTableOrOtherCircle() {
    assertEquals(Optional.empty(), SlotAdvice.evaluateRing(createBuilder(100, 1).build()));
    ConsistentHash<String> unbalanced =
        createBuilder(100, 1).circle("ring").option("points", 1).build();
    assertEquals(Optional.empty(), SlotAdvice.evaluateRing(unbalanced));
  }

  private static RingBuilder<String> createBuilder(int memberCount, int maxWeight) {
    RingBuilder<String> builder = ConsistentHash.builder();
    for (int i = 0; i < memberCount; i++) {
      builder.add(Member.named("node-" + i).withWeight(1 + i % maxWeight), "");
    }
    return builder;
  }
}
