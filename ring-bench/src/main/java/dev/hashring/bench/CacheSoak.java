package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.formatString;
import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.BenchmarkReports.sleep;
import static dev.hashring.bench.BenchmarkReports.waitUntil;
import static dev.hashring.bench.CacheClientType.FOLSOM;
import static dev.hashring.bench.CacheClientType.LETTUCE;
import static dev.hashring.bench.CacheClientType.RING;
import static dev.hashring.bench.CacheFaultInjector.FAULTS_PER_ROUND;
import static dev.hashring.bench.CacheServerType.MEMCACHED;
import static dev.hashring.bench.CacheServerType.REDIS;

import dev.hashring.bench.SharedHistory.Counter;
import dev.hashring.bench.StalenessChecker.Verdict;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Runs four client processes on shared keys, without faults and with them, and checks every read
 * against the cache's guarantees. It exits with status 1 if Ring breaks one, throws or stops making
 * progress, or if a peer shows no violation, since the checker could then be blind.
 */
public final class CacheSoak {
  private static final Duration RACE_DURATION = Duration.ofSeconds(20);
  private static final Duration STABILIZATION_TIMEOUT = Duration.ofSeconds(40);
  private static final double MIN_ROUND_HIT_RATE = 0.5;
  private static final double MAX_LATENCY_SECONDS = 10;

  /** A row of the table, which runs without a filter if {@code isDefault}. */
  private record Scenario(
      CacheClientType clientType,
      CacheServerType serverType,
      int copies,
      boolean hasFaults,
      boolean isDefault) {

    String getLabel() {
      return (hasFaults ? "faults: " : "races: ")
          + (clientType.label + " on " + serverType.label)
          + (copies == 1 ? "" : ", " + copies + " copies");
    }
  }

  private static final List<Scenario> SCENARIOS =
      List.of(
          new Scenario(RING, REDIS, 1, false, true),
          new Scenario(RING, MEMCACHED, 1, false, true),
          new Scenario(LETTUCE, REDIS, 1, false, true),
          new Scenario(FOLSOM, MEMCACHED, 1, false, true),
          new Scenario(RING, REDIS, 1, true, true),
          new Scenario(RING, MEMCACHED, 1, true, true),
          new Scenario(RING, REDIS, 2, true, false),
          new Scenario(RING, MEMCACHED, 2, true, false),
          new Scenario(LETTUCE, REDIS, 1, true, false));

  private final Scenario scenario;
  private final CacheSoakCluster cluster;
  private final List<String> failures = new ArrayList<>();

  private CacheSoak(Scenario scenario, CacheSoakCluster cluster) {
    this.scenario = scenario;
    this.cluster = cluster;
  }

