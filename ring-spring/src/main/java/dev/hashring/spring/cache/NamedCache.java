package dev.hashring.spring.cache;

import dev.hashring.core.cache.CacheRead;
import dev.hashring.core.cache.RingCache;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.util.ClassUtils;

/**
 * Implements Spring's {@link Cache} on a {@link CacheNamespace}, with transactions. Thread-safe.
 */
sealed class NamedCache implements Cache permits OperationCache {
  private static final int MAX_PUT_IF_ABSENT_ATTEMPTS = 3;
  static final boolean HAS_TRANSACTIONS =
      ClassUtils.isPresent(
          "org.springframework.transaction.support.TransactionSynchronization",
          NamedCache.class.getClassLoader());

  /** A hit, or a miss that must be ended. A key that the transaction has evicted has neither. */
  record Lookup(@Nullable ValueWrapper hit, @Nullable CacheRead miss) {}

  final CacheNamespace namespace;
  private final CachedValueCodec codec;
  private final SharedAsyncLoads asyncLoads;
  private final @Nullable ReturnType returnType;

  NamedCache(CacheNamespace namespace, CacheSerializer serializer) {
    this.namespace = namespace;
    codec = new CachedValueCodec(namespace, serializer);
    asyncLoads = new SharedAsyncLoads(namespace);
    returnType = null;
  }

  /** Creates a view of {@code cache}, in which an entry that is no {@code returnType} is a miss. */
  NamedCache(NamedCache cache, ReturnType returnType) {
    namespace = cache.namespace;
    codec = cache.codec;
    asyncLoads = cache.asyncLoads;
    this.returnType = returnType;
  }

  @Override
  public String getName() {
    return namespace.name;
  }

  @Override
  public RingCache getNativeCache() {
    return namespace.ringCache;
  }

  @Override
  public @Nullable ValueWrapper get(Object key) {
    return countLookup(read(namespace.encodeKey(key), findTransaction()));
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
    ValueWrapper hit = get(key);
    Object value = hit == null ? null : hit.get();
    if (value != null && type != null && !ClassUtils.isAssignableValue(type, value)) {
      throw new IllegalStateException(
          "the cached value is a " + value.getClass().getName() + ", not a " + type.getName());
    }
    return (T) value;
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> @Nullable T get(Object key, Callable<T> valueLoader) {
    String encodedKey = namespace.encodeKey(key);
    TransactionBuffer transaction = findTransaction();
    Supplier<ValueWrapper> loader =
        () -> {
          try {
            return new SimpleValueWrapper(valueLoader.call());
          } catch (Exception e) {
            throw new ValueRetrievalException(key, valueLoader, e);
          }
        };
    // A shared load would wait for the lease of a method that is on this thread's stack.
    boolean isShared =
        (transaction == null || transaction.canShareLoad(encodedKey))
            && !isAfterCompletion()
            && !CacheInvocation.isLeasedByCurrentThread(encodedKey);
    ValueWrapper result = null;
    if (isShared) {
      result =
          transaction == null
              ? loadShared(encodedKey, loader, () -> true)
              : loadInReadOnlyTransaction(encodedKey, loader, transaction);
    }
    return (T) (result == null ? loadUnshared(encodedKey, loader, transaction) : result).get();
  }

  @Override
  public @Nullable CompletableFuture<@Nullable ValueWrapper> retrieve(Object key) {
    String encodedKey = namespace.encodeKey(key);
    TransactionBuffer transaction = findTransaction();
    if (transaction != null && transaction.hasWrite(encodedKey)) {
      // After an immediate miss, Spring invokes the method in the transaction's thread.
      ValueWrapper hit = countLookup(read(encodedKey, transaction));
      return hit == null ? null : CompletableFuture.completedFuture(hit);
    }
    return readAsync(encodedKey, transaction);
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> valueLoader) {
    String encodedKey = namespace.encodeKey(key);
    TransactionBuffer transaction = findTransaction();
    Supplier<CompletableFuture<@Nullable Object>> loader =
        () -> (CompletableFuture<@Nullable Object>) valueLoader.get();
    Function<Lookup, CompletableFuture<@Nullable Object>> getOrLoad =
        lookup -> {
          ValueWrapper hit = countLookup(lookup.hit);
          if (hit != null) {
            return CompletableFuture.completedFuture(hit.get());
          }
          return lookup.miss == null
              ? loader.get()
              : asyncLoads.joinOrStart(encodedKey, lookup.miss, loader, this::encodeResult);
        };
    // A shared load never runs in this thread, where it could read uncommitted data.
    CompletableFuture<@Nullable Object> result =
        transaction != null && transaction.hasWrite(encodedKey)
            ? CompletableFuture.completedFuture(readForFill(encodedKey, transaction))
                .thenCompose(getOrLoad)
            : namespace.readAndComposeAsync(
                beginAsyncRead(), encodedKey, () -> readForFill(encodedKey, null), getOrLoad);
    // This stage keeps a caller's cancellation from skipping the one that ends the lease.
    return result.thenApply(value -> (T) value);
  }

  @Override
  public void put(Object key, @Nullable Object value) {
    String encodedKey = namespace.encodeKey(key);
    byte[] bytes = null;
    try {
      bytes = encodeResult(value);
    } finally {
      if (bytes == null) {
        remove(encodedKey);
      } else {
        store(encodedKey, bytes, () -> codec.encode(value));
      }
    }
  }

  /** Is atomic and immediate, also in a transaction, unless that has written {@code key}. */
  @Override
  public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
    String encodedKey = namespace.encodeKey(key);
    TransactionBuffer transaction = findTransaction();
    byte[] bytes = codec.encode(value);
    if (bytes == null || (transaction != null && transaction.hasWrite(encodedKey))) {
      ValueWrapper existing = read(encodedKey, transaction);
      if (existing == null && bytes != null) {
        store(encodedKey, bytes, () -> codec.encode(value));
      }
      return existing;
    }
    for (int attempt = 0; attempt < MAX_PUT_IF_ABSENT_ATTEMPTS; attempt++) {
      if (namespace.putIfAbsent(encodedKey, bytes)) {
        if (transaction != null) {
          transaction.addRemovalOnRollback(encodedKey);
        }
        return null;
      }
      byte[] existingBytes = namespace.read(encodedKey);
      ValueWrapper existing = decode(existingBytes);
      if (existing != null) {
        return existing;
      } else if (existingBytes != null) {
        namespace.remove(encodedKey);
      }
    }
    return null; // The server is failing, which is equivalent to an immediate eviction.
  }

