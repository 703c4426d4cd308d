package dev.hashring.grpc;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.PriorityQueue;
import java.util.concurrent.Delayed;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A clock and scheduler that runs due tasks on the thread that advances it. */
final class FakeClock extends ScheduledThreadPoolExecutor {
  private final PriorityQueue<ScheduledTask> tasks = new PriorityQueue<>();
  private long nowNanos;

  FakeClock() {
    super(0);
  }

  long getNanos() {
    return nowNanos;
  }

  void advanceSeconds(long seconds) {
    long endNanos = nowNanos + SECONDS.toNanos(seconds);
    while (!tasks.isEmpty() && tasks.element().dueNanos <= endNanos) {
      ScheduledTask task = tasks.remove();
      nowNanos = task.dueNanos;
      task.run();
    }
    nowNanos = endNanos;
  }

  boolean hasPendingTasks() {
    return !tasks.stream().allMatch(ScheduledTask::isCancelled);
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable command, long delay, TimeUnit unit) {
    ScheduledTask task = new ScheduledTask(command, nowNanos + unit.toNanos(delay));
    tasks.add(task);
    return task;
  }

  private final class ScheduledTask extends FutureTask<Void> implements ScheduledFuture<Void> {
    final long dueNanos;

    ScheduledTask(Runnable command, long dueNanos) {
      super(command, null);
      this.dueNanos = dueNanos;
    }

    @Override
    protected void setException(Throwable failure) {
      throw new AssertionError("a scheduled task failed", failure);
    }

    @Override
    public long getDelay(TimeUnit unit) {
      return unit.convert(dueNanos - nowNanos, NANOSECONDS);
    }

    @Override
    public int compareTo(Delayed other) {
      return Long.compare(getDelay(NANOSECONDS), other.getDelay(NANOSECONDS));
    }
  }
}
