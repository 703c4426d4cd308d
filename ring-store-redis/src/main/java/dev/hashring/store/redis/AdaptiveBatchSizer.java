package dev.hashring.store.redis;

import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/**
 * Chooses the batch size of scans and migrations. A batch blocks the server's other clients, so
 * unless the server is idle, a batch takes no longer than a few round trips. Thread-safe.
 */
final class AdaptiveBatchSizer {
  private static final int MIN_BATCH_SIZE = 32;
  private static final int MAX_BATCH_SIZE = 500;

  /** A batch has one key per this much round-trip time. An import takes two or three times this. */
  private static final long ROUND_TRIP_NANOS_PER_KEY = 1_500;

  private static final long SAMPLE_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  /** A server is idle after this many consecutive samples without a client's call. */
  private static final int IDLE_SAMPLE_THRESHOLD = 4;

  private final RedisServerClient client;
  private final ReentrantLock sampleLock = new ReentrantLock();
  private volatile int idleSampleCount;

  // Guarded by sampleLock.
  private long nextSampleNanos = System.nanoTime();
  private List<Long> lastClientCallCounts = List.of();

  AdaptiveBatchSizer(RedisServerClient client) {
    this.client = client;
  }

  /** Returns the number of keys for the next batch. Queries the server if a sample is due. */
  int computeBatchSize() {
    if (sampleLock.tryLock()) {
      try {
        sampleIfDue();
      } finally {
        sampleLock.unlock();
      }
    }
    long busySize =
        Math.max(
            MIN_BATCH_SIZE, client.transport.getMinRoundTripNanos() / ROUND_TRIP_NANOS_PER_KEY);
    boolean isIdle = idleSampleCount == IDLE_SAMPLE_THRESHOLD;
    return isIdle ? MAX_BATCH_SIZE : (int) Math.min(MAX_BATCH_SIZE, busySize);
  }

  /** Detects clients by commands that a migration does not run on its source server. */
  private void sampleIfDue() {
    if (System.nanoTime() - nextSampleNanos >= 0) {
      Map<String, Long> counts = client.readInfo("commandstats").getCallCounts();
      List<Long> clientCallCounts =
          Stream.of("mget", "set", "incrby").map(name -> counts.getOrDefault(name, 0L)).toList();
      // A proxy may report no counts, and its server is then never considered idle.
      boolean isIdle = !counts.isEmpty() && clientCallCounts.equals(lastClientCallCounts);
      idleSampleCount = isIdle ? Math.min(IDLE_SAMPLE_THRESHOLD, idleSampleCount + 1) : 0;
      lastClientCallCounts = clientCallCounts;
      nextSampleNanos = System.nanoTime() + SAMPLE_INTERVAL_NANOS;
    }
  }
}
