package dev.hashring.core.cache;

import dev.hashring.core.cache.FillLease.Role;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/** Fill leases in this process's memory, for servers that cannot hold them. Thread-safe. */
final class RawLeases {
  /** Bounds the memory of retained leases, which stay until they expire. */
  private static final int MAX_RETAINED_COUNT = 100_000;

  private static final class Lease {
    final long token;
    final long createdNanos;
    volatile boolean isRetained;

    /** Held while filling, so that a write that destroys the lease is sent after the fill. */
    final ReentrantLock lock = new ReentrantLock();

    Lease(long token, long createdNanos) {
      this.token = token;
      this.createdNanos = createdNanos;
    }
  }

  private final CacheContext context;
  private final Map<String, Lease> leases = new ConcurrentHashMap<>();

  RawLeases(CacheContext context) {
    this.context = context;
  }

  /** Creates a lease on {@code key}, or joins the existing one. */
  FillLease acquireLease(String key) {
    Lease created = new Lease(FillLease.createToken(context.random()), context.nanoTime());
    Lease existing = leases.putIfAbsent(key, created);
    return existing == null
        ? new FillLease(created.token, Role.OWNER, List.of())
        : new FillLease(
            existing.token, existing.isRetained ? Role.SUCCESSOR : Role.WAITER, List.of());
  }

  /** Keeps the lease for later misses. Returns false if it has ended, or too many exist. */
  boolean tryRetainLease(String key, FillLease held) {
    Lease lease = leases.get(key);
    if (lease == null || lease.token != held.token() || leases.size() > MAX_RETAINED_COUNT) {
      return false;
    }
    lease.isRetained = true;
    return true;
  }

  /** Ends the lease. If it still existed, returns the result of {@code store}; else false. */
  boolean completeLease(String key, FillLease held, BooleanSupplier store) {
    Lease lease = leases.get(key);
    return lease != null && lease.token == held.token() && endLease(key, lease, store);
  }

  void destroyLease(String key) {
    Lease lease = leases.get(key);
    if (lease != null) {
      endLease(key, lease, () -> true);
    }
  }

  void destroyLeasesWithPrefix(String keyPrefix) {
    leases.keySet().stream().filter(key -> key.startsWith(keyPrefix)).forEach(this::destroyLease);
  }

  void destroyExpiredLeases() {
    long minCreatedNanos = context.nanoTime() - TimeUnit.MILLISECONDS.toNanos(FillLease.TTL_MILLIS);
    leases
        .values()
        .removeIf(lease -> lease.createdNanos - minCreatedNanos < 0 && !lease.lock.isLocked());
  }

  private boolean endLease(String key, Lease lease, BooleanSupplier action) {
    lease.lock.lock();
    try {
      return leases.get(key) == lease && action.getAsBoolean();
    } finally {
      leases.remove(key, lease);
      lease.lock.unlock();
    }
  }
}
