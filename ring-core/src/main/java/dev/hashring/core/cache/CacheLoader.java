package dev.hashring.core.cache;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.hashring.core.cache.FillLease.Fill;
import dev.hashring.core.cache.FillLease.Role;
import dev.hashring.core.concurrent.Futures;
import dev.hashring.core.concurrent.Scheduler;
import dev.hashring.core.concurrent.TaskRunner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs loaders for the keys that missed, so that one caller in the cluster loads each. Callers in
 * other processes poll the key, and those in this process share the load itself. Thread-safe.
 */
final class CacheLoader {
  private static final long MIN_POLL_NANOS = Duration.ofMillis(1).toNanos();
  private static final long MAX_POLL_NANOS = Duration.ofMillis(50).toNanos();

  /** Ends a wait for a load in this process, which may itself be waiting for this caller. */
  private static final Duration MAX_LOCAL_WAIT = Duration.ofSeconds(30);

  /** No lease shows that a load is current during a failure, so it is joined only this long. */
  private static final long UNLEASED_SHARING_NANOS = Duration.ofSeconds(1).toNanos();

  /** A load in this process, under the lease that has {@code token}, or 0 during a failure. */
  private record SharedLoad(
      long token, long startNanos, CompletableFuture<byte @Nullable []> result) {}

  private final CacheContext context;
  private final CacheBackend backend;
  private final Map<String, SharedLoad> loadsByKey = new ConcurrentHashMap<>();

  /** The keys whose loaders are on the current thread's stack. */
  @SuppressWarnings("ThreadLocalUsage") // Another cache may load the same key.
  private final ThreadLocal<@Nullable Set<String>> loadingKeys = new ThreadLocal<>();

  CacheLoader(CacheContext context, CacheBackend backend) {
    this.context = context;
    this.backend = backend;
  }

  /** Sets the value of each of {@code misses}, which were read with leases, unless it has none. */
  void loadMisses(
      List<CacheLookup> misses,
      long ttlMillis,
      Function<Set<String>, Map<String, byte @Nullable []>> loader) {
    requireNoRecursion(misses);
    long deadlineNanos = context.nanoTime() + context.settings().loadWait().toNanos();
    List<CacheLookup> remaining = misses;
    for (long pollNanos = MIN_POLL_NANOS; ; pollNanos = Math.min(MAX_POLL_NANOS, 2 * pollNanos)) {
      Map<CacheLookup, SharedLoad> own = new LinkedHashMap<>();
      Map<CacheLookup, SharedLoad> joined = new LinkedHashMap<>();
      List<CacheLookup> waiting = new ArrayList<>();
      for (CacheLookup lookup : remaining) {
        boolean waits = hasRole(lookup, Role.WAITER) && context.nanoTime() - deadlineNanos < 0;
        SharedLoad created = waits ? null : createLoad(lookup);
        SharedLoad load = joinOrRegister(lookup, created);
        if (load == null) {
          waiting.add(lookup);
        } else {
          (load.equals(created) ? own : joined).put(lookup, load);
        }
      }
      // This caller's own loads come first, so that two callers never wait for each other's.
      runLoads(own, ttlMillis, loader);
      runLoads(awaitLoads(joined), ttlMillis, loader);
      if (waiting.isEmpty()) {
        return;
      }
      awaitCompletion(new CompletableFuture<>(), Duration.ofNanos(pollNanos));
      backend.read(waiting, /* acquiresLeases= */ true);
      remaining = waiting.stream().filter(lookup -> lookup.value == null).toList();
    }
  }

  /** Fills and releases leases, and returns how many values were stored. */
  int fillLeases(List<Fill> fills) {
    int storedCount = backend.fill(fills);
    long valueCount = fills.stream().filter(fill -> fill.value() != null).count();
    context.counters().add(CacheCounters.Event.REJECTED_FILL, valueCount - storedCount);
    return storedCount;
  }

  /** Keeps later callers from joining the loads of {@code keys}, which have been written. */
  void detachLoads(Collection<String> keys) {
    if (!loadsByKey.isEmpty()) {
      keys.forEach(loadsByKey::remove);
    }
  }

  /** As {@link #detachLoads}, for the keys that start with {@code keyPrefix}. */
  void detachLoadsWithPrefix(String keyPrefix) {
    loadsByKey.keySet().removeIf(key -> key.startsWith(keyPrefix));
  }

  private void requireNoRecursion(List<CacheLookup> misses) {
    Set<String> outerKeys = requireNonNullElse(loadingKeys.get(), Set.of());
    for (CacheLookup miss : misses) {
      if (outerKeys.contains(miss.key)) {
        fillLeases(
            createFills(misses.stream().filter(lookup -> hasRole(lookup, Role.OWNER)).toList(), 0));
        throw new IllegalStateException(
            "the loader of the key \"" + miss.key + "\" loads that key again");
      }
    }
  }

  private SharedLoad createLoad(CacheLookup lookup) {
    long token = lookup.lease == null ? 0 : lookup.lease.token();
    return new SharedLoad(token, context.nanoTime(), new CompletableFuture<>());
  }

