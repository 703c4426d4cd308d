package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.measureMedians;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;

/** A closed-loop load generator: each thread repeats an operation with no delay between calls. */
final class LoadGenerator {
  /** Starts a new platform thread for each task. */
  static final Executor PLATFORM_THREADS = task -> new Thread(task).start();

  /** The operation under load. */
  interface Operation {
    /**
     * Returns whether the call succeeded. {@code sequenceNumber} counts each thread's calls from 1.
     */
    boolean execute(int sequenceNumber) throws Exception;
  }

  private LoadGenerator() {}

  /**
   * Runs {@code operation} on {@code threadCount} threads for {@code duration}, and returns the
   * successes per second.
   */
  static double measureThroughput(int threadCount, Duration duration, Operation operation) {
    return measureThroughput(threadCount, duration, operation, PLATFORM_THREADS);
  }

  /** As {@link #measureThroughput(int, Duration, Operation)}, on threads from {@code executor}. */
  static double measureThroughput(
      int threadCount, Duration duration, Operation operation, Executor executor) {
    LongAdder successCount = new LongAdder();
    CompletableFuture<Long> startNanos = new CompletableFuture<>();
    Runnable worker =
        () -> {
          try {
            long deadlineNanos = startNanos.join() + duration.toNanos();
            for (int i = 1; System.nanoTime() - deadlineNanos < 0; i++) {
              successCount.add(operation.execute(i) ? 1 : 0);
            }
          } catch (Exception e) {
            throw new IllegalStateException(e);
          }
        };
    List<CompletableFuture<Void>> workers =
        Stream.generate(() -> CompletableFuture.runAsync(worker, executor))
            .limit(threadCount)
            .toList();
    startNanos.complete(System.nanoTime());
    workers.forEach(CompletableFuture::join);
    return successCount.sum() * 1e9 / (double) (System.nanoTime() - startNanos.join());
  }

  /** Returns the median throughput of each of {@code operations} over interleaved rounds. */
  static double[] measureMedianThroughputs(
      int roundCount, int threadCount, Duration duration, List<Operation> operations) {
    return measureMedianThroughputs(
        roundCount, threadCount, duration, operations, PLATFORM_THREADS);
  }

  static double[] measureMedianThroughputs(
      int roundCount,
      int threadCount,
      Duration duration,
      List<Operation> operations,
      Executor executor) {
    return measureMedians(
        roundCount,
        operations.stream()
            .<DoubleSupplier>map(
                operation -> () -> measureThroughput(threadCount, duration, operation, executor))
            .toList());
  }
}
