package dev.hashring.bench;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A blocking client of a sharded cache, which adapts each library to the same benchmark code. The
 * default methods are the cache-aside pattern that an application builds on a plain client.
 */
interface CacheClient {
  int TIMEOUT_MILLIS = 250;
  int TTL_SECONDS = 3600;

  byte @Nullable [] get(String key) throws Exception;

  /** Returns the {@code keys} that were found, using the library's multi-key request. */
  Map<String, byte[]> getAll(List<String> keys) throws Exception;

  void put(String key, byte[] value) throws Exception;

  void remove(String key) throws Exception;

  void close();

  default byte @Nullable [] getOrLoad(String key, Function<String, byte[]> loader)
      throws Exception {
    byte[] value = get(key);
    return value == null ? loadAndPut(key, loader) : value;
  }

  default Map<String, byte[]> getOrLoadAll(List<String> keys, Function<String, byte[]> loader)
      throws Exception {
    Map<String, byte[]> values = new HashMap<>(getAll(keys));
    for (String key : keys) {
      if (!values.containsKey(key)) {
        values.put(key, loadAndPut(key, loader));
      }
    }
    return values;
  }

  /** Removes {@code keys}, which are all that start with {@code prefix}. */
  default void clearPrefix(String prefix, List<String> keys) throws Exception {
    for (String key : keys) {
      remove(key);
    }
  }

  /** Returns whether a write that has returned may still have to be retried. */
  default boolean hasPendingInvalidations() {
    return false;
  }

  /** Returns whether every server is in use, and no ring change or invalidation is in progress. */
  default boolean isStable() {
    return true;
  }

  private byte[] loadAndPut(String key, Function<String, byte[]> loader) throws Exception {
    byte[] value = loader.apply(key);
    put(key, value);
    return value;
  }
}
