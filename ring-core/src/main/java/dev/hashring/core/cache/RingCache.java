package dev.hashring.core.cache;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.Node;
import dev.hashring.api.Options;
import dev.hashring.api.StoreException;
import dev.hashring.api.internal.Batches;
import dev.hashring.api.internal.Utf8;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.cache.CacheCounters.Event;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.config.RingFileException;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A cache of bytes, sharded over servers that may fail. Thread-safe.
 *
 * <p>It may forget any value. A get never returns one that a finished put, remove or clear has
 * replaced, in any process, through racing loads and ring changes. While a server is failing, or is
 * missing from some process's ring, a process other than the writer can read such a value for up to
 * five seconds. With an empty prefix, the guarantee covers only this instance's writes.
 *
 * <p>No call fails because a server does. Reads miss until fallback nodes take its keys. A value
 * that a server rejects, such as one that is too large, is not cached, and its key's old value is
 * removed. Failures are {@linkplain #stats counted}, and logged through {@link System.Logger}. An
 * interrupted thread keeps its status, and may miss or leave a value uncached.
 *
 * <p>A key is any string without an unpaired surrogate. No argument may be null, and the cache
 * keeps no array that it is given or returns. After {@link #close}, calls throw an {@link
 * IllegalStateException}.
 */
public final class RingCache implements AutoCloseable {
  private static final Duration CLOSE_POLL_INTERVAL = Duration.ofMillis(5);

  private final CacheContext context;
  private final CacheBackend backend;
  private final CacheLoader loader;
  private final SchedulerLock ringLock;
  private final AtomicInteger runningWrites = new AtomicInteger();
  private volatile Runnable stopFollowing = () -> {};
  private volatile boolean closed;

  /** The name of the ring file, if this cache was {@linkplain #attach attached}. */
  private volatile @Nullable String attachedFileName;

  private RingCache(CacheContext context, CacheBackend backend) {
    this.context = context;
    this.backend = backend;
    loader = new CacheLoader(context, backend);
    ringLock = new SchedulerLock(context.runner());
  }

  /**
   * Opens a cache, or closes its nodes and throws.
   *
   * @param isMember false if it must not report its configuration or propose a ring
   * @param follow calls {@link #setRing} at least once, and returns what stops further calls
   */
  static RingCache create(
      CacheContext context, boolean isMember, Function<RingCache, Runnable> follow) {
    RingCache cache =
        new RingCache(
            context,
            context.settings().prefix().isEmpty()
                ? new RawBackend(context)
                : new ValidatingBackend(context, isMember));
    try {
      cache.stopFollowing = follow.apply(cache);
      return cache;
    } catch (RuntimeException | Error e) {
      cache.close();
      throw e;
    }
  }

  /**
   * Opens the cache of a ring file. Its servers need not be running.
   *
   * @throws RingFileException if the file has an error, such as an unknown scheme or setting
   * @throws StoreException if a server responds and rejects the cache, as for a wrong password, or
   *     a Ring store holds the cache's keys
   */
  public static RingCache open(RingConfig config) {
    return CacheFile.open(config, /* isMember= */ true);
  }

  /**
   * As {@link #open}, for a tool. It uses the ring that the applications have agreed on, and
   * neither proposes that of {@code config} nor holds back a change.
   *
   * <p>A write throws a {@link StoreException}, and changes nothing, while {@code config}
   * {@linkplain CacheStatus#missingNodes lacks a node in use}.
   */
  public static RingCache attach(RingConfig config) {
    RingCache cache = CacheFile.open(config, /* isMember= */ false);
    cache.attachedFileName = config.name();
    return cache;
  }

  /**
   * As {@link #open}, following the file's ring as {@link RingConfig#watch} does. Of the settings,
   * only those of connections follow the file.
   */
  public static RingCache watch(Path file) {
    return watch(RingConfig.read(file));
  }

  /**
   * As {@link #watch(Path)}, keeping the plugins and variables of {@code first}.
   *
   * @throws IllegalStateException if it was not {@linkplain RingConfig#read(Path) read from a path}
   */
  public static RingCache watch(RingConfig first) {
    return CacheFile.watch(first);
  }

  /** Returns a builder for a cache whose ring or nodes are created in code. */
  public static CacheBuilder builder() {
    return new CacheBuilder();
  }

  /** Returns the value of {@code key}, or null for a miss. */
  public byte @Nullable [] get(String key) {
    return readKey(key, /* acquiresLease= */ false).value;
  }

  /** As {@link #get(String, Duration, Function)}, with the cache's TTL. */
  public byte @Nullable [] get(String key, Function<? super String, byte @Nullable []> loader) {
    return get(key, getTimeToLive(), loader);
  }

  /**
   * Returns the value of {@code key}, and loads and caches it after a miss.
   *
   * <p>Of the callers in all processes that miss together, the first runs {@code loader} in its own
   * thread. Those in its process get its value, or what it throws. The others wait for up to {@code
   * loadWaitMillis}, and then load too. Neither null nor an exception is cached. If the key is
   * written during the load, the value is returned but not cached.
   *
   * @throws StoreException if the thread is interrupted while it waits for another's load
   * @throws IllegalStateException if a loader loads its own key
   */
  public byte @Nullable [] get(
      String key, Duration timeToLive, Function<? super String, byte @Nullable []> loader) {
    requireNonNull(loader, "loader");
    long ttlMillis = Node.millisToLive(timeToLive);
    CacheLookup lookup = readKey(key, /* acquiresLease= */ true);
    if (lookup.value == null) {
      this.loader.loadMisses(
          List.of(lookup), ttlMillis, keys -> Collections.singletonMap(key, loader.apply(key)));
    }
    return lookup.value;
  }

  /**
   * Reads {@code key}, for a caller that loads and stores in separate steps. Unlike a put, the
   * result's {@link CacheRead#fill fill} stores nothing if the key is written meanwhile. This call
   * never waits for another's load.
   */
  public CacheRead getForFill(String key) {
    return new CacheRead(this, readKey(key, /* acquiresLease= */ true));
  }

  /** Returns a new map of those {@code keys} that were found, in their order. */
  public Map<String, byte[]> getAll(Collection<String> keys) {
    return readKeys(keys, /* acquiresLeases= */ false, lookups -> {});
  }

  /** As {@link #getAll(Collection, Duration, Function)}, with the cache's TTL. */
  public Map<String, byte[]> getAll(
      Collection<String> keys, Function<? super Set<String>, Map<String, byte[]>> loader) {
    return getAll(keys, getTimeToLive(), loader);
  }

  /**
   * As {@link #get(String, Duration, Function)} for each of {@code keys}, and returns a new map of
   * those that have a value, in their order.
   *
   * @param loader gets up to 4,096 missing keys, and returns those that have a value. It is called
   *     again for further keys, and for those that another caller fails to load in time.
   */
  public Map<String, byte[]> getAll(
      Collection<String> keys,
      Duration timeToLive,
      Function<? super Set<String>, Map<String, byte[]>> loader) {
    requireNonNull(loader, "loader");
    long ttlMillis = Node.millisToLive(timeToLive);
    return readKeys(
        keys,
        /* acquiresLeases= */ true,
        lookups ->
            this.loader.loadMisses(
                lookups.stream().filter(lookup -> lookup.value == null).toList(),
                ttlMillis,
                loader::apply));
  }

  /** Stores {@code value} with the cache's TTL. */
  public void put(String key, byte[] value) {
    put(key, value, getTimeToLive());
  }

  /**
   * Stores {@code value}. After a miss, use a loader or {@link #getForFill} instead: a put could
   * overwrite a newer write.
   *
   * @throws IllegalArgumentException unless {@code timeToLive} is positive and at most a million
   *     days
   */
  public void put(String key, byte[] value, Duration timeToLive) {
    requireValidKey(key);
    long ttlMillis = Node.millisToLive(timeToLive);
    writeKeys(List.of(key), Map.of(key, requireNonNull(value, "value")), ttlMillis);
  }

  /** As {@link #putIfAbsent(String, byte[], Duration)}, with the cache's TTL. */
  public boolean putIfAbsent(String key, byte[] value) {
    return putIfAbsent(key, value, getTimeToLive());
  }

  /**
   * Stores {@code value} unless {@code key} has one, atomically across processes. This is no lock:
   * once the cache forgets the value, another caller succeeds.
   *
   * @return false if the key has a value, or its server failed or rejected this one
   */
  public boolean putIfAbsent(String key, byte[] value, Duration timeToLive) {
    requireValidKey(key);
    requireNonNull(value, "value");
    long ttlMillis = Node.millisToLive(timeToLive);
    AtomicBoolean isStored = new AtomicBoolean();
    runWrite(() -> isStored.set(backend.putIfAbsent(key, value, ttlMillis)));
    return isStored.get();
  }

  /** Stores {@code values} with the cache's TTL. */
  public void putAll(Map<String, byte[]> values) {
    putAll(values, getTimeToLive());
  }

  /** As {@link #put(String, byte[], Duration)} for each value. It is not atomic as a whole. */
  public void putAll(Map<String, byte[]> values, Duration timeToLive) {
    long ttlMillis = Node.millisToLive(timeToLive);
    Map<String, byte[]> copy = new LinkedHashMap<>(values);
    copy.values().forEach(value -> requireNonNull(value, "value"));
    forEachBatch(copy.keySet(), batch -> writeKeys(batch, copy, ttlMillis));
  }

  /** Removes {@code key}. */
  public void remove(String key) {
    requireValidKey(key);
    writeKeys(List.of(key), Map.of(), 0);
  }

  /** Removes {@code keys}. It is not atomic as a whole. */
  public void removeAll(Collection<String> keys) {
    forEachBatch(keys, batch -> writeKeys(batch, Map.of(), 0));
  }

  /** Removes every key of this cache. With an empty prefix, that is every key on its servers. */
  public void clear() {
    clear("");
  }

  /**
   * Removes the keys that start with {@code keyPrefix}, by recording that on each server. Their
   * memory is freed when they expire or are evicted. With an empty prefix, each server scans all
   * its keys instead.
   *
   * @throws StoreException if the prefix is empty and a server rejects the scan
   */
  public void clear(String keyPrefix) {
    requireValidKey(keyPrefix);
    runWrite(() -> backend.clear(keyPrefix));
    loader.detachLoadsWithPrefix(keyPrefix);
  }

  /** Returns the statistics so far. It calls no server, and also works after {@link #close}. */
  public CacheStats stats() {
    CacheCounters counters = context.counters();
    return new CacheStats(
        counters.getCount(Event.HIT),
        counters.getCount(Event.MISS),
        counters.getCount(Event.FAILURE),
        counters.getCount(Event.EJECTION),
        backend.countPendingInvalidations(),
        counters.getCount(Event.LOAD),
        counters.getCount(Event.REJECTED_FILL),
        counters.getCount(Event.WARMUP_COPY),
        backend.getEpoch(),
        backend.getNodeStats());
  }

  /** Returns the state that the processes share, as of the last poll. It calls no server. */
  public CacheStatus status() {
    return backend.getStatus();
  }

  /**
   * Completes the pending invalidations, if necessary by marking their servers down, and closes the
   * nodes that this cache opened. Nodes and rings that were supplied to it stay open. It gives up
   * on the invalidations after about five seconds. If the JVM shuts down first, a shutdown hook
   * completes them in the same way.
   */
  @Override
  public void close() {
    stopFollowing.run();
    ringLock.runLocked(
        () -> {
          if (!closed) {
            closed = true;
            while (runningWrites.get() > 0) {
              context.runner().sleepUninterruptibly(CLOSE_POLL_INTERVAL);
            }
            EntryInvalidator.runUninterrupted(backend::close);
            warnOfPendingInvalidations();
          }
        });
  }

  /** Follows the ring that {@code latestRing} gives once no other change is running. */
  void setRing(
      Supplier<? extends ConsistentHash<?>> latestRing, Function<String, Options> findOptions) {
    ringLock.runLockedWhile(() -> !closed, () -> backend.setRing(latestRing.get(), findOptions));
  }

  Duration getTimeToLive() {
    return context.settings().timeToLive();
  }

  boolean fillLease(FillLease.Fill fill) {
    return !closed && loader.fillLeases(List.of(fill)) == 1;
  }

  private CacheLookup readKey(String key, boolean acquiresLease) {
    requireValidKey(key);
    CacheLookup lookup = new CacheLookup(key);
    backend.read(List.of(lookup), acquiresLease);
    countLookup(lookup);
    return lookup;
  }

  private Map<String, byte[]> readKeys(
      Collection<String> keys, boolean acquiresLeases, Consumer<List<CacheLookup>> loadMisses) {
    Map<String, byte[]> values = new LinkedHashMap<>();
    forEachBatch(
        keys,
        batch -> {
          List<CacheLookup> lookups = batch.stream().map(CacheLookup::new).toList();
          backend.read(lookups, acquiresLeases);
          lookups.forEach(this::countLookup);
          loadMisses.accept(lookups);
          lookups.forEach(lookup -> values.computeIfAbsent(lookup.key, key -> lookup.value));
        });
    return values;
  }

  private void countLookup(CacheLookup lookup) {
    CacheCounters counters = lookup.server == null ? context.counters() : lookup.server.counters;
    counters.increment(lookup.value == null ? Event.MISS : Event.HIT);
  }

  private void writeKeys(List<String> keys, Map<String, byte[]> values, long ttlMillis) {
    runWrite(() -> backend.write(keys, values, ttlMillis));
    loader.detachLoads(keys);
  }

  /** Runs {@code write} so that {@link #close} waits for it, and flushes what it leaves pending. */
  private void runWrite(Runnable write) {
    runningWrites.incrementAndGet();
    try {
      requireOpen();
      requireNoMissingNodes();
      EntryInvalidator.runUninterrupted(write);
    } finally {
      runningWrites.decrementAndGet();
    }
  }

  /** Validates all {@code keys} first, and passes them on without duplicates. */
  private void forEachBatch(Collection<String> keys, Consumer<List<String>> action) {
    requireOpen();
    List<String> distinctKeys = keys.stream().distinct().toList();
    distinctKeys.forEach(this::requireValidKey);
    Batches.forEach(distinctKeys.iterator(), CacheBackend.MAX_BATCH_SIZE, action);
  }

  private void warnOfPendingInvalidations() {
    long pendingCount = backend.countPendingInvalidations();
    if (pendingCount > 0) {
      CacheContext.LOGGER.log(
          Level.WARNING,
          "the cache was closed with "
              + pendingCount
              + " pending invalidations; unless their servers come back empty, those keys can be stale until they expire");
    }
  }

  /** A write that cannot reach a node revokes it, which only an application's ring may cause. */
  private void requireNoMissingNodes() {
    List<String> missingNodes = attachedFileName == null ? List.of() : status().missingNodes();
    if (!missingNodes.isEmpty()) {
      throw new StoreException(
          attachedFileName
              + " lacks nodes that the cache uses: "
              + String.join(", ", missingNodes)
              + "; nothing was written. Use the current ring file, or, while those nodes are being removed, the previous one");
    }
  }

  private void requireValidKey(String key) {
    requireOpen();
    Utf8.requireEncodable(requireNonNull(key, "key"));
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("the cache is closed");
    }
  }
}
