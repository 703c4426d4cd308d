package dev.hashring.bench;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/** The JMH benchmark that times one of the {@link BenchmarkCases} in a forked JVM. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 5, time = 160, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 120, timeUnit = TimeUnit.MILLISECONDS)
@Fork(
    value = 1,
    jvmArgs = {"-Xms1g", "-Xmx1g", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch"})
public class RoutingBenchmark {
  private static final Map<String, BenchmarkCases.BenchmarkCase> SHARED_CASES =
      new ConcurrentHashMap<>();

  @Param("slots")
  public String caseName = "";

  @Param("100")
  public int nodeCount;

  @Param("user")
  public String keyType = "";

  private BenchmarkCases.BenchmarkCase benchmarkCase = blackhole -> {};

  @Setup
  public void setUp() {
    Function<String, BenchmarkCases.BenchmarkCase> factory =
        name -> new BenchmarkCases(nodeCount, keyType).createCase(name);
    // Threads share one ring, except that hash4j's JumpBack hashers are not thread-safe.
    benchmarkCase =
        caseName.startsWith("JumpBack")
            ? factory.apply(caseName)
            : SHARED_CASES.computeIfAbsent(caseName, factory);
  }

  @Benchmark
  public void run(Blackhole blackhole) {
    benchmarkCase.run(blackhole);
  }
}
