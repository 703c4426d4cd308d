package dev.hashring.tests;

import static dev.hashring.testing.Awaits.waitUntil;
import static dev.hashring.testing.store.Stores.KEYS;
import static dev.hashring.testing.store.Stores.assertPopulated;
import static dev.hashring.testing.store.Stores.createConfig;
import static dev.hashring.testing.store.Stores.startMigration;
import static dev.hashring.testing.store.Stores.toBytes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.DigestHash;
import dev.hashring.api.Member;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.SettingException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.Placement;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.core.store.StoreReport;
import dev.hashring.servers.LocalRedis;
import dev.hashring.testing.cli.Cli;
import dev.hashring.testing.store.Stores;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.MigrateParams;

/** Injects faults into a populated two-node store, whose target ring adds a third node. */
@Execution(ExecutionMode.CONCURRENT)
class RedisFaultsTest extends AbstractRedisTest {
  private List<LocalRedis> cluster;
  private LocalRedis firstServer;
  private LocalRedis addedServer;
  private ConsistentHash<Member> targetRing;
  private ConsistentHashNode store;

  @BeforeEach
  void createStore() {
    cluster = List.of(servers.startWithAof(), servers.start(), servers.start());
    firstServer = cluster.get(0);
    addedServer = cluster.get(2);
    targetRing = createConfig(cluster).ring();
    store =
        initPopulatedStore(
            writeRingFile("\"timeoutMillis\": 1000", formatNodeList(firstServer, cluster.get(1))));
  }

  @Test
  void storesPlainValuesAndRejectsReservedOrMalformedKeys() {
    store.admin().rebalance(targetRing);
    assertEquals(findKeyOwnedBy("n2"), addedServer.call(jedis -> jedis.get(findKeyOwnedBy("n2"))));
    for (String reservedKey :
        firstServer.call(jedis -> jedis.keys("*")).stream()
            .filter(key -> !KEYS.contains(key))
            .toList()) {
      assertThrows(IllegalArgumentException.class, () -> store.put(reservedKey, toBytes("v")));
      assertThrows(IllegalArgumentException.class, () -> store.get(reservedKey));
    }
    assertThrows(
        IllegalArgumentException.class, () -> store.put("half" + (char) 0xD800, toBytes("v")));
    assertEquals(KEYS.size(), store.keys().count());
  }

  @Test
  void steadyStateCallsTakeOneRoundTrip() {
    String key = findKeyOwnedBy("n0");
    firstServer.call(Jedis::configResetStat);
    for (int i = 0; i < 100; i++) {
      store.put(key, store.get(key));
    }
    String stats = firstServer.call(jedis -> jedis.info("commandstats"));
    assertTrue(
        stats.contains("cmdstat_mget:calls=100,") && stats.contains("cmdstat_evalsha:calls=100,"),
        stats);
  }

  @Test
  void keyScanRestartsAfterServerRestart() {
    List<String> extraKeys = IntStream.range(0, 20_000).mapToObj(i -> "more" + i).toList();
    store.putAll(extraKeys.stream().collect(Collectors.toMap(key -> key, Stores::toBytes)));
    Set<String> scannedKeys = new HashSet<>();
    store
        .keys()
        .forEach(
            key -> {
              if (scannedKeys.add(key) && scannedKeys.size() == 4000) {
                firstServer.restart();
              }
            });
    assertEquals(KEYS.size() + extraKeys.size(), scannedKeys.size());
  }

  @Test
  void reloadsScriptsAfterScriptFlush() {
    store
        .admin()
        .rebalance(
            targetRing,
            1e9,
            (movedCount, expectedCount) ->
                cluster.forEach(server -> server.call(Jedis::scriptFlush)));
    assertPopulated(store);
  }

  @Test
  void flushedServerFailsUntilReseeded() {
    String key = findKeyOwnedBy("n0");
    assertRejected("must be empty", () -> store.admin().reseed("n0"));
    firstServer.call(Jedis::flushAll);
    assertRejected("lost its identity", () -> store.get(key));
    assertRejected("lost its identity", () -> store.put(key, toBytes("v")));
    assertRejected("lost its identity", () -> store.admin().rebalance(targetRing));
    assertRejected(
        "lost its identity", () -> ConsistentHashNode.init(createConfig(cluster.subList(0, 2))));
    assertEquals(0, firstServer.call(Jedis::dbSize));
    store.admin().reseed("n0");
    assertNull(store.get(key));
    assertNotNull(store.get(findKeyOwnedBy("n1")));
    Stores.populateStore(store);
    store.admin().rebalance(targetRing);
    assertPopulated(store);
  }

