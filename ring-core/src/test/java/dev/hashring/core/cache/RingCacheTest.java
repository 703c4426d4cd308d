package dev.hashring.core.cache;

import static java.util.stream.Collectors.toMap;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.SettingException;
import dev.hashring.api.StoreException;
import dev.hashring.core.cache.CacheStats.NodeStats;
import dev.hashring.core.concurrent.TaskRunner;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Phaser;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The calls of one cache whose nodes all work, with a prefix and without. */
@ParameterizedClass
@ValueSource(strings = {"cache:", ""})
class RingCacheTest extends AbstractCacheTest {
  @Parameter String prefix;

  private RingCache cache;

  @BeforeEach
  void openCache() {
    cache = RingCache.builder().prefix(prefix).open(ring);
  }

  @AfterEach
  void closeCache() {
    cache.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 5})
  void behavesLikeMap(int copies) {
    cache.close();
    cache = RingCache.builder().prefix(prefix).copies(copies).open(ring);
    Random random = new Random(copies);
    Map<String, String> model = new HashMap<>();
    for (int i = 0; i < 2000; i++) {
      List<String> keys = random.ints(5, 0, 40).mapToObj(KEYS::get).toList();
      String key = keys.get(0);
      String value = "v" + i;
      switch (random.nextInt(20)) {
        case 0 -> {
          cache.clear(key);
          model.keySet().removeIf(other -> other.startsWith(key));
        }
        case 1 -> {
          cache.removeAll(keys);
          keys.forEach(model::remove);
        }
        case 2, 3, 4 -> {
          cache.remove(key);
          model.remove(key);
        }
        case 5 -> {
          cache.putAll(keys.stream().distinct().collect(toMap(k -> k, k -> toBytes(value + k))));
          keys.forEach(other -> model.put(other, value + other));
        }
        case 6, 7 -> {
          cache.put(key, toBytes(value));
          model.put(key, value);
        }
        case 8 ->
            assertEquals(
                model.putIfAbsent(key, value) == null, cache.putIfAbsent(key, toBytes(value)));
        case 9 ->
            assertEquals(
                model.putIfAbsent(key, value) == null, cache.getForFill(key).fill(toBytes(value)));
        case 10, 11 ->
            assertEquals(
                model.computeIfAbsent(key, k -> value),
                toString(cache.get(key, k -> toBytes(value))));
        case 12 -> {
          model.putIfAbsent(key, value);
          assertValues(model, keys, cache.getAll(keys, missingKeys -> Map.of(key, toBytes(value))));
        }
        case 13, 14 -> assertValues(model, keys, cache.getAll(keys));
        default -> assertEquals(model.get(key), toString(cache.get(key)));
      }
    }
  }

  @Test
  void storesValuesOnTheirOwnersWithTheirTtl() {
    cache.put("hour", toBytes("v"));
    cache.put("day", toBytes("v"), Duration.ofDays(1));
    cache.get("loaded", Duration.ofMinutes(5), key -> toBytes("v"));
    cache.getAll(List.of("bulk"), Duration.ofMinutes(6), keys -> Map.of("bulk", toBytes("v")));
    cache.getForFill("filled").fill(toBytes("v"), Duration.ofMinutes(7));
    cache.putIfAbsent("absent", toBytes("v"), Duration.ofMinutes(8));
    assertEquals(
        List.of(60L, 24 * 60L, 5L, 6L, 7L, 8L),
        Stream.of("hour", "day", "loaded", "bulk", "filled", "absent")
            .map(this::getTtlMinutes)
            .toList());
  }

  @Test
  void addsHeaderOfSixteenBytesOnlyUnderPrefix() {
    cache.put("k", new byte[100]);
    FaultyNode owner = (FaultyNode) ring.locate("k");
    assertEquals(
        prefix.isEmpty() ? 100 : 116, owner.memory.get(owner.listKeys(prefix + "k").get(0)).length);
  }

  @Test
  void storesKeysThatResembleItsRecords() {
    List<String> keys =
        List.of(
            "__ring__:log", "__ring__:generation", "__ring__:key:__ring__:log:", "", "a:__ring__");
    keys.forEach(key -> cache.put(key, toBytes(key)));
    assertEquals(
        keys, cache.getAll(keys).values().stream().map(AbstractCacheTest::toString).toList());
  }

  @Test
  void keepsOrderOfLargeBatches() {
    List<String> keys = IntStream.range(0, 10_000).mapToObj(i -> "k" + i).toList();
    cache.putAll(
        keys.subList(0, 5000).stream().collect(toMap(key -> key, AbstractCacheTest::toBytes)));
    List<String> loadedKeys = new ArrayList<>();
    Map<String, byte[]> values =
        cache.getAll(
            keys,
            missingKeys -> {
              loadedKeys.addAll(missingKeys);
              return missingKeys.stream().collect(toMap(key -> key, AbstractCacheTest::toBytes));
            });
    assertEquals(keys, values.values().stream().map(AbstractCacheTest::toString).toList());
    assertEquals(keys.subList(5000, 10_000), loadedKeys);
  }

  @Test
  void sendsBatchToAllServersInParallelOnGivenExecutor() {
    Set<String> threadNames = ConcurrentHashMap.newKeySet();
    Phaser allFour = new Phaser(4);
    cache.close();
    cache =
        RingCache.builder()
            .prefix(prefix)
            .executor(task -> new Thread(task, "given").start())
            .open(ring);
    for (FaultyNode node : nodes) {
      node.hook =
          call -> {
            if (call.contains(" " + prefix + "k")) {
              threadNames.add(Thread.currentThread().getName());
              allFour.arriveAndAwaitAdvance();
            }
          };
    }
    List<String> onePerNode = nodes.stream().map(node -> listKeysOf(node).get(0)).toList();
    cache.removeAll(onePerNode);
    cache.getAll(onePerNode);
    assertEquals(2, allFour.getPhase());
    assertEquals(Set.of("given", Thread.currentThread().getName()), threadNames);
  }

  @Test
  void worksOnExecutorThatRejectsOrRunsInline() {
    Executor rejecting =
        task -> {
          throw new RejectedExecutionException();
        };
    for (Executor executor : List.of(rejecting, Runnable::run)) {
      cache.close();
      cache = RingCache.builder().prefix(prefix).executor(executor).open(ring);
      cache.putAll(createValues("v"));
      assertEquals(KEYS.size(), countHits(cache, "v"));
    }
  }

  @Test
  void countsInTotalAndByNode() {
    String key = listKeysOf(nodeA).get(0);
    cache.get(key, unused -> toBytes("v"));
    cache.get(key);
    cache.getAll(List.of(key, listKeysOf(nodes.get(1)).get(0)));
    CacheStats stats = cache.stats();
    assertEquals(
        new CacheStats(2, 2, 0, 0, 0, 1, 0, 0, prefix.isEmpty() ? 0 : 1, stats.nodes()), stats);
    assertEquals(0.5, stats.hitRate());
    assertEquals(List.of("a", "b", "c", "d"), List.copyOf(stats.nodes().keySet()));
    assertEquals(new NodeStats(true, 2, 1, 0, 0, 0), stats.nodes().get("a"));
  }

  @Test
  void callersShareOneLoadAndGetSeparateArrays() {
    CompletableFuture<byte[]> database = new CompletableFuture<>();
    var callers =
        Stream.generate(() -> startUntilBlocked(() -> cache.get("k", key -> database.join())))
            .limit(8)
            .toList();
    database.complete(toBytes("v"));
    callers.forEach(caller -> assertEquals("v", toString(caller.join())));
    assertNotSame(callers.get(1).join(), callers.get(2).join());
    assertEquals(1, cache.stats().loads());
    assertEquals("v", toString(cache.get("k")));
  }

  @Test
  void loaderExceptionReachesAllCallersAndIsNotCached() {
    CompletableFuture<Void> gate = new CompletableFuture<>();
    RuntimeException failure = new IllegalArgumentException("no such user");
    Function<String, byte[]> loader =
        key -> {
          gate.join();
          throw failure;
        };
    var first = startUntilBlocked(() -> cache.get("k", loader));
    var second = startUntilBlocked(() -> cache.get("k", key -> toBytes("not called")));
    gate.complete(null);
    assertSame(failure, assertThrows(CompletionException.class, first::join).getCause());
    assertSame(failure, assertThrows(CompletionException.class, second::join).getCause());
    assertNull(cache.get("k", key -> null));
    assertEquals("v", toString(cache.get("k", key -> toBytes("v"))));
  }

  @ParameterizedTest
  @ValueSource(strings = {"put", "remove", "clear"})
  void writeDuringLoadRejectsItsFill(String write) {
    CompletableFuture<byte[]> database = new CompletableFuture<>();
    var slow = startUntilBlocked(() -> cache.get("k", key -> database.join()));
    switch (write) {
      case "put" -> cache.put("k", toBytes("new"));
      case "remove" -> cache.remove("k");
      default -> cache.clear("k");
    }
    assertEquals("new", toString(cache.get("k", key -> toBytes("new"))));
    database.complete(toBytes("old"));
    assertEquals("old", toString(slow.join()));
    assertEquals("new", toString(cache.get("k")));
    assertEquals(1, cache.stats().rejectedFills());
  }

  @Test
  void readEndsWithFirstFillOrCancel() {
    CacheRead owner = cache.getForFill("k");
    CacheRead waiter = cache.getForFill("k");
    waiter.cancel();
    assertFalse(waiter.fill(toBytes("cancelled")));
    assertTrue(owner.fill(toBytes("v")));
    assertFalse(owner.fill(toBytes("again")));
    assertEquals("v", toString(cache.getForFill("k").value()));
  }

  @Test
  void missesShareLeaseUntilKeyIsWritten() {
    CacheRead first = cache.getForFill("k");
    assertTrue(cache.getForFill("k").sharesLeaseWith(first));
    assertFalse(cache.getForFill("other").sharesLeaseWith(first));
    cache.remove("k");
    CacheRead owner = cache.getForFill("k");
    CacheRead waiter = cache.getForFill("k");
    assertFalse(owner.sharesLeaseWith(first));
    owner.fill(toBytes("v"));
    assertTrue(waiter.sharesLeaseWith(owner));
    assertFalse(cache.getForFill("k").sharesLeaseWith(cache.getForFill("k")));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void retainedLeaseBlocksNoLoaderAndLastsUntilKeyIsWritten(int copies) {
    cache.close();
    cache =
        RingCache.builder()
            .prefix(prefix)
            .copies(copies)
            .loadWait(Duration.ofMinutes(1))
            .open(ring);
    CacheRead first = cache.getForFill("k");
    first.retainLease();
    assertFalse(first.fill(toBytes("ended")));
    CacheRead second = cache.getForFill("k");
    second.cancel();
    assertEquals(first.leaseId(), cache.getForFill("k").leaseId());
    cache.remove("k");
    CacheRead afterWrite = cache.getForFill("k");
    afterWrite.retainLease();
    assertNotEquals(first.leaseId(), afterWrite.leaseId());
    assertTimeoutPreemptively(Duration.ofSeconds(20), () -> cache.get("k", key -> toBytes("v")));
    assertEquals("v", toString(cache.get("k")));
  }

  @Test
  void putIfAbsentHasOneWinnerAmongThreads() {
    AtomicIntegerArray winCounts = new AtomicIntegerArray(KEYS.size());
    TaskRunner.SHARED.forEach(
        List.of("1", "2", "3", "4"),
        value -> {
          for (int i = 0; i < KEYS.size(); i++) {
            winCounts.addAndGet(i, cache.putIfAbsent(KEYS.get(i), toBytes(value)) ? 1 : 0);
          }
        });
    assertEquals(Collections.nCopies(KEYS.size(), 1).toString(), winCounts.toString());
  }

  @Test
  void loaderMayUseCacheButNotLoadItsOwnKey() {
    assertEquals("v", toString(cache.get("k", key -> cache.get("other", other -> toBytes("v")))));
    assertThrows(
        IllegalStateException.class, () -> cache.get("loop", key -> cache.get(key, same -> null)));
  }

  @Test
  void waitForAnotherLoadIsInterruptible() {
    CompletableFuture<byte[]> database = new CompletableFuture<>();
    var slow = startUntilBlocked(() -> cache.get("k", key -> database.join()));
    Thread.currentThread().interrupt();
    assertThrows(StoreException.class, () -> cache.get("k", key -> null));
    assertTrue(Thread.interrupted());
    database.complete(toBytes("v"));
    assertEquals("v", toString(slow.join()));
  }

  @Test
  void rejectsInvalidArgumentsBeforeAnyChange() {
    cache.put("😀", toBytes("old"));
    Map<String, byte[]> values = Map.of("😀", toBytes("new"), "\ud83d", toBytes("new"));
    assertThrows(IllegalArgumentException.class, () -> cache.putAll(values));
    assertThrows(IllegalArgumentException.class, () -> cache.clear("\ud83d"));
    assertThrows(IllegalArgumentException.class, () -> cache.get("\ude00\ud83d"));
    assertThrows(IllegalArgumentException.class, () -> cache.put("😀", toBytes(""), Duration.ZERO));
    assertThrows(NullPointerException.class, () -> cache.put("😀", null));
    assertEquals("old", toString(cache.get("😀")));
    assertThrows(SettingException.class, () -> RingCache.builder().copies(0));
    assertThrows(SettingException.class, () -> RingCache.builder().timeToLive(Duration.ZERO));
    assertThrows(SettingException.class, () -> RingCache.builder().timeout(Duration.ZERO));
    assertThrows(SettingException.class, () -> RingCache.builder().loadWait(Duration.ofMillis(-1)));
  }

  @Test
  void closeLeavesSuppliedNodesOpen() {
    CacheRead read = cache.getForFill("k");
    cache.close();
    assertFalse(nodeA.closed || read.fill(toBytes("v")));
    assertThrows(IllegalStateException.class, () -> cache.get("k"));
    assertThrows(IllegalStateException.class, () -> cache.putAll(Map.of()));
  }

  @Test
  void rejectedValueRemovesOldOneAndSparesItsBatch() {
    String largeKey = listKeysOf(nodeA).get(listKeysOf(nodeA).size() - 1);
    cache.putAll(createValues("old"));
    AtomicInteger size = new AtomicInteger();
    nodeA.hook =
        call -> {
          if (call.startsWith("put " + prefix + largeKey)) {
            throw new StoreException("too large by " + size.incrementAndGet());
          }
        };
    cache.putAll(createValues("new"));
    cache.put(largeKey, toBytes("new"));
    assertEquals(List.of(), nodeA.listKeys(prefix + largeKey));
    assertEquals(KEYS.size() - 1, countHits(cache, "new"));
    assertEquals(1, log.countMessages("too large"));
  }

  @Test
  void keyThatNodeRejectsDoesNotStayPending() {
    String reservedKey = listKeysOf(nodeA).get(0);
    nodeA.hook =
        call -> {
          if (call.matches("\\w+ " + prefix + reservedKey + "(:.*)?")) {
            throw new IllegalArgumentException("reserved");
          }
        };
    cache.putAll(createValues("v"));
    waitForRecovery(cache);
    assertEquals(KEYS.size() - 1, countHits(cache, "v"));
    assertEquals(0, cache.stats().ejections());
  }

  @Test
  void interruptedWriteEjectsNothingAndStillInvalidates() {
    String key = listKeysOf(nodeA).get(0);
    cache.put(key, toBytes("old"));
    nodeA.hook =
        call -> {
          if (call.startsWith("put " + prefix + key)) {
            Thread.currentThread().interrupt();
            throw new OutcomeUnknownException("a", "interrupted", null);
          }
        };
    cache.put(key, toBytes("new"));
    assertTrue(Thread.interrupted());
    assertEquals(List.of(), nodeA.listKeys(prefix + key + (prefix.isEmpty() ? "" : ":")));
    assertEquals(List.of(), log.messages);
  }

  private static void assertValues(
      Map<String, String> model, List<String> keys, Map<String, byte[]> actual) {
    assertEquals(
        keys.stream().distinct().filter(model::containsKey).map(model::get).toList(),
        actual.values().stream().map(AbstractCacheTest::toString).toList());
  }

  private long getTtlMinutes(String key) {
    FaultyNode owner = (FaultyNode) ring.locate(key);
    Instant expiry = owner.memory.expiry(owner.listKeys(prefix + key).get(0)).orElseThrow();
    return Duration.between(Instant.now(), expiry).plusSeconds(30).toMinutes();
  }
}
