package dev.hashring.core.migration;

import dev.hashring.core.concurrent.TaskRunner;
import java.util.concurrent.locks.LockSupport;

/** Limits the combined rate of a migration's threads, and reports their progress. Thread-safe. */
public final class MigrationThrottle {
  /** Receives progress, from one thread at a time. */
  public interface Listener {
    void onProgress(long completedCount, long expectedCount);
  }

  /** A slow migration uses small batches, so that its load is steady. */
  private static final int BATCHES_PER_SECOND = 50;

  private final double keysPerSecond;
  private final long expectedCount;
  private final Listener listener;
  private long completedCount;
  private long nextPermitNanos = System.nanoTime();

  public MigrationThrottle(double keysPerSecond, long expectedCount, Listener listener) {
    this.keysPerSecond = keysPerSecond;
    this.expectedCount = expectedCount;
    this.listener = listener;
  }

  /** Returns {@code keysPerSecond}, unless it is not positive. */
  public static double checkRate(double keysPerSecond) {
    if (!(keysPerSecond > 0)) {
      throw new IllegalArgumentException("the rate must be positive, not " + keysPerSecond);
    }
    return keysPerSecond;
  }

  public int getBatchSize() {
    return (int)
        Math.max(1, Math.min(MigrationBatches.MAX_KEYS, keysPerSecond / BATCHES_PER_SECOND));
  }

  /** Blocks until the rate allows {@code keyCount} more keys. */
  public void acquire(int keyCount) {
    long deadlineNanos;
    synchronized (this) {
      long now = System.nanoTime();
      long startNanos = nextPermitNanos - now > 0 ? nextPermitNanos : now;
      nextPermitNanos = startNanos + (long) (keyCount * 1e9 / keysPerSecond);
      deadlineNanos = nextPermitNanos;
    }
    while (deadlineNanos - System.nanoTime() > 0) {
      LockSupport.parkNanos(deadlineNanos - System.nanoTime());
      TaskRunner.requireNotInterrupted();
    }
  }

  public synchronized void recordProgress(int keyCount) {
    completedCount += keyCount;
    listener.onProgress(completedCount, expectedCount);
  }

  public synchronized long getCompletedCount() {
    return completedCount;
  }
}
