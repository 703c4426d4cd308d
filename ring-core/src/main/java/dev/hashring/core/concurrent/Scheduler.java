package dev.hashring.core.concurrent;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;

/** Reads the time, runs delayed tasks and blocks threads. Thread-safe. */
public interface Scheduler {
  /** Returns the scheduler that uses the system clock and daemon threads that exit when idle. */
  static Scheduler shared() {
    return SharedScheduler.INSTANCE;
  }

  /** Returns the current time, with the contract of {@link System#nanoTime}. */
  long nanoTime();

  /**
   * Runs {@code task} after {@code delay}, never within this call. A task that blocks delays no
   * other task.
   */
  Task schedule(Duration delay, Runnable task);

  /** Blocks until {@code latch} reaches zero. A simulation switches threads here. */
  default void await(CountDownLatch latch) throws InterruptedException {
    latch.await();
  }

  /** Runs {@code task} when the JVM shuts down. A simulation has no shutdown. */
  default Task scheduleAtShutdown(Runnable task) {
    return interrupt -> {};
  }

  /** A handle to a scheduled task. */
  interface Task {
    /** Prevents the task from starting. A running task is interrupted if {@code interrupt}. */
    void cancel(boolean interrupt);
  }
}
