package dev.hashring.bench;

import static dev.hashring.bench.CacheReport.VALUE;
import static dev.hashring.bench.LoadGenerator.PLATFORM_THREADS;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/** Background traffic on uniformly random keys: nine reads with a loader for each put. */
final class CacheWorkload implements AutoCloseable {
  /** A call that takes half of the timeout has been waiting for a server. */
  private static final long BLOCKED_NANOS =
      Duration.ofMillis(CacheClient.TIMEOUT_MILLIS / 2).toNanos();

  /** The calls that ended in an interval. A read that throws is a miss. */
  record Sample(
      long callCount, long readCount, long hitCount, long errorCount, long maxLatencyNanos) {
    double getHitRate() {
      return (double) hitCount / Math.max(1, readCount);
    }

    boolean hasBlockedCall() {
      return maxLatencyNanos >= BLOCKED_NANOS;
    }
  }

  private final LongAdder callCount = new LongAdder();
  private final LongAdder readCount = new LongAdder();
  private final LongAdder hitCount = new LongAdder();
  private final LongAdder errorCount = new LongAdder();
  private final LongAccumulator maxLatencyNanos = new LongAccumulator(Math::max, 0);
  private final List<CompletableFuture<Void>> workers;
  private volatile boolean stopped;

  /** Starts one thread for each element of {@code clients}. */
  CacheWorkload(List<CacheClient> clients, List<String> keys, Duration thinkTime) {
    workers =
        clients.stream()
            .map(
                client ->
                    CompletableFuture.runAsync(
                        () -> runWorker(client, keys, thinkTime), PLATFORM_THREADS))
            .toList();
  }

  /** Blocks for {@code duration}, and returns what happened meanwhile. */
  Sample takeSample(Duration duration) {
    resetCounters();
    BenchmarkReports.sleep(duration);
    return resetCounters();
  }

  /** Stops the threads, and leaves the clients open. */
  @Override
  public void close() {
    stopped = true;
    workers.forEach(CompletableFuture::join);
  }

  private Sample resetCounters() {
    return new Sample(
        callCount.sumThenReset(),
        readCount.sumThenReset(),
        hitCount.sumThenReset(),
        errorCount.sumThenReset(),
        maxLatencyNanos.getThenReset());
  }

  private void runWorker(CacheClient client, List<String> keys, Duration thinkTime) {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    while (!stopped) {
      String key = keys.get(random.nextInt(keys.size()));
      boolean isRead = random.nextInt(10) > 0;
      long startNanos = System.nanoTime();
      try {
        if (isRead) {
          boolean[] isLoaded = {false};
          client.getOrLoad(
              key,
              unusedKey -> {
                isLoaded[0] = true;
                return VALUE;
              });
          hitCount.add(isLoaded[0] ? 0 : 1);
        } else {
          client.put(key, VALUE);
        }
        callCount.increment();
      } catch (Exception e) {
        errorCount.increment();
      }
      readCount.add(isRead ? 1 : 0);
      maxLatencyNanos.accumulate(System.nanoTime() - startNanos);
      LockSupport.parkNanos(thinkTime.toNanos());
    }
  }
}
