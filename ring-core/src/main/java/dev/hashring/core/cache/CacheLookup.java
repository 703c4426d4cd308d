package dev.hashring.core.cache;

import org.jspecify.annotations.Nullable;

/** One caller's read of one key, which may be repeated. Not thread-safe. */
final class CacheLookup {
  final String key;

  /** The value, or null for a miss. */
  byte @Nullable [] value;

  /** After a miss, the lease that this caller created or joined, if any. */
  @Nullable FillLease lease;

  /** Whether the key missed because of a failure, so that there is no lease to be had. */
  boolean isUnavailable;

  /** The server that had the value, or the first that should have had it. */
  @Nullable CacheServer server;

  CacheLookup(String key) {
    this.key = key;
  }
}
