package dev.hashring.core.concurrent;

import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;

/** A scheduler with a fake clock, which runs due tasks on the thread that advances it. */
public final class ManualScheduler implements Scheduler {
  private record Entry(long dueNanos, long sequence, Runnable task) {}

  private final PriorityQueue<Entry> entries =
      new PriorityQueue<>(
          Comparator.comparingLong(Entry::dueNanos).thenComparingLong(Entry::sequence));
  private long nowNanos;
  private long nextSequence;

  @Override
  public long nanoTime() {
    return nowNanos;
  }

  @Override
  public Task schedule(Duration delay, Runnable task) {
    Entry entry = new Entry(nowNanos + delay.toNanos(), nextSequence++, task);
    entries.add(entry);
    return interrupt -> entries.remove(entry);
  }

  /** Advances the clock. A task may call this too, to simulate its own duration. */
  public void advanceMillis(long millis) {
    long endNanos = nowNanos + millis * 1_000_000;
    while (!entries.isEmpty() && entries.element().dueNanos() <= endNanos) {
      Entry next = entries.remove();
      nowNanos = Math.max(nowNanos, next.dueNanos());
      next.task().run();
    }
    nowNanos = Math.max(nowNanos, endNanos);
  }

  public boolean isIdle() {
    return entries.isEmpty();
  }
}
