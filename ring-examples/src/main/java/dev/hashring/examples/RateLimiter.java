package dev.hashring.examples;

import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.store.memory.MemoryNode;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** A rate limiter on the store's counters, which stays exact while nodes join and leave. */
public final class RateLimiter {
  private static final int USER_COUNT = 100;
  private static final int MAX_REQUESTS_PER_USER = 1000;

  private final ConsistentHashNode store;

  private RateLimiter(ConsistentHashNode store) {
    this.store = store;
  }

  /** Counts a request against a one-hour window that starts with the user's first request. */
  private boolean tryAcquire(String user) {
    return store.increment("requests:" + user, 1, Duration.ofHours(1)) <= MAX_REQUESTS_PER_USER;
  }

  public static void main(String[] args) {
    try (ConsistentHashNode store = ConsistentHashNode.of("limits", new MemoryNode("a"))) {
      RateLimiter limiter = new RateLimiter(store);
      CompletableFuture<Long> allowedCount =
          CompletableFuture.supplyAsync(
              () ->
                  IntStream.range(0, 5 * USER_COUNT * MAX_REQUESTS_PER_USER)
                      .parallel()
                      .filter(request -> limiter.tryAcquire("user" + request % USER_COUNT))
                      .count());
      int rebalanceCount = 0;
      for (; !allowedCount.isDone(); rebalanceCount += 2) {
        store.addNode(new MemoryNode("b"));
        store.removeNode("b");
      }
      System.out.println(
          allowedCount.join()
              + " requests were allowed for "
              + USER_COUNT
              + " users with a limit of "
              + MAX_REQUESTS_PER_USER
              + ", through "
              + rebalanceCount
              + " rebalances");
    }
  }
}
