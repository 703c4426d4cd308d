package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.CacheReport.KEYS;
import static dev.hashring.bench.CacheReport.VALUE;
import static dev.hashring.bench.LoadGenerator.measureThroughput;
import static java.util.stream.Collectors.toMap;

import dev.hashring.core.cache.RingCache;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;

/** The throughput and the thread count of {@code getAll} on 100 Redis servers. */
final class FanOutReport {
  private static final int SERVER_COUNT = 100;
  private static final int BATCH_SIZE = 200;

  /** Exceeds the time for which Ring keeps an idle thread. */
  private static final Duration WARMUP_DURATION = Duration.ofSeconds(7);

  private FanOutReport() {}

  static void reportFanOut() {
    printLine(
        "| Get of %d keys on %d servers | Callers | Calls a second | Peak threads of the JVM |",
        BATCH_SIZE, SERVER_COUNT);
    System.out.println("|---|--:|--:|--:|");
    Map<String, byte[]> values = KEYS.stream().collect(toMap(key -> key, key -> VALUE));
    try (CacheServerSet serverSet = new CacheServerSet(CacheServerType.REDIS, SERVER_COUNT)) {
      try (ConsistentHashNode store = ConsistentHashNode.init(createStoreConfig(serverSet))) {
        store.putAll(values);
        printRows("Store", store::getAll);
      }
      try (RingCache cache = RingCache.open(serverSet.createConfig())) {
        cache.putAll(values);
        printRows("Cache", cache::getAll);
      }
    }
  }

  private static RingConfig createStoreConfig(CacheServerSet serverSet) {
    String ringFile = CacheServerSet.formatRingFile(serverSet.addresses);
    return RingConfig.parse(ringFile.replace("\"cache\": {", "\"store\": {\"prefix\": \"store:\""));
  }

  private static void printRows(String label, Function<List<String>, Map<String, byte[]>> getAll) {
    LoadGenerator.Operation operation =
        sequenceNumber -> {
          int start = ThreadLocalRandom.current().nextInt(KEYS.size() - BATCH_SIZE);
          return getAll.apply(KEYS.subList(start, start + BATCH_SIZE)).size() == BATCH_SIZE;
        };
    measureThroughput(4, WARMUP_DURATION, operation);
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    for (int callerCount : new int[] {1, 32}) {
      threads.resetPeakThreadCount();
      double rate = measureThroughput(callerCount, Duration.ofSeconds(4), operation);
      // The JDK has a thread for each child process, which waits for its exit.
      int threadCount = threads.getPeakThreadCount() - SERVER_COUNT;
      printLine("| %s | %d | %,.0f | %d |", label, callerCount, rate, threadCount);
    }
  }
}