  /** Returns a load that {@code lookup} may share, or else registers {@code created}, if any. */
  private @Nullable SharedLoad joinOrRegister(CacheLookup lookup, @Nullable SharedLoad created) {
    if (lookup.lease == null && !lookup.isUnavailable) {
      return created;
    }
    SharedLoad load =
        loadsByKey.compute(
            lookup.key,
            (key, running) ->
                created == null || (running != null && canShare(lookup, running))
                    ? running
                    : created);
    return load != null && (load.equals(created) || canShare(lookup, load)) ? load : null;
  }

  /** A lease that is still there proves that the key has not been written since the load began. */
  private boolean canShare(CacheLookup lookup, SharedLoad load) {
    return lookup.lease != null
        ? lookup.lease.token() == load.token
        : load.token == 0 && context.nanoTime() - load.startNanos < UNLEASED_SHARING_NANOS;
  }

  private void runLoads(
      Map<CacheLookup, SharedLoad> loads,
      long ttlMillis,
      Function<Set<String>, Map<String, byte @Nullable []>> loader) {
    if (loads.isEmpty()) {
      return;
    }
    Set<String> keys = new LinkedHashSet<>();
    loads.keySet().forEach(lookup -> keys.add(lookup.key));
    context.counters().add(CacheCounters.Event.LOAD, keys.size());
    Throwable failure = null;
    try {
      Map<String, byte @Nullable []> values = callLoader(loader, keys);
      loads.keySet().forEach(lookup -> lookup.value = values.get(lookup.key));
    } catch (Throwable e) {
      failure = e;
      throw e;
    } finally {
      try {
        fillLeases(createFills(loads.keySet(), ttlMillis));
      } finally {
        completeLoads(loads, failure);
      }
    }
  }

  private Map<String, byte @Nullable []> callLoader(
      Function<Set<String>, Map<String, byte @Nullable []>> loader, Set<String> keys) {
    Set<String> outerKeys = loadingKeys.get();
    Set<String> allKeys = new HashSet<>(keys);
    allKeys.addAll(requireNonNullElse(outerKeys, Set.of()));
    loadingKeys.set(allKeys);
    try {
      return requireNonNull(loader.apply(keys), "the loader returned null instead of a map");
    } finally {
      loadingKeys.set(outerKeys);
    }
  }

  private static List<Fill> createFills(Collection<CacheLookup> lookups, long ttlMillis) {
    List<Fill> fills = new ArrayList<>();
    for (CacheLookup lookup : lookups) {
      if (lookup.lease != null) {
        fills.add(
            lookup.value == null
                ? Fill.ofRelease(lookup.key, lookup.lease)
                : new Fill(lookup.key, lookup.lease, lookup.value, ttlMillis));
      }
    }
    return fills;
  }

  private void completeLoads(Map<CacheLookup, SharedLoad> loads, @Nullable Throwable failure) {
    loads.forEach(
        (lookup, load) -> {
          loadsByKey.remove(lookup.key, load);
          if (failure == null) {
            load.result.complete(copyValue(lookup.value));
          } else {
            load.result.completeExceptionally(new CompletionException(failure));
          }
        });
  }

  /** Takes the results of {@code loads}, and returns new loads for those that take too long. */
  private Map<CacheLookup, SharedLoad> awaitLoads(Map<CacheLookup, SharedLoad> loads) {
    // A caller that is itself a loader may be what the other load is waiting for.
    Duration timeout = context.settings().loadWait();
    if (loadingKeys.get() == null && timeout.compareTo(MAX_LOCAL_WAIT) < 0) {
      timeout = MAX_LOCAL_WAIT;
    }
    long deadlineNanos = context.nanoTime() + timeout.toNanos();
    Map<CacheLookup, SharedLoad> overdue = new LinkedHashMap<>();
    loads.forEach(
        (lookup, load) -> {
          awaitCompletion(load.result, Duration.ofNanos(deadlineNanos - context.nanoTime()));
          if (load.result.isDone()) {
            lookup.value = copyValue(Futures.getResult(load.result));
          } else {
            overdue.put(lookup, createLoad(lookup));
          }
        });
    return overdue;
  }

  private void awaitCompletion(CompletableFuture<?> future, Duration timeout) {
    if (future.isDone() || timeout.isNegative()) {
      return;
    }
    CountDownLatch done = new CountDownLatch(1);
    var unused = future.whenComplete((value, failure) -> done.countDown());
    Scheduler.Task timer = context.scheduler().schedule(timeout, done::countDown);
    try {
      context.scheduler().await(done);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw TaskRunner.createInterruptedException();
    } finally {
      timer.cancel(false);
    }
  }

  private static boolean hasRole(CacheLookup lookup, Role role) {
    return lookup.lease != null && lookup.lease.role() == role;
  }

  private static byte @Nullable [] copyValue(byte @Nullable [] value) {
    return value == null ? null : value.clone();
  }
}
