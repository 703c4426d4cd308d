package dev.hashring.core.cache;

import static dev.hashring.core.cache.LockingEntryStore.skipInvalidKeys;

import dev.hashring.api.Node;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.StoreException;
import dev.hashring.core.cache.PendingInvalidations.Invalidation;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One server of a cache without a prefix, and its pending invalidations. It outlives its member, in
 * case that joins the ring again. Thread-safe.
 */
final class RawShard {
  /** A server that resumes may answer a new connection before it executes an old one's puts. */
  private static final Duration LATE_PUT_DELAY = Duration.ofMillis(100);

  final PendingInvalidations pending;

  /** Null while the server is not in the ring. */
  volatile @Nullable RawServer server;

  private final CacheContext context;
  private final LongSupplier maxTtlNanos;

  /** After its invalidations overflow, the server is not read until its values have expired. */
  private volatile long unreadableUntilNanos;

  RawShard(CacheContext context, long maxPendingBytes, LongSupplier maxTtlNanos) {
    this.context = context;
    this.maxTtlNanos = maxTtlNanos;
    pending = new PendingInvalidations(maxPendingBytes);
    unreadableUntilNanos = context.nanoTime();
  }

  boolean isReadable() {
    RawServer current = server;
    return current != null && !current.health.isSuspended() && !areReadsSuspended();
  }

  /** Stops reading this server for one TTL. */
  void suspendReads() {
    unreadableUntilNanos = context.nanoTime() + maxTtlNanos.getAsLong();
  }

  boolean areReadsSuspended() {
    return context.nanoTime() - unreadableUntilNanos < 0;
  }

  /** Sets the value of each of {@code lookups} that this server has. */
  void readValues(List<CacheLookup> lookups) {
    List<String> keys =
        lookups.stream()
            .map(lookup -> lookup.key)
            .filter(key -> pending.findCovering(key) == null)
            .toList();
    Map<String, byte[]> values = new HashMap<>();
    if (isReadable() && !keys.isEmpty()) {
      tryCall(node -> skipInvalidKeys(keys, batch -> values.putAll(node.getAll(batch))));
    }
    for (CacheLookup lookup : lookups) {
      lookup.value = values.get(lookup.key);
      lookup.server = lookup.value == null ? lookup.server : server;
    }
  }

  /** Stores {@code values}, where null removes a key, and returns whether all were stored. */
  boolean writeValues(Map<String, byte @Nullable []> values, Duration timeToLive) {
    Map<String, byte[]> stored = new HashMap<>();
    values.forEach((key, value) -> stored.computeIfAbsent(key, unused -> value));
    removeKeys(values.keySet().stream().filter(key -> !stored.containsKey(key)).toList());
    return storeValues(stored, timeToLive);
  }

  /** Stores {@code values}, and returns true. Otherwise their keys are removed or pending. */
  private boolean storeValues(Map<String, byte[]> values, Duration timeToLive) {
    if (values.isEmpty() || tryCall(node -> node.putAll(values, timeToLive))) {
      return true;
    } else if (values.size() > 1 && isReadable()) {
      // One value that is too large must not keep the others out.
      values.forEach((key, value) -> storeValues(Map.of(key, value), timeToLive));
    } else {
      removeKeys(values.keySet());
    }
    return false;
  }

  private void removeKeys(Collection<String> keys) {
    if (!keys.isEmpty() && !tryCall(node -> skipInvalidKeys(List.copyOf(keys), node::removeAll))) {
      keys.forEach(key -> pending.addKey(key, Invalidation.create(server)));
      limitPending();
    }
  }

  /** Scans and deletes, or makes that pending. Throws if the server rejects it. */
  void clearPrefix(String prefix) {
    RawServer current = server;
    if (current != null && !current.health.isSuspended()) {
      try {
        current.node.clear(prefix);
        return;
      } catch (NodeUnavailableException | OutcomeUnknownException e) {
        current.health.recordCallFailure(e);
      }
    }
    pending.addPrefix(prefix, Invalidation.create(current));
    limitPending();
  }

  /** Checks the server, and then retries the invalidations that were pending before that. */
  void pollServer() {
    RawServer current = server;
    Map<String, Invalidation> keys = pending.copyKeys();
    Map<String, Invalidation> prefixes = pending.copyPrefixes();
    if (current == null || !current.tryStartPoll()) {
      return;
    }
    current.runPoll(
        () -> {
          current.node.ping();
          if (!keys.isEmpty() || !prefixes.isEmpty()) {
            context.runner().sleepUninterruptibly(LATE_PUT_DELAY);
          }
          flushKeys(current.node, keys);
          prefixes.forEach((prefix, invalidation) -> flushPrefix(current, prefix, invalidation));
        });
    current.health.recordRound(false, false, context.nanoTime());
  }

  private void flushKeys(Node node, Map<String, Invalidation> keys) {
    skipInvalidKeys(List.copyOf(keys.keySet()), node::removeAll);
    keys.forEach(pending::acknowledgeKey);
  }

  /** A server that rejects the scan still serves its other keys. */
  private void flushPrefix(RawServer current, String prefix, Invalidation invalidation) {
    try {
      current.node.clear(prefix);
      pending.acknowledgePrefix(prefix, invalidation);
    } catch (StoreException e) {
      current.health.recordCallFailure(e);
    }
  }

  private void limitPending() {
    if (pending.isFull()) {
      Invalidation everything = pending.collapse();
      suspendReads();
      pending.acknowledgePrefix("", everything);
    }
  }

  private boolean tryCall(Consumer<Node> call) {
    RawServer current = server;
    if (current == null || current.health.isSuspended()) {
      return false;
    }
    try {
      call.accept(current.node);
      current.health.recordCallSuccess();
      return true;
    } catch (RuntimeException e) {
      current.health.recordCallFailure(e);
      return false;
    }
  }
}