  @Override
  public void evict(Object key) {
    remove(namespace.encodeKey(key));
    namespace.metrics.removals.increment();
  }

  /** Returns false on an event loop, which cannot wait for the server's response. */
  @Override
  public boolean evictIfPresent(Object key) {
    String encodedKey = namespace.encodeKey(key);
    boolean wasPresent =
        !CacheExecutors.isEventLoop() && read(encodedKey, findTransaction()) != null;
    removeImmediately(encodedKey);
    namespace.metrics.removals.increment();
    return wasPresent;
  }

  @Override
  public void clear() {
    TransactionBuffer transaction = findTransaction();
    if (transaction == null) {
      namespace.clear();
    } else {
      transaction.addClear();
    }
  }

  @Override
  public boolean invalidate() {
    namespace.clear();
    TransactionBuffer transaction = findTransaction();
    if (transaction != null) {
      transaction.addClear();
    }
    return false;
  }

  @Nullable TransactionBuffer findTransaction() {
    return HAS_TRANSACTIONS ? BufferSynchronization.findBuffer(namespace) : null;
  }

  CompletableFuture<@Nullable ValueWrapper> readAsync(
      String key, @Nullable TransactionBuffer transaction) {
    return namespace.readAsync(beginAsyncRead(), key, () -> countLookup(read(key, transaction)));
  }

  /** Returns a future that completes when an asynchronous read may call the server. */
  CompletableFuture<Void> beginAsyncRead() {
    return CompletableFuture.completedFuture(null);
  }

  /** Returns null if {@code value} must not be cached. */
  byte @Nullable [] encodeResult(@Nullable Object value) {
    return codec.encode(value);
  }

  /** {@code encoder} serializes the object of {@code value} again. */
  void store(String key, byte[] value, Supplier<byte @Nullable []> encoder) {
    TransactionBuffer transaction = findTransaction();
    if (transaction == null) {
      namespace.write(key, value);
    } else {
      transaction.addPut(key, value, encoder);
    }
  }

  void remove(String key) {
    TransactionBuffer transaction = findTransaction();
    if (transaction == null) {
      namespace.remove(key);
    } else {
      transaction.addRemoval(key);
    }
  }

  /** Removes {@code key} now, and again when the transaction completes. */
  final void removeImmediately(String key) {
    namespace.remove(key);
    TransactionBuffer transaction = findTransaction();
    if (transaction != null) {
      transaction.addRemoval(key);
    }
  }

