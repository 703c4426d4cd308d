package dev.hashring.cli;

import static java.util.Objects.requireNonNull;

import dev.hashring.cli.io.LineReader;
import dev.hashring.core.ConsistentHash;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Estimates lookup latency, using the first keys of a key file as the sample. */
final class LookupTimer {
  // With these limits, timing a ring takes a fraction of a second.
  private static final int MAX_KEY_COUNT = 10_000;
  private static final int MAX_SAMPLE_BYTES = 1 << 20;
  private static final int ROUND_COUNT = 15;

  /** A round with fewer lookups is too short for the clock's resolution. */
  private static final int MIN_LOOKUPS_PER_ROUND = 1000;

  private final List<String> keys = new ArrayList<>();
  private long sampleBytes;

  /** Adds {@code key} to the sample unless it is full. Returns true, so that reading continues. */
  boolean sampleKey(LineReader key) {
    if (keys.size() < MAX_KEY_COUNT && sampleBytes < MAX_SAMPLE_BYTES) {
      keys.add(key.getString());
      sampleBytes += key.getLength();
    }
    return true;
  }

  /** Returns nanoseconds per lookup for each ring. An empty sample defaults to synthetic keys. */
  double[] measureLookupNanos(List<? extends ConsistentHash<?>> rings) {
    if (keys.isEmpty()) {
      IntStream.range(0, MAX_KEY_COUNT).forEach(i -> keys.add("key" + i));
    }
    rings.forEach(this::measureFastestRound); // Warms up the JIT equally for every ring.
    return rings.stream().mapToDouble(this::measureFastestRound).toArray();
  }

  private double measureFastestRound(ConsistentHash<?> ring) {
    int repeatCount = Math.max(1, MIN_LOOKUPS_PER_ROUND / keys.size());
    long minNanos = Long.MAX_VALUE;
    for (int round = 0; round < ROUND_COUNT; round++) {
      long startNanos = System.nanoTime();
      for (int i = 0; i < repeatCount; i++) {
        keys.forEach(key -> requireNonNull(ring.locate(key)));
      }
      minNanos = Math.min(minNanos, System.nanoTime() - startNanos);
    }
    return (double) minNanos / repeatCount / keys.size();
  }
}
