package dev.hashring.store.memory;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.Node;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A node that stores its values on the heap. Values are copied on both put and get. Thread-safe.
 *
 * <p>An expired value is immediately invisible to every caller. Its memory is freed by a background
 * sweep, or by a put once the values with a TTL that were added since the last sweep amount to a
 * quarter of the node's size.
 */
public final class MemoryNode implements Node {
  /** The estimated fixed cost of an entry, in memory and in sweep time. */
  private static final int ENTRY_OVERHEAD_BYTES = 128;

  private static final int MIN_BYTES_BETWEEN_SWEEPS = 1 << 20;
  private static final long MIN_SWEEP_DELAY_MILLIS = 1000;

  private static final class ExpiringValue {
    final byte[] bytes;
    final long expiresAtMillis;

    ExpiringValue(byte[] bytes, long expiresAtMillis) {
      this.bytes = bytes;
      this.expiresAtMillis = expiresAtMillis;
    }
  }

  private final String name;

  /**
   * Maps a key to an {@link ExpiringValue} if it has a TTL, and otherwise directly to its {@code
   * byte[]}, which saves a CPU cache miss per get.
   */
  private final ConcurrentHashMap<String, Object> values = new ConcurrentHashMap<>();

  private final AtomicLong bytesUntilSweep = new AtomicLong(MIN_BYTES_BETWEEN_SWEEPS);
  private final AtomicBoolean sweepScheduled = new AtomicBoolean();
  private volatile long sweepDelayMillis = MIN_SWEEP_DELAY_MILLIS;

  /** Creates an empty node. */
  public MemoryNode(String name) {
    this.name = requireNonNull(name, "name");
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void put(String key, byte[] value) {
    values.put(key, value.clone());
  }

  @Override
  public void put(String key, byte[] value, Duration timeToLive) {
    values.put(
        key,
        new ExpiringValue(
            value.clone(), System.currentTimeMillis() + Node.millisToLive(timeToLive)));
    long entryBytes = ENTRY_OVERHEAD_BYTES + (long) value.length;
    long remainingBytes = bytesUntilSweep.addAndGet(-entryBytes);
    if (remainingBytes <= 0 && remainingBytes + entryBytes > 0) {
      sweepExpired();
    }
    scheduleSweep();
  }

  @Override
  public byte @Nullable [] get(String key) {
    byte[] bytes = unwrapIfUnexpired(values.get(key));
    return bytes == null ? null : bytes.clone();
  }

  @Override
  public boolean canExpire() {
    return true;
  }

  @Override
  public Optional<Instant> expiry(String key) {
    return values.get(key) instanceof ExpiringValue stored && unwrapIfUnexpired(stored) != null
        ? Optional.of(Instant.ofEpochMilli(stored.expiresAtMillis))
        : Optional.empty();
  }

  @Override
  public boolean has(String key) {
    return unwrapIfUnexpired(values.get(key)) != null;
  }

  @Override
  public boolean remove(String key) {
    return unwrapIfUnexpired(values.remove(key)) != null;
  }

  @Override
  public Stream<String> keys() {
    return values.entrySet().stream()
        .filter(entry -> unwrapIfUnexpired(entry.getValue()) != null)
        .map(Map.Entry::getKey);
  }

  @Override
  public String toString() {
    return name;
  }

  /** Removes the expired values, and returns whether any remaining value has a TTL. */
  private boolean sweepExpired() {
    long nowMillis = System.currentTimeMillis();
    long retainedBytes = 0;
    boolean anyExpiring = false;
    for (Map.Entry<String, Object> entry : values.entrySet()) {
      retainedBytes += ENTRY_OVERHEAD_BYTES;
      if (entry.getValue() instanceof ExpiringValue stored && stored.expiresAtMillis <= nowMillis) {
        values.remove(entry.getKey(), stored);
      } else if (entry.getValue() instanceof ExpiringValue stored) {
        retainedBytes += stored.bytes.length;
        anyExpiring = true;
      }
    }
    bytesUntilSweep.set(Math.max(MIN_BYTES_BETWEEN_SWEEPS, retainedBytes / 4));
    return anyExpiring;
  }

  /**
   * Schedules a sweep unless one is pending. The task references this node weakly, so that an
   * unused node can be garbage collected.
   */
  private void scheduleSweep() {
    if (!sweepScheduled.get() && !sweepScheduled.getAndSet(true)) {
      WeakReference<MemoryNode> self = new WeakReference<>(this);
      CompletableFuture.delayedExecutor(sweepDelayMillis, TimeUnit.MILLISECONDS)
          .execute(() -> Optional.ofNullable(self.get()).ifPresent(MemoryNode::runScheduledSweep));
    }
  }

  /**
   * Sweeps, then delays the next sweep by at least 100 times the duration of this one, which caps
   * the cost at 1% of a core.
   */
  private void runScheduledSweep() {
    sweepScheduled.set(false);
    long startNanos = System.nanoTime();
    boolean anyExpiring = sweepExpired();
    long sweepMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos);
    sweepDelayMillis = Math.max(MIN_SWEEP_DELAY_MILLIS, 100 * sweepMillis);
    if (anyExpiring) {
      scheduleSweep();
    }
  }

  private static byte @Nullable [] unwrapIfUnexpired(@Nullable Object stored) {
    if (stored instanceof ExpiringValue expiring) {
      return System.currentTimeMillis() < expiring.expiresAtMillis ? expiring.bytes : null;
    }
    return (byte[]) stored;
  }
}