  final Lookup readForFill(String key, @Nullable TransactionBuffer transaction) {
    if (transaction != null && transaction.hasWrite(key)) {
      return new Lookup(decode(transaction.findPutValue(key)), null);
    }
    CacheRead read = namespace.readForFill(key);
    byte[] bytes = read.value();
    ValueWrapper hit =
        decode(
            bytes == null && transaction != null ? transaction.findLoadedValue(key, read) : bytes);
    if (hit == null && bytes != null) {
      namespace.remove(key); // An unreadable entry occupies the key, so there is no lease.
      read = namespace.readForFill(key);
    }
    if (isAfterCompletion() || (transaction != null && !transaction.canFill(read))) {
      read.retainLease(); // Nobody waits for this load, and a later transaction may fill the key.
    }
    return new Lookup(hit, hit == null ? read : null);
  }

  /** Ends {@code miss} with the value of {@code loader}, also if that or the serializer throws. */
  final ValueWrapper fill(
      String key, CacheRead miss, Supplier<ValueWrapper> loader, boolean isAsync) {
    byte[] bytes = null;
    try {
      ValueWrapper loaded = loader.get();
      bytes = encodeResult(loaded.get());
      return loaded;
    } finally {
      endMiss(key, miss, bytes, isAsync);
    }
  }

  /** Stores {@code value} under the lease of {@code miss}, or releases that if it is null. */
  final void endMiss(String key, CacheRead miss, byte @Nullable [] value, boolean isAsync) {
    TransactionBuffer transaction = value == null ? null : findTransaction();
    if (value != null && transaction != null) {
      transaction.addFill(key, miss, value);
    } else if (isAsync) {
      namespace.runWriteAsync(key, () -> namespace.fill(miss, value));
    } else {
      namespace.runWrite(key, () -> namespace.fill(miss, value));
    }
  }

  final @Nullable ValueWrapper countLookup(@Nullable ValueWrapper hit) {
    (hit == null ? namespace.metrics.misses : namespace.metrics.hits).increment();
    return hit;
  }

  private @Nullable ValueWrapper read(String key, @Nullable TransactionBuffer transaction) {
    if (transaction == null || !(transaction.hasWrite(key) || transaction.hasFill(key))) {
      return decode(namespace.read(key));
    }
    Lookup lookup = readForFill(key, transaction);
    if (lookup.miss != null) {
      lookup.miss.cancel();
    }
    return lookup.hit;
  }

  /**
   * Returns null if the entry is unreadable, or another caller's value is uncacheable. The caller
   * that runs {@code loader} gets its result instead of a copy, and the others count as hits. Its
   * result is neither stored nor shared unless {@code canFill} holds after the load.
   */
  private @Nullable ValueWrapper loadShared(
      String key, Supplier<ValueWrapper> loader, BooleanSupplier canFill) {
    AtomicReference<@Nullable ValueWrapper> loaded = new AtomicReference<>();
    byte[] bytes =
        namespace.readOrLoad(
            key,
            () -> {
              namespace.metrics.misses.increment();
              ValueWrapper result = loader.get();
              loaded.set(result);
              return canFill.getAsBoolean() ? encodeResult(result.get()) : null;
            });
    if (loaded.get() != null) {
      return loaded.get();
    }
    ValueWrapper hit = decode(bytes);
    if (hit == null && bytes != null) {
      namespace.remove(key);
    }
    return hit == null ? null : countLookup(hit);
  }

  /** As {@link #loadShared}, but shares only a load whose lease precedes {@code transaction}. */
  private @Nullable ValueWrapper loadInReadOnlyTransaction(
      String key, Supplier<ValueWrapper> loader, TransactionBuffer transaction) {
    Lookup lookup = readForFill(key, transaction);
    if (lookup.miss == null || !transaction.canFill(lookup.miss)) {
      return getOrLoad(key, lookup, loader);
    }
    // The shared load reads again, and has another lease if the key was written in between.
    return loadShared(
        key,
        loader,
        () -> {
          CacheRead miss = readForFill(key, transaction).miss;
          return miss != null && transaction.canFill(miss);
        });
  }

  private ValueWrapper loadUnshared(
      String key, Supplier<ValueWrapper> loader, @Nullable TransactionBuffer transaction) {
    return getOrLoad(key, readForFill(key, transaction), loader);
  }

  private ValueWrapper getOrLoad(String key, Lookup lookup, Supplier<ValueWrapper> loader) {
    ValueWrapper hit = countLookup(lookup.hit);
    if (hit != null) {
      return hit;
    }
    return lookup.miss == null
        ? loader.get()
        : fill(key, lookup.miss, loader, /* isAsync= */ false);
  }

  private static boolean isAfterCompletion() {
    return HAS_TRANSACTIONS && BufferSynchronization.isAfterCompletion();
  }

  private @Nullable ValueWrapper decode(byte @Nullable [] bytes) {
    return codec.decode(bytes, returnType);
  }
}
