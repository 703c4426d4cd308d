package dev.hashring.core;

import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Counts all open leases of a {@link BoundedLoad}, in cells on separate cache lines. Thread-safe
 * and lock-free.
 *
 * <p>Under low load no lease depends on the total, and each thread updates its own cell. Under high
 * load every lease reads the total, so all threads update {@link #SHARED_CELL} and the other cells
 * stay in each core's cache. A lease decrements the cell that it incremented, so unlike the sum of
 * a {@code LongAdder}, a concurrent sum includes every lease that stays open.
 */
final class StripedLeaseCounter {
  /** The array elements per cell: 128 bytes, because CPUs prefetch cache lines in pairs. */
  private static final int CELL_STRIDE = 16;

  /** Follows one unused cell, which separates it from the array's length. */
  static final int SHARED_CELL = CELL_STRIDE;

  private static final int THREAD_CELL_COUNT = 8;

  private final AtomicLongArray cells = new AtomicLongArray((THREAD_CELL_COUNT + 3) * CELL_STRIDE);

  static int getThreadCell() {
    return (2 + ((int) Thread.currentThread().getId() & (THREAD_CELL_COUNT - 1))) * CELL_STRIDE;
  }

  void increment(int cell) {
    cells.incrementAndGet(cell);
  }

  void decrement(int cell) {
    cells.decrementAndGet(cell);
  }

  /** Returns a lower bound on {@link #computeSum}, which approaches it under high load. */
  double getLowerBound() {
    return (double) cells.get(SHARED_CELL);
  }

  double computeSum() {
    long sum = 0;
    for (int i = 0; i <= THREAD_CELL_COUNT; i++) {
      sum += cells.get(SHARED_CELL + i * CELL_STRIDE);
    }
    return (double) sum;
  }
}
