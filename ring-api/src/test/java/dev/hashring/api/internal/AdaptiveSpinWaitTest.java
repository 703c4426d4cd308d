package dev.hashring.api.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

class AdaptiveSpinWaitTest {
  private static final long MICROSECOND = 1_000;
  private static final long MILLISECOND = 1_000_000;

  private long nowNanos = -5 * MILLISECOND;
  private long yieldNanos = 10 * MICROSECOND;
  private int yieldCount;
  private final AdaptiveSpinWait spinWait =
      new AdaptiveSpinWait(
          () -> {
            yieldCount++;
            nowNanos += yieldNanos;
          },
          () -> nowNanos);

  @Test
  void stopsWhenConditionIsTrue() {
    spinWait.spinUntil(() -> yieldCount == 3);
    assertEquals(3, yieldCount);
  }

  @Test
  void spinsBrieflyOnIdleCpu() {
    yieldNanos = MICROSECOND / 2;
    long startNanos = nowNanos;
    spinWait.spinUntil(() -> false);
    assertTrue(yieldCount > 0 && nowNanos - startNanos < 5 * MICROSECOND);
  }

  @Test
  void backsOffUnderCpuBoundLoadAndRecovers() {
    yieldNanos = 4 * MILLISECOND;
    int yieldsPerMinute = simulateCalls(60_000);
    assertTrue(yieldsPerMinute * 4 < 600, "over 1% of the time: " + yieldsPerMinute + " yields");

    yieldNanos = 10 * MICROSECOND;
    simulateCalls(1000);
    assertEquals(100, simulateCalls(100));
  }

  @Test
  void isolatedGcPausesDoNotIncreaseBackoff() {
    for (int collection = 0; collection < 10; collection++) {
      yieldNanos = 10 * MICROSECOND;
      assertTrue(simulateCalls(2000) >= 1995);
      yieldNanos = 5 * MILLISECOND;
      simulateCalls(1);
    }
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void doesNotYieldOnVirtualThread() throws Exception {
    Runnable call = () -> spinWait.spinUntil(() -> false);
    ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, call))
        .join();
    assertEquals(0, yieldCount);
    call.run();
    assertTrue(yieldCount > 0);
  }

  /** Simulates one call per millisecond, each done after one yield. Returns the yield count. */
  private int simulateCalls(int durationMillis) {
    yieldCount = 0;
    for (int call = 0; call < durationMillis; call++) {
      spinWait.spinUntil(() -> true);
      nowNanos += MILLISECOND;
    }
    return yieldCount;
  }
}
