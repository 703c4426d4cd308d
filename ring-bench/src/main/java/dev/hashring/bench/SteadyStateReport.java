package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.formatVerdict;
import static dev.hashring.bench.BenchmarkReports.measureMedians;
import static dev.hashring.bench.BenchmarkReports.printLine;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.hashring.api.Node;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalRedis;
import dev.hashring.store.memory.MemoryNode;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.RedisClient;

/**
 * Benchmarks a store in steady state against plain Jedis or a map, on one thread, with 100-byte
 * values.
 */
public final class SteadyStateReport {
  private static final byte[] VALUE = new byte[100];

  private SteadyStateReport() {}

  public static void main(String[] args) {
    System.out.println(
        "| Operation | Ring | Baseline | Baseline time | Speedup | Target |\n|---|--:|---|--:|--:|---|");
    reportInMemory(10_000);
    reportInMemory(1_000_000);
    System.gc();
    reportRedis();
  }

  private static void reportRedis() {
    try (LocalRedis a = new LocalRedis();
        LocalRedis b = new LocalRedis();
        LocalRedis c = new LocalRedis()) {
      List<LocalRedis> servers = List.of(a, b, c);
      RingConfig config = RingConfig.parse("{" + LocalRedis.formatNodes(servers) + "}");
      // The baseline shards plain Jedis clients over the same servers.
      ConsistentHash<RedisClient> plainClients =
          config.ring(member -> RedisClient.create(URI.create(requireNonNull(member.address()))));
      String[] keys = generateKeys(2000);
      try (ConsistentHashNode store = ConsistentHashNode.init(config)) {
        printRow(
            "Redis put",
            "Jedis",
            0.9,
            61,
            keys,
            key -> store.put(key, VALUE),
            key -> plainClients.locate(key).set(key.getBytes(UTF_8), VALUE));
        printRow(
            "Redis get",
            "Jedis",
            0.9,
            61,
            keys,
            key -> requireNonNull(store.get(key)),
            key -> requireNonNull(plainClients.locate(key).get(key.getBytes(UTF_8))));
        List<String> batch = List.of(keys).subList(0, 300);
        printRow(
            "Redis get of 300",
            "Jedis MGET",
            0,
            21,
            generateKeys(200),
            key -> store.getAll(batch),
            key ->
                plainClients
                    .group(batch)
                    .forEach(
                        (client, clientKeys) ->
                            client.mget(
                                clientKeys.stream()
                                    .map(clientKey -> clientKey.getBytes(UTF_8))
                                    .toArray(byte[][]::new))));
      } finally {
        plainClients.values().forEach(RedisClient::close);
      }
    }
  }

  private static void reportInMemory(int keyCount) {
    String[] keys = generateKeys(keyCount);
    Map<String, byte[]> map = new ConcurrentHashMap<>();
    Node node = new MemoryNode("alone");
    Node store =
        ConsistentHashNode.of(
            "store", new MemoryNode("a"), new MemoryNode("b"), new MemoryNode("c"));
    int roundCount = keyCount > 100_000 ? 7 : 301;
    for (Node subject : List.of(node, store)) {
      String label =
          String.format(
              Locale.ROOT,
              "%s, %,d keys, ",
              subject == node ? "Memory node" : "Store of three",
              keyCount);
      printRow(
          label + "put",
          "`ConcurrentHashMap`",
          0.5,
          roundCount,
          keys,
          key -> subject.put(key, VALUE),
          key -> map.put(key, VALUE.clone()));
      printRow(
          label + "get",
          "`ConcurrentHashMap`",
          0.5,
          roundCount,
          keys,
          key -> verifyValue(subject.get(key)),
          key -> verifyValue(map.get(key)));
    }
  }

  private static void verifyValue(byte @Nullable [] value) {
    if (requireNonNull(value)[VALUE.length - 1] != 0) {
      throw new IllegalStateException("expected a value that ends in a zero byte");
    }
  }

  private static String[] generateKeys(int count) {
    return new Random(1)
        .longs(count, 0, 1L << 40)
        .mapToObj(id -> "user:" + id)
        .toArray(String[]::new);
  }

  private static void printRow(
      String label,
      String baselineLabel,
      double minSpeedup,
      int roundCount,
      String[] keys,
      Consumer<String> ringOperation,
      Consumer<String> baselineOperation) {
    double[] nanos =
        measureMedians(
            roundCount,
            List.of(
                () -> measureNanosPerKey(keys, ringOperation),
                () -> measureNanosPerKey(keys, baselineOperation)));
    double speedup = nanos[1] / nanos[0];

    printLine(
        "| %s | %,.0f ns | %s | %,.0f ns | %.2fx | %s |",
        label,
        nanos[0],
        baselineLabel,
        nanos[1],
        speedup,
        formatVerdict(minSpeedup, speedup >= minSpeedup));
  }

  /** Passes each key as a new string, in a new order, as requests would supply it. */
  private static double measureNanosPerKey(String[] keys, Consumer<String> operation) {
    List<String> shuffledKeys = new ArrayList<>(List.of(keys));
    Collections.shuffle(shuffledKeys);
    shuffledKeys.replaceAll(key -> new String(key.getBytes(UTF_8), UTF_8));
    long startNanos = System.nanoTime();
    shuffledKeys.forEach(operation);
    return (double) (System.nanoTime() - startNanos) / keys.length;
  }
}
