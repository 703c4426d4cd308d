package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.sleep;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;

/**
 * Detects outages that a soak has not injected. On an overloaded host, servers and proxies stall
 * for longer than a client's timeout. This probes a server that gets no faults, without Ring.
 */
final class StallMonitor implements AutoCloseable {
  private static final Duration PROBE_INTERVAL = Duration.ofMillis(50);

  /** A client's call also passes through a proxy, so it is slower than a probe. */
  private static final Duration MAX_DELAY = Duration.ofMillis(CacheClient.TIMEOUT_MILLIS / 2);

  private final CompletableFuture<Void> worker;
  private volatile boolean stopped;

  /** Passes the start time of each slow {@code probe} to {@code onStall}, once it has returned. */
  StallMonitor(Runnable probe, LongConsumer onStall) {
    probe.run(); // Loads classes.
    worker =
        CompletableFuture.runAsync(() -> runProbes(probe, onStall), LoadGenerator.PLATFORM_THREADS);
  }

  @Override
  public void close() {
    stopped = true;
    worker.join();
  }

  private void runProbes(Runnable probe, LongConsumer onStall) {
    while (!stopped) {
      long startNanos = System.nanoTime();
      sleep(PROBE_INTERVAL);
      probe.run();
      if (System.nanoTime() - startNanos > PROBE_INTERVAL.plus(MAX_DELAY).toNanos()) {
        onStall.accept(startNanos);
      }
    }
  }
}
