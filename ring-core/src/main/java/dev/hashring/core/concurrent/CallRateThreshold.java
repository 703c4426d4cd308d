package dev.hashring.core.concurrent;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;

/**
 * Detects when a ring is called often enough to justify building a lookup table. It measures the
 * call rate, not the total, so a rarely used ring never allocates the table. Thread-safe and
 * lock-free.
 */
public final class CallRateThreshold {
  private static final long NANOS_PER_SECOND = 1_000_000_000;

  private final int callsPerSecond;
  private final LongSupplier nanoClock;
  private final AtomicInteger remainingCalls;
  private volatile long windowStartNanos;

  /**
   * Creates a threshold of {@code arcCount / memberCount} calls per second. A call without the
   * table evaluates every member, so this rate performs as many evaluations per second as the table
   * has entries.
   */
  public CallRateThreshold(int arcCount, int memberCount) {
    this(arcCount, memberCount, System::nanoTime);
  }

  /** As {@link #CallRateThreshold(int, int)}, with a custom {@code nanoClock}. */
  public CallRateThreshold(int arcCount, int memberCount, LongSupplier nanoClock) {
    this.nanoClock = nanoClock;
    callsPerSecond = Math.max(1, arcCount / memberCount);
    remainingCalls = new AtomicInteger(callsPerSecond);
    windowStartNanos = nanoClock.getAsLong();
  }

  /** Records a call, and returns true to the single caller that should build the table. */
  public boolean recordCall() {
    return remainingCalls.decrementAndGet() == 0 && closeWindow();
  }

  private boolean closeWindow() {
    long nowNanos = nanoClock.getAsLong();
    if (nowNanos - windowStartNanos <= NANOS_PER_SECOND) {
      return true;
    }
    windowStartNanos = nowNanos;
    remainingCalls.set(callsPerSecond);
    return false;
  }
}
