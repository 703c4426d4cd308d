package dev.hashring.bench;

import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNull;
import static java.util.function.BinaryOperator.minBy;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Runs each JMH benchmark case at most once per pass, however many rows use it, and keeps its
 * fastest pass. Load on a shared host slows everything for many seconds at a time; passes that are
 * minutes apart filter out that noise.
 */
final class JmhMeasurements {
  /** The inputs of a measurement. */
  record Parameters(int nodeCount, String keyType, int threadCount, boolean virtualThreads) {
    Parameters(int nodeCount, String keyType, int threadCount) {
      this(nodeCount, keyType, threadCount, false);
    }

    static Parameters of(int nodeCount) {
      return new Parameters(nodeCount, "user", 1);
    }
  }

  /** The time and the allocation per operation. */
  record Measurement(double nanos, double allocatedBytes) {
    @Override
    public String toString() {
      int unitIndex = nanos < 1e3 ? 0 : nanos < 1e6 ? 1 : 2;
      double value = nanos / Math.pow(1000, unitIndex);
      return String.format(
          Locale.ROOT, value < 100 ? "%.1f %s" : "%.0f %s", value, UNITS.get(unitIndex));
    }
  }

  private static final List<String> UNITS = List.of("ns", "us", "ms");

  /** Matches the cases that perform one operation per invocation, rather than one per key. */
  private static final Pattern SINGLE_OPERATION_CASES =
      Pattern.compile("(build|one) .*|.*(with|without|add|remove|plan)");

  private final Map<List<Object>, Measurement> bestMeasurements = new HashMap<>();
  private final Set<List<Object>> measuredInThisPass = new HashSet<>();

  /**
   * Runs {@code report} as many times as the system property {@code passes} says. Each pass sees
   * the best measurements so far.
   */
  void runPasses(Runnable report) {
    for (int pass = 1; pass <= Integer.getInteger("passes", 1); pass++) {
      System.out.println("\nAfter pass " + pass + ":");
      measuredInThisPass.clear();
      report.run();
    }
  }

  /** Returns the time of {@code baselineName} divided by the time of {@code caseName}. */
  double computeSpeedup(String caseName, String baselineName, Parameters parameters) {
    return getMeasurement(baselineName, parameters).nanos()
        / getMeasurement(caseName, parameters).nanos();
  }

  Measurement getMeasurement(String caseName, Parameters parameters) {
    List<Object> key = List.of(caseName, parameters);
    if (measuredInThisPass.add(key)) {
      bestMeasurements.merge(
          key, runBenchmark(caseName, parameters), minBy(comparingDouble(Measurement::nanos)));
    }
    return requireNonNull(bestMeasurements.get(key));
  }

  private static Measurement runBenchmark(String caseName, Parameters parameters) {
    try {
      RunResult result =
          new Runner(
                  new OptionsBuilder()
                      .include(RoutingBenchmark.class.getName())
                      .param("caseName", caseName)
                      .param("nodeCount", Integer.toString(parameters.nodeCount()))
                      .param("keyType", parameters.keyType())
                      .threads(parameters.threadCount())
                      .jvmArgsAppend(
                          "-Djmh.executor="
                              + (parameters.virtualThreads() ? "VIRTUAL" : "PLATFORM"))
                      .forks(1)
                      .operationsPerInvocation(
                          SINGLE_OPERATION_CASES.matcher(caseName).matches()
                              ? 1
                              : BenchmarkKeys.COUNT)
                      .addProfiler(GCProfiler.class)
                      .shouldFailOnError(true)
                      .verbosity(VerboseMode.SILENT)
                      .build())
              .runSingle();
      return new Measurement(
          result.getPrimaryResult().getStatistics().getPercentile(50),
          requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm")).getScore());
    } catch (RunnerException e) {
      throw new IllegalStateException(
          "benchmark case \"" + caseName + "\" failed with " + parameters, e);
    }
  }
}
