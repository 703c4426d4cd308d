package dev.hashring.core.circle;

import dev.hashring.api.CircleProvider;
import dev.hashring.tck.CircleContract;
import org.junit.jupiter.api.Nested;

class CircleContractsTest {
  @Nested
  class SlotsCircle extends CircleContract {
    @Override
    protected CircleProvider provider() {
      return new SlotsProvider();
    }
  }

  @Nested
  class RingCircle extends CircleContract {
    @Override
    protected CircleProvider provider() {
      return new RingProvider();
    }
  }
}
