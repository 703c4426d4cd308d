package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.formatVerdict;
import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.SyntheticCluster.ADDED_NODE;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.LiveRing;
import dev.hashring.core.RingBuilder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Benchmarks lookups through a {@link LiveRing}, slow start, and membership changes. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 6, time = 250, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 7, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Fork(jvmArgs = {"-Xms2g", "-Xmx2g", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch"})
public class LiveRingReport {
  /** A change replaces the members at multiples of this index. */
  private static final int REPLACEMENT_STRIDE = 50;

  /** Shorter than a typical window, so that its steps are a larger part of the time. */
  private static final Duration SLOW_START_WINDOW = Duration.ofSeconds(5);

  @Param("1000")
  public int nodeCount;

  @Param("slots")
  public String circle = "";

  private final String[] keys = BenchmarkKeys.generate("user");
  private final List<Member> updatedMembers = new ArrayList<>();
  private RingBuilder<String> builder = ConsistentHash.builder();
  private ConsistentHash<String> ring = builder.build();
  private LiveRing<String> live = LiveRing.of(ring);

  @Setup
  public void setUp() {
    builder = new SyntheticCluster(nodeCount).createRingBuilder().circle(circle);
    ring = builder.build();
    live = LiveRing.of(ring);
    updatedMembers.addAll(ring.members());
    for (int i = 0; i < nodeCount; i += REPLACEMENT_STRIDE) {
      updatedMembers.set(i, Member.named(ADDED_NODE + i));
    }
  }

  @Benchmark
  @OperationsPerInvocation(BenchmarkKeys.COUNT)
  public void locate(Blackhole blackhole) {
    for (String key : keys) {
      blackhole.consume(ring.locate(key));
    }
  }

  @Benchmark
  @OperationsPerInvocation(BenchmarkKeys.COUNT)
  public void locateLive(Blackhole blackhole) {
    for (String key : keys) {
      blackhole.consume(live.locate(key));
    }
  }

  @Benchmark
  public Object build() {
    return builder.build();
  }

  @Benchmark
  public Object withMembers() {
    return ring.withMembers(updatedMembers, Member::name);
  }

  @Benchmark
  @OperationsPerInvocation(2)
  public void update() {
    live.update(updatedMembers, Member::name);
    live.update(ring.members(), Member::name);
  }

  /** With the second argument {@code ramp}, measures only slow start. */
  public static void main(String[] args) throws RunnerException {
    System.out.println("| Nodes | Lookup | While a tenth ramp | Rate | Target |");
    System.out.println("|--:|--:|--:|--:|---|");
    List.of(10, 100, 1000).forEach(LiveRingReport::printRampingRate);
    if (args.length > 1 && args[1].equals("ramp")) {
      return;
    }
    System.out.println();
    System.out.println(
        "| Operation | Circle | Nodes | Time | Baseline | Baseline time | Ratio | Target |");
    System.out.println("|---|---|--:|--:|---|--:|--:|---|");
    printComparison("slots", 100, "locate", 1.1, "locateLive");
    printComparison("slots", 1000, "build", 1, "withMembers", "update");
    printComparison("ring", 1000, "build", 1, "withMembers");
    printComparison("slots", 10_000, "build", 0, "withMembers", "update");
  }

  /** Alternates batches on a steady ring and a ramping one, so that a host's drift affects both. */
  private static void printRampingRate(int nodeCount) {
    String[] keys = BenchmarkKeys.generate("user");
    List<Member> members = new SyntheticCluster(nodeCount).buildRing().members();
    try (LiveRing<String> steady = LiveRing.of(members, Member::name);
        LiveRing<String> ramping = LiveRing.of(members, Member::name)) {
      ramping.setSlowStart(SLOW_START_WINDOW);
      double[] totalNanos = new double[2];
      long lookupCount = 0;
      for (int pass = 0; pass < 2; pass++) { // The first pass is a warmup.
        ramping.update(members.subList(nodeCount / 10, nodeCount));
        ramping.update(members);
        totalNanos = new double[2];
        for (lookupCount = 0;
            !ramping.rampedRing().equals(ramping.ring());
            lookupCount += keys.length) {
          totalNanos[0] += measureBatchNanos(steady, keys);
          totalNanos[1] += measureBatchNanos(ramping, keys);
        }
      }
      double rate = totalNanos[0] / totalNanos[1];
      printLine(
          "| %,d | %.1f ns | %.1f ns | %.2fx | %s |",
          nodeCount,
          totalNanos[0] / (double) lookupCount,
          totalNanos[1] / (double) lookupCount,
          rate,
          formatVerdict(0.9, rate >= 0.9));
    }
  }

  private static double measureBatchNanos(LiveRing<String> live, String[] keys) {
    long startNanos = System.nanoTime();
    for (String key : keys) {
      // Using the result keeps the JIT from eliminating the lookup.
      if (live.locate(key).isEmpty()) {
        throw new IllegalStateException("the owner of " + key + " has no name");
      }
    }
    return (double) (System.nanoTime() - startNanos);
  }

  /**
   * Prints each benchmark's time relative to {@code baseline}. A {@code maxRatio} of 0 means no
   * target.
   */
  private static void printComparison(
      String circle, int nodeCount, String baseline, double maxRatio, String... benchmarks)
      throws RunnerException {
    double baselineNanos = measureNanos(baseline, circle, nodeCount);
    for (String benchmark : benchmarks) {
      double nanos = measureNanos(benchmark, circle, nodeCount);

      printLine(
          "| `%s` | `%s` | %,d | %,.1f ns | `%s` | %,.1f ns | %.2fx | %s |",
          benchmark,
          circle,
          nodeCount,
          nanos,
          baseline,
          baselineNanos,
          nanos / baselineNanos,
          formatVerdict(maxRatio, nanos <= maxRatio * baselineNanos));
    }
  }

  private static double measureNanos(String benchmark, String circle, int nodeCount)
      throws RunnerException {
    return new Runner(
            new OptionsBuilder()
                .include(LiveRingReport.class.getName() + "." + benchmark + "$")
                .param("circle", circle)
                .param("nodeCount", Integer.toString(nodeCount))
                .forks(1)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build())
        .runSingle()
        .getPrimaryResult()
        .getStatistics()
        .getPercentile(50);
  }
}
