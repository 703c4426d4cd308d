package dev.hashring.core.cache;

import dev.hashring.core.concurrent.Futures;
import dev.hashring.core.concurrent.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Runs threads one at a time on a virtual clock, in an order that a seed decides. A thread yields
 * only where it waits.
 */
final class SimulatedScheduler {
  /** Unwinds the threads that remain when a simulation ends. */
  private static final class TerminationError extends Error {
    private static final long serialVersionUID = 1;

    TerminationError() {
      super(null, null, false, false);
    }
  }

  private static final Executor CARRIERS =
      Executors.newCachedThreadPool(
          task -> {
            Thread thread = new Thread(task, "simulation");
            thread.setDaemon(true);
            return thread;
          });

  /** The threads of one process, which are paused or killed together. */
  final class ProcessThreads implements Scheduler {
    long pausedUntilNanos;

    /** The time that the process's monotonic clock has not counted. */
    long suspendedNanos;

    @Override
    public long nanoTime() {
      return nowNanos - suspendedNanos;
    }

    @Override
    public Task schedule(Duration delay, Runnable task) {
      if (terminated) {
        return interrupt -> {};
      }
      VirtualThread thread = new VirtualThread(this, task);
      thread.dueNanos = nowNanos + delay.toNanos();
      threads.add(thread);
      return interrupt -> {
        if (!terminated && thread.task != null) {
          threads.remove(thread);
        }
      };
    }

    @Override
    public void await(CountDownLatch latch) {
      if (latch.getCount() > 0) {
        suspend(latch, 0);
      }
    }
  }

  private static final class VirtualThread {
    final ProcessThreads group;
    final Semaphore permit = new Semaphore(0);
    Runnable task;
    CountDownLatch latch;
    long dueNanos;

    VirtualThread(ProcessThreads group, Runnable task) {
      this.group = group;
      this.task = task;
    }

    long computeReadyNanos() {
      return latch != null && latch.getCount() > 0
          ? Long.MAX_VALUE
          : Math.max(dueNanos, group.pausedUntilNanos);
    }
  }

  private final Random random;
  private final List<VirtualThread> threads = new ArrayList<>();
  private final CompletableFuture<Void> result = new CompletableFuture<>();
  private VirtualThread running;
  private long nowNanos;
  private volatile boolean terminated;

  SimulatedScheduler(Random random) {
    this.random = random;
  }

  ProcessThreads createGroup() {
    return new ProcessThreads();
  }

  long getNanos() {
    return nowNanos;
  }

  /** Runs until {@code main} returns, and throws what any thread throws. */
  void run(Runnable main) {
    createGroup()
        .schedule(
            Duration.ZERO,
            () -> {
              main.run();
              result.complete(null);
            });
    CARRIERS.execute(() -> runThreads(selectNext()));
    Futures.getResult(result);
  }

  void sleepNanos(long nanos) {
    suspend(null, nanos);
  }

  void sleepMillis(long millis) {
    suspend(null, TimeUnit.MILLISECONDS.toNanos(millis));
  }

  private void suspend(CountDownLatch latch, long delayNanos) {
    if (!terminated) {
      VirtualThread self = running;
      self.latch = latch;
      self.dueNanos = nowNanos + delayNanos;
      VirtualThread next = selectNext();
      if (next == self) {
        return;
      } else if (next.task == null) {
        next.permit.release();
      } else {
        CARRIERS.execute(() -> runThreads(next));
      }
      self.permit.acquireUninterruptibly();
    }
    if (terminated) {
      throw new TerminationError();
    }
  }

  /** Runs {@code first}, and then each following thread that has not started, on this carrier. */
  private void runThreads(VirtualThread first) {
    VirtualThread thread = first;
    while (thread.task != null) {
      Runnable task = thread.task;
      thread.task = null;
      try {
        task.run();
      } catch (Throwable e) {
        result.completeExceptionally(e);
      }
      if (terminated) {
        return;
      }
      threads.remove(thread);
      if (result.isDone()) {
        terminate();
        return;
      }
      thread = selectNext();
    }
    thread.permit.release();
  }

  /** Also runs the tasks that have not started, since they may have to release a shared permit. */
  private void terminate() {
    terminated = true;
    for (VirtualThread thread : threads) {
      if (thread.task == null) {
        thread.permit.release();
      } else {
        CARRIERS.execute(() -> runThreads(thread));
      }
    }
  }

  private VirtualThread selectNext() {
    long earliestNanos = Long.MAX_VALUE;
    int tieCount = 0;
    for (VirtualThread thread : threads) {
      long readyNanos = Math.max(nowNanos, thread.computeReadyNanos());
      if (readyNanos < earliestNanos) {
        earliestNanos = readyNanos;
        tieCount = 0;
      }
      if (readyNanos == earliestNanos && random.nextInt(++tieCount) == 0) {
        running = thread;
      }
    }
    if (earliestNanos == Long.MAX_VALUE) {
      result.completeExceptionally(new AssertionError("every thread is blocked"));
    }
    nowNanos = earliestNanos;
    return running;
  }
}
