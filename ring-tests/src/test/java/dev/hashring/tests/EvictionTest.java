package dev.hashring.tests;

import static dev.hashring.testing.store.Stores.KEYS;
import static dev.hashring.testing.store.Stores.toBytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalRedis;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;

/** Tests that a store rejects any write that the server's eviction policy could evict. */
class EvictionTest extends AbstractRedisTest {
  private static final String HINT = ": CONFIG SET maxmemory-policy noeviction";
  private static final Duration TTL = Duration.ofMinutes(10);
  private static final byte[] VALUE = toBytes("value");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "volatile-lru",
        "volatile-lfu",
        "volatile-random",
        "volatile-ttl",
        "allkeys-lru",
        "allkeys-lfu",
        "allkeys-random"
      })
  void initRejectsEvictingServerBeforeAnyScan(String policy) throws IOException {
    LocalRedis evictingServer = servers.start("--maxmemory-policy", policy);
    Path ringFile = writeRingFile(evictingServer);

    Cli.run("store", "init", "-c", ringFile, "--dry-run").assertFails(1, HINT);
    Cli rejected = Cli.run("store", "init", "-c", ringFile);
    assertEquals(0, evictingServer.call(Jedis::dbSize));
    assertFalse(wasScanned(evictingServer));

    runHintedRedisCommand(evictingServer, rejected);
    Cli.run("store", "init", "-c", ringFile).assertSucceeds();
  }

  @Test
  void migrationRejectsFullEvictingSourcesBeforeAnyScan() throws IOException {
    List<LocalRedis> cluster = servers.start(3);
    List<LocalRedis> sources = cluster.subList(0, 2);
    Path from = writeRingFile(sources);
    Path to = writeRingFile(cluster);
    ConsistentHashNode store = initStore(from);
    List<String> keys = putKeysWithTtl(store, 6000, 1000);
    for (LocalRedis source : sources) {
      long maxMemoryBytes = source.readInfoField("used_memory") + 200_000;
      runRedisCommand(
          source, "CONFIG SET maxmemory-policy volatile-lru maxmemory " + maxMemoryBytes);
      source.call(Jedis::configResetStat);
    }

    runRebalance(from, to, "--dry-run").assertFails(1, HINT);
    runRebalance(from, to).assertFails(1, HINT);
    for (LocalRedis source : sources) {
      assertFalse(wasScanned(source));
      assertEquals(0, source.readInfoField("evicted_keys"));
      runRedisCommand(source, "CONFIG SET maxmemory-policy noeviction");
    }

    runRebalance(from, to).assertSucceeds();
    assertEquals(keys.size(), store.getAll(keys).size());
  }

  @Test
  void existingStoreUnderVolatilePolicyRejectsOnlyWritesWithTtl() throws IOException {
    LocalRedis server = servers.start();
    Path ringFile = writeRingFile(server);
    initPopulatedStore(ringFile);
    runRedisCommand(server, "CONFIG SET maxmemory-policy volatile-lru");

    ConsistentHashNode store = initStore(ringFile);
    assertEquals(KEYS.size(), openStore(ringFile).getAll(KEYS).size());
    store.put("key1", VALUE);
    assertEquals(1, store.increment("counter", 1));
    assertTrue(store.remove("key2"));
    List<Executable> expiringWrites =
        List.of(
            () -> store.put("new", VALUE, TTL),
            () -> store.putAll(Map.of("new", VALUE), TTL),
            () -> store.putIfAbsent("new", VALUE, TTL),
            () -> store.increment("new", 1, TTL),
            () -> store.compareAndSet("key1", VALUE, VALUE, TTL),
            () -> store.touch("key1", TTL));
    expiringWrites.forEach(write -> assertRejected(HINT, write));
    assertFalse(store.has("new") || store.expiry("key1").isPresent());

    runHintedRedisCommand(server, Cli.run("store", "put", "-c", ringFile, "new", "v", "--ttl", 60));
    assertTrue(store.putIfAbsent("new", VALUE, TTL));
  }

  @Test
  void existingStoreUnderAllkeysPolicyServesOnlyReadsAndRemovals() throws IOException {
    LocalRedis server = servers.start();
    initPopulatedStore(writeRingFile(server));
    runRedisCommand(server, "CONFIG SET maxmemory-policy allkeys-lru");

    ConsistentHashNode store = openStore(writeRingFile(server));
    assertRejected(HINT, () -> store.put("key1", VALUE));
    assertRejected(HINT, () -> store.increment("counter", 1));
    assertArrayEquals(toBytes("key1"), store.get("key1"));
    assertTrue(store.remove("key1"));
  }

  @Test
  void openClientAndStatusDetectPolicyChange() throws IOException {
    LocalRedis server = servers.start();
    Path ringFile = writeRingFile(server);
    ConsistentHashNode store = initStore(ringFile);
    store.put("lock", VALUE, TTL);
    runRedisCommand(server, "CONFIG SET maxmemory-policy volatile-ttl maxmemory 1");
    runRedisCommand(server, "CONFIG SET maxmemory 0");

    waitUntilPasses(() -> assertRejected(HINT, () -> store.putIfAbsent("other", VALUE, TTL)));
    Cli jsonStatus = Cli.run("store", "status", "-c", ringFile, "--json");
    assertTrue(
        jsonStatus.status() == 1 && jsonStatus.out().contains("volatile-ttl"),
        jsonStatus.toString());
    Cli status = Cli.run("store", "status", "-c", ringFile);
    status.assertFails(1, "has evicted 1 keys");

    runHintedRedisCommand(server, status);
    Cli.run("store", "status", "-c", ringFile).assertSucceeds();
  }

  @Test
  void bulkPutWithTtlEvictsNoLockUnderVolatilePolicy() throws IOException {
    LocalRedis server = servers.start();
    ConsistentHashNode lockClient = initStore(writeRingFile(server));
    List<String> locks = IntStream.range(0, 100).mapToObj(i -> "lock" + i).toList();
    locks.forEach(lock -> assertTrue(lockClient.putIfAbsent(lock, VALUE, TTL)));
    runRedisCommand(server, "CONFIG SET maxmemory-policy volatile-lru maxmemory 8mb");

    ConsistentHashNode bulkClient = openStore(writeRingFile(server));
    assertRejected(HINT, () -> putKeysWithTtl(bulkClient, 20_000, 1000));
    assertEquals(locks.size(), bulkClient.getAll(locks).size());
    assertEquals(0, server.readInfoField("evicted_keys"));
  }

  @Test
  void migrationStopsBeforeDeletingWhenTargetBeginsToEvict() {
    List<LocalRedis> cluster = servers.start(2);
    ConsistentHashNode store = initPopulatedStore(writeRingFile(cluster.get(0)));
    long sourceKeyCount = cluster.get(0).call(Jedis::dbSize);

    assertRejected(
        HINT,
        () ->
            store
                .admin()
                .to(readRing(writeRingFile(cluster)))
                .listener(
                    (movedCount, expectedCount) ->
                        cluster
                            .get(1)
                            .call(jedis -> jedis.configSet("maxmemory-policy", "volatile-lru")))
                .run());
    assertEquals(sourceKeyCount, cluster.get(0).call(Jedis::dbSize));
  }
}
