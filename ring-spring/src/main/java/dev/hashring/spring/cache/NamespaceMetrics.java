package dev.hashring.spring.cache;

import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/** The measurements of one named cache, independent of Micrometer. Thread-safe. */
final class NamespaceMetrics {
  enum Operation {
    GET,
    PUT,
    EVICT,
    CLEAR
  }

  interface LatencyListener {
    void recordLatency(Operation operation, long nanos);
  }

  final LongAdder hits = new LongAdder();
  final LongAdder misses = new LongAdder();
  final LongAdder puts = new LongAdder();
  final LongAdder removals = new LongAdder();
  final LongAdder unreadableEntries = new LongAdder();
  final Set<LatencyListener> latencyListeners = new CopyOnWriteArraySet<>();

  /** Records an operation that began at {@code startNanos} and has just ended. */
  void recordLatency(Operation operation, long startNanos) {
    for (LatencyListener listener : latencyListeners) {
      listener.recordLatency(operation, System.nanoTime() - startNanos);
    }
  }

  <T> T measureCall(Operation operation, Supplier<T> call) {
    long startNanos = System.nanoTime();
    T result = call.get();
    recordLatency(operation, startNanos);
    return result;
  }
}
