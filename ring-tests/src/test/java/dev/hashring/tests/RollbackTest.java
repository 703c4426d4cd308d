package dev.hashring.tests;

import static dev.hashring.testing.Awaits.waitUntil;
import static dev.hashring.testing.store.Stores.KEYS;
import static dev.hashring.testing.store.Stores.assertPopulated;
import static dev.hashring.testing.store.Stores.startMigration;
import static dev.hashring.testing.store.Stores.toBytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalRedis;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import redis.clients.jedis.Jedis;

/** Tests that a node restarted from a snapshot fails until an operator accepts the rollback. */
class RollbackTest extends AbstractRedisTest {
  private static final byte[] TOKEN = toBytes("token");

  private LocalRedis stableServer;
  private LocalRedis crashingServer;
  private Path ringFile;
  private ConsistentHashNode store;
  private String key;

  /** Like a managed service, {@code crashingServer} takes snapshots and disables CONFIG. */
  @BeforeEach
  void createStore() {
    stableServer = servers.start();
    crashingServer = servers.startWithSnapshots("--rename-command", "CONFIG", "");
    ringFile = writeRingFile(stableServer, crashingServer);
    store = initPopulatedStore(ringFile);
    key = findKeysOwnedBy("n1", ringFile).get(0);
  }

  @Test
  void everyCallFailsInStablePhaseUntilRollbackIsAccepted() {
    store.remove(key);
    crashingServer.call(Jedis::save);
    assertTrue(store.putIfAbsent(key, TOKEN, Duration.ofMinutes(10)));
    crashingServer.restart();

    for (ConsistentHashNode client : List.of(store, openStore(ringFile))) {
      assertRolledBack(() -> client.putIfAbsent(key, TOKEN, Duration.ofMinutes(10)));
      assertRolledBack(() -> client.get(key));
      assertRolledBack(() -> client.put(key, TOKEN));
      assertRolledBack(() -> client.increment(key, 1));
      assertRolledBack(() -> client.getAll(KEYS));
      assertRolledBack(() -> client.keys().count());
      assertRolledBack(() -> client.setWeight("n0", 2));
      assertEquals(
          findKeysOwnedBy("n0", ringFile).size(),
          client.getAll(findKeysOwnedBy("n0", ringFile)).size());
    }
    assertFalse(crashingServer.<Boolean>call(jedis -> jedis.exists(key)));
    Cli.run("store", "status", "-c", ringFile).assertFails(1, "was rolled back");
    assertEquals(1, Cli.run("store", "status", "-c", ringFile, "--json").status());

    assertTrue(
        runHintedCommand(Cli.run("store", "verify", "-c", ringFile))
            .assertSucceeds()
            .startsWith("Accepted"));
    assertTrue(store.putIfAbsent(key, toBytes(key)));
    assertPopulated(store);
    assertFalse(store.admin().acceptRollback("n1"));

    crashingServer.restart();
    assertRolledBack(() -> store.get(key));
  }

  @Test
  void newClientDetectsRollbackThatOccurredWithNoClientOpen() {
    crashingServer.call(Jedis::save);
    store.put(key, TOKEN);
    store.close();
    crashingServer.restart();

    Cli.run("store", "get", "-c", ringFile, key).assertFails(1, "was rolled back");
    Cli.run("store", "accept-rollback", "-c", ringFile, "typo").assertFails(1, "no node named");
    runHintedCommand(Cli.run("store", "get", "-c", ringFile, key)).assertSucceeds();
    assertEquals(key + "\n", Cli.run("store", "get", "-c", ringFile, key).assertSucceeds());
  }

  @Test
  void targetThatRestartsFromMidMigrationSnapshotKeepsItsEpochAndFails() {
    AtomicBoolean isSaved = new AtomicBoolean();
    store
        .admin()
        .to(readRing(writeRingFile(null, crashingServer)))
        .rate(5000)
        .listener(
            (movedCount, expectedCount) -> {
              if (movedCount > 0 && !isSaved.getAndSet(true)) {
                crashingServer.call(Jedis::save);
              }
            })
        .run();
    crashingServer.restart();
    String fence = readFence(crashingServer);
    assertTrue(fence.startsWith("2 "), fence);

    assertRolledBack(() -> store.get(key));
    Cli.run("store", "verify", "-c", ringFile).assertFails(1, "was rolled back");
    runRebalance(ringFile, writeRingFile(null, crashingServer)).assertFails(1, "was rolled back");
    assertEquals(fence, readFence(crashingServer));

    assertTrue(store.admin().acceptRollback("n1"));
    assertTrue(readFence(crashingServer).startsWith("3 "));
    assertArrayEquals(toBytes(key), store.get(key));
  }

  @Test
  void migrationResumesAfterRollbackOfItsSourceIsAccepted() {
    crashingServer.call(Jedis::save);
    Path newFile = writeRingFile(stableServer);
    startMigration(store, readRing(newFile));
    store.put(key, TOKEN);
    crashingServer.restart();

    runHintedCommand(runRebalance(ringFile, newFile)).assertSucceeds();
    runRebalance(ringFile, newFile).assertSucceeds();
    assertArrayEquals(TOKEN, store.get(key));
    store.put(key, toBytes(key));
    assertPopulated(store);
  }

