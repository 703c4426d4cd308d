package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.formatString;
import static dev.hashring.bench.BenchmarkReports.printLine;
import static java.util.stream.Collectors.joining;

import dev.hashring.api.Member;
import dev.hashring.bench.JmhMeasurements.Parameters;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.analysis.Balance;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.openjdk.jol.info.GraphLayout;

/**
 * Prints the published routing tables, and then whether each target was met. Arguments: {@code
 * routing} or {@code sweep}, then an optional regex that selects rows. It is searched for in {@code
 * LABEL @NODE_COUNT}.
 */
public final class RoutingReport {
  /** The case that a row is compared with: another library's, or another of Ring's. */
  private record Baseline(String label, String caseName) {
    Baseline(String caseName) {
      this(caseName, caseName);
    }
  }

  /**
   * A case and its baseline. At {@code targetNodeCounts}, the target speedup is {@code minSpeedup}.
   */
  private record Row(
      String label,
      String caseName,
      Baseline baseline,
      double minSpeedup,
      List<Integer> targetNodeCounts) {
    Row(String label, String caseName, Baseline baseline) {
      this(label, caseName, baseline, 0, List.of());
    }

    Row withTarget(double speedup, Integer... nodeCounts) {
      return new Row(label, caseName, baseline, speedup, List.of(nodeCounts));
    }
  }

  private static final Baseline PEKKO = new Baseline("Pekko");
  private static final Baseline JUMP_BACK = new Baseline("JumpBack");
  private static final Baseline JUMP_BACK_ANCHOR = new Baseline("JumpBackAnchor");
  private static final Baseline SPYMEMCACHED = new Baseline("spymemcached");
  private static final Baseline SLOTS_LOOKUP = new Baseline("Ring's lookup", "slots");
  private static final Baseline ALLGOOD_REPLICAS = new Baseline("allgood", "allgood replicas");
  private static final Baseline ALLGOOD_CHANGE =
      new Baseline("allgood, in place", "allgood add or remove");
  private static final Baseline PEKKO_BUILD = new Baseline("Pekko", "build Pekko");
  private static final Baseline PEKKO_BUILD_AND_LOCATE =
      new Baseline("Pekko", "build and locate Pekko");
  private static final Baseline PEKKO_ADD = new Baseline("Pekko", "Pekko add");
  private static final Baseline PEKKO_REMOVE = new Baseline("Pekko", "Pekko remove");
  private static final Baseline FOLSOM_BUILD = new Baseline("folsom's build", "build folsom");

  private static final List<Row> LOOKUP_ROWS =
      List.of(
          new Row("`String` key", "slots", PEKKO).withTarget(5, 100),
          new Row("`String` key", "slots", JUMP_BACK).withTarget(1.2, 100),
          new Row("`String` key", "slots", JUMP_BACK_ANCHOR),
          new Row("`String` key", "slots", new Baseline("the hash alone", "xxh3 alone")),
          new Row("`long` key", "slots long", new Baseline("JumpBack", "JumpBack long"))
              .withTarget(2.5, 100),
          new Row("`byte[]` key", "slots bytes", new Baseline("JumpBack", "JumpBack bytes")),
          new Row("Batch of 256", "slots batch", JUMP_BACK).withTarget(1.7, 100),
          new Row("A tenth down", "slots down", SLOTS_LOOKUP).withTarget(1 / 1.2, 100),
          new Row(
              "A tenth down", "slots down", new Baseline("JumpBackAnchor", "JumpBackAnchor down")),
          new Row("`ring` circle", "ring", PEKKO),
          new Row("`ring` circle, MD5", "ring md5", SPYMEMCACHED).withTarget(3, 100),
          new Row("3 replicas, list", "replicas", ALLGOOD_REPLICAS).withTarget(5, 100),
          new Row("3 replicas, array", "replicas array", SLOTS_LOOKUP).withTarget(1 / 3.0, 100),
          new Row("3 replicas, first use of an arc", "replicas cold", ALLGOOD_REPLICAS)
              .withTarget(1.5, 100),
          new Row("Lease and close", "lease", PEKKO),
          new Row("`spymemcached` circle", "compat spymemcached", SPYMEMCACHED).withTarget(3, 100),
          new Row("`jump` circle", "compat jump", new Baseline("Guava")).withTarget(2, 100));