  @Test
  void migrationFailsWhenImportedKeySetIsMissing() {
    startMigration(store, targetRing);
    assertTrue(store.remove(findKeyOwnedBy("n2")));
    addedServer.call(jedis -> jedis.del("__ring__:marks"));
    assertRejected("imported-key set is missing", () -> store.get(findKeyOwnedBy("n2")));
    assertRejected("imported-key set is missing", () -> store.admin().rebalance(targetRing));
    assertFalse(store.admin().status().isSound());
    assertTrue(
        store.admin().overview().nodes().get(2).failure().contains("imported-key set is missing"));
    addedServer.call(Jedis::flushAll);
    store.admin().reseed("n2");
    store.admin().rebalance(targetRing);
    assertPopulated(store);
  }

  @Test
  void fullTargetLosesNoKeyAndFullSourceStillMigrates() {
    startMigration(store, targetRing);
    cluster.forEach(server -> server.call(jedis -> jedis.configSet("maxmemory", "1")));
    assertRejected("raise its maxmemory", () -> store.admin().rebalance(targetRing));
    assertNotNull(store.get(findKeyOwnedBy("n0")));
    addedServer.call(jedis -> jedis.configSet("maxmemory", "0"));
    store.admin().rebalance(targetRing);
    assertPopulated(store);
  }

  @Test
  void rejectsUnsafeServersBeforeAnyChange() {
    addedServer.call(jedis -> jedis.configSet("maxmemory-policy", "allkeys-lru"));
    assertRejected("could evict", () -> store.admin().rebalance(targetRing));
    addedServer.call(jedis -> jedis.configSet("maxmemory-policy", "noeviction"));
    assertRejected(
        "same server",
        () ->
            store.addNode(
                Member.named("alias").withAddress("redis://localhost:" + firstServer.port())));
    assertRejected(
        "same server",
        () -> ConsistentHashNode.init(createConfig(List.of(addedServer, addedServer))));
    assertRejected(
        "no topology record", () -> ConsistentHashNode.open(createConfig(List.of(addedServer))));
    assertEquals(0, addedServer.call(Jedis::dbSize));
    addedServer.call(jedis -> jedis.set("theirs", "v"));
    assertRejected("must be empty", () -> store.admin().rebalance(targetRing));
    ConsistentHashNode.init(createConfig(List.of(addedServer))).close();
    assertRejected("another store", () -> store.admin().rebalance(targetRing));
    assertEquals(1, store.admin().status().epoch());
  }

  @Test
  void reportsForeignKeysWithoutDeletingThem() {
    firstServer.call(jedis -> jedis.set(findKeyOwnedBy("n1"), "misplaced"));
    firstServer.call(jedis -> jedis.lpush("a list", "v"));
    firstServer.call(jedis -> jedis.set(new byte[] {(byte) 0xFF}, toBytes("binary")));
    long keyCount = firstServer.call(Jedis::dbSize);
    assertRejected(
        "3 misplaced or non-string keys on node \"n0\"", () -> store.admin().rebalance(targetRing));
    StoreReport report = store.admin().status();
    assertTrue(
        report.nodes().get(0).examples().containsAll(List.of(findKeyOwnedBy("n1"), "a list")));
    assertEquals(1, report.epoch());
    assertEquals(keyCount, firstServer.call(Jedis::dbSize));
  }

  @Test
  void idleClientFindsCurrentRingAfterItsNodesAreRemoved() {
    try (ConsistentHashNode idleClient =
        ConsistentHashNode.open(createConfig(cluster.subList(0, 2)))) {
      store.admin().rebalance(targetRing);
      store.removeNode("n0");
      store.removeNode("n1");
      firstServer.kill();
      assertNotNull(idleClient.get(findKeyOwnedBy("n0")));
      idleClient.put(findKeyOwnedBy("n0"), toBytes(findKeyOwnedBy("n0")));
      cluster.get(1).kill();
      store.setWeight("n2", 2);
      assertPopulated(idleClient);
    }
  }

  @Test
  void staleClientSkipsRemovedNodeThatDeniesAccess() {
    try (ConsistentHashNode staleClient =
        ConsistentHashNode.open(createConfig(cluster.subList(0, 2)))) {
      store.removeNode("n0");
      firstServer.call(jedis -> jedis.aclSetUser("default", "-@all"));
      staleClient.put(findKeyOwnedBy("n0"), toBytes(findKeyOwnedBy("n0")));
      assertPopulated(staleClient);
    }
  }

  @Test
  void readsMissingTopologyRecordFromAnotherNode() {
    firstServer.call(jedis -> jedis.del("__ring__:record"));
    try (ConsistentHashNode other = ConsistentHashNode.open(createConfig(cluster.subList(0, 2)))) {
      assertPopulated(other);
    }
  }

  @Test
  void rejectsRingWithUnregisteredHashFunction() {
    for (String hashName : List.of("unknown", "md5")) {
      Placement customPlacement =
          ConsistentHash.builder().hash(new DigestHash(hashName, "SHA-256") {}).build().placement();
      assertThrows(
          SettingException.class,
          () -> store.admin().rebalance(customPlacement.ringOf(targetRing.members())));
    }
    assertEquals(1, store.admin().status().epoch());
  }

