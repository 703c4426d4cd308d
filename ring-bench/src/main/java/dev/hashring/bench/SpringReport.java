package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.LoadGenerator.measureMedianThroughputs;

import java.io.IOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Benchmarks the load balancer against Spring Cloud's round robin, and a cached method against
 * Spring Data Redis, each with its defaults. Then compares serializers.
 */
public final class SpringReport {
  private SpringReport() {}

  @EnableAutoConfiguration
  static class RingConfiguration {}

  public static void main(String[] args) throws IOException {
    BenchmarkReports.disableLogging();
    System.out.println("| Operation | Threads | Ring, calls a second | Spring's own | Speedup |");
    System.out.println("|---|--:|--:|--:|--:|");
    try (var application =
        startApplication(
            SyntheticDiscoveryClient.createProperties(), SyntheticDiscoveryClient.class)) {
      for (SyntheticDiscoveryClient.Scenario scenario :
          SyntheticDiscoveryClient.Scenario.values()) {
        printComparison(
            scenario.label,
            scenario.createRingOperation(application),
            scenario.createRoundRobinOperation(application),
            1,
            2);
      }
    }
    SpringCacheBenchmark.printHitRows();
    SerializerBenchmark.printTable();
  }

  static ConfigurableApplicationContext startApplication(List<String> properties, Class<?> source) {
    return new SpringApplicationBuilder(source, RingConfiguration.class)
        .properties(properties.toArray(String[]::new))
        .properties("spring.main.banner-mode=off", "logging.level.root=error")
        .run();
  }

  /** Runs {@code operations} until the JIT compiler is idle for 95% of a round, or 20 rounds. */
  private static void warmUp(int threadCount, List<LoadGenerator.Operation> operations) {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    Duration duration = Duration.ofMillis(500);
    for (int round = 0; round < 20; round++) {
      long startMillis = compiler.getTotalCompilationTime();
      measureMedianThroughputs(1, threadCount, duration, operations);
      long compileMillis = compiler.getTotalCompilationTime() - startMillis;
      if (compileMillis < duration.toMillis() * operations.size() / 20) {
        return;
      }
    }
  }

  static void printComparison(
      String label,
      LoadGenerator.Operation ring,
      LoadGenerator.Operation baseline,
      int... threadCounts) {
    for (int threadCount : threadCounts) {
      warmUp(threadCount, List.of(ring, baseline));
      double[] rates =
          measureMedianThroughputs(7, threadCount, Duration.ofMillis(200), List.of(ring, baseline));
      printLine(
          "| %s | %d | %,.0f | %,.0f | %.2fx |",
          label, threadCount, rates[0], rates[1], rates[0] / rates[1]);
    }
  }
}