  private static final List<Row> COMPAT_ROWS =
      List.of(
          new Row(
                  "`ring-hash`, key in a header",
                  "ring-hash:header lookup",
                  new Baseline(
                      "grpc-java's pick", "grpc pick:" + GrpcPolicyHarness.RING_HASH_POLICY))
              .withTarget(2, 100),
          new Row(
              "`ring-hash`", "ring-hash:lookup", new Baseline("the hash alone", "ring-hash:hash")),
          new Row(
                  "`memcached-array`",
                  "memcached-array:lookup",
                  new Baseline("spymemcached", "memcached-array:spymemcached"))
              .withTarget(2, 100),
          new Row(
              "`memcached-array`",
              "memcached-array:lookup",
              new Baseline("the hash alone", "memcached-array:hash")),
          new Row(
              "`memcached-array`, new string",
              "memcached-array:lookup uncached",
              new Baseline("spymemcached", "memcached-array:spymemcached uncached")),
          new Row(
              "`memcached-array`, new string",
              "memcached-array:lookup uncached",
              new Baseline("the hash alone", "memcached-array:hash uncached")));

  private static final List<Row> SMALL_RING_ROWS =
      List.of(
          new Row("Build, then 200 lookups", "build and locate", PEKKO_BUILD_AND_LOCATE)
              .withTarget(10, 12),
          new Row(
              "Build, then 200 lookups, uneven weights",
              "build and locate uneven",
              PEKKO_BUILD_AND_LOCATE),
          new Row("Lookup without a table", "slots tableless", PEKKO),
          new Row("Lookup without a table, uneven weights", "slots tableless uneven", PEKKO),
          new Row("`with`", "with", PEKKO_ADD).withTarget(2, 12, 32),
          new Row("`with`", "with", ALLGOOD_CHANGE).withTarget(2, 12, 32),
          new Row("`with`", "with", FOLSOM_BUILD).withTarget(2, 12, 32),
          new Row("`without`", "without", PEKKO_REMOVE).withTarget(2, 12, 32),
          new Row("`without`", "without", ALLGOOD_CHANGE).withTarget(2, 12, 32));

  private static final List<Row> BUILD_ROWS =
      List.of(
          new Row("Build", "build slots", PEKKO_BUILD).withTarget(1, 100),
          new Row("Build", "build slots", FOLSOM_BUILD),
          new Row("Build, uneven weights", "build slots uneven", PEKKO_BUILD),
          new Row("Build `ring`", "build ring", PEKKO_BUILD),
          new Row(
                  "Build `spymemcached`",
                  "build compat spymemcached",
                  new Baseline("spymemcached", "build spymemcached"))
              .withTarget(2, 100),
          new Row("`with`", "with", PEKKO_ADD).withTarget(2, 1000),
          new Row("`with`", "with", ALLGOOD_CHANGE).withTarget(2, 1000),
          new Row("`without`", "without", PEKKO_REMOVE).withTarget(2, 1000),
          new Row("`without`", "without", ALLGOOD_CHANGE).withTarget(2, 1000),
          new Row(
              "`without`",
              "without",
              new Baseline("JumpBackAnchor, in place", "JumpBackAnchor add or remove")),
          new Row(
              "`with`, then 16,384 keys",
              "one change and keys",
              new Baseline("Pekko", "one change and keys Pekko")),
          new Row("`with` on `ring`", "ring with", PEKKO_ADD).withTarget(2, 1000),
          new Row("Exact plan", "plan", new Baseline("Ring's build", "build slots"))
              .withTarget(0.5, 1000));

  /** A full preference list takes O(n log n) time, so its ratio to a sort should stay constant. */
  private static final List<Row> LONG_SEARCH_ROWS =
      List.of(
          new Row(
                  "Full preference list",
                  "one preference list",
                  new Baseline("sorting as many numbers", "one sort"))
              .withTarget(0.5, 1000, 10_000),
          new Row(
              "Lease of a key that fills half the nodes",
              "one hot lease",
              new Baseline("a hash for each node", "one rendezvous")));

  private static final int SMALL_RING_NODE_COUNT = 12;
  private static final int SMALL_RING_MAX_KILOBYTES = 10;

  private final JmhMeasurements measurements = new JmhMeasurements();
  private final List<String> verdicts = new ArrayList<>();
  private final Pattern rowFilter;

  private RoutingReport(Pattern rowFilter) {
    this.rowFilter = rowFilter;
  }