  @Test
  void rebalanceDoesNotUndoConcurrentRingChange() {
    startMigration(store, targetRing);
    try (ConsistentHashNode concurrentClient = ConsistentHashNode.open(createConfig(cluster))) {
      assertRejected(
          "concurrent rebalance",
          () ->
              store
                  .admin()
                  .rebalance(
                      targetRing.withWeight("n0", 2),
                      1e9,
                      (movedCount, expectedCount) -> concurrentClient.removeNode("n1")));
    }
    assertEquals(2, store.admin().ring().members().size());
    assertPopulated(store);
  }

  @Test
  void batchWithReservedKeyChangesNothing() {
    List<String> keys = Stream.concat(KEYS.stream(), Stream.of("__ring__:x")).toList();
    assertThrows(IllegalArgumentException.class, () -> store.removeAll(keys));
    assertPopulated(store);
  }

  @Test
  void splitsBatchLargerThanQueryBufferLimit() {
    firstServer.call(jedis -> jedis.configSet("client-query-buffer-limit", "4mb"));
    byte[] value = new byte[1 << 19];
    List<String> keys = KEYS.subList(0, 60);
    store.putAll(keys.stream().collect(Collectors.toMap(key -> key, key -> value)));
    keys.forEach(key -> assertEquals(value.length, store.get(key).length));
  }

  @Test
  void swapsAddressesOfTwoNodesWithoutMigratingKeys() {
    ConsistentHash<Member> swappedRing = createConfig(List.of(cluster.get(1), firstServer)).ring();
    for (int i = 0; i < 2; i++) {
      LocalRedis other = cluster.get(1 - i);
      cluster
          .get(i)
          .call(
              jedis ->
                  jedis.migrate(
                      "127.0.0.1",
                      other.port(),
                      1,
                      5000,
                      new MigrateParams(),
                      jedis.keys("*").toArray(String[]::new)));
    }
    cluster.subList(0, 2).forEach(server -> server.call(jedis -> jedis.swapDB(0, 1)));
    assertEquals(0, store.admin().rebalance(swappedRing));
    assertPopulated(store);
  }

  @Test
  void addNodeChangesAddressOfExistingNode() {
    store.addNode(Member.named("n0").withAddress("redis://localhost:" + firstServer.port()));
    assertEquals(3, store.admin().status().epoch());
    assertPopulated(store);
  }

  @Test
  void hungOrKilledOwnerThrowsTypedException() {
    String key = findKeyOwnedBy("n0");
    firstServer.pause();
    // The value exceeds the socket buffers, so sending it blocks.
    assertThrows(OutcomeUnknownException.class, () -> store.put(key, new byte[12 << 20]));
    assertThrows(NodeUnavailableException.class, () -> store.get(key));
    firstServer.kill();
    assertThrows(NodeUnavailableException.class, () -> store.put(key, toBytes("v")));
    assertNotNull(store.get(findKeyOwnedBy("n1")));
    assertNotNull(store.admin().status().nodes().get(0).failure());
  }

  @Test
  void migrationResumesAfterMigratorProcessIsKilled() throws Exception {
    Path from = writeFile("from.json", RingConfig.toJson(store.admin().ring()));
    Path to = writeFile("to.json", RingConfig.toJson(targetRing));
    Process migrator =
        Cli.createProcessBuilder(
                List.of(), "store", "rebalance", "-c", from, "--to", to, "--rate", 100)
            .start();
    closeAfterTest(migrator::destroyForcibly);
    waitUntil(() -> !migrator.isAlive() || addedServer.call(Jedis::dbSize) >= 20);
    assertEquals(128 + 9, migrator.destroyForcibly().waitFor());
    assertTrue(Cli.run("store", "status", "-c", from).assertSucceeds().contains("MOVING"));
    assertNotNull(store.get(findKeyOwnedBy("n2")));
    runRebalance(from, to).assertSucceeds();
    assertPopulated(store);
  }

  @Test
  void migratesLargeValuesInSmallHeap() throws IOException {
    List<String> migratedKeys = targetRing.map(Member::name).group(KEYS).get("n2").subList(0, 150);
    migratedKeys.forEach(key -> store.put(key, new byte[1 << 20]));
    Path from = writeFile("from.json", RingConfig.toJson(store.admin().ring()));
    Path to = writeFile("to.json", RingConfig.toJson(targetRing));
    Cli.runProcess(
            Cli.createProcessBuilder(List.of(), "store", "rebalance", "-c", from, "--to", to))
        .assertSucceeds();
    migratedKeys.forEach(key -> assertEquals(1 << 20, store.get(key).length));
  }

  /** Returns a key that {@code nodeName} owns in the target ring. n0 and n1 already own theirs. */
  private String findKeyOwnedBy(String nodeName) {
    return KEYS.stream()
        .filter(key -> targetRing.locate(key).name().equals(nodeName))
        .findFirst()
        .orElseThrow();
  }
}
