package dev.hashring.core.concurrent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CallRateThresholdTest {
  @Test
  void dependsOnCallRateNotTotalCalls() {
    AtomicLong nanos = new AtomicLong();
    CallRateThreshold threshold = new CallRateThreshold(1000, 10, nanos::get);
    for (int call = 0; call < 10_000; call++) {
      nanos.addAndGet(TimeUnit.MILLISECONDS.toNanos(11));
      assertFalse(threshold.recordCall(), "at 91 calls a second");
    }
    assertEquals(1, IntStream.range(0, 10_000).filter(call -> threshold.recordCall()).count());
  }
}
