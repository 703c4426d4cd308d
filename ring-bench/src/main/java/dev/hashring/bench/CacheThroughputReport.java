package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.formatString;
import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.CacheClientType.FOLSOM;
import static dev.hashring.bench.CacheClientType.JEDIS;
import static dev.hashring.bench.CacheClientType.LETTUCE;
import static dev.hashring.bench.CacheClientType.RING;
import static dev.hashring.bench.CacheClientType.XMEMCACHED;
import static dev.hashring.bench.CacheReport.KEYS;
import static dev.hashring.bench.CacheReport.VALUE;
import static dev.hashring.bench.LoadGenerator.measureMedianThroughputs;
import static dev.hashring.bench.LoadGenerator.measureThroughput;
import static java.util.stream.Collectors.toMap;

import dev.hashring.core.cache.RingCache;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;

/** The speed of the cache's calls on four healthy servers, with a second instance open. */
final class CacheThroughputReport {
  private static final int SERVER_COUNT = 4;
  private static final int BATCH_SIZE = 100;
  private static final int ROUND_COUNT = 11;
  private static final Duration ROUND_DURATION = Duration.ofMillis(150);
  private static final Duration WARMUP_DURATION = Duration.ofSeconds(1);
  private static final int CLEARED_KEY_COUNT = 1_000_000;
  private static final int CLEAR_COUNT = 21;

  /** One client, with keys of its own: clients store flags that the others misinterpret. */
  private record ClientFixture(CacheClient client, List<String> keys, AtomicLong missCount) {
    boolean get() throws Exception {
      return client.get(pickKey()) != null;
    }

    boolean put() throws Exception {
      client.put(pickKey(), VALUE);
      return true;
    }

    boolean getAll() throws Exception {
      int start = ThreadLocalRandom.current().nextInt(keys.size() - BATCH_SIZE);
      return client.getAll(keys.subList(start, start + BATCH_SIZE)).size() == BATCH_SIZE;
    }

    boolean load() throws Exception {
      String newKey = keys.get(0) + ":" + missCount.incrementAndGet();
      return client.getOrLoad(newKey, key -> VALUE) != null;
    }

    private String pickKey() {
      return keys.get(ThreadLocalRandom.current().nextInt(keys.size()));
    }
  }

  private interface Call {
    boolean execute(ClientFixture fixture) throws Exception;
  }

  private CacheThroughputReport() {}

  static void reportRedis() {
    compareClients(CacheServerType.REDIS, JEDIS, LETTUCE);
  }

  static void reportMemcached() {
    compareClients(CacheServerType.MEMCACHED, XMEMCACHED, FOLSOM);
  }

  /** Clears a million keys, and checks through another instance that they are gone. */
  static void reportClear() {
    printLine("| Clear of a million keys | First call | Median of %d | Max |", CLEAR_COUNT);
    System.out.println("|---|--:|--:|--:|");
    for (CacheServerType serverType : CacheServerType.values()) {
      try (CacheServerSet serverSet = new CacheServerSet(serverType, SERVER_COUNT)) {
        List<RingCache> caches = serverSet.openCaches(2, serverSet.createConfig());
        List<String> keys = BenchmarkKeys.createSequential("user:", CLEARED_KEY_COUNT);
        caches.get(0).putAll(keys.stream().collect(toMap(key -> key, key -> VALUE)));
        requireKeyCount(caches.get(1), keys, keys.size());
        double[] millis = new double[CLEAR_COUNT];
        for (int i = 0; i < millis.length; i++) {
          long startNanos = System.nanoTime();
          caches.get(0).clear();
          millis[i] = (System.nanoTime() - startNanos) / 1e6;
        }
        requireKeyCount(caches.get(1), keys, 0);
        double firstMillis = millis[0];
        Arrays.sort(millis);
        printLine(
            "| %s | %.1f ms | %.1f ms | %.1f ms |",
            serverType.label, firstMillis, millis[CLEAR_COUNT / 2], millis[CLEAR_COUNT - 1]);
      }
    }
  }

  private static void requireKeyCount(RingCache cache, List<String> keys, int expectedCount) {
    int count = cache.getAll(keys).size();
    if (count != expectedCount) {
      throw new IllegalStateException("expected " + expectedCount + " keys, but found " + count);
    }
  }

  private static void compareClients(
      CacheServerType serverType, CacheClientType firstPeer, CacheClientType secondPeer) {
    try (CacheServerSet serverSet = new CacheServerSet(serverType, SERVER_COUNT)) {
      serverSet.openCaches(1, serverSet.createConfig());
      List<ClientFixture> fixtures = new ArrayList<>();
      for (CacheClientType clientType : List.of(RING, firstPeer, secondPeer)) {
        fixtures.add(populateKeys(serverSet.openClient(clientType), fixtures.size()));
      }
      printLine(
          "| On %s | Threads | Ring, calls a second | %s | %s |%n|---|--:|--:|--:|--:|",
          serverType.label, firstPeer.label, secondPeer.label);
      compareCall("Hit", fixtures, ClientFixture::get, 1, 8, 64, 256);
      compareCall("Put", fixtures, ClientFixture::put, 1, 64);
      compareCall("Get of " + BATCH_SIZE + " keys", fixtures, ClientFixture::getAll, 1, 8);
      compareCall("Miss with a loader", fixtures, ClientFixture::load, 1, 64);
    }
  }

  private static ClientFixture populateKeys(CacheClient client, int clientIndex) {
    List<String> keys = KEYS.stream().map(key -> clientIndex + key).toList();
    try {
      for (String key : keys) {
        client.put(key, VALUE);
      }
    } catch (Exception e) {
      throw new IllegalStateException("cannot store the keys", e);
    }
    return new ClientFixture(client, keys, new AtomicLong());
  }

  /** Prints each client's throughput, and Ring's ratio to it. */
  private static void compareCall(
      String label, List<ClientFixture> fixtures, Call call, int... threadCounts) {
    List<LoadGenerator.Operation> operations =
        fixtures.stream().map(fixture -> createOperation(fixture, call)).toList();
    for (int warmupThreads : new int[] {16, 1}) {
      operations.forEach(operation -> measureThroughput(warmupThreads, WARMUP_DURATION, operation));
    }
    for (int threadCount : threadCounts) {
      double[] rates =
          measureMedianThroughputs(ROUND_COUNT, threadCount, ROUND_DURATION, operations);
      StringBuilder row =
          new StringBuilder(formatString("| %s | %d | %,.0f |", label, threadCount, rates[0]));
      for (int i = 1; i < rates.length; i++) {
        row.append(formatString(" %,.0f, %.2fx |", rates[i], rates[0] / rates[i]));
      }
      System.out.println(row);
    }
  }

  /** A call that throws does not count as a success. */
  private static LoadGenerator.Operation createOperation(ClientFixture fixture, Call call) {
    return sequenceNumber -> {
      try {
        return call.execute(fixture);
      } catch (Exception e) {
        return false;
      }
    };
  }
}
