package dev.hashring.core.store;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.concurrent.Scheduler;
import dev.hashring.core.concurrent.TaskRunner;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.topology.TopologyPoller;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;

/** A simulated client process. Its store's background tasks run on the calling actor's thread. */
final class SimulatedClient implements Scheduler {
  final ConsistentHashNode store;

  private final Queue<Runnable> pendingTasks = new ArrayDeque<>();

  SimulatedClient(ConsistentHash<Member> ring, boolean initializeStore) {
    RingConfig config = RingConfig.parse(RingConfig.toJson(ring));
    TaskRunner taskRunner = new TaskRunner(Runnable::run, this);
    store =
        initializeStore
            ? ConsistentHashNode.init(config, taskRunner)
            : ConsistentHashNode.open(config, taskRunner);
  }

  /** Runs the queued tasks, such as health probes, but not the tasks that those schedule. */
  void runPendingTasks() {
    for (int remaining = pendingTasks.size();
        remaining > 0 && !pendingTasks.isEmpty();
        remaining--) {
      pendingTasks.remove().run();
    }
  }

  @Override
  public long nanoTime() {
    return 0;
  }

  /**
   * Drops topology polls, and runs a task with a longer {@code delay} at once, so that no migrator
   * waits for a poll. The client's topology thus stays stale for as long as possible.
   */
  @Override
  public Task schedule(Duration delay, Runnable task) {
    int comparison = delay.compareTo(TopologyPoller.POLL_INTERVAL);
    if (comparison < 0) {
      pendingTasks.add(task);
    } else if (comparison > 0) {
      task.run();
    }
    return interrupt -> pendingTasks.remove(task);
  }
}
