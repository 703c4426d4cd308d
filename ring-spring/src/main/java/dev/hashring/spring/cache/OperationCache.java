package dev.hashring.spring.cache;

import dev.hashring.core.cache.CacheRead;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.cache.support.SimpleValueWrapper;

/**
 * The view of a cache for one annotation in one method invocation. Spring calls {@code get} and
 * {@code put} separately, and this object carries the lease from one to the other, on any thread.
 */
final class OperationCache extends NamedCache {
  private final CacheInvocation invocation;
  private final CacheOperation operation;

  /** Evaluates the key before Spring does. It returns null if that is impossible. */
  private final Supplier<@Nullable Object> keyPredictor;

  /** The transaction in which the method was invoked. */
  private final @Nullable TransactionBuffer callerTransaction;

  private final Map<String, CacheRead> misses = new ConcurrentHashMap<>();
  private volatile Map<String, CommitLease> commitLeases = Map.of();

  /** Repeats the operation's removal or clear, if it has made one. */
  private volatile @Nullable Runnable eviction;

  OperationCache(
      NamedCache cache,
      ReturnType returnType,
      CacheInvocation invocation,
      CacheOperation operation,
      Supplier<@Nullable Object> keyPredictor) {
    super(cache, returnType);
    this.invocation = invocation;
    this.operation = operation;
    this.keyPredictor = keyPredictor;
    callerTransaction = cache.findTransaction();
  }

  @Override
  public @Nullable ValueWrapper get(Object key) {
    return isCacheable()
        ? countLookup(readAndKeepMiss(namespace.encodeKey(key), findTransaction()))
        : super.get(key);
  }

  @Override
  public void put(Object key, @Nullable Object value) {
    if (!isCacheable()) {
      super.put(key, value);
      return;
    }
    String encodedKey = namespace.encodeKey(key);
    CacheRead miss = misses.remove(encodedKey);
    if (miss != null) {
      fill(encodedKey, miss, () -> new SimpleValueWrapper(value), invocation.isAsync());
    }
  }

  /** Spring calls this for {@code beforeInvocation}, and ignores the result. */
  @Override
  public boolean evictIfPresent(Object key) {
    String encodedKey = namespace.encodeKey(key);
    eviction = () -> namespace.remove(encodedKey);
    removeImmediately(encodedKey);
    namespace.metrics.removals.increment();
    return false;
  }

  @Override
  public boolean invalidate() {
    eviction = namespace::clear;
    return super.invalidate();
  }

  @Override
  public void clear() {
    eviction = namespace::clear;
    if (isOutsideCallerTransaction()) {
      super.invalidate();
    } else {
      super.clear();
    }
  }

  @Override
  @Nullable TransactionBuffer findTransaction() {
    TransactionBuffer current = super.findTransaction();
    return current == null ? callerTransaction : current;
  }

  /** Spring reads only the first cache of an asynchronous method, but puts into all of them. */
  @Override
  CompletableFuture<@Nullable ValueWrapper> readAsync(
      String key, @Nullable TransactionBuffer transaction) {

    Map<OperationCache, String> otherKeys = new HashMap<>();
    for (OperationCache other : invocation.getCaches()) {
      String otherKey = other.isCacheable() && !other.equals(this) ? other.predictKey() : null;
      if (otherKey != null) {
        otherKeys.put(other, otherKey);
      }
    }
    return namespace.readAsync(
        beginAsyncRead(),
        key,
        () -> {
          ValueWrapper hit = countLookup(readAndKeepMiss(key, transaction));
          if (hit == null) {
            otherKeys.forEach(
                (other, otherKey) -> other.readAndKeepMiss(otherKey, other.callerTransaction));
          }
          return hit;
        });
  }

  @Override
  CompletableFuture<Void> beginAsyncRead() {
    return invocation.beginAsyncRead();
  }

  @Override
  byte @Nullable [] encodeResult(@Nullable Object value) {
    return invocation.isResultUncacheable() ? null : super.encodeResult(value);
  }

  @Override
  void store(String key, byte[] value, Supplier<byte @Nullable []> encoder) {
    if (!isOutsideCallerTransaction()) {
      super.store(key, value, encoder);
      return;
    }
    CommitLease lease = commitLeases.get(key);
    if (lease
        != null) { // Otherwise the key has changed, and close() ends the predicted key's lease.
      commitLeases = Map.of();
    }
    if (lease == null || !lease.tryStore(value)) {
      removeImmediately(key);
    }
  }

  @Override
  void remove(String key) {
    eviction = () -> namespace.remove(key);
    if (isOutsideCallerTransaction()) {
      removeImmediately(key);
    } else {
      super.remove(key);
    }
  }

  boolean hasLease(String key) {
    return misses.containsKey(key);
  }

  /** Is called before the first commit of a transaction that began inside the method. */
  void prepareCommit() {
    String key =
        operation instanceof CachePutOperation && callerTransaction == null ? predictKey() : null;
    if (key != null) {
      commitLeases = Map.of(key, new CommitLease(namespace, key));
    }
  }

  /** Ends the leases that remain after an exception or {@code unless}. Idempotent. */
  void close() {
    misses.forEach(
        (key, miss) -> {
          if (misses.remove(key, miss)) {
            endMiss(key, miss, null, invocation.isAsync());
          }
        });
    if (invocation.hasCommitted()) {
      commitLeases.keySet().forEach(namespace::remove);
      if (operation instanceof CacheEvictOperation evict && evict.isBeforeInvocation()) {
        repeatEviction();
      }
    }
  }

  boolean hasEvicted() {
    return eviction != null;
  }

  void repeatEviction() {
    Runnable action = eviction;
    if (action != null) {
      action.run();
    }
  }

  private boolean isCacheable() {
    return operation instanceof CacheableOperation;
  }

  /** Returns whether the method may have committed independently of its caller. */
  private boolean isOutsideCallerTransaction() {
    return invocation.hasCommitted()
        || (callerTransaction != null && super.findTransaction() == null);
  }

  private @Nullable ValueWrapper readAndKeepMiss(
      String key, @Nullable TransactionBuffer transaction) {
    Lookup lookup = readForFill(key, transaction);
    if (lookup.miss() != null) {
      misses.putIfAbsent(key, lookup.miss());
      if (invocation.isClosed()) { // The subscriber cancelled during the read.
        close();
      }
    }
    return lookup.hit();
  }

  private @Nullable String predictKey() {
    try {
      Object key = keyPredictor.get();
      return key == null ? null : namespace.encodeKey(key);
    } catch (RuntimeException e) {
      return null; // Spring reports the error if it needs the key.
    }
  }
}