  public static void main(String[] args) {
    RoutingReport report = new RoutingReport(Pattern.compile(args.length > 1 ? args[1] : ""));
    report.measurements.runPasses(
        args[0].equals("sweep") ? report::printSweepSuite : report::printRoutingSuite);
  }

  private void printRoutingSuite() {
    printTable(LOOKUP_ROWS, 10, 100, 1000);
    printTable(COMPAT_ROWS, 10, 100, 1000);
    printTable(SMALL_RING_ROWS, SMALL_RING_NODE_COUNT, 32);
    printTable(BUILD_ROWS, 100, 1000);
    printTable(LONG_SEARCH_ROWS, 1000, 10_000);
    if (isSelected("Allocation", 100)) {
      printAllocation();
    }
    if (isSelected("Memory", SMALL_RING_NODE_COUNT)) {
      printMemory();
    }
    if (isSelected("Balance", 100)) {
      printBalance();
    }
    System.out.println("\nTargets:");
    verdicts.forEach(System.out::println);
    verdicts.clear();
  }

  private void printTable(List<Row> rows, int... nodeCounts) {
    printLine(
        "%n| Operation | Baseline | %s |%n|---|---|%s",
        IntStream.of(nodeCounts)
            .mapToObj(nodeCount -> formatString("%,d nodes", nodeCount))
            .collect(joining(" | ")),
        "--:|".repeat(nodeCounts.length));
    for (Row row : rows) {
      if (IntStream.of(nodeCounts).anyMatch(nodeCount -> isSelected(row.label(), nodeCount))) {
        String cells =
            IntStream.of(nodeCounts)
                .mapToObj(nodeCount -> formatCell(row, nodeCount))
                .collect(joining(" | "));
        printLine("| %s | %s | %s |", row.label(), row.baseline().label(), cells);
      }
    }
  }

  private String formatCell(Row row, int nodeCount) {
    if (!isSelected(row.label(), nodeCount)) {
      return "";
    }
    double speedup =
        measurements.computeSpeedup(
            row.caseName(), row.baseline().caseName(), Parameters.of(nodeCount));
    if (row.targetNodeCounts().contains(nodeCount)) {
      recordVerdict(
          speedup >= row.minSpeedup(),
          formatString(
              "%s, %,d nodes: %.2fx %s, target %.2fx",
              row.label(), nodeCount, speedup, row.baseline().label(), row.minSpeedup()));
    }
    return formatString(
        "%s, %.2fx",
        measurements.getMeasurement(row.caseName(), Parameters.of(nodeCount)), speedup);
  }

  private void printSweepSuite() {
    printLine("| Case | Nodes | Ring | Speedup |%n|---|--:|--:|---|");
    for (int nodeCount : new int[] {3, 10_000}) {
      Parameters parameters = Parameters.of(nodeCount);
      printSweepRow(
          "`String` key",
          parameters,
          "slots",
          PEKKO,
          new Baseline("folsom"),
          JUMP_BACK,
          JUMP_BACK_ANCHOR);
      printSweepRow("`ring` circle", parameters, "ring", PEKKO);
      printSweepRow("3 replicas, list", parameters, "replicas", ALLGOOD_REPLICAS);
      printSweepRow(
          "3 replicas, first use of an arc", parameters, "replicas cold", ALLGOOD_REPLICAS);
    }
    for (String keyType : List.of("tiny", "mixed", "uuid", "url", "unicode", "long", "skewed")) {
      printSweepRow("Keys: " + keyType, new Parameters(100, keyType, 1), "slots", PEKKO, JUMP_BACK);
    }
    printSweepRow(
        "From JSON, uneven weights and zones", Parameters.of(100), "slots json", JUMP_BACK);
    printSweepRow(
        "Four hashes and three circles in use", Parameters.of(100), "slots megamorphic", JUMP_BACK);
    Parameters twoThreads = new Parameters(100, "user", 2);
    printSweepRow("Two threads", twoThreads, "slots", JUMP_BACK);
    printSweepRow("Two threads, 3 replicas", twoThreads, "replicas", ALLGOOD_REPLICAS);
    printSweepRow("Two threads, lease and close", twoThreads, "lease", PEKKO);
    if (Runtime.version().feature() >= 21) {
      Parameters virtualThreads = new Parameters(100, "user", 2, true);
      printSweepRow("Two virtual threads", virtualThreads, "slots", JUMP_BACK);
      printSweepRow("Two virtual threads, `ring`, MD5", virtualThreads, "ring md5", SPYMEMCACHED);
    }
  }