  @Test
  void deleteStraysRemovesOnlyStaleCopiesOfRolledBackSource() {
    crashingServer.call(Jedis::save);
    Path newFile = writeRingFile(stableServer, crashingServer, servers.start());
    runRebalance(ringFile, newFile).assertSucceeds();
    List<String> staleKeys =
        findKeysOwnedBy("n2", newFile).stream()
            .filter(Set.copyOf(findKeysOwnedBy("n1", ringFile))::contains)
            .toList();
    store.put(staleKeys.get(0), TOKEN);
    store.remove(staleKeys.get(1));
    crashingServer.restart();
    crashingServer.call(
        jedis -> jedis.hset("hash", "field", "value") + jedis.set(new byte[] {-1}, TOKEN));
    long keyCount = crashingServer.call(Jedis::dbSize);

    Cli rejected = Cli.run("store", "verify", "-c", newFile, "--delete-strays");
    assertEquals(keyCount, crashingServer.call(Jedis::dbSize));
    runHintedCommand(rejected).assertSucceeds();
    Cli cleanup = runHintedCommand(Cli.run("store", "verify", "-c", newFile));

    assertTrue(
        cleanup.out().startsWith("Deleted " + staleKeys.size() + " orphaned keys."), cleanup.out());
    cleanup.assertFails(1, "with redis-cli");
    assertEquals(
        2, crashingServer.<Long>call(jedis -> jedis.del(toBytes("hash"), new byte[] {-1})));
    assertArrayEquals(TOKEN, store.get(staleKeys.get(0)));
    assertNull(store.get(staleKeys.get(1)));
    staleKeys.subList(0, 2).forEach(changedKey -> store.put(changedKey, toBytes(changedKey)));
    assertPopulated(store);
  }

  @Test
  void deleteStraysKeepsKeysPendingMigration() {
    startMigration(store, readRing(writeRingFile(stableServer)));

    assertEquals(0, store.admin().deleteStrays());
    store.admin().rebalance(store.admin().ring());
    assertPopulated(store);
  }

  @Test
  void removedNodeRejoinsAfterRestartFromSnapshot() {
    store.removeNode("n1");
    crashingServer.call(Jedis::save);
    crashingServer.restart();

    store.addNode(Member.named("n1").withAddress(crashingServer.address()));
    assertPopulated(store);
  }

  @Test
  void restartFromAofIsNotReportedAsRollback() {
    LocalRedis server = servers.startWithAof();
    Path oneNodeFile = writeRingFile(server);
    ConsistentHashNode client = initPopulatedStore(oneNodeFile);
    server.restart();
    waitUntilPasses(() -> assertPopulated(client));

    client.close();
    server.restart();
    server.call(Jedis::bgrewriteaof);
    assertPopulated(openStore(oneNodeFile));
  }

  @Test
  void enablingAofAfterRestartDoesNotHideRollback() throws IOException {
    LocalRedis server = servers.start();
    initPopulatedStore(writeRingFile(server)).close();
    server.call(Jedis::save);
    server.restart();
    runRedisCommand(server, "CONFIG SET appendonly yes");
    waitUntil(() -> server.readInfoField("aof_rewrite_in_progress") == 0);

    assertRolledBack(() -> openStore(writeRingFile(server)).get("key1"));
  }

  @Test
  void restoredAofFromBeforeMigrationIsDetectedByItsEpoch() throws IOException {
    LocalRedis server = servers.startWithAof();
    Path newFile = writeRingFile(stableServer, crashingServer, server);
    store.admin().rebalance(readRing(newFile));
    Path aofFile = server.directory().resolve("appendonlydir/appendonly.aof.1.incr.aof");
    byte[] backup = Files.readAllBytes(aofFile);
    store.setWeight("n2", 2);
    server.kill();
    Files.write(aofFile, backup);
    server.restart();

    waitUntilPasses(() -> assertRolledBack(() -> store.get(findKeysOwnedBy("n2", newFile).get(0))));
    assertTrue(readFence(server).startsWith("3 "));
    assertTrue(store.admin().acceptRollback("n2"));
    assertEquals(
        findKeysOwnedBy("n2", newFile).size(), store.getAll(findKeysOwnedBy("n2", newFile)).size());
  }

  @Test
  void readOnlyUserDetectsRollback() {
    crashingServer.call(Jedis::save);
    store.close();
    crashingServer.restart();
    crashingServer.call(jedis -> jedis.aclSetUser("default", "-@write"));

    assertRolledBack(() -> openStore(ringFile).get(key));
  }

  private static String readFence(LocalRedis server) {
    return server.call(jedis -> jedis.get("__ring__:fence"));
  }

  private static void assertRolledBack(Executable call) {
    assertTrue(
        assertThrowsWithMessage(NodeUnavailableException.class, "admin().acceptRollback(", call)
            .isRolledBack());
  }
}
