package dev.hashring.tests;

import static dev.hashring.testing.Awaits.waitUntil;
import static dev.hashring.testing.store.Stores.assertPopulated;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalProxy;
import dev.hashring.servers.LocalRedis;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;
import tools.jackson.databind.JsonNode;

/** Tests that a migration never makes a key less durable. */
class DurabilityTest extends AbstractRedisTest {
  private static final String HINT = ": CONFIG SET appendonly yes";

  @Test
  void initRejectsSnapshotOnlyServerUntilAofIsEnabled() throws IOException {
    LocalRedis server = servers.startWithSnapshots();
    Path ringFile = writeRingFile(server);

    Cli.run("store", "init", "-c", ringFile, "--dry-run").assertFails(1, HINT);
    Cli rejected = Cli.run("store", "init", "-c", ringFile);
    assertEquals(0, server.call(Jedis::dbSize));

    runHintedRedisCommand(server, rejected);
    assertPopulated(initPopulatedStore(ringFile));
  }

  @Test
  void initNamesEverySnapshotOnlyServer() {
    List<LocalRedis> cluster = Stream.generate(servers::startWithSnapshots).limit(3).toList();
    Cli result = Cli.run("store", "init", "-c", writeRingFile(cluster));
    cluster.forEach(server -> result.assertFails(1, "Run this on 127.0.0.1:" + server.port()));
  }

  @Test
  void rollbackIsAcceptedOnlyOnceServerStopsRelyingOnSnapshots() throws IOException {
    LocalRedis server = servers.startWithSnapshots();
    runRedisCommand(server, "CONFIG SET appendonly yes");
    Path ringFile = writeRingFile(server);
    ConsistentHashNode store = initPopulatedStore(ringFile);
    runRedisCommand(server, "SAVE");
    server.restart();

    Cli.run("store", "accept-rollback", "-c", ringFile, "n0").assertFails(1, HINT);
    runRedisCommand(server, "CONFIG SET appendonly yes");
    Cli.run("store", "status", "-c", ringFile).assertFails(1, "was rolled back");
    assertTrue(store.admin().acceptRollback("n0"));
    assertPopulated(store);
  }

  @Test
  void migrationRejectsSnapshotOnlyTargetsButNotSources() throws IOException {
    List<LocalRedis> cluster = servers.start(2);
    Path twoNodeFile = writeRingFile(cluster);
    ConsistentHashNode store = initPopulatedStore(twoNodeFile);
    for (LocalRedis server : cluster) {
      runRedisCommand(server, "CONFIG SET save \"3600 1\"");
    }

    runRebalance(twoNodeFile, writeRingFile(cluster.get(0)), "--dry-run").assertFails(1, HINT);
    runRebalance(twoNodeFile, writeRingFile(cluster.get(0)))
        .assertFails(1, "\"n0\" persists by snapshots alone");
    assertRejected("\"n1\" persists by snapshots alone", () -> store.setWeight("n1", 1.01));
    runRebalance(
            twoNodeFile,
            writeRingFile(cluster.get(0), cluster.get(1), servers.startWithSnapshots()))
        .assertFails(1, HINT);
    assertEquals(1, store.admin().overview().epoch());

    LocalRedis target = servers.startWithAof();
    runRebalance(twoNodeFile, writeRingFile(cluster.get(0), cluster.get(1), target))
        .assertSucceeds();
    target.restart();
    waitUntilPasses(() -> assertPopulated(store));
  }

  @Test
  void statusWarnsOfSnapshotOnlyServerUntilAofIsEnabled() throws IOException {
    List<LocalRedis> cluster = servers.start(3);
    Path ringFile = writeRingFile(cluster);
    ConsistentHashNode store = initStore(ringFile);
    runRedisCommand(cluster.get(1), "CONFIG SET save \"3600 1\"");

    String status = Cli.run("store", "status", "-c", ringFile).assertSucceeds();
    assertTrue(
        status.matches("(?s).*Warning: node \"n1\" persists by snap.*" + HINT + "\\s"), status);
    JsonNode nodes = Cli.run("store", "status", "-c", ringFile, "--json").parseJson().get("nodes");
    assertTrue(nodes.at("/0/warning").isNull() && nodes.at("/1/healthy").asBoolean());
    assertTrue(nodes.at("/1/warning").asString().endsWith(HINT), nodes::toString);

    cluster.get(2).kill();
    assertEquals(Set.of("n1"), store.admin().findNonDurableNodes().keySet());
    runRedisCommand(cluster.get(1), "CONFIG SET appendonly yes");
    assertEquals(Map.of(), store.admin().findNonDurableNodes());
  }

