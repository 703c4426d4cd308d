package dev.hashring.core.concurrent;

import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Runs short blocking tasks in the background on a few threads, and doubles those whenever their
 * rate would not start every task within the intended time.
 */
public final class ElasticTaskQueue {
  private static final int INITIAL_THREAD_COUNT = 5;
  private static final int CHECKS_PER_DURATION = 8;

  private final Queue<Runnable> tasks;
  private final TaskRunner runner;
  private final Duration checkInterval;

  private ElasticTaskQueue(List<Runnable> tasks, TaskRunner runner, Duration duration) {
    this.tasks = new ConcurrentLinkedQueue<>(tasks);
    this.runner = runner;
    checkInterval = duration.dividedBy(CHECKS_PER_DURATION);
  }

  /** Starts {@code tasks} in order and within about {@code duration}. Returns immediately. */
  public static void executeAll(List<Runnable> tasks, TaskRunner runner, Duration duration) {
    if (tasks.size() <= INITIAL_THREAD_COUNT) {
      tasks.forEach(runner.executor()::execute);
    } else {
      new ElasticTaskQueue(tasks, runner, duration).addThreads(0, INITIAL_THREAD_COUNT);
    }
  }

  private void addThreads(int threadCount, int addedCount) {
    // The first task of a new thread says nothing about the rate.
    int queuedCount = tasks.size() - addedCount;
    for (int i = 0; i < addedCount; i++) {
      runner.executor().execute(this::runTasks);
    }
    if (queuedCount > 0) {
      runner
          .scheduler()
          .schedule(checkInterval, () -> checkRate(threadCount + addedCount, queuedCount));
    }
  }

  private void checkRate(int threadCount, int previousCount) {
    int queuedCount = tasks.size();
    boolean isTooSlow = (previousCount - queuedCount) * CHECKS_PER_DURATION < queuedCount;
    addThreads(threadCount, isTooSlow ? Math.min(threadCount, queuedCount) : 0);
  }

  private void runTasks() {
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      ListenerCallQueue.runAndLogFailure(task);
    }
  }
}
