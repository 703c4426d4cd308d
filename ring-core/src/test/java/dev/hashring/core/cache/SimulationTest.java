package dev.hashring.core.cache;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Searches seeded interleavings for violations. {@code -Dseeds=1000} searches for longer. */
class SimulationTest {
  private static final int SEED_COUNT = Integer.getInteger("seeds", 4);

  @RegisterExtension final CapturedLog log = new CapturedLog();

  @ParameterizedTest
  @EnumSource
  @Timeout(value = 1, unit = TimeUnit.HOURS)
  void keepsGuaranteesAndRecovers(Scenario scenario) {
    for (int seed = 0; seed < SEED_COUNT; seed++) {
      HistoryChecker checker = CacheSimulation.run(scenario, seed);
      assertEquals(List.of(), checker.violations, "seed " + seed);
      assertTrue(checker.hitCount > 20, "too few hits to detect a stale read, with seed " + seed);
      log.messages.clear();
    }
  }

  @Test
  @FailsWithout({Safeguard.FILL_LEASE, Safeguard.CONTINUITY})
  void isDeterministicForSameSeed() {
    for (int seed = 0; seed < 2; seed++) {
      HistoryChecker checker = CacheSimulation.run(Scenario.RING_CHANGES, seed);
      assertEquals(List.of(), checker.violations);
      assertEquals(checker.hitCount, CacheSimulation.run(Scenario.RING_CHANGES, seed).hitCount);
    }
  }
}
