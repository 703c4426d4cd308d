package dev.hashring.tests;

import static dev.hashring.testing.store.Stores.KEYS;
import static dev.hashring.testing.store.Stores.assertPopulated;
import static dev.hashring.testing.store.Stores.toBytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.StoreException;
import dev.hashring.core.cache.RingCache;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.reshard.Reshard;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalRedis;
import dev.hashring.servers.LocalSentinel;
import dev.hashring.testing.Awaits;
import dev.hashring.testing.cli.Cli;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

/** Tests what a store, a migration and a reshard keep when a primary or a replica fails. */
@Execution(ExecutionMode.CONCURRENT)
class SentinelFailoverTest extends AbstractSentinelTest {
  private static final String SHORT_TIMEOUT = "\"timeoutMillis\": 200";

  @Test
  void nodeMovesToSentinelAddressAndIgnoresRestartedOldPrimary() {
    startShards(1, 1, "a");
    LocalRedis oldPrimary = group.findPrimary("a");
    Path plainFile = writeRingFile("", List.of(formatNode("a", oldPrimary.address())));
    Path sentinelFile = writeSentinelRingFile("", "a");
    ConsistentHashNode store = initPopulatedStore(plainFile);
    assertEquals(0, store.admin().rebalance(readRing(sentinelFile)));

    oldPrimary.kill();
    assertRejected("Retry once a replica has been promoted", () -> store.get("k"));
    assertRejected(
        "is not lost while its replica",
        () -> store.admin().reseed("a", servers.start().address()));
    // The old primary is not demoted before the test ends.
    group.setTimers(Duration.ofMillis(500), Duration.ofMinutes(1));
    group.forceFailover("a");
    oldPrimary.restart();
    waitUntilPasses(() -> assertPopulated(store));

    for (Path ringFile : List.of(sentinelFile, plainFile)) {
      waitUntilPasses(() -> openStore(ringFile).put("new", toBytes(ringFile.toString())));
      assertEquals(ringFile.toString(), group.findPrimary("a").call(jedis -> jedis.get("new")));
    }
    assertEquals("master", oldPrimary.call(Jedis::role).get(0));
    assertFalse(oldPrimary.<Boolean>call(jedis -> jedis.exists("new")));
  }

  @Test
  void switchEndsCallOnHungPrimaryAndRedirectsCache() {
    startShards(1, 1, "a");
    Path ringFile = writeSentinelRingFile("\"prefix\": \"s:\", \"timeoutMillis\": 600000", "a");
    ConsistentHashNode store = initStore(ringFile);
    RingCache cache = closeAfterTest(RingCache.open(RingConfig.read(ringFile)));
    cache.put("k", toBytes("old"));
    assertEquals(1, store.increment("counter", 1));

    group.findPrimary("a").pause();
    CompletableFuture<Throwable> failure =
        CompletableFuture.runAsync(() -> store.increment("counter", 1)).handle((unused, e) -> e);
    group.forceFailover("a");

    assertInstanceOf(OutcomeUnknownException.class, failure.join().getCause());
    waitUntilPasses(() -> assertArrayEquals(toBytes("1"), store.get("counter")));
    waitUntilPasses(
        () -> {
          cache.put("k", toBytes("new"));
          assertArrayEquals(toBytes("new"), cache.get("k"));
        });
  }

  @Test
  void deposedPrimaryServesNobodyThoughItKeepsOneReplica() {
    startShards(1, 2, "a");
    initStore(writeSentinelRingFile("", "a")).put("k", toBytes("old"));
    Path ringFile = writeSentinelRingFile(SHORT_TIMEOUT, "a");
    ConsistentHashNode reader = openStoreWithRetries(ringFile);
    ConsistentHashNode writer = openStoreWithRetries(ringFile);

    // The clients and the primary are cut off from the Sentinel that promotes a replica.
    group.getSentinels().forEach(LocalSentinel::pause);
    LocalRedis promoted = group.getServers("a").get(1);
    promoted.call(Jedis::replicaofNoOne);
    promoted.call(jedis -> jedis.set("k", "new"));

    assertThrows(NodeUnavailableException.class, () -> reader.get("k"));
    assertThrows(OutcomeUnknownException.class, () -> writer.putIfAbsent("lock", toBytes("mine")));
  }

  @Test
  void unpromotableReplicaDoesNotAcknowledgeForPromotableOne() {
    startShards(1, 2, "a");
    group.getServers("a").get(1).call(jedis -> jedis.configSet("replica-priority", "0"));
    Path defaultTimeoutFile = writeSentinelRingFile("", "a");
    initStore(defaultTimeoutFile);
    Awaits.waitUntil(() -> readReplication(defaultTimeoutFile).toString().contains("UNPROMOTABLE"));
    Path ringFile = writeSentinelRingFile(SHORT_TIMEOUT, "a");
    ConsistentHashNode reader = openStoreWithRetries(ringFile);
    ConsistentHashNode writer = openStoreWithRetries(ringFile);

    LocalRedis promotable = group.getServers("a").get(2);
    promotable.pause();
    assertThrowsWithMessage(
        OutcomeUnknownException.class,
        ":" + promotable.port(),
        () -> writer.put("k", toBytes("v")));
    // The primary has the value, but a failover could still undo it.
    assertThrows(NodeUnavailableException.class, () -> reader.get("k"));

    promotable.resume();
    waitUntilPasses(() -> assertArrayEquals(toBytes("v"), reader.get("k")));
  }

