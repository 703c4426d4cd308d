package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.sleep;
import static dev.hashring.bench.CacheSoakCluster.INITIAL_WEIGHTS;
import static dev.hashring.bench.CacheSoakCluster.SERVER_COUNT;
import static dev.hashring.bench.CacheSoakCluster.SLOT_COUNT;
import static dev.hashring.bench.LoadGenerator.PLATFORM_THREADS;

import dev.hashring.servers.LocalRedis;
import dev.hashring.servers.LocalServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import redis.clients.jedis.Jedis;

/**
 * Injects seeded faults into a soak, in rounds of ten. A round has six outages, on two servers at a
 * time, during which a client is paused or killed. Two more clients are paused or killed once the
 * servers have recovered, and then comes a rolling deployment, whose warm-up overlaps the next
 * round.
 */
final class CacheFaultInjector {
  static final int FAULTS_PER_ROUND = 10;

  private static final int OUTAGES_PER_SERVER = 3;
  private static final List<Integer> ADDED = List.of(1, 1, 1, 1, 1);
  private static final List<Integer> DRAINED = List.of(1, 1, 1, 1, 0);

  /**
   * Replaces the processes of the first {@code slotCount} slots.
   *
   * @param omitsUsedServer whether the new processes lack a server that may be in use
   */
  private record Deployment(
      String name, List<Integer> weights, int slotCount, boolean omitsUsedServer) {}

  private static final List<Deployment> DEPLOYMENTS =
      List.of(
          new Deployment("add", ADDED, SLOT_COUNT, false),
          new Deployment("roll back", INITIAL_WEIGHTS, SLOT_COUNT, true),
          new Deployment("add to half", ADDED, SLOT_COUNT / 2, false),
          new Deployment("roll back", INITIAL_WEIGHTS, SLOT_COUNT / 2, false),
          new Deployment("add", ADDED, SLOT_COUNT, false),
          new Deployment("drain", DRAINED, SLOT_COUNT, false),
          new Deployment("roll back", ADDED, SLOT_COUNT, false),
          new Deployment("re-weight", List.of(2, 1, 1, 1, 1), SLOT_COUNT, false),
          new Deployment("drain", DRAINED, SLOT_COUNT, false),
          new Deployment("remove", INITIAL_WEIGHTS, SLOT_COUNT, true));

  private final CacheSoakCluster cluster;
  private final Random seeds;
  private final Map<String, Integer> faultCounts = new TreeMap<>();

  CacheFaultInjector(CacheSoakCluster cluster, long seed) {
    this.cluster = cluster;
    seeds = new Random(seed);
  }

  void runRound(int roundIndex) {
    List<Integer> serverIndexes =
        new ArrayList<>(IntStream.range(0, SERVER_COUNT).boxed().toList());
    Collections.shuffle(serverIndexes, seeds);
    List<CompletableFuture<Void>> outages = new ArrayList<>();
    for (int serverIndex : serverIndexes.subList(0, 2)) {
      Random random = new Random(seeds.nextLong());
      outages.add(
          CompletableFuture.runAsync(() -> injectOutages(serverIndex, random), PLATFORM_THREADS));
    }
    sleep(Duration.ofMillis(seeds.nextInt(5000)));
    interruptClient();
    outages.forEach(CompletableFuture::join);
    sleep(Duration.ofSeconds(3));
    interruptClient();
    interruptClient();
    deployRing(DEPLOYMENTS.get(roundIndex % DEPLOYMENTS.size()));
  }

  /** Returns how often each kind of fault has been injected. */
  synchronized Map<String, Integer> getFaultCounts() {
    return new TreeMap<>(faultCounts);
  }

  private void injectOutages(int serverIndex, Random random) {
    for (int i = 0; i < OUTAGES_PER_SERVER; i++) {
      sleep(Duration.ofMillis(random.nextInt(1500)));
      // Some outages must outlast the bound on staleness, or they could not break it.
      Duration duration =
          Duration.ofMillis(random.nextInt(8) == 0 ? 6500 : 100 + random.nextInt(2000));
      long startNanos = System.nanoTime();
      injectOutage(serverIndex, duration, random);
      cluster.checker.recordOutage(startNanos);
      cluster.logEvent("n" + serverIndex + " has recovered");
    }
  }

  private void injectOutage(int serverIndex, Duration duration, Random random) {
    LocalServer server = cluster.serverSet.servers.get(serverIndex);
    String nodeName = "n" + serverIndex;
    switch (random.nextInt(3)) {
      case 0 -> {
        recordFault("server hang", nodeName);
        server.pause();
        sleep(duration);
        server.resume();
      }
      case 1 -> {
        int slot = random.nextInt(SLOT_COUNT);
        recordFault("partition", nodeName + " from slot " + slot);
        PartitionProxy proxy = cluster.proxies.get(slot).get(serverIndex);
        proxy.startPartition(/* isSymmetric= */ random.nextInt(3) > 0);
        sleep(duration);
        proxy.healPartition();
      }
      default -> restartServer(server, nodeName, duration, random.nextInt(3) > 0);
    }
  }

  /** With a snapshot, the server runs for half of {@code duration} between saving and dying. */
  private void restartServer(
      LocalServer server, String nodeName, Duration duration, boolean prefersSnapshot) {
    if (prefersSnapshot && server instanceof LocalRedis redis) {
      redis.call(Jedis::save);
      sleep(duration.dividedBy(2));
      recordFault("restart from a snapshot", nodeName);
      server.restart();
      return;
    }
    recordFault("empty restart", nodeName);
    server.kill();
    try {
      Files.deleteIfExists(server.directory().resolve("dump.rdb"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    sleep(duration);
    server.restart();
  }

  private void interruptClient() {
    int slot = seeds.nextInt(SLOT_COUNT);
    if (seeds.nextBoolean()) {
      recordFault("client kill", "slot " + slot);
      cluster.killClient(slot);
    } else {
      recordFault("client pause", "slot " + slot);
      // The longest outlast a process's report on the servers.
      cluster.pauseClient(
          slot, Duration.ofMillis(seeds.nextInt(8) == 0 ? 7000 : 200 + seeds.nextInt(2300)));
    }
  }

  private void deployRing(Deployment deployment) {
    recordFault("deployment", deployment.name);
    long startNanos = System.nanoTime();
    for (int slot = 0; slot < deployment.slotCount; slot++) {
      cluster.deployClient(slot, deployment.weights);
    }
    if (deployment.omitsUsedServer) {
      cluster.checker.recordOutage(startNanos);
    }
  }

  private synchronized void recordFault(String kind, String target) {
    faultCounts.merge(kind, 1, Integer::sum);
    cluster.logEvent(kind + ": " + target);
  }
}
