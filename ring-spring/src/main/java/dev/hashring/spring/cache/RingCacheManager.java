package dev.hashring.spring.cache;

import dev.hashring.api.Node;
import dev.hashring.core.cache.RingCache;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;

/**
 * Spring's caches on one {@link RingCache}, each under its name as a prefix. A cache of any name is
 * created on first use. Thread-safe.
 *
 * <p>No call fails because a server does. Null is cached like any value. In a transaction, {@code
 * put}, {@code evict} and {@code clear} take effect for other callers when it completes. On a
 * thread that Reactor marks as non-blocking, a write is asynchronous, and later calls through this
 * manager are ordered after it.
 */
public final class RingCacheManager implements CacheManager, AutoCloseable {
  private final RingCache ringCache;
  private final CacheSerializer serializer;
  private final Function<String, @Nullable Duration> findTtl;
  private final CacheExecutors executors = new CacheExecutors();
  private final LeaseHistory leaseHistory = new LeaseHistory();
  private final Map<String, NamedCache> caches = new ConcurrentHashMap<>();
  private final List<Consumer<NamedCache>> listeners = new CopyOnWriteArrayList<>();

  /**
   * Creates a manager on a cache, which the caller must close.
   *
   * @param timesToLive by name in any letter case; other caches have that of {@code ringCache}
   * @throws IllegalArgumentException unless each TTL is positive and at most a million days
   */
  public RingCacheManager(
      RingCache ringCache, CacheSerializer serializer, Map<String, Duration> timesToLive) {
    this(ringCache, serializer, timesToLive.keySet(), copyTtls(timesToLive)::get);
  }

  RingCacheManager(
      RingCache ringCache,
      CacheSerializer serializer,
      Collection<String> initialCacheNames,
      Function<String, @Nullable Duration> findTtl) {
    this.ringCache = ringCache;
    this.serializer = serializer;
    this.findTtl = findTtl;
    initialCacheNames.forEach(this::getCache);
  }

  private static Map<String, Duration> copyTtls(Map<String, Duration> ttls) {
    ttls.values().forEach(Node::millisToLive);
    Map<String, Duration> copy = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    copy.putAll(ttls);
    return copy;
  }

  @Override
  public Cache getCache(String name) {
    NamedCache existing = caches.get(name);
    if (existing != null) {
      return existing;
    }
    NamedCache created =
        new NamedCache(
            new CacheNamespace(name, ringCache, findTtl.apply(name), executors, leaseHistory),
            serializer);
    existing = caches.putIfAbsent(name, created);
    if (existing != null) {
      return existing;
    }
    listeners.forEach(listener -> listener.accept(created));
    return created;
  }

  @Override
  public Collection<String> getCacheNames() {
    return Collections.unmodifiableSet(caches.keySet());
  }

  /** Waits for the asynchronous writes. */
  @Override
  public void close() {
    caches.values().forEach(cache -> cache.namespace.awaitWrites());
  }

  /** Passes each existing and future cache to {@code listener}, at least once. */
  void addCacheListener(Consumer<NamedCache> listener) {
    listeners.add(listener);
    caches.values().forEach(listener);
  }

  RingCache getRingCache() {
    return ringCache;
  }
}
