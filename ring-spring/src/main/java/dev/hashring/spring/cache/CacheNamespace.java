package dev.hashring.spring.cache;

import dev.hashring.core.cache.CacheRead;
import dev.hashring.core.cache.RingCache;
import dev.hashring.spring.cache.NamespaceMetrics.Operation;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The entries under one cache name in a {@link RingCache}, as encoded keys and bytes. Each call is
 * ordered after this process's asynchronous writes of its key. Thread-safe.
 */
final class CacheNamespace {
  final String name;
  final RingCache ringCache;
  final LeaseHistory leaseHistory;
  final NamespaceMetrics metrics = new NamespaceMetrics();

  private final String prefix;
  private final @Nullable Duration ttl;
  private final CacheExecutors executors;
  private final DeferredWrites deferredWrites;

  /** A null {@code ttl} selects that of {@code ringCache}. */
  CacheNamespace(
      String name,
      RingCache ringCache,
      @Nullable Duration ttl,
      CacheExecutors executors,
      LeaseHistory leaseHistory) {
    this.name = name;
    this.ringCache = ringCache;
    this.ttl = ttl;
    this.executors = executors;
    this.leaseHistory = leaseHistory;
    prefix = CacheKeys.encodePrefix(name);
    deferredWrites = new DeferredWrites(executors.writers);
  }

  String encodeKey(Object key) {
    return CacheKeys.encodeKey(prefix, key);
  }

  byte @Nullable [] read(String key) {
    awaitWrites(key);
    return metrics.measureCall(Operation.GET, () -> ringCache.get(key));
  }

  CacheRead readForFill(String key) {
    awaitWrites(key);
    return metrics.measureCall(Operation.GET, () -> ringCache.getForFill(key));
  }

  /** The recorded latency ends where {@code loader} starts, if it does. */
  byte @Nullable [] readOrLoad(String key, Supplier<byte @Nullable []> loader) {
    awaitWrites(key);
    long startNanos = System.nanoTime();
    AtomicBoolean isLoaded = new AtomicBoolean();
    Function<String, byte @Nullable []> load =
        unused -> {
          isLoaded.set(true);
          metrics.recordLatency(Operation.GET, startNanos);
          byte[] loaded = loader.get();
          countPut(loaded != null);
          return loaded;
        };
    byte[] value = ttl == null ? ringCache.get(key, load) : ringCache.get(key, ttl, load);
    if (!isLoaded.get()) {
      metrics.recordLatency(Operation.GET, startNanos);
    }
    return value;
  }

  /**
   * Runs {@code read} on a bounded pool after {@code start}, and the result's dependent stages on
   * an unbounded one.
   */
  <T extends @Nullable Object> CompletableFuture<T> readAsync(
      CompletableFuture<Void> start, String key, Supplier<T> read) {
    return start
        .thenCompose(unused -> deferredWrites.getCompletion(key))
        .thenApplyAsync(unused -> read.get(), executors.readers)
        .whenCompleteAsync((value, failure) -> {}, executors.callbacks);
  }

  /** As {@link #readAsync}, and always applies {@code next} on the unbounded pool. */
  <T, R extends @Nullable Object> CompletableFuture<R> readAndComposeAsync(
      CompletableFuture<Void> start,
      String key,
      Supplier<T> read,
      Function<T, CompletableFuture<R>> next) {
    return readAsync(start, key, read).thenComposeAsync(next, executors.callbacks);
  }

  /** Stores {@code value}, or removes {@code key} if that is null. */
  void write(String key, byte @Nullable [] value) {
    runWrite(
        key,
        () -> {
          long startNanos = System.nanoTime();
          if (value == null) {
            ringCache.remove(key);
          } else if (ttl == null) {
            ringCache.put(key, value);
          } else {
            ringCache.put(key, value, ttl);
          }
          metrics.recordLatency(value == null ? Operation.EVICT : Operation.PUT, startNanos);
          countPut(value != null);
        });
  }

  void remove(String key) {
    write(key, null);
  }

  /** Blocks on any thread. */
  void removeAll(Collection<String> keys) {
    if (!keys.isEmpty()) {
      keys.forEach(this::awaitWrites);
      long startNanos = System.nanoTime();
      ringCache.removeAll(keys);
      metrics.recordLatency(Operation.EVICT, startNanos);
    }
  }

  /** Blocks on any thread. */
  boolean putIfAbsent(String key, byte[] value) {
    awaitWrites(key);
    return countPut(
        metrics.measureCall(
            Operation.PUT,
            () ->
                ttl == null
                    ? ringCache.putIfAbsent(key, value)
                    : ringCache.putIfAbsent(key, value, ttl)));
  }

  /** Fills the lease of {@code miss}, or releases it if {@code value} is null. Always blocks. */
  boolean fill(CacheRead miss, byte @Nullable [] value) {
    if (value == null) {
      miss.cancel();
      return false;
    }
    return countPut(
        metrics.measureCall(
            Operation.PUT, () -> ttl == null ? miss.fill(value) : miss.fill(value, ttl)));
  }

  void clear() {
    Runnable clear =
        () -> {
          long startNanos = System.nanoTime();
          ringCache.clear(prefix);
          metrics.recordLatency(Operation.CLEAR, startNanos);
        };
    if (CacheExecutors.isEventLoop()) {
      deferredWrites.addClear(clear);
    } else {
      awaitWrites();
      clear.run();
    }
  }

  /** Runs {@code write} now, or asynchronously if the current thread must not block. */
  void runWrite(String key, Runnable write) {
    if (CacheExecutors.isEventLoop()) {
      runWriteAsync(key, write);
    } else {
      awaitWrites(key);
      write.run();
    }
  }

  void runWriteAsync(String key, Runnable write) {
    deferredWrites.add(key, write);
  }

  void awaitWrites() {
    deferredWrites.getCompletionOfAll().join();
  }

  private void awaitWrites(String key) {
    deferredWrites.getCompletion(key).join();
  }

  private boolean countPut(boolean isStored) {
    if (isStored) {
      metrics.puts.increment();
    }
    return isStored;
  }
}
