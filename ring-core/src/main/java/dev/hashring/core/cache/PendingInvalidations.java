package dev.hashring.core.cache;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The writes that some server has not acknowledged. Their keys miss in this process until a retry
 * succeeds. Thread-safe.
 */
final class PendingInvalidations {
  private static final int MAX_PREFIXES = 256;
  private static final int ENTRY_OVERHEAD_BYTES = 160;

  /** One pending write. Compared by identity, so that a retry never acknowledges a later one. */
  static final class Invalidation {
    /** The value of a put that some replicas stored, and which may therefore stay. */
    final byte @Nullable [] value;

    /** The servers on which a put may still arrive. */
    final Set<Long> latePutIds;

    /** The server that failed, for statistics. */
    final @Nullable CacheServer server;

    Invalidation(byte @Nullable [] value, Set<Long> latePutIds, @Nullable CacheServer server) {
      this.value = value;
      this.latePutIds = latePutIds;
      this.server = server;
    }

    static Invalidation create(@Nullable CacheServer server) {
      return new Invalidation(null, Set.of(), server);
    }
  }

  private final long maxBytes;
  private final Map<String, Invalidation> keys = new ConcurrentHashMap<>();
  private final Map<String, Invalidation> prefixes = new ConcurrentHashMap<>();
  private volatile long usedBytes;

  PendingInvalidations(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  /** Returns an invalidation that covers {@code key}, or null. */
  @Nullable Invalidation findCovering(String key) {
    // The key is read first, because collapsing adds the empty prefix before it drops the keys.
    Invalidation exact = getForKey(key);
    if (!prefixes.isEmpty()) {
      for (Map.Entry<String, Invalidation> prefix : prefixes.entrySet()) {
        if (key.startsWith(prefix.getKey())) {
          return prefix.getValue();
        }
      }
    }
    return exact;
  }

  @Nullable Invalidation getForKey(String key) {
    return keys.get(key);
  }

  /** Replaces the invalidation of {@code key}, and keeps the earlier one's late puts. */
  synchronized void addKey(String key, Invalidation invalidation) {
    Invalidation previous = keys.get(key);
    Set<Long> latePutIds = new TreeSet<>(invalidation.latePutIds);
    if (previous != null) {
      latePutIds.addAll(previous.latePutIds);
      usedBytes -= estimateBytes(key, previous);
    }
    byte[] value = invalidation.value;
    boolean keepsValue = value != null && usedBytes + value.length < maxBytes / 2;
    Invalidation next =
        new Invalidation(
            keepsValue ? requireNonNull(value).clone() : null,
            latePutIds.isEmpty() ? Set.of() : latePutIds,
            invalidation.server);
    keys.put(key, next);
    usedBytes += estimateBytes(key, next);
  }

  synchronized void addPrefix(String prefix, Invalidation invalidation) {
    prefixes.put(prefix, invalidation);
  }

  synchronized void acknowledgeKey(String key, Invalidation invalidation) {
    if (keys.remove(key, invalidation)) {
      usedBytes -= estimateBytes(key, invalidation);
    }
  }

  synchronized void acknowledgePrefix(String prefix, Invalidation invalidation) {
    prefixes.remove(prefix, invalidation);
  }

  /** Replaces all invalidations with one of the empty prefix, and returns that. */
  synchronized Invalidation collapse() {
    Invalidation everything = Invalidation.create(null);
    prefixes.put("", everything);
    prefixes.keySet().removeIf(prefix -> !prefix.isEmpty());
    keys.clear();
    usedBytes = 0;
    return everything;
  }

  Map<String, Invalidation> copyKeys() {
    return new LinkedHashMap<>(keys);
  }

  Map<String, Invalidation> copyPrefixes() {
    return new LinkedHashMap<>(prefixes);
  }

  boolean isFull() {
    return usedBytes > maxBytes || prefixes.size() > MAX_PREFIXES;
  }

  int size() {
    return keys.size() + prefixes.size();
  }

  /** Counts the invalidations by the server that failed. */
  Map<CacheServer, Long> countByServer() {
    return Stream.concat(keys.values().stream(), prefixes.values().stream())
        .map(invalidation -> invalidation.server)
        .filter(Objects::nonNull)
        .collect(groupingBy(server -> server, Collectors.counting()));
  }

  private static long estimateBytes(String key, Invalidation invalidation) {
    return ENTRY_OVERHEAD_BYTES
        + 2L * key.length()
        + (invalidation.value == null ? 0 : invalidation.value.length);
  }
}
