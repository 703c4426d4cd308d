package dev.hashring.core.concurrent;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;

/** The process-wide scheduler: one timer thread submits due tasks to an unbounded thread pool. */
final class SharedScheduler implements Scheduler {
  static final Scheduler INSTANCE = new SharedScheduler();

  /** Longer than the default health check interval, so that periodic checks reuse threads. */
  private static final int KEEP_ALIVE_SECONDS = 5;

  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, new DaemonThreadFactory("ring-timer"));
  private final Executor workers =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          KEEP_ALIVE_SECONDS,
          SECONDS,
          new SynchronousQueue<>(),
          new DaemonThreadFactory("ring-background"));

  private SharedScheduler() {
    timer.setKeepAliveTime(KEEP_ALIVE_SECONDS, SECONDS);
    timer.allowCoreThreadTimeOut(true);
    timer.setRemoveOnCancelPolicy(true);
  }

  @Override
  public long nanoTime() {
    return System.nanoTime();
  }

  @Override
  public Task schedule(Duration delay, Runnable task) {
    FutureTask<?> execution =
        new FutureTask<>(() -> ListenerCallQueue.runAndLogFailure(task), null);
    if (delay.isZero()) {
      workers.execute(execution);
      return execution::cancel;
    }
    Future<?> trigger =
        timer.schedule(() -> workers.execute(execution), NANOSECONDS.convert(delay), NANOSECONDS);
    return interrupt -> {
      trigger.cancel(false);
      execution.cancel(interrupt);
    };
  }

  @Override
  public Task scheduleAtShutdown(Runnable task) {
    Thread hook = new Thread(task, "ring-shutdown");
    runUnlessShuttingDown(() -> Runtime.getRuntime().addShutdownHook(hook));
    return interrupt -> runUnlessShuttingDown(() -> Runtime.getRuntime().removeShutdownHook(hook));
  }

  private static void runUnlessShuttingDown(Runnable hookChange) {
    try {
      hookChange.run();
    } catch (IllegalStateException e) {
      // The hooks have started, and can no longer be changed.
    }
  }
}
