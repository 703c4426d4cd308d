package dev.hashring.core.cache;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Loads, puts and clears that race while every server works. */
class LoadScenarioTest extends AbstractScenarioTest {
  @Test
  @FailsWithout(Safeguard.FILL_LEASE)
  void rejectsFillAfterAnotherProcessWrites() {
    simulate(
        () -> {
          startProcesses(allOnA);
          for (Consumer<RingCache> write :
              List.<Consumer<RingCache>>of(cache -> cache.remove("k"), cache -> cache.clear("k"))) {
            CacheRead read = first.cache.getForFill("k");
            write.accept(second.cache);
            assertFalse(read.fill(OLD));
            assertNull(second.cache.get("k"));
          }
          assertEquals(2, first.cache.stats().rejectedFills());
        });
  }

  @Test
  @FailsWithout(Safeguard.LOAD_SHARED_ONLY_UNDER_SAME_LEASE)
  void doesNotJoinLoadThatBeganBeforeAnotherProcessWrote() {
    simulate(
        () -> {
          startProcesses(allOnA);
          first.runLater(0, () -> first.cache.get("k", key -> loadSlowly(OLD, 500)));
          cluster.sleepMillis(100);
          second.cache.remove("k");
          assertArrayEquals(NEW, first.cache.get("k", key -> NEW));
        });
  }

  @Test
  void loadsOnceForAllProcesses() {
    simulate(
        () -> {
          List<SimulatedProcess> processes =
              Stream.generate(() -> cluster.startProcess(allOnA)).limit(8).toList();
          cluster.slowMessageProbability = 0.5;
          List<byte[]> results = new ArrayList<>();
          for (SimulatedProcess process : processes) {
            process.runLater(
                0, () -> results.add(process.cache.get("k", key -> loadSlowly(NEW, 300))));
            process.runLater(
                0,
                () ->
                    results.add(
                        process.cache.getAll(List.of("k"), keys -> Map.of("k", NEW)).get("k")));
          }
          advanceUntil(() -> results.size() == 16);
          results.forEach(result -> assertArrayEquals(NEW, result));
          assertEquals(
              1, processes.stream().mapToLong(process -> process.cache.stats().loads()).sum());
        });
  }

  @Test
  void waitersLoadAtOnceAfterNullLoad() {
    simulate(
        () -> {
          startProcesses(allOnA);
          first.runLater(0, () -> first.cache.get("k", key -> loadSlowly(null, 300)));
          cluster.sleepMillis(10);
          long startMillis = cluster.getMillis();
          assertArrayEquals(NEW, second.cache.get("k", key -> NEW));
          assertEquals(320, (double) (cluster.getMillis() - startMillis), 30);
          assertArrayEquals(NEW, first.cache.get("k"));
        });
  }

  @Test
  void waiterLoadsAndFillsAfterLoaderIsKilled() {
    simulate(
        () -> {
          startProcesses(allOnA);
          first.runLater(0, () -> first.cache.get("k", key -> loadSlowly(OLD, 300)));
          cluster.sleepMillis(10);
          first.kill();
          long startMillis = cluster.getMillis();
          assertArrayEquals(NEW, second.cache.get("k", key -> NEW));
          assertEquals(2025, (double) (cluster.getMillis() - startMillis), 25);
          assertArrayEquals(NEW, second.cache.get("k"));
        });
  }

  @Test
  void rejectsFillUnderExpiredLease() {
    simulate(
        () -> {
          SimulatedProcess process = cluster.startProcess(allOnA);
          CacheRead inTime = process.cache.getForFill("a");
          CacheRead tooLate = process.cache.getForFill("b");
          process.pause(Duration.ofMinutes(9).toMillis());
          cluster.sleepMillis(Duration.ofMinutes(9).toMillis());
          assertTrue(inTime.fill(NEW));
          process.pause(Duration.ofMinutes(2).toMillis());
          cluster.sleepMillis(Duration.ofMinutes(2).toMillis());
          assertFalse(tooLate.fill(NEW));
        });
  }

  @Test
  void loadersThatReadEachOthersKeyFinish() {
    simulate(
        () -> {
          startProcesses(allOnA);
          for (SimulatedProcess other : List.of(first, second)) {
            first.cache.removeAll(List.of("a", "b"));
            AtomicInteger finishedCount = new AtomicInteger();
            first.runLater(0, () -> loadThroughOtherKey(first, "a", "b", finishedCount));
            other.runLater(0, () -> loadThroughOtherKey(other, "b", "a", finishedCount));
            assertTrue(advanceUntil(() -> finishedCount.get() == 2) < 2200);
          }
        });
  }

  @Test
  @FailsWithout({Safeguard.CLEAR_STAMP, Safeguard.GENERATION_VERSION})
  void clearCoversItsPrefixInEveryProcessAndNoLaterPut() {
    simulate(
        () -> {
          startProcesses(allOnA);
          first.cache.putAll(Map.of("user:1", OLD, "user:2", OLD));
          second.cache.clear("user:");
          first.cache.put("user:2", NEW);
          assertEquals(
              Set.of(KEY, "user:2"), first.cache.getAll(List.of(KEY, "user:1", "user:2")).keySet());
        });
  }

  @Test
  @FailsWithout(Safeguard.PUT_VERIFIES_FIRST_REPLICA)
  void concurrentPutsDoNotLeaveReplicasDifferent() {
    simulate(
        () -> {
          cluster.settings.put("copies", 2);
          startProcesses(cluster.createMembers(1, 1));
          first.interceptRequest(
              IS_PUT,
              firstPut -> first.interceptRequest(IS_PUT, secondPut -> second.cache.put(KEY, NEW)));
          first.cache.put(KEY, OLD);
          assertArrayEquals(NEW, second.cache.get(KEY));
          cluster.servers.get(first.buildRing().locate(KEY).name().charAt(0) - 'a').isStopped =
              true;
          assertNull(second.cache.get(KEY));
        });
  }

  @Test
  void idleProcessSendsEachServerUnderThreeRequestsPerSecond() {
    simulate(
        () -> {
          startProcesses(allOnA);
          long initialCount = serverA.requestCount;
          cluster.sleepMillis(20_000);
          assertTrue(serverA.requestCount - initialCount < 3 * 20 * 2);
        });
  }

  private byte[] loadSlowly(byte[] value, int millis) {
    cluster.sleepMillis(millis);
    return value;
  }

  private void loadThroughOtherKey(
      SimulatedProcess process, String key, String otherKey, AtomicInteger finishedCount) {
    process.cache.get(
        key,
        unused -> {
          cluster.sleepMillis(10);
          return process.cache.get(otherKey, inner -> NEW);
        });
    finishedCount.incrementAndGet();
  }
}
