package dev.hashring.api;

import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A key-value store. Thread-safe, and each call on one key is atomic.
 *
 * <p>A node neither retains nor returns an array that other code may modify. A failure is a {@link
 * StoreException}: a {@link NodeUnavailableException} or {@link OutcomeUnknownException} if the
 * server does not reply, and a plain one if it rejects the request. No argument may be null.
 */
public interface Node extends AutoCloseable {
  /** Returns this node's member name in a ring. */
  String name();

  /** Stores {@code value} without a TTL, replacing any value of {@code key}. */
  void put(String key, byte[] value);

  /**
   * Stores {@code value} with a TTL, replacing any value of {@code key}. A node that overrides this
   * also overrides {@link #canExpire} and {@link #expiry}.
   *
   * @param timeToLive a duration that {@link #millisToLive} accepts
   * @throws UnsupportedOperationException if this node's values cannot expire
   */
  default void put(String key, byte[] value, Duration timeToLive) {
    throw new UnsupportedOperationException("values on \"" + name() + "\" cannot expire");
  }

  /** Returns whether this node supports values with a TTL. */
  default boolean canExpire() {
    return false;
  }

  /** Returns the value of {@code key}, or null if it has none. */
  byte @Nullable [] get(String key);

  /** Returns the expiry time of {@code key}, if it has a value with a TTL. */
  default Optional<Instant> expiry(String key) {
    return Optional.empty();
  }

  /** Returns whether {@code key} has a value. */
  default boolean has(String key) {
    return get(key) != null;
  }

  /** Removes {@code key}, and returns whether it had a value. */
  boolean remove(String key);

  /**
   * Returns the keys lazily and in no particular order. The stream includes every key that exists
   * throughout the scan. If other keys are put or removed concurrently, it may have duplicates.
   */
  Stream<String> keys();

  /**
   * Returns a new map of those {@code keys} that have values, in iteration order. This and the
   * other batch methods are atomic for each key, not as a whole; an override saves round trips.
   */
  default Map<String, byte[]> getAll(Collection<String> keys) {
    Map<String, byte[]> values = new LinkedHashMap<>();
    for (String key : keys) {
      byte[] value = get(key);
      if (value != null) {
        values.put(key, value);
      }
    }
    return values;
  }

  /** Stores {@code values} with a TTL. If it throws, some may have been stored. */
  default void putAll(Map<String, byte[]> values, Duration timeToLive) {
    values.forEach((key, value) -> put(key, value, timeToLive));
  }

  /**
   * Removes {@code keys}, and returns how many had values. If it throws, some may have been
   * removed.
   */
  default int removeAll(Collection<String> keys) {
    int removedCount = 0;
    for (String key : keys) {
      removedCount += remove(key) ? 1 : 0;
    }
    return removedCount;
  }

  /** Removes every key that starts with {@code keyPrefix} and exists throughout the call. */
  default void clear(String keyPrefix) {
    keys().filter(key -> key.startsWith(keyPrefix)).forEach(this::remove);
  }

  /** Returns once the server has replied, or throws as any call would if it is unavailable. */
  default void ping() {
    var unused = has("ping");
  }

  /**
   * Returns the run id of the server's process, as read on connecting, without a request. It
   * changes before any reply from a restarted or replaced server is returned, since that server may
   * hold stale data. It is empty if unknown, and may always be empty for a server that loses either
   * all writes or none.
   */
  default String serverRun() {
    return "";
  }

  /** Releases this node's connections and other resources. */
  @Override
  default void close() {}

  /**
   * Validates {@code timeToLive}, and returns it in milliseconds, rounded up.
   *
   * @throws IllegalArgumentException unless it is positive and at most a million days
   */
  static long millisToLive(Duration timeToLive) {
    if (timeToLive.isNegative()
        || timeToLive.isZero()
        || timeToLive.compareTo(Duration.ofDays(1_000_000)) > 0) {
      throw new IllegalArgumentException(
          "a time to live must be positive and at most a million days, not " + timeToLive);
    }
    return timeToLive.plusMillis(1).minusNanos(1).toMillis();
  }
}
