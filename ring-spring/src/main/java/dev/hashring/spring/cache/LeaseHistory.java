package dev.hashring.spring.cache;

import dev.hashring.core.cache.CacheRead;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * When this process first saw each fill lease. A transaction reads data that is as old as its
 * start, so it may fill only a lease that existed then: any later write would have destroyed that.
 * Thread-safe.
 */
final class LeaseHistory {
  /** About 9 MB. A dropped lease costs one more load. */
  private static final int MAX_SIZE = 100_000;

  private final Map<Long, Long> firstSeenNanosById = new LinkedHashMap<>();

  /** Records the lease of {@code miss}, and returns whether it was seen before {@code nanoTime}. */
  synchronized boolean recordAndCheckSeenBefore(CacheRead miss, long nanoTime) {
    if (miss.leaseId() == 0) {
      return false;
    }
    Long firstSeenNanos = firstSeenNanosById.putIfAbsent(miss.leaseId(), System.nanoTime());
    if (firstSeenNanosById.size() > MAX_SIZE) {
      firstSeenNanosById.remove(firstSeenNanosById.keySet().iterator().next());
    }
    return firstSeenNanos != null && firstSeenNanos - nanoTime < 0;
  }
}