  @Test
  void reseedRejectsSnapshotOnlyServer() throws IOException {
    LocalRedis server = servers.start();
    ConsistentHashNode store = initPopulatedStore(writeRingFile(servers.start(), server));
    server.restart();
    runRedisCommand(server, "CONFIG SET save \"3600 1\"");

    assertRejected(HINT, () -> store.admin().reseed("n1"));
  }

  @Test
  void sourceKeepsKeysWhileTargetWritesItsFirstAof() throws IOException {
    LocalRedis source = servers.start();
    LocalRedis target = servers.start();
    ConsistentHashNode store = initPopulatedStore(writeRingFile(source));
    long sourceKeyCount = source.call(Jedis::dbSize);
    // rdb-key-save-delay stalls the AOF rewrite after each key, so add one in another database.
    target.call(jedis -> jedis.select(1) + jedis.set("other", "value"));
    runRedisCommand(target, "CONFIG SET rdb-key-save-delay 600000000 appendonly yes");

    CompletableFuture<?> migration = migrateAsync(store, writeRingFile(source, target));
    waitUntilPolled(target, migration);
    assertEquals(sourceKeyCount, source.call(Jedis::dbSize));
    target.restart();
    assertThrows(CompletionException.class, migration::join);

    store.admin().reseed("n1");
    store.admin().rebalance(store.admin().ring());
    assertPopulated(store);
  }

  @Test
  void sourceKeepsKeysWhileTargetPostponesAofWrites() throws IOException {
    LocalRedis source = servers.start();
    LocalRedis target = servers.startWithAof();
    AtomicBoolean isPostponed = new AtomicBoolean(true);
    LocalProxy proxy =
        closeAfterTest(
            new LocalProxy(
                target,
                reply ->
                    isPostponed.get()
                        ? reply.replace("aof_buffer_length:0", "aof_buffer_length:9")
                        : reply));
    ConsistentHashNode store = initPopulatedStore(writeRingFile(source));
    long sourceKeyCount = source.call(Jedis::dbSize);

    CompletableFuture<?> migration =
        migrateAsync(
            store,
            writeRingFile(
                "",
                List.of(formatNode("n0", source.address()), formatNode("n1", proxy.address()))));
    waitUntilPolled(target, migration);
    assertEquals(sourceKeyCount, source.call(Jedis::dbSize));

    isPostponed.set(false);
    migration.join();
    assertPopulated(store);
  }

  @Test
  void concurrentIncrementsHaveKnownOutcomesWhileNodeIsAddedAndRemoved() {
    List<LocalRedis> cluster = servers.start(2);
    Path ringFile = writeRingFile("\"timeoutMillis\": 60000", formatNodeList(cluster.get(0)));
    ConsistentHashNode admin = initStore(ringFile);
    ConsistentHashNode client = openStore(ringFile);
    AtomicBoolean isDone = new AtomicBoolean();
    LongAdder incrementCount = new LongAdder();

    runConcurrently(
        101,
        threadIndex -> {
          try {
            for (int i = 0; threadIndex == 0 && i < 10; i++) {
              admin.addNode(Member.named("n1").withAddress(cluster.get(1).address()));
              admin.removeNode("n1");
            }
            while (threadIndex > 0 && !isDone.get()) {
              client.increment("counter" + threadIndex % 20, 1);
              incrementCount.increment();
            }
          } finally {
            isDone.set(true);
          }
        });

    assertEquals(
        incrementCount.sum(),
        IntStream.range(0, 20).mapToLong(i -> client.increment("counter" + i, 0)).sum());
  }

  private static CompletableFuture<?> migrateAsync(ConsistentHashNode store, Path newFile) {
    return CompletableFuture.runAsync(
        () -> store.admin().rebalance(readRing(newFile)), task -> new Thread(task).start());
  }

  /** Waits until {@code target} has imported keys and then processed 200 more commands. */
  private static void waitUntilPolled(LocalRedis target, CompletableFuture<?> migration) {
    waitUntil(() -> migration.isDone() || target.call(Jedis::dbSize) > 10);
    target.call(Jedis::configResetStat);
    waitUntil(() -> migration.isDone() || target.readInfoField("total_commands_processed") > 200);
    assertFalse(migration.isDone(), migration::toString);
  }
}