  private void printSweepRow(
      String label, Parameters parameters, String caseName, Baseline... baselines) {
    if (isSelected(label, parameters.nodeCount())) {
      String speedups =
          Stream.of(baselines)
              .map(
                  baseline ->
                      formatString(
                          "%.2fx %s",
                          measurements.computeSpeedup(caseName, baseline.caseName(), parameters),
                          baseline.label()))
              .collect(joining(", "));
      printLine(
          "| %s | %,d | %s | %s |",
          label,
          parameters.nodeCount(),
          measurements.getMeasurement(caseName, parameters),
          speedups);
    }
  }

  private void printAllocation() {
    printLine(
        "%nA lookup allocates %.0f bytes for a `long` key, %.0f for a `byte[]` and %.0f for a `String`.",
        Stream.of("slots long", "slots bytes", "slots")
            .map(
                caseName ->
                    measurements.getMeasurement(caseName, Parameters.of(100)).allocatedBytes())
            .toArray());
  }

  /**
   * Prints a ring's retained size, including member names, as it builds its table and replica
   * cache.
   */
  private void printMemory() {
    printLine(
        "%n| Nodes | After 200 lookups | With table | With table and replica cache | Pekko |%n|--:|--:|--:|--:|--:|");
    for (int nodeCount : new int[] {SMALL_RING_NODE_COUNT, 100, 1000}) {
      SyntheticCluster cluster = new SyntheticCluster(nodeCount);
      ConsistentHash<String> ring = cluster.buildRing();
      Arrays.stream(BenchmarkKeys.generate("user"), 0, BenchmarkCases.SHORT_LIVED_KEY_COUNT)
          .forEach(ring::locate);
      double tablelessKilobytes = measureKilobytes(ring);
      IntStream.range(0, 1_000_000).forEach(ring::locate);
      double withTableKilobytes = measureKilobytes(ring);
      IntStream.range(0, 1_000_000).forEach(key -> ring.replicas(key, 3));
      printLine(
          "| %,d | %,.0f kB | %,.0f kB | %,.0f kB | %,.0f kB |",
          nodeCount,
          tablelessKilobytes,
          withTableKilobytes,
          measureKilobytes(ring),
          measureKilobytes(cluster.createPekkoRing()));
      if (nodeCount == SMALL_RING_NODE_COUNT) {
        recordVerdict(
            tablelessKilobytes < SMALL_RING_MAX_KILOBYTES,
            formatString(
                "Memory, %d nodes: %.1f kB, target %d kB",
                nodeCount, tablelessKilobytes, SMALL_RING_MAX_KILOBYTES));
      }
    }
  }

  private static double measureKilobytes(Object ring) {
    return (double) GraphLayout.parseInstance(ring).totalSize() / 1000;
  }

  /** Prints the maximum ratio of a member's share to its fair share, over 100 sets of names. */
  private static void printBalance() {
    printLine(
        "%n| Nodes | Peak-to-fair ratio: median of 100 clusters | Worst cluster | `ring` circle, median |%n|--:|--:|--:|--:|");
    for (int nodeCount : new int[] {10, 100, 1000}) {
      SyntheticCluster cluster = new SyntheticCluster(nodeCount);
      double[] slots = computePeakToFairRatios(cluster, "slots");
      printLine(
          "| %,d | %.3f | %.3f | %.3f |",
          nodeCount, slots[50], slots[99], computePeakToFairRatios(cluster, "ring")[50]);
    }
  }

  /** The member names determine placement, so changing them changes the published results. */
  private static double[] computePeakToFairRatios(SyntheticCluster cluster, String circle) {
    return IntStream.range(0, 100)
        .mapToObj(
            clusterIndex ->
                cluster
                    .createRingBuilder(
                        (i, member) -> Member.named("fleet" + clusterIndex + "-node-" + i))
                    .circle(circle)
                    .build())
        .mapToDouble(ring -> Balance.of(ring).peakToFair())
        .sorted()
        .toArray();
  }

  private boolean isSelected(String label, int nodeCount) {
    return rowFilter.matcher(label + " @" + nodeCount).find();
  }

  private void recordVerdict(boolean met, String description) {
    verdicts.add((met ? "  met     " : "  MISSED  ") + description);
  }
}
