package dev.hashring.core.cache;

import dev.hashring.core.concurrent.Scheduler;
import dev.hashring.core.concurrent.TaskRunner;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A lock that blocks through a {@link Scheduler}, so that a simulation can switch threads. */
final class SchedulerLock {
  private final TaskRunner runner;
  private final AtomicReference<@Nullable CountDownLatch> release = new AtomicReference<>();

  SchedulerLock(TaskRunner runner) {
    this.runner = runner;
  }

  /** Runs {@code action} under this lock, which is neither reentrant nor interruptible. */
  void runLocked(Runnable action) {
    runLockedWhile(() -> true, action);
  }

  /** As {@link #runLocked}, but returns without running it once {@code isNeeded} is false. */
  void runLockedWhile(BooleanSupplier isNeeded, Runnable action) {
    CountDownLatch own = new CountDownLatch(1);
    while (isNeeded.getAsBoolean()) {
      CountDownLatch other = release.compareAndExchange(null, own);
      if (other == null) {
        try {
          action.run();
          return;
        } finally {
          release.set(null);
          own.countDown();
        }
      }
      runner.awaitUninterruptibly(other);
    }
  }
}
