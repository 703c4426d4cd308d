package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.BenchmarkReports.sleep;
import static dev.hashring.bench.BenchmarkReports.waitUntil;
import static dev.hashring.bench.CacheReport.KEYS;
import static dev.hashring.bench.CacheReport.VALUE;
import static dev.hashring.bench.LoadGenerator.PLATFORM_THREADS;
import static java.util.stream.Collectors.toMap;

import dev.hashring.core.cache.CacheStatus;
import dev.hashring.core.cache.RingCache;
import dev.hashring.core.config.RingConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** How many loads reach the database when a ring changes, or when many instances miss one key. */
final class CacheLoadReport {
  private static final int RESIZE_INSTANCE_COUNT = 4;
  private static final Duration RESIZE_TIMEOUT = Duration.ofSeconds(60);
  private static final Duration DEPLOYMENT_STEP = Duration.ofMillis(500);
  private static final int BATCH_SIZE = 100;
  private static final int STAMPEDE_INSTANCE_COUNT = 50;
  private static final int STAMPEDE_KEY_COUNT = 20;
  private static final Duration LOAD_DURATION = Duration.ofMillis(100);

  private record RingChange(String label, List<Integer> oldWeights, List<Integer> newWeights) {}

  private static final List<RingChange> RING_CHANGES =
      List.of(
          new RingChange("Three servers become four", List.of(1, 1, 1), List.of(1, 1, 1, 1)),
          new RingChange("One of four is drained", List.of(1, 1, 1, 1), List.of(1, 1, 1, 0)));

  private final List<RingCache> instances = new ArrayList<>();
  private final LongAdder loadCount = new LongAdder();
  private int batchCount;

  private CacheLoadReport() {}

  static void reportResizing() {
    System.out.println("| Change | By | Servers | Loaded again | Copied |\n|---|---|---|--:|--:|");
    for (RingChange change : RING_CHANGES) {
      for (boolean isWatched : new boolean[] {true, false}) {
        for (CacheServerType serverType : CacheServerType.values()) {
          CacheLoadReport report = new CacheLoadReport();
          try (CacheServerSet serverSet = new CacheServerSet(serverType, 4)) {
            try {
              report.changeRing(serverSet, change, isWatched);
              report.printRow(change, isWatched, serverType);
            } finally {
              report.instances.forEach(RingCache::close);
            }
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        }
      }
    }
  }

  /** Releases one thread in each instance at once, for each of several missing keys. */
  static void reportStampede() {
    printLine(
        "| %d instances miss a key | Mean loads | Max loads | Slowest caller |%n|---|--:|--:|--:|",
        STAMPEDE_INSTANCE_COUNT);
    for (CacheServerType serverType : CacheServerType.values()) {
      try (CacheServerSet serverSet = new CacheServerSet(serverType, 4)) {
        List<RingCache> caches =
            serverSet.openCaches(STAMPEDE_INSTANCE_COUNT, serverSet.createConfig());
        LongSummaryStatistics loads = new LongSummaryStatistics();
        long maxNanos = 0;
        for (String key : KEYS.subList(0, STAMPEDE_KEY_COUNT)) {
          long startNanos = System.nanoTime();
          loads.accept(countConcurrentLoads(caches, key));
          maxNanos = Math.max(maxNanos, System.nanoTime() - startNanos);
        }
        printLine(
            "| %s | %.2f | %d | %.0f ms |",
            serverType.label, loads.getAverage(), loads.getMax(), maxNanos / 1e6);
      }
    }
  }

  private static long countConcurrentLoads(List<RingCache> caches, String key) {
    LongAdder loadCount = new LongAdder();
    CompletableFuture<Void> start = new CompletableFuture<>();
    List<CompletableFuture<Void>> callers = new ArrayList<>();
    for (RingCache cache : caches) {
      Runnable caller =
          () -> {
            start.join();
            cache.get(
                key,
                unusedKey -> {
                  loadCount.increment();
                  sleep(LOAD_DURATION);
                  return VALUE;
                });
          };
      callers.add(CompletableFuture.runAsync(caller, PLATFORM_THREADS));
    }
    start.complete(null);
    callers.forEach(CompletableFuture::join);
    return loadCount.sum();
  }

  /** Reads the working set in a loop, until the new ring is active and then twice more. */
  private void changeRing(CacheServerSet serverSet, RingChange change, boolean isWatched)
      throws IOException {
    String oldRing = CacheServerSet.formatRingFile("", serverSet.addresses, change.oldWeights);
    String newRing = CacheServerSet.formatRingFile("", serverSet.addresses, change.newWeights);
    Path file = Processes.writeTempFile(Stream.of(oldRing));
    for (int i = 0; i < RESIZE_INSTANCE_COUNT; i++) {
      instances.add(isWatched ? RingCache.watch(file) : RingCache.open(RingConfig.read(file)));
    }
    readBatches(KEYS.size() / BATCH_SIZE);
    loadCount.reset();
    Files.writeString(file, newRing);
    for (int i = 0; i < RESIZE_INSTANCE_COUNT && !isWatched; i++) {
      instances.set(i, RingCache.open(RingConfig.read(file))).close();
      long deadlineNanos = System.nanoTime() + DEPLOYMENT_STEP.toNanos();
      while (System.nanoTime() - deadlineNanos < 0) {
        readBatches(1);
      }
    }
    String fingerprint = RingConfig.parse(newRing).ring().fingerprint();
    waitUntil(
        "the new ring is active",
        RESIZE_TIMEOUT,
        () -> {
          readBatches(instances.size());
          return instances.stream().allMatch(cache -> hasActiveRing(cache, fingerprint));
        });
    readBatches(2 * KEYS.size() / BATCH_SIZE);
  }

  private static boolean hasActiveRing(RingCache cache, String fingerprint) {
    List<CacheStatus.Topology> topologies = cache.status().topologies();
    CacheStatus.Topology newest = topologies.get(topologies.size() - 1);
    return newest.stage() != CacheStatus.Stage.PENDING
        && newest.configuration().ring().equals(fingerprint)
        && newest.configuration().downNodes().isEmpty();
  }

  /** Continues through the working set, with the instances taking turns. */
  private void readBatches(int count) {
    for (int i = 0; i < count; i++, batchCount++) {
      int start = batchCount * BATCH_SIZE % KEYS.size();
      instances
          .get(batchCount % instances.size())
          .getAll(
              KEYS.subList(start, start + BATCH_SIZE),
              missingKeys -> {
                loadCount.add(missingKeys.size());
                return missingKeys.stream().collect(toMap(key -> key, key -> VALUE));
              });
    }
  }

  private void printRow(RingChange change, boolean isWatched, CacheServerType serverType) {
    long copyCount = instances.stream().mapToLong(cache -> cache.stats().warmupCopies()).sum();
    printLine(
        "| %s | %s | %s | %.2f%% | %.1f%% |",
        change.label,
        isWatched ? "a watched file" : "a rolling deployment",
        serverType.label,
        100.0 * loadCount.sum() / KEYS.size(),
        100.0 * copyCount / KEYS.size());
  }
}
