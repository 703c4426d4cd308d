package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.Processes.createRingCommand;
import static dev.hashring.bench.Processes.runAndMeasureSeconds;
import static dev.hashring.bench.Processes.startProcess;
import static dev.hashring.bench.Processes.writeTempFile;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.hashring.api.Node;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.core.store.StoreReport;
import dev.hashring.servers.LocalRedis;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ObjIntConsumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.RedisClusterClient;

/**
 * Times the migration of 100-byte values from three servers to four, against Redis Cluster.
 * Arguments: {@code move}, then an optional key count.
 */
public final class MigrationReport {
  private static final byte[] VALUE = new byte[100];
  private static final int BATCH_SIZE = 10_000;

  private MigrationReport() {}

  public static void main(String[] args) {
    int keyCount = args.length > 1 ? Integer.parseInt(args[1]) : 1_000_000;
    double ringSeconds =
        withServers(
            List.of(),
            servers -> measureRebalanceSeconds(servers, keyCount, /* withClient= */ false));
    double clusterSeconds =
        measureRedisClusterSeconds(
            keyCount, (pipeline, i) -> pipeline.set(formatKey(i).getBytes(UTF_8), VALUE), 1000);
    printLine(
        "%,d keys: ring store rebalance %.2f s in a 64 MB heap, redis-cli --cluster rebalance %.2f s: %.2fx as fast",
        keyCount, ringSeconds, clusterSeconds, clusterSeconds / ringSeconds);
    withServers(
        List.of(), servers -> measureRebalanceSeconds(servers, keyCount, /* withClient= */ true));
  }

  /** Runs {@code task} on four temporary Redis servers, and returns its result. */
  static double withServers(List<String> serverOptions, ToDoubleFunction<List<LocalRedis>> task) {
    List<LocalRedis> servers = new ArrayList<>();
    try {
      for (int i = 0; i < 4; i++) {
        servers.add(
            new LocalRedis(
                Stream.concat(
                        serverOptions.stream(),
                        Stream.of("--cluster-port", Integer.toString(LocalRedis.findFreePort())))
                    .toArray(String[]::new)));
      }
      return task.applyAsDouble(servers);
    } finally {
      servers.forEach(LocalRedis::close);
    }
  }

  static Path writeRingFile(List<LocalRedis> servers) {
    return writeTempFile(Stream.of("{" + LocalRedis.formatNodes(servers) + "}"));
  }

  private static double measureRebalanceSeconds(
      List<LocalRedis> servers, int keyCount, boolean withClient) {
    Path threeNodeFile = writeRingFile(servers.subList(0, 3));
    try (ConsistentHashNode store = ConsistentHashNode.init(RingConfig.read(threeNodeFile))) {
      for (int start = 0; start < keyCount; start += BATCH_SIZE) {
        store.putAll(
            IntStream.range(start, Math.min(keyCount, start + BATCH_SIZE))
                .boxed()
                .collect(Collectors.toMap(MigrationReport::formatKey, i -> VALUE)));
      }
      runAndMeasureSeconds(createRingCommand("--version")); // Creates the CDS archive.
      if (withClient) {
        printLatency(
            "in steady state", store, keyCount, startProcess(Processes.createCommand("sleep", 3)));
        printLatency(
            "during a migration",
            store,
            keyCount,
            startProcess(
                createRingCommand(
                    "store", "rebalance", "-c", threeNodeFile, "--to", writeRingFile(servers))));
      }
      double seconds =
          runAndMeasureSeconds(
              createRingCommand(
                  "store", "rebalance", "-c", threeNodeFile, "--to", writeRingFile(servers)));
      StoreReport report = store.admin().status();
      if (!report.isSound() || report.keys() != keyCount || report.nodes().size() != 4) {
        throw new IllegalStateException(
            "expected " + keyCount + " correctly placed keys on 4 nodes, found " + report);
      }
      return seconds;
    }
  }

  /** Gets and puts random keys until {@code process} exits, and prints the latency percentiles. */
  private static void printLatency(String phase, Node store, int keyCount, Process process) {
    LongStream.Builder latencyNanos = LongStream.builder();
    long phaseStartNanos = System.nanoTime();
    for (Random random = new Random(1); process.isAlive(); ) {
      String key = formatKey(random.nextInt(keyCount));
      long start = System.nanoTime();
      if (random.nextBoolean()) {
        store.put(key, VALUE);
      } else {
        requireNonNull(store.get(key));
      }
      latencyNanos.add(System.nanoTime() - start);
    }
    long[] sorted = latencyNanos.build().sorted().toArray();
    printLine(
        "a client's gets and puts %s, for %.1f s: median %.2f ms, p99 %.2f ms",
        phase,
        (System.nanoTime() - phaseStartNanos) / 1e9,
        sorted[sorted.length / 2] / 1e6,
        sorted[sorted.length * 99 / 100] / 1e6);
  }

  /**
   * Times a Redis Cluster rebalance of the keys that {@code keyWriter} creates, with {@code
   * keysPerCall} keys per {@code MIGRATE}.
   */
  static double measureRedisClusterSeconds(
      int keyCount, ObjIntConsumer<AbstractPipeline> keyWriter, int keysPerCall) {
    return withServers(
        List.of("--cluster-enabled", "yes"),
        servers -> measureRedisClusterSeconds(servers, keyCount, keyWriter, keysPerCall));
  }

  private static double measureRedisClusterSeconds(
      List<LocalRedis> servers,
      int keyCount,
      ObjIntConsumer<AbstractPipeline> keyWriter,
      int keysPerCall) {
    List<HostAndPort> hosts =
        servers.stream().map(server -> new HostAndPort("127.0.0.1", server.port())).toList();
    runAndMeasureSeconds(
        Processes.createCommand(
            "redis-cli",
            "--cluster",
            "create",
            hosts.get(0),
            hosts.get(1),
            hosts.get(2),
            "--cluster-yes"));
    runAndMeasureSeconds(
        Processes.createCommand("redis-cli", "--cluster", "add-node", hosts.get(3), hosts.get(0)));
    while (!servers.stream()
        .map(server -> server.call(Jedis::clusterInfo))
        .allMatch(info -> info.contains("cluster_state:ok") && info.contains("known_nodes:4"))) {
      LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
    }
    try (RedisClusterClient client = RedisClusterClient.create(hosts.get(0))) {
      for (int start = 0; start < keyCount; start += BATCH_SIZE) {
        try (AbstractPipeline pipeline = client.pipelined()) {
          IntStream.range(start, Math.min(keyCount, start + BATCH_SIZE))
              .forEach(i -> keyWriter.accept(pipeline, i));
        }
      }
    }
    double seconds =
        runAndMeasureSeconds(
            Processes.createCommand(
                "redis-cli",
                "--cluster",
                "rebalance",
                hosts.get(0),
                "--cluster-use-empty-masters",
                "--cluster-pipeline",
                keysPerCall));
    long migratedCount = servers.get(3).call(Jedis::dbSize);
    if (migratedCount < keyCount / 5) {
      throw new IllegalStateException(
          "Redis Cluster migrated only " + migratedCount + " of " + keyCount + " keys");
    }
    return seconds;
  }

  private static String formatKey(int index) {
    return "key:" + index;
  }
}
