package dev.hashring.core.store;

import static dev.hashring.testing.Awaits.waitUntil;
import static dev.hashring.testing.store.Stores.KEYS;
import static dev.hashring.testing.store.Stores.assertPopulated;
import static dev.hashring.testing.store.Stores.populateStore;
import static dev.hashring.testing.store.Stores.startMigration;
import static dev.hashring.testing.store.Stores.toBytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.SettingException;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.tck.NodeContract;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Tests that a sharded store must pass on every type of node. */
abstract class StoreContract extends NodeContract {
  /** Returns the address of new, empty storage. */
  abstract String createStorageAddress();

  @Override
  protected ConsistentHashNode newNode() {
    return ConsistentHashNode.init(
        RingConfig.parse(
            RingConfig.toJson(
                ConsistentHash.builder()
                    .add(createMember("a"), 1)
                    .add(createMember("b"), 2)
                    .build())));
  }

  private Member createMember(String name) {
    return Member.named(name).withAddress(createStorageAddress());
  }

  private ConsistentHash<Member> createExpandedRing(ConsistentHashNode store) {
    Member addedMember = createMember("c");
    return store.admin().ring().with(addedMember, addedMember);
  }

  /**
   * Adds and removes a node {@code cycleCount} times, while three threads each run a workload in a
   * loop. Returns the total number of iterations.
   *
   * @param workloadFactory maps a thread's index to its workload, which takes the iteration's index
   */
  private long runDuringRebalances(
      ConsistentHashNode store, int cycleCount, IntFunction<LongConsumer> workloadFactory) {
    AtomicBoolean stopped = new AtomicBoolean();
    AtomicLong iterationCount = new AtomicLong();
    List<CompletableFuture<Void>> workers = new ArrayList<>();
    for (int threadIndex = 0; threadIndex < 3; threadIndex++) {
      LongConsumer workload = workloadFactory.apply(threadIndex);
      Runnable loop =
          () -> {
            for (long iteration = 0; !stopped.get(); iteration++) {
              workload.accept(iteration);
              iterationCount.incrementAndGet();
            }
          };
      workers.add(CompletableFuture.runAsync(loop, task -> new Thread(task).start()));
    }
    try {
      // In memory, the rebalances could otherwise finish before the first iteration does.
      waitUntil(() -> iterationCount.get() > 0 || workers.get(0).isDone());
      Member addedMember = createMember("c");
      for (int i = 0; i < cycleCount; i++) {
        store.addNode(addedMember);
        store.removeNode("c");
      }
    } finally {
      stopped.set(true);
    }
    workers.forEach(CompletableFuture::join);
    return iterationCount.get();
  }

  @Test
  void everyTypeOfRebalancePreservesValuesAndExpiry() {
    try (ConsistentHashNode store = newNode()) {
      populateStore(store);
      KEYS.subList(0, 50).forEach(key -> store.put(key, toBytes(key), Duration.ofHours(1)));
      ConsistentHash<Member> oldRing = store.admin().ring();
      ConsistentHash<Member> newRing = createExpandedRing(store);
      long expectedMigratedCount =
          KEYS.stream().filter(key -> !oldRing.locate(key).equals(newRing.locate(key))).count();
      assertEquals(expectedMigratedCount, store.admin().dryRun(newRing).leaving());
      assertEquals(expectedMigratedCount, store.admin().rebalance(newRing));
      assertEquals(0, store.admin().rebalance(newRing));
      store.setWeight("b", 3);
      store.removeNode("a");
      store.addNode(oldRing.members().get(0));
      store
          .admin()
          .rebalance(
              ConsistentHash.builder()
                  .circle("ring")
                  .build()
                  .placement()
                  .ringOf(newRing.members()));
      assertPopulated(store);
      assertEquals(
          KEYS.subList(0, 50),
          KEYS.stream()
              .filter(
                  key ->
                      store
                          .expiry(key)
                          .filter(
                              expiry -> Duration.between(Instant.now(), expiry).toMinutes() == 59)
                          .isPresent())
              .toList());
    }
  }

  @Test
  void servesReadsAndWritesDuringMigration() {
    try (ConsistentHashNode store = newNode()) {
      populateStore(store);
      store.putAll(
          IntStream.range(0, 50)
              .boxed()
              .collect(Collectors.toMap(i -> "expiring" + i, i -> toBytes("v"))),
          Duration.ofMillis(30));
      Instant afterExpiry = Instant.now().plusMillis(60);
      ConsistentHash<Member> targetRing = createExpandedRing(store);
      startMigration(store, targetRing);
      assertTrue(store.admin().status().moving());
      waitUntil(() -> Instant.now().isAfter(afterExpiry));
      assertEquals(100, store.removeAll(KEYS.subList(0, 100)));
      KEYS.subList(100, 200).forEach(key -> store.put(key, toBytes("new")));
      assertEquals(
          KEYS.subList(100, 400), List.copyOf(store.getAll(KEYS.subList(0, 400)).keySet()));
      assertEquals(KEYS.stream().skip(100).sorted().toList(), store.keys().sorted().toList());
      store.admin().rebalance(targetRing);
      assertEquals(KEYS.size() - 100, store.admin().status().keys());
      KEYS.subList(100, 200).forEach(key -> assertArrayEquals(toBytes("new"), store.get(key)));
    }
  }

