package dev.hashring.core.cache;

import dev.hashring.core.concurrent.ElasticTaskQueue;
import dev.hashring.core.concurrent.Scheduler;
import dev.hashring.core.concurrent.TaskRunner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One poll of all servers in parallel. It waits for none that is suspended, and only briefly for a
 * slow one, unless no other responds. Polls that it does not wait for keep running.
 */
final class LogPoll {
  private static final Duration SLOW_SERVER_TIMEOUT = Duration.ofMillis(250);

  /** Timeouts are counted, so that a pause of this process uses up only one. */
  private static final int MAX_TIMEOUTS_WITHOUT_RESPONSE = 4;

  private final CountDownLatch done = new CountDownLatch(1);

  // Guarded by this.
  private final List<LogRecordBody> copies = new ArrayList<>();
  private int runningCount;
  private int awaitedCount;
  private int timeoutCount;
  private Scheduler.@Nullable Task timer;

  private LogPoll() {}

  /** Stores {@code log} and {@code report}, and returns the copies of the servers that respond. */
  static List<LogRecordBody> pollServers(
      CacheServerRegistry<ServerClient> registry,
      TopologyLog log,
      @Nullable ConfigurationReport report,
      TaskRunner runner) {
    LogPoll poll = new LogPoll();
    List<ServerClient> removedServers = registry.getRemovedServers();
    List<Runnable> tasks = new ArrayList<>();
    for (ServerClient server : registry.listServers()) {
      if (server.tryStartPoll()) {
        boolean isMember = !removedServers.contains(server);
        tasks.add(poll.createTask(server, () -> server.pollLog(log, report, isMember)));
      }
    }
    if (!tasks.isEmpty()) {
      ElasticTaskQueue.executeAll(tasks, runner, SLOW_SERVER_TIMEOUT);
      poll.scheduleTimeout(runner.scheduler());
      runner.awaitUninterruptibly(poll.done);
    }
    return poll.getCopies();
  }

  private synchronized Runnable createTask(
      ServerClient server, Supplier<@Nullable LogRecordBody> pollLog) {
    boolean isAwaited = !server.health.isSuspended();
    runningCount++;
    awaitedCount += isAwaited ? 1 : 0;
    return () -> {
      AtomicReference<@Nullable LogRecordBody> copy = new AtomicReference<>();
      try {
        server.runPoll(() -> copy.set(pollLog.get()));
      } finally {
        recordResponse(copy.get(), isAwaited);
      }
    };
  }

  private synchronized void recordResponse(@Nullable LogRecordBody copy, boolean wasAwaited) {
    runningCount--;
    awaitedCount -= wasAwaited ? 1 : 0;
    if (copy != null) {
      copies.add(copy);
    }
    finishIfComplete();
  }

  private synchronized void scheduleTimeout(Scheduler scheduler) {
    if (done.getCount() > 0) {
      timer = scheduler.schedule(SLOW_SERVER_TIMEOUT, () -> recordTimeout(scheduler));
    }
  }

  private synchronized void recordTimeout(Scheduler scheduler) {
    timeoutCount++;
    finishIfComplete();
    scheduleTimeout(scheduler);
  }

  private void finishIfComplete() {
    if (copies.isEmpty()
        ? runningCount == 0 || timeoutCount == MAX_TIMEOUTS_WITHOUT_RESPONSE
        : awaitedCount == 0 || timeoutCount > 0) {
      done.countDown();
      if (timer != null) {
        timer.cancel(false);
      }
    }
  }

  private synchronized List<LogRecordBody> getCopies() {
    return List.copyOf(copies);
  }
}
