package dev.hashring.spring.cache;

import dev.hashring.core.cache.CacheRead;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One transaction's writes and loads in one cache, which only it sees until it completes.
 * Thread-safe, because an asynchronous method may complete on another thread, even after the
 * transaction has.
 */
final class TransactionBuffer {
  /** What the transaction's reads from the database may return. */
  enum Visibility {
    COMMITTED_DATA,
    OWN_WRITES,
    UNCOMMITTED_DATA
  }

  /** {@code encoder} serializes the same object again, which may have been modified since. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Put(byte[] value, Supplier<byte @Nullable []> encoder) {
    boolean isUnmodified() {
      try {
        return Arrays.equals(value, encoder.get());
      } catch (IllegalArgumentException e) {
        return false;
      }
    }
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record Fill(CacheRead miss, byte[] value) {}

  /** Bounds the memory of a read-only transaction that loads many keys and may fill none. */
  private static final int MAX_READ_ONLY_RESULTS = 1000;

  private final CacheNamespace namespace;
  private final Visibility visibility;

  /** When the transaction began, or null if that is unknown. */
  private final @Nullable Long startNanos;

  private final Set<String> writtenKeys = new HashSet<>();
  private final Set<String> storedKeys = new HashSet<>();
  private final Map<String, Put> puts = new HashMap<>();
  private final Map<String, CommitLease> commitLeases = new HashMap<>();
  private final Map<String, Fill> fills = new HashMap<>();
  private boolean isCleared;
  private boolean isCompleted;
  private boolean isCommitted;

  TransactionBuffer(CacheNamespace namespace, Visibility visibility, @Nullable Long startNanos) {
    this.namespace = namespace;
    this.visibility = visibility;
    this.startNanos = startNanos;
  }

  /**
   * Returns whether the lease of {@code miss} precedes the transaction. If not, the transaction's
   * snapshot or persistence context may hold a value that was replaced before the lease was taken.
   */
  boolean canFill(CacheRead miss) {
    return startNanos != null && namespace.leaseHistory.recordAndCheckSeenBefore(miss, startNanos);
  }

  /** Returns whether other callers may get what the transaction loads for {@code key}. */
  synchronized boolean canShareLoad(String key) {
    return visibility == Visibility.COMMITTED_DATA && !hasWrite(key);
  }

  /** Returns whether the servers' entry of {@code key} is stale for this transaction. */
  synchronized boolean hasWrite(String key) {
    return isCleared || writtenKeys.contains(key);
  }

  synchronized byte @Nullable [] findPutValue(String key) {
    Put put = puts.get(key);
    return put == null ? null : put.value;
  }

  synchronized boolean hasFill(String key) {
    return fills.containsKey(key);
  }

  /** Returns what the transaction has loaded, if {@code miss} proves that it is still current. */
  synchronized byte @Nullable [] findLoadedValue(String key, CacheRead miss) {
    Fill fill = fills.get(key);
    return fill != null && fill.miss.sharesLeaseWith(miss) ? fill.value : null;
  }

  synchronized void addPut(String key, byte[] value, Supplier<byte @Nullable []> encoder) {
    addRemoval(key);
    if (!isCompleted) {
      puts.put(key, new Put(value, encoder));
    }
  }

  synchronized void addRemoval(String key) {
    if (isCompleted) {
      namespace.remove(key);
    } else {
      writtenKeys.add(key);
      puts.remove(key);
    }
  }

  /** Records that {@code key} was stored immediately, with a value that a rollback undoes. */
  synchronized void addRemovalOnRollback(String key) {
    storedKeys.add(key);
  }

  synchronized void addClear() {
    if (isCompleted) {
      namespace.clear();
    } else {
      isCleared = true;
      puts.clear();
    }
  }

  /**
   * Ends {@code miss} with {@code value}, or releases it, once no rollback can affect the value.
   */
  synchronized void addFill(String key, CacheRead miss, byte[] value) {
    if (visibility == Visibility.OWN_WRITES && !isCompleted) {
      Fill replaced = fills.put(key, new Fill(miss, value));
      if (replaced != null && replaced.miss.sharesLeaseWith(miss)) {
        fills.put(
            key, new Fill(replaced.miss, value)); // Only the first miss can release the lease.
      }
    } else if (canFill(miss)) {
      boolean isSafe = visibility == Visibility.OWN_WRITES ? isCommitted : canShareLoad(key);
      namespace.runWrite(key, () -> namespace.fill(miss, isSafe ? value : null));
    } else {
      namespace.runWrite(key, miss::retainLease);
      if (!isCompleted && canShareLoad(key) && fills.size() < MAX_READ_ONLY_RESULTS) {
        fills.put(key, new Fill(miss, value)); // Only for the transaction's own later reads.
      }
    }
  }

  /** Discards every value, since a rollback may have undone it. The puts become removals. */
  synchronized void discardValues() {
    puts.clear();
    writtenKeys.addAll(storedKeys);
    fills.values().forEach(fill -> fill.miss.cancel());
    fills.clear();
  }

  synchronized void prepareCommit() {
    puts.keySet().forEach(key -> commitLeases.put(key, new CommitLease(namespace, key)));
  }

  /**
   * Applies the buffer; later calls have no effect. A rollback also removes the written keys,
   * because their source may not have been part of the transaction.
   */
  synchronized void complete(boolean isCommit) {
    if (isCompleted) {
      return;
    }
    isCompleted = true;
    isCommitted = isCommit;
    try {
      if (!isCommit) {
        discardValues();
      }
      if (isCleared) {
        namespace.clear();
      } else {
        namespace.removeAll(writtenKeys.stream().filter(key -> !tryStore(key)).toList());
        fills.forEach(
            (key, fill) ->
                namespace.fill(
                    fill.miss, hasWrite(key) || !canFill(fill.miss) ? null : fill.value));
      }
    } finally {
      isCleared = false;
      writtenKeys.clear();
      puts.clear();
      fills.clear();
    }
  }

  /** An entity's version, for example, changes between the put and the commit. */
  private boolean tryStore(String key) {
    Put put = puts.get(key);
    CommitLease lease = commitLeases.get(key);
    return put != null && lease != null && put.isUnmodified() && lease.tryStore(put.value);
  }
}
