package dev.hashring.api.internal;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * An adaptive spin-wait: a thread that waits for a server yields the CPU a few times before it
 * parks. When callers saturate the CPUs, the reply often arrives meanwhile, which avoids a park and
 * an unpark that cost more than the call. Thread-safe.
 *
 * <p>Yielding to a CPU-bound thread loses the CPU for milliseconds. A slow yield therefore disables
 * yielding for all callers, with exponential backoff while slow yields recur.
 */
public final class AdaptiveSpinWait {
  /** The process-wide instance: all threads compete for the same CPUs. */
  public static final AdaptiveSpinWait SHARED =
      new AdaptiveSpinWait(Thread::yield, System::nanoTime);

  private static final int MAX_YIELDS = 20;

  // A yield is idle if no other thread ran. A few idle yields cost as much as parking.
  private static final long IDLE_YIELD_NANOS = 2_000;
  private static final int MAX_IDLE_YIELDS = 5;

  // A yield is slow if it takes about a time slice longer than the other callers need.
  private static final long TIME_SLICE_NANOS = 1_500_000;
  private static final long NANOS_PER_CALLER = 50_000;

  /** A slow yield after this many fast ones is an outlier, such as a GC pause. */
  private static final int FAST_YIELDS_TO_RESET_BACKOFF = 1000;

  private static final int BACKOFF_MULTIPLIER = 4;
  private static final long MAX_BACKOFF_NANOS = 1_000_000_000;

  private final Runnable yieldAction;
  private final LongSupplier nanoClock;
  private final AtomicInteger callerCount = new AtomicInteger();
  private volatile long backoffEndNanos;

  // Data races on these fields only reduce the accuracy of the heuristic.
  private int fastYieldCount;
  private long backoffNanos;

  /** Creates an instance. Tests replace {@code yieldAction} and {@code nanoClock}. */
  public AdaptiveSpinWait(Runnable yieldAction, LongSupplier nanoClock) {
    this.yieldAction = yieldAction;
    this.nanoClock = nanoClock;
    backoffEndNanos = nanoClock.getAsLong();
  }

  /** Yields a bounded number of times, and returns early if {@code isDone} is true after one. */
  public void spinUntil(BooleanSupplier isDone) {
    if (isVirtual(Thread.currentThread())) {
      return; // A virtual thread parks more cheaply than it yields.
    }
    int idleYieldCount = 0;
    for (int i = 0; i < MAX_YIELDS && idleYieldCount < MAX_IDLE_YIELDS; i++) {
      long startNanos = nanoClock.getAsLong();
      if (startNanos - backoffEndNanos < 0) {
        return;
      }
      idleYieldCount += yieldOnce(startNanos) < IDLE_YIELD_NANOS ? 1 : 0;
      if (isDone.getAsBoolean()) {
        return;
      }
    }
  }

  /** Java 17 lacks {@code Thread.isVirtual}. JEP 444 names the group of all virtual threads. */
  private static boolean isVirtual(Thread thread) {
    return "VirtualThreads".equals(thread.getThreadGroup().getName());
  }

  /** Yields once, and returns the elapsed nanoseconds. */
  private long yieldOnce(long startNanos) {
    int initialCallerCount = callerCount.incrementAndGet();
    yieldAction.run();
    int maxCallerCount = Math.max(initialCallerCount, callerCount.getAndDecrement());
    long elapsedNanos = nanoClock.getAsLong() - startNanos;
    if (elapsedNanos <= TIME_SLICE_NANOS + maxCallerCount * NANOS_PER_CALLER) {
      if (fastYieldCount < FAST_YIELDS_TO_RESET_BACKOFF) {
        fastYieldCount++;
      }
    } else if (startNanos - backoffEndNanos >= 0) { // Overlapping slow yields count as one.
      long increasedNanos =
          fastYieldCount < FAST_YIELDS_TO_RESET_BACKOFF ? BACKOFF_MULTIPLIER * backoffNanos : 0;
      backoffNanos = Math.min(MAX_BACKOFF_NANOS, Math.max(elapsedNanos, increasedNanos));
      backoffEndNanos = startNanos + elapsedNanos + backoffNanos;
      fastYieldCount = 0;
    }
    return elapsedNanos;
  }
}
