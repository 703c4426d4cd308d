package dev.hashring.core.cache;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * The right to store a loaded value. Any write of the key destroys it.
 *
 * @param token random, nonzero, and shared by the callers that join the lease
 * @param replicas the lease's entries, with the one that decides between callers first
 */
record FillLease(long token, Role role, List<HeldEntry> replicas) {
  /** Outlasts a slow load. An abandoned lease costs each of its first waiters one wait. */
  static final long TTL_MILLIS = Duration.ofMinutes(10).toMillis();

  /** Short, since each key that a loader does not find leaves a released lease. */
  static final long RELEASED_TTL_MILLIS = Duration.ofSeconds(5).toMillis();

  enum Role {
    /** This caller created the lease. */
    OWNER,
    /** Another caller created it, and may still be loading. */
    WAITER,
    /** This caller waited for a load that gave no value, or joined a retained lease. */
    SUCCESSOR
  }

  record HeldEntry(Long serverId, CacheEntry entry) {}

  /** A request to store {@code value} under {@code lease}, or with null to release or retain it. */
  @SuppressWarnings("ArrayRecordComponent")
  record Fill(
      String key, FillLease lease, byte @Nullable [] value, long ttlMillis, boolean retainsLease) {
    Fill(String key, FillLease lease, byte @Nullable [] value, long ttlMillis) {
      this(key, lease, value, ttlMillis, /* retainsLease= */ false);
    }

    static Fill ofRelease(String key, FillLease lease) {
      return new Fill(key, lease, null, RELEASED_TTL_MILLIS);
    }
  }

  /** Covers each replica's entry, since a write destroys those at different times. */
  long computeId() {
    long id = token;
    for (HeldEntry held : replicas) {
      id += held.entry.getToken() * (held.serverId << 1);
    }
    return id;
  }

  static long createToken(Random random) {
    return random.nextLong() | 1;
  }
}
