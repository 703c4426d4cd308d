package dev.hashring.core.cache;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Counts events for one server, or for the whole cache. Thread-safe. */
final class CacheCounters {
  enum Event {
    HIT,
    MISS,
    FAILURE,
    EJECTION,
    LOAD,
    REJECTED_FILL,
    WARMUP_COPY
  }

  private final Map<Event, LongAdder> counts = new EnumMap<>(Event.class);
  private final @Nullable CacheCounters total;

  /** Creates counters that also add to {@code total}, which outlives a removed server. */
  CacheCounters(@Nullable CacheCounters total) {
    this.total = total;
    for (Event event : Event.values()) {
      counts.put(event, new LongAdder());
    }
  }

  void increment(Event event) {
    add(event, 1);
  }

  void add(Event event, long count) {
    requireNonNull(counts.get(event)).add(count);
    if (total != null) {
      total.add(event, count);
    }
  }

  long getCount(Event event) {
    return requireNonNull(counts.get(event)).sum();
  }
}
