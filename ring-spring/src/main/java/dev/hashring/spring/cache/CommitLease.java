package dev.hashring.spring.cache;

import dev.hashring.core.cache.CacheRead;
import java.util.Arrays;

/**
 * The right to cache a value that a transaction is about to commit. A plain put after the commit
 * could overwrite the value of a later commit. So each writer takes a fill lease before it commits,
 * and afterwards either fills it or removes the key, which both end every other writer's lease.
 */
final class CommitLease {
  private final CacheNamespace namespace;
  private final String key;
  private final CacheRead miss;

  /** Removes {@code key}, since only a miss has a lease. */
  CommitLease(CacheNamespace namespace, String key) {
    this.namespace = namespace;
    this.key = key;
    namespace.remove(key);
    miss = namespace.readForFill(key);
  }

  /** Returns whether {@code value} replaced the entry. If not, the caller must remove the key. */
  boolean tryStore(byte[] value) {
    // The read refreshes the topologies, which hasSingleReplica then depends on.
    return hasSingleReplica()
        && namespace.fill(miss, value)
        && Arrays.equals(namespace.read(key), value)
        && hasSingleReplica();
  }

  /** Unlike a put, a fill does not invalidate what a reader has stored on another replica. */
  private boolean hasSingleReplica() {
    return namespace.ringCache.status().topologies().stream()
            .mapToInt(topology -> topology.configuration().copies())
            .sum()
        <= 1;
  }
}
