package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.measureMedians;
import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.LoadGenerator.measureMedianThroughputs;
import static dev.hashring.bench.LoadGenerator.measureThroughput;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.hashring.core.ConsistentHash;
import dev.hashring.core.cache.RingCache;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalProxy;
import dev.hashring.servers.LocalRedis;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Benchmarks the store and the cache against Lettuce from many threads, and batches over a
 * simulated network delay.
 */
public final class LoadReport {
  private static final byte[] VALUE = new byte[100];
  private static final List<String> KEYS = BenchmarkKeys.createSequential("user:", 10_000);

  private LoadReport() {}

  /**
   * Takes the suite name and optionally one part: {@code threads}, {@code batches}, {@code virtual}
   * for virtual threads on JDK 21 or later, or {@code busy} to saturate every core with other work.
   */
  public static void main(String[] args) throws IOException, ReflectiveOperationException {

    switch (args.length < 2 ? "" : args[1]) {
      case "threads" -> reportThroughput(LoadGenerator.PLATFORM_THREADS);
      case "batches" -> reportBatchLatency();
      case "virtual" ->
          reportThroughput(
              (Executor) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null));
      case "busy" -> {
        saturateCores();
        reportThroughput(LoadGenerator.PLATFORM_THREADS);
      }
      default -> {
        reportThroughput(LoadGenerator.PLATFORM_THREADS);
        reportBatchLatency();
      }
    }
  }

  private static void saturateCores() {
    for (int i = 0; i < Runtime.getRuntime().availableProcessors(); i++) {
      Thread spinner =
          new Thread(
              () -> {
                while (!Thread.interrupted()) {
                  Thread.onSpinWait();
                }
              });
      spinner.setDaemon(true);
      spinner.start();
    }
  }

  private static void reportThroughput(Executor executor) {
    List<LocalRedis> servers = Stream.generate(LocalRedis::new).limit(3).toList();
    RingConfig config = parseConfig(LocalRedis.formatNodes(servers));
    try (RedisClient client = RedisClient.create();
        ConsistentHashNode store = ConsistentHashNode.init(config);
        RingCache cache = RingCache.open(config)) {
      ConsistentHash<RedisCommands<byte[], byte[]>> lettuce =
          config.ring(
              member ->
                  client
                      .connect(ByteArrayCodec.INSTANCE, RedisURI.create(member.address()))
                      .sync());
      List<LoadGenerator.Operation> operations =
          List.of(
              createMixedOperation(store::get, store::put),
              createMixedOperation(cache::get, cache::put),
              createMixedOperation(
                  key -> lettuce.locate(key).get(key.getBytes(UTF_8)),
                  (key, value) -> lettuce.locate(key).set(key.getBytes(UTF_8), value)));
      System.out.println(
          "| Threads | Lettuce, calls a second | Store | Cache |\n|--:|--:|--:|--:|");
      operations.forEach(
          operation -> measureThroughput(16, Duration.ofSeconds(2), operation, executor));
      for (int threadCount : new int[] {1, 8, 64, 256}) {
        double[] rates =
            measureMedianThroughputs(5, threadCount, Duration.ofMillis(300), operations, executor);
        printLine(
            "| %d | %,.0f | %,.0f, %.2fx | %,.0f, %.2fx |",
            threadCount, rates[2], rates[0], rates[0] / rates[2], rates[1], rates[1] / rates[2]);
      }
      System.out.println("\nTargets: 1.3x at 8 threads, and 2x at 64 and 256.\n");
    } finally {
      servers.forEach(LocalRedis::close);
    }
  }

  /** Populates every key, and returns an operation with nine gets per put. */
  private static LoadGenerator.Operation createMixedOperation(
      Function<String, byte @Nullable []> get, BiConsumer<String, byte[]> put) {
    KEYS.forEach(key -> put.accept(key, VALUE));
    return sequenceNumber -> {
      String key = KEYS.get(ThreadLocalRandom.current().nextInt(KEYS.size()));
      if (sequenceNumber % 10 == 0) {
        put.accept(key, VALUE);
      } else {
        requireNonNull(get.apply(key), "unexpected miss, which would inflate the throughput");
      }
      return true;
    };
  }

  private static void reportBatchLatency() throws IOException {
    List<LocalRedis> servers = Stream.generate(LocalRedis::new).limit(16).toList();
    String nodesJson = LocalRedis.formatNodes(servers);
    for (LocalRedis server : servers) {
      LocalProxy relay =
          new LocalProxy(
              server,
              reply -> {
                LockSupport.parkNanos(2_000_000);
                return reply;
              });
      nodesJson = nodesJson.replace(server.address() + "\"", relay.address() + "\"");
    }
    List<String> keys = KEYS.subList(0, 160);
    Map<String, byte[]> values = keys.stream().collect(Collectors.toMap(key -> key, key -> VALUE));
    try (ConsistentHashNode store = ConsistentHashNode.init(parseConfig(nodesJson));
        RingCache cache = RingCache.open(parseConfig(nodesJson))) {
      double[] millis =
          measureMedians(
              301,
              Stream.<Runnable>of(
                      () -> store.get("user:1"),
                      () -> store.putAll(values),
                      () -> store.getAll(keys),
                      () -> cache.putAll(values),
                      () -> cache.getAll(keys))
                  .<DoubleSupplier>map(operation -> () -> measureMillis(operation))
                  .toList());
      printLine(
          "160 keys on 16 servers, in round trips of %.2f ms (target: 2): store putAll %.2f, getAll %.2f; cache putAll %.2f, getAll %.2f",
          millis[0],
          millis[1] / millis[0],
          millis[2] / millis[0],
          millis[3] / millis[0],
          millis[4] / millis[0]);
      printLine(
          "At that round-trip time, 64 threads make %,.0f gets a second.",
          measureThroughput(
              64,
              Duration.ofSeconds(2),
              sequenceNumber -> store.get(keys.get(sequenceNumber % keys.size())) != null));
    } finally {
      servers.forEach(LocalRedis::close);
    }
  }

  private static double measureMillis(Runnable operation) {
    long startNanos = System.nanoTime();
    operation.run();
    return (System.nanoTime() - startNanos) / 1e6;
  }

  private static RingConfig parseConfig(String nodesJson) {
    return RingConfig.parse("{\"store\": {\"prefix\": \"store:\"}, " + nodesJson + "}");
  }
}