  @Test
  void nodeWithoutReplicaServesAndReportsPromotionOfStaleReplica() {
    startShards(1, 1, "a");
    Path ringFile = writeSentinelRingFile("", "a");
    ConsistentHashNode writer = initStore(ringFile);
    writer.put("k", toBytes("replicated"));
    LocalRedis primary = group.getServers("a").get(0);
    LocalRedis replica = group.getServers("a").get(1);
    replica.pause();
    primary.call(jedis -> jedis.clientKill(new ClientKillParams().type(ClientType.REPLICA)));
    group.setDownAfter("a", Duration.ofMillis(300));

    waitUntilPasses(() -> writer.put("k", toBytes("unreplicated")));
    String status = Cli.run("store", "status", "-c", ringFile).assertSucceeds();
    assertTrue(status.contains("replica, down") && status.contains("no replica online"), status);
    ConsistentHashNode reader = openStore(ringFile);
    writer.close();
    assertRejected(
        "\"minReplicas\" is 1",
        () -> openStore(writeSentinelRingFile(SHORT_TIMEOUT + ", \"minReplicas\": 1", "a")));

    group.setDownAfter("a", LONG_DOWN_AFTER);
    primary.kill();
    replica.resume();
    group.forceFailover("a");
    // The reader has only opened the store, and marks the node when it polls the topology.
    Awaits.waitUntilAsserted(
        () -> Cli.run("store", "get", "-c", ringFile, "k").assertFails(1, "was rolled back"));
    assertTrue(assertThrows(NodeUnavailableException.class, () -> reader.get("k")).isRolledBack());
    runHintedCommand(Cli.run("store", "get", "-c", ringFile, "k")).assertSucceeds();
    assertArrayEquals(toBytes("replicated"), reader.get("k"));

    replica.restart();
    waitUntilPasses(() -> assertArrayEquals(toBytes("replicated"), reader.get("k")));
  }

  @Test
  void replicaPromotedBetweenRestartAndSynchronizationIsRolledBack() {
    startShards(1, 1, "a");
    Path ringFile = writeSentinelRingFile("", "a");
    initStore(ringFile).close();
    LocalRedis primary = group.getServers("a").get(0);
    LocalRedis replica = group.getServers("a").get(1);

    primary.kill();
    replica.restart();
    replica.call(jedis -> jedis.replicaof(LocalRedis.HOST, primary.port()));
    group.forceFailover("a");

    assertRejected("was rolled back", () -> openStore(ringFile).get("k"));
  }

  @Test
  void nodeWithoutReplicaNeedsMajorityOfSentinels() {
    startShards(3, 0, "a");
    List<LocalSentinel> sentinels = group.getSentinels();
    // The address lists one Sentinel, which names the others.
    String address = sentinels.get(0).address() + "#a";
    ConsistentHashNode store = initStore(writeRingFile("", List.of(formatNode("a", address))));

    sentinels.get(0).pause();
    store.put("k", toBytes("v"));
    store.admin().rebalance(readRing(writeSentinelRingFile("", "a")));
    ConsistentHashNode newClient = openStoreWithRetries(writeSentinelRingFile(SHORT_TIMEOUT, "a"));
    sentinels.get(1).kill();
    Awaits.waitUntilAsserted(
        () -> assertRejected("no majority of the 3 Sentinels", () -> newClient.get("k")));

    sentinels.get(0).resume();
    waitUntilPasses(() -> assertArrayEquals(toBytes("v"), newClient.get("k")));
  }

  @Test
  void migrationResumesAfterFailoverOfSourceAndTarget() {
    startShards(1, 1, "a", "b");
    ConsistentHashNode store = initPopulatedStore(writeSentinelRingFile("", "a"));
    AtomicBoolean hasFailed = new AtomicBoolean();

    store
        .admin()
        .to(readRing(writeSentinelRingFile("", "b")))
        .listener(
            (movedCount, expectedCount) -> {
              if (movedCount > 0 && !hasFailed.getAndSet(true)) {
                for (String name : List.of("a", "b")) {
                  group.findPrimary(name).kill();
                  var unused =
                      CompletableFuture.runAsync(
                          () -> group.forceFailover(name), task -> new Thread(task).start());
                }
              }
            })
        .run();

    assertTrue(hasFailed.get());
    assertPopulated(store);
    assertEquals(0, group.findPrimary("a").call(jedis -> jedis.keys("key*")).size());
  }

  @Test
  void reshardStopsAtFailoverAndResumesWithoutLoss() {
    startShards(1, 1, "a");
    LocalRedis source = servers.start();
    source.call(jedis -> KEYS.stream().map(key -> jedis.rpush(key, key)).toList());
    Path oldFile = writeRingFile(source);
    Path newFile = writeSentinelRingFile("", "a");
    AtomicBoolean hasFailed = new AtomicBoolean();
    Reshard reshard =
        Reshard.between(RingConfig.read(oldFile), RingConfig.read(newFile))
            .listener(
                (stage, doneCount, totalCount) -> {
                  if (stage == Reshard.Stage.MOVING
                      && doneCount > 0
                      && !hasFailed.getAndSet(true)) {
                    group.findPrimary("a").kill();
                    group.forceFailover("a");
                  }
                });
    assertThrows(StoreException.class, reshard::run);

    runReshard(oldFile, newFile).assertSucceeds();
    assertEquals(KEYS.size(), group.findPrimary("a").call(Jedis::dbSize));
  }

  /** A short timeout can expire on a slow machine before the test has caused any failure. */
  private ConsistentHashNode openStoreWithRetries(Path ringFile) {
    CompletableFuture<ConsistentHashNode> result = new CompletableFuture<>();
    waitUntilPasses(
        () -> {
          ConsistentHashNode store = openStore(ringFile);
          store.get("k");
          result.complete(store);
        });
    return result.join();
  }
}
