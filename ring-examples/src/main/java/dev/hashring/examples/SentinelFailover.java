package dev.hashring.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalSentinelGroup;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Starts three shards with a replica each and three Sentinels, and kills a primary while threads
 * count on it. The counter stays exact. Needs {@code redis-server}.
 */
public final class SentinelFailover {
  private static final String KEY = "orders";
  private static final int THREAD_COUNT = 4;
  private static final int INCREMENTS_PER_THREAD = 250;

  private final ConsistentHashNode store;
  private final AtomicInteger completedCount = new AtomicInteger();

  private SentinelFailover(ConsistentHashNode store) {
    this.store = store;
  }

  public static void main(String[] args) {
    try (LocalSentinelGroup sentinels = new LocalSentinelGroup(3)) {
      sentinels.startShards(1, Duration.ofSeconds(1), "a", "b", "c");
      RingConfig config = RingConfig.parse("{" + sentinels.formatNodes("a", "b", "c") + "}");
      try (ConsistentHashNode store = ConsistentHashNode.init(config)) {
        new SentinelFailover(store)
            .countThroughFailover(sentinels, config.ring().locate(KEY).name());
      }
    }
  }

  private void countThroughFailover(LocalSentinelGroup sentinels, String owner) {
    System.out.println("The counter is on " + owner + ", port " + sentinels.findPrimaryPort(owner));
    List<CompletableFuture<Void>> workers =
        IntStream.range(0, THREAD_COUNT)
            .mapToObj(
                index ->
                    CompletableFuture.runAsync(
                        () -> runWorker(index), task -> new Thread(task).start()))
            .toList();
    LocalSentinelGroup.waitUntil("the threads are counting", () -> completedCount.get() >= 100);
    sentinels.findPrimary(owner).kill();
    System.out.println("Killed its primary after " + completedCount + " increments");
    workers.forEach(CompletableFuture::join);
    System.out.println("Sentinel promoted the replica on port " + sentinels.findPrimaryPort(owner));
    int total = retryWhileFailing(() -> decodeCounts(store.get(KEY)))[0];
    System.out.println(completedCount + " increments were made, and the counter is " + total);
  }

  /**
   * A write that is in flight when the primary dies has an unknown outcome, so repeating a plain
   * {@code increment} could count twice. Here the value also has each thread's number of
   * increments, which shows whether a thread's last one took effect.
   */
  private void runWorker(int threadIndex) {
    for (int sequence = 1; sequence <= INCREMENTS_PER_THREAD; sequence++) {
      int nextSequence = sequence;
      while (!retryWhileFailing(() -> tryIncrement(threadIndex, nextSequence))) {
        Thread.onSpinWait();
      }
      completedCount.incrementAndGet();
    }
  }

  /** Returns false if another thread has changed the counter in between. */
  private boolean tryIncrement(int threadIndex, int sequence) {
    byte[] current = store.get(KEY);
    int[] counts = decodeCounts(current);
    if (counts[1 + threadIndex] == sequence) {
      return true;
    }
    counts[0]++;
    counts[1 + threadIndex] = sequence;
    byte[] next =
        IntStream.of(counts)
            .mapToObj(Integer::toString)
            .collect(Collectors.joining(" "))
            .getBytes(UTF_8);
    return current == null ? store.putIfAbsent(KEY, next) : store.compareAndSet(KEY, current, next);
  }

  /** Decodes the total, followed by each thread's count. */
  private static int[] decodeCounts(byte @Nullable [] value) {
    return value == null
        ? new int[1 + THREAD_COUNT]
        : Stream.of(new String(value, UTF_8).split(" ", -1)).mapToInt(Integer::parseInt).toArray();
  }

  private static <R> R retryWhileFailing(Supplier<R> call) {
    while (true) {
      try {
        return call.get();
      } catch (NodeUnavailableException | OutcomeUnknownException e) {
        LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
      }
    }
  }
}
