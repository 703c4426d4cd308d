package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.formatString;
import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.BenchmarkReports.sleep;
import static dev.hashring.bench.BenchmarkReports.waitUntil;
import static dev.hashring.bench.CacheClientType.FOLSOM;
import static dev.hashring.bench.CacheClientType.RING;
import static dev.hashring.bench.CacheClientType.XMEMCACHED;
import static dev.hashring.bench.CacheReport.KEYS;
import static dev.hashring.bench.CacheReport.VALUE;
import static dev.hashring.bench.CacheServerType.MEMCACHED;
import static dev.hashring.bench.CacheServerType.REDIS;
import static dev.hashring.bench.Processes.createJavaCommand;
import static dev.hashring.bench.Processes.runAndMeasureSeconds;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.hashring.core.cache.RingCache;
import dev.hashring.servers.LocalServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** How the cache behaves when one of four servers restarts, hangs or stays down. */
public final class CacheOutageReport {
  private static final int SERVER_COUNT = 4;
  private static final int RESTART_INSTANCE_COUNT = 50;
  private static final int HUNG_INSTANCE_COUNT = 4;
  private static final Duration RECOVERY_TIMEOUT = Duration.ofSeconds(30);
  private static final Duration SAMPLE_INTERVAL = Duration.ofMillis(100);
  private static final Duration HANG_DURATION = Duration.ofSeconds(8);
  private static final double RECOVERED_HIT_RATE = 0.9;

  private CacheOutageReport() {}

  /** Puts ten million distinct keys while a server is down, and prints the heap's growth. */
  public static void main(String[] args) {
    BenchmarkReports.disableLogging();
    try (CacheServerSet serverSet = new CacheServerSet(MEMCACHED, SERVER_COUNT)) {
      RingCache cache = serverSet.openCaches(2, serverSet.createConfig()).get(0);
      serverSet.servers.get(0).kill();
      long baselineBytes = measureUsedHeapBytes();
      long maxGrowthBytes = 0;
      long maxPendingCount = 0;
      for (int batch = 0; batch < 10_000; batch++) {
        Map<String, byte[]> values = new HashMap<>();
        for (int i = 0; i < 1000; i++) {
          values.put("user:" + batch + ":" + i, VALUE);
        }
        cache.putAll(values);
        long pendingCount = cache.stats().owedRemovals();
        if (pendingCount > maxPendingCount || batch % 97 == 0) {
          maxPendingCount = Math.max(maxPendingCount, pendingCount);
          maxGrowthBytes = Math.max(maxGrowthBytes, measureUsedHeapBytes() - baselineBytes);
        }
      }
      printLine(
          "Ten million puts with one server dead, in a heap of 64 MB: at most %,d pending invalidations, and %.1f MB more heap.",
          maxPendingCount, maxGrowthBytes / 1e6);
    }
  }

  static void reportMemory() {
    runAndMeasureSeconds(
        createJavaCommand("-Xmx64m", CacheOutageReport.class.getName()).inheritIO());
  }

  /** Measures the time from a server's restart until every instance has had a hit from it. */
  static void reportRestart() {
    printLine(
        "| A restart under %d instances | Downtime | In use by all after |%n|---|--:|--:|",
        RESTART_INSTANCE_COUNT);
    for (CacheServerType serverType : CacheServerType.values()) {
      for (int downtimeMillis : new int[] {0, 1500, 5000}) {
        try (CacheServerSet serverSet = new CacheServerSet(serverType, SERVER_COUNT)) {
          List<RingCache> caches =
              serverSet.openCaches(RESTART_INSTANCE_COUNT, serverSet.createConfig());
          List<CacheClient> clients =
              caches.stream().<CacheClient>map(CacheClientType.RingAdapter::new).toList();
          try (CacheWorkload workload =
              new CacheWorkload(clients, KEYS.subList(0, 100), Duration.ofMillis(10))) {
            workload.takeSample(Duration.ofSeconds(2)); // Fills the cache.
            LocalServer server = serverSet.servers.get(0);
            server.kill();
            sleep(Duration.ofMillis(downtimeMillis));
            printLine(
                "| %s | %.1f s | %.1f s |",
                serverType.label, downtimeMillis / 1e3, measureRestartSeconds(server, caches));
          }
        }
      }
    }
  }

  static void reportHungServer() {
    System.out.println(
        "| One of four hung | Calls wait until | Hit rate at 0.9 from | Relative throughput | Max latency | Errors |");
    System.out.println("|---|--:|--:|--:|--:|--:|");
    reportHungServer(RING, REDIS);
    reportHungServer(RING, MEMCACHED);
    reportHungServer(XMEMCACHED, MEMCACHED);
    reportHungServer(FOLSOM, MEMCACHED);
  }

  private static void reportHungServer(CacheClientType clientType, CacheServerType serverType) {
    try (CacheServerSet serverSet = new CacheServerSet(serverType, SERVER_COUNT)) {
      List<CacheClient> clients = new ArrayList<>();
      Stream.generate(() -> serverSet.openClient(clientType))
          .limit(HUNG_INSTANCE_COUNT)
          .forEach(client -> clients.addAll(List.of(client, client)));
      try (CacheWorkload workload = new CacheWorkload(clients, KEYS, Duration.ZERO)) {
        sleep(Duration.ofSeconds(4));
        CacheWorkload.Sample before = workload.takeSample(Duration.ofSeconds(1));
        serverSet.servers.get(0).pause();
        long startNanos = System.nanoTime();
        double waitSeconds = 0;
        double recoverySeconds = 0;
        double seconds = 0;
        long maxLatencyNanos = 0;
        long errorCount = 0;
        while (seconds < HANG_DURATION.toSeconds()) {
          CacheWorkload.Sample sample = workload.takeSample(SAMPLE_INTERVAL);
          seconds = (System.nanoTime() - startNanos) / 1e9;
          waitSeconds = sample.hasBlockedCall() ? seconds : waitSeconds;
          recoverySeconds = sample.getHitRate() < RECOVERED_HIT_RATE ? seconds : recoverySeconds;
          maxLatencyNanos = Math.max(maxLatencyNanos, sample.maxLatencyNanos());
          errorCount += sample.errorCount();
        }
        CacheWorkload.Sample during = workload.takeSample(Duration.ofSeconds(1));
        serverSet.servers.get(0).resume();
        printLine(
            "| %s on %s | %s | %s | %.3f | %,.0f ms | %,d |",
            clientType.label,
            serverType.label,
            during.hasBlockedCall() ? "the end" : formatString("%.1f s", waitSeconds),
            during.getHitRate() < RECOVERED_HIT_RATE
                ? "never"
                : formatString("%.1f s", recoverySeconds),
            (double) during.callCount() / before.callCount(),
            maxLatencyNanos / 1e6,
            errorCount);
      }
    }
  }

  private static double measureRestartSeconds(LocalServer server, List<RingCache> caches) {
    sleep(Duration.ofMillis(20)); // Lets the callers count the old process's last replies.
    Map<RingCache, Long> initialHits =
        caches.stream().collect(toMap(cache -> cache, CacheOutageReport::countFirstNodeHits));
    server.restart();
    long startNanos = System.nanoTime();
    initialHits.forEach(
        (cache, hitCount) ->
            waitUntil(
                "the restarted server has a hit",
                RECOVERY_TIMEOUT,
                () -> countFirstNodeHits(cache) > hitCount));
    return (System.nanoTime() - startNanos) / 1e9;
  }

  private static long countFirstNodeHits(RingCache cache) {
    return requireNonNull(cache.stats().nodes().get("n0")).hits();
  }

  private static long measureUsedHeapBytes() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }
}
