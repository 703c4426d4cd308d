package dev.hashring.core.cache;

import dev.hashring.api.CacheNode.Operation;
import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.api.Options;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.core.concurrent.TaskRunner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** One run of an application, with its cache and its view of the network. */
final class SimulatedProcess {
  final SimulatedScheduler.ProcessThreads threads;

  /** Has a server once for each partition that cuts it off. */
  final List<SimulatedServer> unreachableServers = new ArrayList<>();

  /** The servers whose host names resolve to another server in this process. */
  final Map<SimulatedServer, SimulatedServer> redirections = new HashMap<>();

  List<Member> members;
  RingCache cache;
  boolean isStopping;
  int runningCallCount;

  /** Until this time, the process could not flush its pending invalidations. */
  long excusedUntilMillis;

  /** If positive, the process pauses for this long at its next message. */
  long pauseAtNextMessageMillis;

  private final SimulatedCluster cluster;
  private final Options options;
  private Consumer<List<? extends Operation>> interceptor = operations -> {};

  SimulatedProcess(SimulatedCluster cluster, List<Member> members) {
    this.cluster = cluster;
    this.members = members;
    threads = cluster.scheduler.createGroup();
    options = new Options("cache", cluster.settings);
  }

  void openCache() {
    openCache(/* isMember= */ true);
  }

  void openCache(boolean isMember) {
    CacheContext context =
        new CacheContext(
            CacheSettings.of(options),
            SimulatedProvider.PLUGINS,
            TaskRunner.of(threads),
            cluster::getMillis,
            new Random(cluster.random.nextLong()),
            cluster.maxPendingBytes,
            new CacheCounters(null));
    cache =
        RingCache.create(
            context,
            isMember,
            opened -> {
              opened.setRing(this::buildRing, this::prepareOptions);
              return () -> {};
            });
  }

  /** Applies {@code next} as an edit of a watched file would. */
  void changeRing(List<Member> next) {
    members = next;
    cache.setRing(this::buildRing, this::prepareOptions);
  }

  void closeCache() {
    isStopping = true;
    while (runningCallCount > 0) {
      cluster.sleepMillis(20);
    }
    cache.close();
    if (cache.stats().owedRemovals() > 0 && excusedUntilMillis > 0) {
      excusedUntilMillis = Long.MAX_VALUE / 2; // It had no server in common with the others.
    }
  }

  void pause(long millis) {
    threads.pausedUntilNanos =
        Math.max(threads.pausedUntilNanos, cluster.scheduler.getNanos() + millis * 1_000_000);
    if (cache == null || cache.stats().owedRemovals() > 0 || !unreachableServers.isEmpty()) {
      excusedUntilMillis = Math.max(excusedUntilMillis, cluster.getMillis() + millis);
    }
  }

  void kill() {
    isStopping = true;
    pause(Duration.ofDays(1).toMillis());
  }

  void runLater(long delayMillis, Runnable task) {
    threads.schedule(Duration.ofMillis(delayMillis), task);
  }

  void runAndWait(Runnable task) {
    CountDownLatch done = new CountDownLatch(1);
    runLater(
        0,
        () -> {
          task.run();
          done.countDown();
        });
    threads.await(done);
  }

  /** Passes the next request that has a matching operation to {@code action}, before sending it. */
  void interceptRequest(Predicate<Operation> matcher, Consumer<List<? extends Operation>> action) {
    interceptor =
        operations -> {
          if (operations.stream().anyMatch(matcher)) {
            interceptor = unused -> {};
            action.accept(operations);
          }
        };
  }

  void pauseBeforeRequest(Predicate<Operation> matcher, long millis) {
    interceptRequest(
        matcher,
        operations -> {
          pause(millis);
          cluster.sleepMillis(0);
        });
  }

  void delayRequest(List<? extends Operation> operations) {
    delayMessage();
    interceptor.accept(operations);
  }

  void delayMessage() {
    Random random = cluster.random;
    if (pauseAtNextMessageMillis > 0 && random.nextInt(3) == 0) {
      pause(pauseAtNextMessageMillis);
      cluster.lastFaultMillis =
          Math.max(cluster.lastFaultMillis, threads.pausedUntilNanos / 1_000_000);
      pauseAtNextMessageMillis = 0;
    }
    if (random.nextDouble() < cluster.slowMessageProbability) {
      cluster.scheduler.sleepNanos(random.nextBoolean() ? 0 : random.nextInt(40_000_000));
    }
  }

  void sleepForTimeout() {
    cluster.scheduler.sleepNanos(CacheSettings.of(options).timeout().toNanos());
  }

  ConsistentHash<Member> buildRing() {
    RingBuilder<Member> ring = ConsistentHash.builder();
    members.forEach(member -> ring.add(member, member));
    return ring.build();
  }

  Node connect(String nodeName, String serverName) {
    SimulatedServer server = cluster.servers.get(serverName.charAt(0) - 'a');
    return SimulatedServer.connect(nodeName, () -> redirections.getOrDefault(server, server), this);
  }

  /** The cache calls this just before it opens a node, on the same thread. */
  private Options prepareOptions(String nodeName) {
    SimulatedProvider.OPENING_PROCESS.set(this);
    return options;
  }
}
