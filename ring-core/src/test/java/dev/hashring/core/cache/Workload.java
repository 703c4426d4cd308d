package dev.hashring.core.cache;

import dev.hashring.core.cache.HistoryChecker.Read;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The calls of the simulated applications. All threads race on one key at a time, and then only
 * read it for several seconds, so that a stale value has time to show.
 */
final class Workload {
  static final List<String> KEYS =
      IntStream.range(0, 20).mapToObj(i -> "g" + i % 4 + ":" + i).toList();

  private static final int MILLIS_PER_KEY = 400;

  /** Threads act in bursts at multiples of this, so that their calls overlap. */
  private static final int BURST_INTERVAL_MILLIS = 200;

  boolean isWriting = true;

  private final SimulatedCluster cluster;
  private final HistoryChecker checker;
  private final Random random;
  private final boolean checksPutIfAbsent;
  private final double clearProbability;
  private final Set<String> claimedKeys = new HashSet<>();

  Workload(SimulatedCluster cluster, HistoryChecker checker, boolean checksPutIfAbsent) {
    this.cluster = cluster;
    this.checker = checker;
    this.checksPutIfAbsent = checksPutIfAbsent;
    random = cluster.random;
    clearProbability = random.nextBoolean() ? 0 : 0.03;
  }

  void startThreads(SimulatedProcess process, int threadCount) {
    for (int i = 0; i < threadCount; i++) {
      process.runLater(0, () -> runThread(process));
    }
  }

  void readAllKeys(SimulatedProcess process) {
    Read read = checker.startRead(process);
    process.cache.getAll(KEYS).forEach((key, value) -> checker.checkRead(read, key, value));
  }

  private void runThread(SimulatedProcess process) {
    while (!process.isStopping && isWriting) {
      String key = KEYS.get((int) (cluster.getMillis() / MILLIS_PER_KEY % KEYS.size()));
      process.runningCallCount++;
      for (int remaining = random.nextInt(4); remaining > 0; remaining--) {
        callCache(process, key);
      }
      process.runningCallCount--;
      cluster.sleepMillis(BURST_INTERVAL_MILLIS - cluster.getMillis() % BURST_INTERVAL_MILLIS);
    }
  }

  private void callCache(SimulatedProcess process, String key) {
    RingCache cache = process.cache;
    if (random.nextDouble() < clearProbability) {
      String prefix = key.substring(0, 1 + random.nextInt(3));
      List<String> keys = KEYS.stream().filter(other -> other.startsWith(prefix)).toList();
      checker.recordWrite(process, keys, write -> cache.clear(prefix));
      return;
    }
    Read read = checker.startRead(process);
    switch (random.nextInt(12)) {
      case 0, 1 ->
          checker.recordWrite(
              process, List.of(key), put -> cache.put(key, checker.createValue(key, put)));
      case 2 -> checker.recordWrite(process, List.of(key), write -> cache.remove(key));
      case 3, 4, 5 -> checker.checkRead(read, key, cache.get(key, this::loadValue));
      case 6 -> fillInTwoSteps(cache, key, read);
      case 7 ->
          loadInBulk(cache, List.of(key, cluster.pickRandom(KEYS), cluster.pickRandom(KEYS)), read);
      case 8 -> claimKey(cache, "once:" + cluster.getMillis() / BURST_INTERVAL_MILLIS);
      case 9 -> readAllKeys(process);
      default -> checker.checkRead(read, key, cache.get(key));
    }
  }

  /** Is rarely slower than a waiter's timeout, and sometimes finds nothing. */
  private byte[] loadValue(String key) {
    byte[] value = checker.createValue(key, null);
    cluster.sleepMillis(random.nextInt(random.nextInt(50) == 0 ? 4000 : 30));
    return random.nextInt(10) == 0 ? null : value;
  }

  private void fillInTwoSteps(RingCache cache, String key, Read read) {
    CacheRead result = cache.getForFill(key);
    checker.checkRead(read, key, result.value());
    byte[] value = result.value() == null ? loadValue(key) : null;
    if (value == null) {
      result.cancel();
    } else {
      result.fill(value);
    }
  }

  private void loadInBulk(RingCache cache, List<String> keys, Read read) {
    cache
        .getAll(
            keys,
            missingKeys -> {
              Map<String, byte[]> values = new HashMap<>();
              missingKeys.forEach(key -> values.put(key, loadValue(key)));
              return values;
            })
        .forEach((key, value) -> checker.checkRead(read, key, value));
  }

  /** A caller that is paused may find that the cache has forgotten the key meanwhile. */
  private void claimKey(RingCache cache, String key) {
    long deadlineMillis = cluster.getMillis() + 1000;
    if (cache.putIfAbsent(key, new byte[0])
        && cluster.getMillis() < deadlineMillis
        && !claimedKeys.add(key)
        && checksPutIfAbsent) {
      checker.violations.add("putIfAbsent succeeded twice for " + key);
    }
  }
}
