package dev.hashring.core.cache;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.Node;
import dev.hashring.core.cache.FillLease.Fill;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The result of {@link RingCache#getForFill}: a value, or after a miss the right to store one. End
 * each miss with {@link #fill}, {@link #cancel} or {@link #retainLease}, from any thread; later
 * calls have no effect.
 */
public final class CacheRead {
  private final RingCache cache;
  private final String key;
  private final byte @Nullable [] value;
  private final AtomicReference<@Nullable FillLease> lease;

  /** Outlives {@link #lease}. It is 0 if there never was one. */
  private final long leaseToken;

  private final long leaseId;

  CacheRead(RingCache cache, CacheLookup lookup) {
    this.cache = cache;
    key = lookup.key;
    value = lookup.value;
    FillLease acquired = value == null ? lookup.lease : null;
    lease = new AtomicReference<>(acquired);
    leaseToken = acquired == null ? 0 : acquired.token();
    leaseId = acquired == null ? 0 : acquired.computeId();
  }

  /** Returns the value, or null for a miss. */
  public byte @Nullable [] value() {
    return value;
  }

  /**
   * Returns whether this read and {@code other} missed under the same lease. The key was then not
   * written between them, so a value that is loaded for either may be returned for both.
   */
  public boolean sharesLeaseWith(CacheRead other) {
    return leaseToken != 0 && leaseToken == other.leaseToken;
  }

  /**
   * Returns a number that identifies this miss's lease, or 0 if there is none. If an earlier miss
   * had the same number, this one may be filled with a value that was read at any time since then,
   * as from a database snapshot that began after it.
   */
  public long leaseId() {
    return leaseId;
  }

  /** As {@link #fill(byte[], Duration)}, with the cache's TTL. */
  public boolean fill(byte[] loadedValue) {
    return fill(loadedValue, cache.getTimeToLive());
  }

  /**
   * Stores {@code loadedValue}, which must have been read from its source after the miss, or after
   * an earlier one with the same {@link #leaseId}.
   *
   * @return false, with nothing stored, if the key has been written or filled since the miss, or if
   *     its server failed or rejected the value
   * @throws IllegalArgumentException unless {@code timeToLive} is positive and at most a million
   *     days
   */
  public boolean fill(byte[] loadedValue, Duration timeToLive) {
    requireNonNull(loadedValue, "loadedValue");
    long ttlMillis = Node.millisToLive(timeToLive);
    FillLease held = lease.getAndSet(null);
    return held != null && cache.fillLease(new Fill(key, held, loadedValue, ttlMillis));
  }

  /** Gives up the miss, so that callers that are waiting for its value load their own at once. */
  public void cancel() {
    FillLease held = lease.getAndSet(null);
    if (held != null && held.role() == FillLease.Role.OWNER) {
      cache.fillLease(Fill.ofRelease(key, held));
    }
  }

  /**
   * As {@link #cancel}, but later misses join this lease instead of taking a new one. If this miss
   * created the lease, it lasts for the cache's TTL or ten minutes, whichever is longer, unless the
   * key is written or filled. With an empty prefix it lasts for ten minutes.
   */
  public void retainLease() {
    FillLease held = lease.getAndSet(null);
    if (held != null && held.role() == FillLease.Role.OWNER) {
      long ttlMillis = Math.max(FillLease.TTL_MILLIS, cache.getTimeToLive().toMillis());
      cache.fillLease(new Fill(key, held, null, ttlMillis, /* retainsLease= */ true));
    }
  }
}
