package dev.hashring.bench;

import dev.hashring.api.StoreException;
import dev.hashring.servers.LocalSentinelGroup;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisException;

/**
 * One round of load, and its check. Threads write unique keys, contend for locks that are never
 * released, and increment and read counters, on every shard.
 */
final class FailoverWorkload {
  /** The totals of some rounds. */
  record Totals(long acknowledged, long lost, long doubleGrants, long staleReads, long failed) {
    static final Totals ZERO = new Totals(0, 0, 0, 0, 0);

    Totals add(Totals other) {
      return new Totals(
          acknowledged + other.acknowledged,
          lost + other.lost,
          doubleGrants + other.doubleGrants,
          staleReads + other.staleReads,
          failed + other.failed);
    }
  }

  private static final int THREAD_COUNT = 24;
  private static final int COUNTER_COUNT = 12;
  private static final Duration CALL_INTERVAL = Duration.ofMillis(20);

  /** A new lock is added this often, and all earlier ones of the round stay contended. */
  private static final Duration LOCK_INTERVAL = Duration.ofMillis(20);

  private final FailoverDeployment deployment;
  private final String prefix;
  private final long startNanos = System.nanoTime();
  private final AtomicLong nextId = new AtomicLong();
  private final Set<String> attemptedKeys = ConcurrentHashMap.newKeySet();
  private final Map<String, String> acknowledgedValues = new ConcurrentHashMap<>();
  private final Map<String, LongAdder> incrementCounts = new ConcurrentHashMap<>();

  /** Each counter's highest value that a call has returned. */
  private final Map<String, Long> observedValues = new ConcurrentHashMap<>();

  private final LongAdder doubleGrantCount = new LongAdder();
  private final LongAdder staleReadCount = new LongAdder();
  private final LongAdder failureCount = new LongAdder();
  private final List<CompletableFuture<Void>> workers;
  private volatile boolean stopped;

  /** Starts the threads, whose keys start with {@code prefix}. */
  FailoverWorkload(FailoverDeployment deployment, String prefix) {
    this.deployment = deployment;
    this.prefix = prefix;
    workers = startThreads(this::runWorker);
  }

  private static List<CompletableFuture<Void>> startThreads(Runnable task) {
    return Stream.generate(() -> CompletableFuture.runAsync(task, LoadGenerator.PLATFORM_THREADS))
        .limit(THREAD_COUNT)
        .toList();
  }

  /** Stops the threads, counts the acknowledged writes that are gone, and removes the keys. */
  Totals stopAndVerify() {
    stopped = true;
    workers.forEach(CompletableFuture::join);
    LongAdder lostCount = new LongAdder();
    Queue<String> pendingKeys = new ConcurrentLinkedQueue<>(attemptedKeys);
    startThreads(
            () -> {
              for (String next; (next = pendingKeys.poll()) != null; ) {
                String key = next;
                retryUntilSuccess(() -> lostCount.add(countLostWrites(key)));
                retryUntilSuccess(() -> deployment.removeKey(key));
              }
            })
        .forEach(CompletableFuture::join);
    return new Totals(
        acknowledgedValues.size()
            + doubleGrantCount.sum()
            + incrementCounts.values().stream().mapToLong(LongAdder::sum).sum(),
        lostCount.sum() + doubleGrantCount.sum(),
        doubleGrantCount.sum(),
        staleReadCount.sum(),
        failureCount.sum());
  }

  private long countLostWrites(String key) {
    String value = deployment.getValue(key);
    LongAdder incrementCount = incrementCounts.get(key);
    if (incrementCount != null) {
      return Math.max(0, incrementCount.sum() - parseCounter(value));
    }
    String expected = acknowledgedValues.get(key);
    return expected == null || expected.equals(value) ? 0 : 1;
  }

  private void runWorker() {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    while (!stopped) {
      long lockCount = 1 + (System.nanoTime() - startNanos) / LOCK_INTERVAL.toNanos();
      String counter = prefix + "counter:" + random.nextInt(COUNTER_COUNT);
      try {
        switch (random.nextInt(5)) {
          case 0 -> putIfAbsent(prefix + "unique:" + nextId.incrementAndGet());
          case 1 -> putIfAbsent(prefix + "lock:" + lockCount);
          case 2 -> putIfAbsent(prefix + "lock:" + random.nextLong(lockCount));
          case 3 -> incrementCounter(counter);
          default -> readCounter(counter);
        }
      } catch (StoreException | JedisException e) {
        failureCount.increment();
      }
      LockSupport.parkNanos(CALL_INTERVAL.toNanos());
    }
  }

  private void putIfAbsent(String key) {
    attemptedKeys.add(key);
    String token = Long.toString(nextId.incrementAndGet());
    if (deployment.putIfAbsent(key, token) && acknowledgedValues.put(key, token) != null) {
      doubleGrantCount.increment();
    }
  }

  private void incrementCounter(String key) {
    attemptedKeys.add(key);
    observedValues.merge(key, deployment.incrementCounter(key), Math::max);
    incrementCounts.computeIfAbsent(key, unused -> new LongAdder()).increment();
  }

  private void readCounter(String key) {
    long minValue = observedValues.getOrDefault(key, 0L);
    long value = parseCounter(deployment.getValue(key));
    staleReadCount.add(value < minValue ? 1 : 0);
    observedValues.merge(key, value, Math::max);
  }

  private static long parseCounter(@Nullable String value) {
    return value == null ? 0 : Long.parseLong(value);
  }

  private static void retryUntilSuccess(Runnable call) {
    LocalSentinelGroup.waitUntil(
        "the servers respond again",
        () -> {
          try {
            call.run();
            return true;
          } catch (StoreException | JedisException e) {
            return false;
          }
        });
  }
}
