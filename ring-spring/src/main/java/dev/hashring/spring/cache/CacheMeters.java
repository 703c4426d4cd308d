package dev.hashring.spring.cache;

import static java.util.Objects.requireNonNull;

import dev.hashring.spring.cache.NamespaceMetrics.Operation;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.cache.CacheMeterBinder;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Micrometer's meters of one cache, with the tags that Boot gives those of other providers. */
final class CacheMeters extends CacheMeterBinder<NamedCache> {
  /** A record, so that binding a cache twice to one registry adds one listener. */
  private record LatencyTimers(Map<Operation, Timer> timers)
      implements NamespaceMetrics.LatencyListener {
    @Override
    public void recordLatency(Operation operation, long nanos) {
      requireNonNull(timers.get(operation)).record(nanos, TimeUnit.NANOSECONDS);
    }
  }

  private final NamespaceMetrics metrics;

  CacheMeters(NamedCache cache, Tags tags) {
    super(cache, cache.getName(), tags.and("name", cache.getName()));
    metrics = cache.namespace.metrics;
  }

  @Override
  protected @Nullable Long size() {
    return null;
  }

  @Override
  protected long hitCount() {
    return metrics.hits.sum();
  }

  @Override
  protected Long missCount() {
    return metrics.misses.sum();
  }

  /** The servers do not report their evictions by cache. */
  @Override
  protected @Nullable Long evictionCount() {
    return null;
  }

  @Override
  protected long putCount() {
    return metrics.puts.sum();
  }

  @Override
  protected void bindImplementationSpecificMetrics(MeterRegistry registry) {
    FunctionCounter.builder("cache.removals", metrics.removals, LongAdder::doubleValue)
        .tags(getTagsWithCacheName())
        .description("Cache removals")
        .register(registry);
    FunctionCounter.builder(
            "ring.cache.unreadable", metrics.unreadableEntries, LongAdder::doubleValue)
        .tags(getTagsWithCacheName())
        .description("Entries that were found and could not be read")
        .register(registry);
    Map<Operation, Timer> timers = new EnumMap<>(Operation.class);
    for (Operation operation : Operation.values()) {
      timers.put(
          operation,
          Timer.builder("ring.cache.latency")
              .tags(getTagsWithCacheName())
              .tag("operation", operation.name().toLowerCase(Locale.ROOT))
              .description("Duration of calls to the servers, without serialization or loading")
              .register(registry));
    }
    metrics.latencyListeners.add(new LatencyTimers(timers));
  }
}