  /**
   * Takes the suite name, and optionally a regex that selects rows by their labels, a fault count
   * and a seed. With {@code -Dverbose=true} it also prints the faults and the clients' logs.
   */
  public static void main(String[] args) throws IOException {
    Pattern rowFilter = args.length > 1 ? Pattern.compile(args[1]) : null;
    int faultCount = args.length > 2 ? Integer.parseInt(args[2]) : 100;
    long seed = args.length > 3 ? Long.parseLong(args[3]) : 1;
    System.out.println(
        "| Run | Reads | Hit rate | Errors | Max latency | Stale reads | Max staleness | Own write | Without an outage | After 5 s | Exempt | Host stalls |");
    System.out.println("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    List<String> notes = new ArrayList<>();
    boolean hasPassed = true;
    for (Scenario scenario : SCENARIOS) {
      if (rowFilter == null ? scenario.isDefault : rowFilter.matcher(scenario.getLabel()).find()) {
        // A short warm-up lets each ring change pass through all of its stages.
        String settings = "\"warmupSeconds\": 4, \"copies\": " + scenario.copies;
        try (CacheSoakCluster cluster =
            new CacheSoakCluster(
                scenario.serverType, scenario.clientType, settings, scenario.hasFaults)) {
          CacheSoak soak = new CacheSoak(scenario, cluster);
          cluster.startClients();
          if (scenario.hasFaults) {
            notes.add(soak.injectFaults(faultCount, seed));
          } else {
            sleep(RACE_DURATION);
          }
          cluster.stopClients();
          hasPassed &= soak.reportResult();
        }
      }
    }
    notes.forEach(note -> System.out.println("\n" + note));
    System.exit(hasPassed ? 0 : 1);
  }

  /** Injects the faults, checks progress, and returns a description of the run. */
  private String injectFaults(int faultCount, long seed) {
    CacheFaultInjector injector = new CacheFaultInjector(cluster, seed);
    double minHitRate = 1;
    for (int round = 0; round * FAULTS_PER_ROUND < faultCount; round++) {
      long initialReads = sumCounter(Counter.READS);
      long initialHits = sumCounter(Counter.HITS);
      injector.runRound(round);
      long readCount = Math.max(1, sumCounter(Counter.READS) - initialReads);
      minHitRate =
          Math.min(minHitRate, (double) (sumCounter(Counter.HITS) - initialHits) / readCount);
    }
    if (minHitRate < MIN_ROUND_HIT_RATE) {
      failures.add("a round had a hit rate of " + minHitRate);
    }
    long endNanos = System.nanoTime();
    try {
      waitUntil(
          "every client is stable",
          STABILIZATION_TIMEOUT,
          () -> cluster.areClientsStable(endNanos));
    } catch (IllegalStateException e) {
      failures.add(e.toString());
    }
    return formatString(
        "%s: %s in %.0f s, %.0f%% of it without an outage. The lowest hit rate of a round was %.2f, and all clients were stable %.1f s after the last fault.",
        scenario.getLabel(),
        injector.getFaultCounts(),
        cluster.checker.toElapsedSeconds(System.nanoTime()),
        100 * cluster.checker.computeStrictShare(),
        minHitRate,
        (System.nanoTime() - endNanos) / 1e9);
  }

  /** Prints the table's row and any failures, and returns whether the run has passed. */
  private boolean reportResult() {
    StalenessChecker.Summary summary = cluster.checker.checkStaleReads();
    long readCount = sumCounter(Counter.READS);
    long errorCount = sumCounter(Counter.ERRORS);
    long staleCount = summary.counts().values().stream().mapToLong(Long::longValue).sum();
    double maxLatencySeconds =
        cluster.history.streamCounter(Counter.MAX_LATENCY_NANOS).max().orElse(0) / 1e9;
    printLine(
        "| %s | %,d | %.2f | %,d | %.2f s | %,d (%.2f%%) | %.2f s | %,d | %,d | %,d | %,d | %,d |",
        scenario.getLabel(),
        readCount,
        (double) sumCounter(Counter.HITS) / readCount,
        errorCount,
        maxLatencySeconds,
        staleCount,
        100.0 * staleCount / readCount,
        summary.maxStalenessNanos() / 1e9,
        summary.getCount(Verdict.OWN_WRITE),
        summary.getCount(Verdict.WITHOUT_OUTAGE),
        summary.getCount(Verdict.PAST_BOUND),
        summary.getCount(Verdict.EXEMPT),
        cluster.checker.getHostStallCount());
    if (scenario.clientType != RING) {
      failures.clear();
      if (summary.examples().isEmpty()) {
        failures.add("the checker found no violation by a client without fill leases");
      }
    } else {
      failures.addAll(summary.examples());
      if (errorCount > 0 || maxLatencySeconds > MAX_LATENCY_SECONDS) {
        failures.add("a call threw, or took over " + MAX_LATENCY_SECONDS + " s");
      }
    }
    if (!failures.isEmpty() || Boolean.getBoolean("verbose")) {
      cluster.listEvents().forEach(System.err::println);
    }
    failures.forEach(failure -> System.err.println(scenario.getLabel() + " failed: " + failure));
    return failures.isEmpty();
  }

  private long sumCounter(Counter counter) {
    return cluster.history.streamCounter(counter).sum();
  }
}
