package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.SyntheticCluster.ADDED_NODE;

import dev.hashring.core.Assignment;
import dev.hashring.core.BoundedLoad;
import dev.hashring.core.BoundedLoad.Lease;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Benchmarks {@link Assignment} and {@link BoundedLoad}, and compares the results with their
 * targets.
 */
public final class SharingReport {
  private static final long MEASUREMENT_NANOS = 3_000_000_000L;
  private static final int KEY_SET_COUNT = 1000;
  private static final int REQUEST_COUNT = 1_000_000;
  private static final int BACKEND_COUNT = 100;

  /** Prevents dead-code elimination of the timed task. */
  static volatile @Nullable Object sink;

  private SharingReport() {}

  public static void main(String[] args) {
    System.out.println("| Metric | Measured | Target |");
    System.out.println("|---|--:|---|");
    reportAssignmentTimes();
    reportMovedKeys(20, 1.7);
    reportMovedKeys(50, Double.POSITIVE_INFINITY);
    reportBoundedLoad();
  }

  private static void reportAssignmentTimes() {
    RingBuilder<String> builder = new SyntheticCluster(1000).createRingBuilder();
    ConsistentHash<String> ring = builder.build();
    List<String> smallKeySet = BenchmarkKeys.createSequential("tenant-", 100_000);
    List<String> largeKeySet = BenchmarkKeys.createSequential("tenant-", 1_000_000);
    double buildMillis = measureMedianMillis(builder::build);
    double smallMillis = measureMedianMillis(() -> Assignment.of(ring, smallKeySet));
    double largeMillis = measureMedianMillis(() -> Assignment.of(ring, largeKeySet));
    printRow("Assign 100,000 keys to 1,000 members, ms", smallMillis);
    printRow("The same, in builds of that ring", smallMillis / buildMillis, 10);
    printRow("Assign a million keys, ms", largeMillis);
    printRow("The same, over the time of 100,000", largeMillis / smallMillis, 12);
  }

  private static void reportMovedKeys(int workerCount, double target) {
    ConsistentHash<String> ring = new SyntheticCluster(workerCount).buildRing();
    ConsistentHash<String> grown = ring.with(ADDED_NODE, ADDED_NODE);
    DoubleSummaryStatistics ratioToMinimum = new DoubleSummaryStatistics();
    for (int setIndex = 0; setIndex < KEY_SET_COUNT; setIndex++) {
      List<String> keys = BenchmarkKeys.createSequential(setIndex + ":", 500);
      Assignment<String> before = Assignment.of(ring, keys);
      Assignment<String> after = Assignment.of(grown, keys);
      int movedCount =
          grown.values().stream().mapToInt(name -> after.gained(before, name).size()).sum();
      ratioToMinimum.accept(movedCount / (keys.size() / (workerCount + 1.0)));
    }
    String label =
        "500 keys, "
            + workerCount
            + " to "
            + (workerCount + 1)
            + " workers: moves over the minimum, ";
    printRow(label + "mean", ratioToMinimum.getAverage(), target);
    printRow(label + "worst set", ratioToMinimum.getMax());
  }

  private static void reportBoundedLoad() {
    ConsistentHash<String> ring = new SyntheticCluster(BACKEND_COUNT).buildRing();
    printRow(
        "Two in flight a node: % off their owner",
        simulateRequests(BoundedLoad.over(ring), 0).percentSpilled, 1);
    printRow(
        "The same with no floor", simulateRequests(BoundedLoad.over(ring, 1.25), 0).percentSpilled);
    printRow(
        "Half of the requests for one key: max leases on a node",
        simulateRequests(BoundedLoad.over(ring), 0.5).maxLeaseCount,
        8);
  }

  private record SimulationResult(double percentSpilled, int maxLeaseCount) {}

  /** Keeps two requests in flight per backend, and completes them in random order. */
  private static SimulationResult simulateRequests(
      BoundedLoad<String> load, double hotKeyFraction) {
    Random random = new Random(1);
    List<Lease<String>> openLeases = new ArrayList<>();
    int spilledCount = 0;
    int maxLeaseCount = 0;
    for (int request = 0; request < REQUEST_COUNT; request++) {
      Lease<String> lease =
          load.acquire(random.nextDouble() < hotKeyFraction ? 0 : random.nextLong());
      openLeases.add(lease);
      spilledCount += lease.spilled() ? 1 : 0;
      maxLeaseCount = Math.max(maxLeaseCount, load.openLeases(lease.member().name()));
      if (openLeases.size() == 2 * BACKEND_COUNT) {
        openLeases.remove(random.nextInt(openLeases.size())).close();
      }
    }
    return new SimulationResult(100.0 * spilledCount / REQUEST_COUNT, maxLeaseCount);
  }

  /** Returns the median of the later half of the runs; the earlier half warms the JIT. */
  private static double measureMedianMillis(Supplier<?> task) {
    List<Long> sampleNanos = new ArrayList<>();
    for (long deadlineNanos = System.nanoTime() + MEASUREMENT_NANOS;
        System.nanoTime() - deadlineNanos < 0; ) {
      long startNanos = System.nanoTime();
      sink = task.get();
      sampleNanos.add(System.nanoTime() - startNanos);
    }
    List<Long> warmSamples = sampleNanos.subList(sampleNanos.size() / 2, sampleNanos.size());
    Collections.sort(warmSamples);
    return (double) warmSamples.get(warmSamples.size() / 2) / 1e6;
  }

  private static void printRow(String label, double value) {
    printRow(label, value, Double.POSITIVE_INFINITY);
  }

  private static void printRow(String label, double value, double target) {
    String verdict =
        Double.isInfinite(target)
            ? ""
            : "at most " + target + (value <= target ? ", met" : ", **missed**");
    printLine("| %s | %.2f | %s |", label, value, verdict);
  }
}
