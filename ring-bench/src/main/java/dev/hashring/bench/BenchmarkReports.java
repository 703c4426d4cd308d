package dev.hashring.bench;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.FormatMethod;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import java.util.function.DoubleSupplier;
import java.util.logging.LogManager;

/** Sampling and output that the suites share. */
final class BenchmarkReports {
  private BenchmarkReports() {}

  /** Keeps the clients' log messages about outages out of the printed tables. */
  static void disableLogging() {
    System.setProperty("net.spy.log.LoggerImpl", "net.spy.memcached.compat.log.SunLogger");
    LogManager.getLogManager().reset();
  }

  /**
   * Returns the median of each of {@code measurements} over interleaved rounds, after one warmup
   * round.
   */
  static double[] measureMedians(int roundCount, List<DoubleSupplier> measurements) {
    double[][] results = new double[measurements.size()][roundCount];
    for (int round = -1; round < roundCount; round++) {
      for (int i = 0; i < results.length; i++) {
        results[i][Math.max(0, round)] = measurements.get(i).getAsDouble();
      }
    }
    return Arrays.stream(results)
        .mapToDouble(samples -> Arrays.stream(samples).sorted().toArray()[roundCount / 2])
        .toArray();
  }

  static void sleep(Duration duration) {
    Uninterruptibles.sleepUninterruptibly(duration);
  }

  /** Polls {@code condition}, and throws if it is still false after {@code timeout}. */
  static void waitUntil(String description, Duration timeout, BooleanSupplier condition) {
    long deadlineNanos = System.nanoTime() + timeout.toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadlineNanos > 0) {
        throw new IllegalStateException(
            "timed out after " + timeout.toSeconds() + " s waiting until " + description);
      }
      sleep(Duration.ofMillis(20));
    }
  }

  /** Returns a table cell that says whether {@code targetRatio} was met; empty if it is 0. */
  static String formatVerdict(double targetRatio, boolean met) {
    return targetRatio == 0 ? "" : targetRatio + (met ? "x met" : "x **missed**");
  }

  @FormatMethod
  static void printLine(String format, Object... values) {
    System.out.println(formatString(format, values));
  }

  @FormatMethod
  static String formatString(String format, Object... values) {
    return String.format(Locale.ROOT, format, values);
  }
}