  @Test
  void countersAndLocksAreAtomicDuringRebalances() {
    try (ConsistentHashNode store = newNode()) {
      LongConsumer incrementCounters =
          iteration -> {
            String key = "n" + iteration % 20;
            store.increment("sum of " + key, 2, Duration.ofHours(1));
            waitUntil(() -> store.putIfAbsent("lock of " + key, toBytes("held")));
            byte[] oldValue = requireNonNullElse(store.get(key), toBytes("0"));
            store.put(key, toBytes(Long.toString(Long.parseLong(new String(oldValue, UTF_8)) + 1)));
            assertTrue(store.compareAndRemove("lock of " + key, toBytes("held")));
          };
      long iterationCount = runDuringRebalances(store, 4, threadIndex -> incrementCounters);
      List<String> keys = IntStream.range(0, 20).mapToObj(i -> "n" + i).toList();
      assertEquals(iterationCount, keys.stream().mapToLong(key -> store.increment(key, 0)).sum());
      assertEquals(
          2 * iterationCount,
          keys.stream().mapToLong(key -> store.increment("sum of " + key, 0)).sum());
    }
  }

  @Test
  void incrementPreservesExpiryAndFailedIncrementPreservesValue() {
    try (ConsistentHashNode store = newNode()) {
      store.increment("k", 1, Duration.ofHours(1));
      Instant initialExpiry = store.expiry("k").orElseThrow();
      IntStream.range(0, 5000).forEach(i -> store.increment("k", 1, Duration.ofHours(2)));
      assertEquals(
          0,
          (double) Duration.between(initialExpiry, store.expiry("k").orElseThrow()).toMillis(),
          1);
      assertThrows(StoreException.class, () -> store.increment("k", Long.MAX_VALUE));
      assertTrue(store.compareAndSet("k", toBytes("5001"), toBytes("not a number")));
      assertThrows(StoreException.class, () -> store.increment("k", 1));
      assertTrue(store.expiry("k").isEmpty() && store.touch("k", Duration.ofHours(1)));
      assertArrayEquals(toBytes("not a number"), store.get("k"));
    }
  }

  @Test
  void listsAllKeysDuringRebalances() {
    try (ConsistentHashNode store = newNode()) {
      populateStore(store);
      Set<String> listedKeys = new HashSet<>();
      store
          .keys()
          .forEach(
              key -> {
                if (listedKeys.add(key) && listedKeys.size() == 10) {
                  store.addNode(createMember("c"));
                } else if (listedKeys.size() == 1000
                    && store.admin().ring().members().size() == 3) {
                  store.removeNode("a");
                }
              });
      assertEquals(Set.copyOf(KEYS), listedKeys);
    }
  }

  @Test
  void threadsReadTheirWritesDuringRebalances() {
    try (ConsistentHashNode store = newNode()) {
      runDuringRebalances(
          store,
          10,
          threadIndex -> {
            Random random = new Random(threadIndex);
            Map<String, byte[]> expectedValues = new HashMap<>();
            return iteration -> {
              String key = threadIndex + ":" + random.nextInt(200);
              assertArrayEquals(expectedValues.get(key), store.get(key));
              if (random.nextInt(4) == 0) {
                assertEquals(expectedValues.remove(key) != null, store.remove(key));
              } else {
                expectedValues.put(key, toBytes("v" + random.nextInt()));
                store.put(key, expectedValues.get(key));
              }
            };
          });
      assertTrue(store.admin().status().isSound());
    }
  }

  @Test
  void throwsInsteadOfReroutingWhenOwnerIsDown() {
    try (ConsistentHashNode store = newNode()) {
      populateStore(store);
      Map<String, List<String>> keysByOwner = store.admin().ring().map(Member::name).group(KEYS);
      String key = keysByOwner.get("a").get(0);
      store.admin().setDown("a", true);
      assertThrows(NodeUnavailableException.class, () -> store.put(key, toBytes("1")));
      assertEquals(keysByOwner.get("b").size(), store.getAll(keysByOwner.get("b")).size());
      store.admin().setDown("a", false);
      store.put(key, toBytes("2"));
      store.admin().setDown("a", true);
      assertThrows(NodeUnavailableException.class, () -> store.get(key));
      assertThrows(NodeUnavailableException.class, () -> store.removeNode("a"));
      store.admin().setDown("a", false);
      assertArrayEquals(toBytes("2"), store.get(key));
    }
  }

  @Test
  void rejectsRebalanceThatWouldLoseData() {
    try (ConsistentHashNode store = newNode()) {
      populateStore(store);
      store.removeNode("a");
      assertThrows(SettingException.class, () -> store.removeNode("b"));
      assertThrows(
          StoreException.class,
          () ->
              store.addNode(
                  Member.named("b")
                      .withAddress(createStorageAddress().replace("memory:", "memory:other"))));
      assertPopulated(store);
    }
  }

  @Test
  void migrationRespectsRateLimit() {
    try (ConsistentHashNode store = newNode()) {
      populateStore(store);
      ConsistentHash<Member> targetRing = createExpandedRing(store);
      long startNanos = System.nanoTime();
      long migratedCount =
          store
              .admin()
              .rebalance(
                  targetRing,
                  2000,
                  (movedCount, expectedCount) -> assertTrue(movedCount <= expectedCount));
      assertTrue(migratedCount / ((System.nanoTime() - startNanos) / 1e9) <= 2000);
    }
  }
}
