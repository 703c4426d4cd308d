package dev.hashring.tests;

import static dev.hashring.testing.store.Stores.assertPopulated;
import static dev.hashring.testing.store.Stores.startMigration;
import static dev.hashring.testing.store.Stores.toBytes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalRedis;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import redis.clients.jedis.Jedis;
import tools.jackson.databind.JsonNode;

/** Tests that a stale or mistaken ring file never connects a client to the wrong store. */
@Execution(ExecutionMode.CONCURRENT)
class StoreIdentityTest extends AbstractRedisTest {
  @Test
  void rejectsClonedServersUntilStoreIsReaddressedToThem() throws IOException {
    List<LocalRedis> originals = servers.start(2);
    ConsistentHashNode production = initPopulatedStore(writeRingFile(originals));
    LocalRedis firstClone = cloneServer(originals.get(0));
    LocalRedis secondClone = cloneServer(originals.get(1));
    Path clonesFile = writeRingFile(firstClone, secondClone);

    Cli rejected = Cli.run("store", "put", "-c", clonesFile, "key1", "test");
    rejected.assertFails(1, firstClone.address());
    rejected.assertFails(1, originals.get(0).address());
    Cli.run("store", "init", "-c", clonesFile)
        .assertFails(1, "another server has the same identity");
    runHintedCommand(rejected).assertFails(1, "another server has the same identity");
    assertPopulated(production);

    // A client opened while the originals were down must not write to them after they restart.
    originals.forEach(LocalRedis::kill);
    ConsistentHashNode earlyClient = openStore(clonesFile);
    originals.get(0).restart();
    assertRejected("If it has moved, record", () -> earlyClient.put("key1", toBytes("test")));
    originals.get(0).kill();
    Cli.run("store", "get", "-c", clonesFile, "key1").assertFails(1, "If it has moved, record");

    runHintedCommand(runHintedCommand(rejected))
        .assertSucceeds(); // Each copy was started from a snapshot.
    runHintedCommand(runHintedCommand(rejected)).assertSucceeds();
    runHintedCommand(rejected).assertSucceeds();
    assertPopulated(openStore(clonesFile));
    waitUntilPasses(() -> assertPopulated(earlyClient));
  }

  @Test
  void rejectsOneClonedServerAmongOriginals() throws IOException {
    List<LocalRedis> cluster = servers.start(2);
    Path liveFile = writeRingFile(cluster);
    initPopulatedStore(liveFile);
    Path mixedFile = writeRingFile(cluster.get(0), cloneServer(cluster.get(1)));
    waitUntilPasses(
        () ->
            Cli.run("store", "get", "-c", mixedFile, "key1")
                .assertFails(1, "has the same identity"));
    runRebalance(liveFile, mixedFile).assertFails(1, "which still serves");
  }

  @Test
  void acceptsHostAliasOfSameServer() {
    LocalRedis server = servers.start();
    initPopulatedStore(writeRingFile(server));
    assertPopulated(
        openStore(
            writeRingFile("", List.of(formatNode("n0", "redis://localhost:" + server.port())))));
  }

  @Test
  void rejectsStaleCloneAsNodeReplacement() throws IOException {
    List<LocalRedis> cluster = servers.start(2);
    ConsistentHashNode store = initPopulatedStore(writeRingFile(cluster));
    LocalRedis staleClone = cloneServer(cluster.get(1));
    store.setWeight("n0", 2);
    cluster.get(1).kill();
    assertRejected(
        "stale copy",
        () -> store.admin().rebalance(readRing(writeRingFile(cluster.get(0), staleClone))));
  }

  @Test
  void rejectsRingFileWhoseServersBelongToDifferentStores() {
    List<LocalRedis> cluster = servers.start(4);
    Path oldFile = writeRingFile(cluster.subList(0, 3));
    initPopulatedStore(oldFile)
        .admin()
        .rebalance(readRing(writeRingFile(null, null, cluster.get(2), cluster.get(3))));
    cluster.subList(0, 2).forEach(server -> server.call(Jedis::flushAll));
    initStore(writeRingFile(cluster.get(0), cluster.get(1)));

    Cli rejected = Cli.run("store", "put", "-c", oldFile, "key1", "v");
    rejected.assertFails(1, "different stores");
    rejected.assertFails(1, cluster.get(2).address());
    cluster.get(2).kill();
    Cli.run("store", "put", "-c", oldFile, "key1", "v")
        .assertFails(1, "may describe another store");
    List<String> nodesWithN2Down = new ArrayList<>(formatNodeList(cluster.get(0), cluster.get(1)));
    nodesWithN2Down.add(formatNode("n2", cluster.get(2).address(), "\"down\": true"));
    Cli.run("store", "put", "-c", writeRingFile("", nodesWithN2Down), "key1", "v").assertSucceeds();
  }

  @Test
  void clientFailsAfterDelayedReplyFromAnotherStore() {
    List<LocalRedis> cluster = servers.start(2);
    Path ringFile = writeRingFile("\"timeoutMillis\": 30000", formatNodeList(cluster));
    initPopulatedStore(ringFile);
    cluster.get(1).call(Jedis::flushAll);
    initStore(writeRingFile(null, cluster.get(1)));
    cluster.get(1).pause();
    ConsistentHashNode store = openStore(ringFile);
    cluster.get(1).resume();
    waitUntilPasses(
        () ->
            assertRejected(
                "different stores", () -> store.get(findKeysOwnedBy("n0", ringFile).get(0))));
  }

  @Test
  void rejectsRebalanceFromStaleRingFileAndReportsDifference() throws IOException {
    List<LocalRedis> cluster = servers.start(5);
    String settings = "\"prefix\": \"shop:\"";
    Path oldFile = writeRingFile(settings, formatNodeList(cluster.subList(0, 3)));
    Path fileWithN3 = writeRingFile(cluster.subList(0, 4));
    Path fileWithN4 =
        writeRingFile(cluster.get(0), cluster.get(1), cluster.get(2), null, cluster.get(4));
    ConsistentHashNode store = initPopulatedStore(oldFile);
    startMigration(store, readRing(fileWithN3));
    runRebalance(oldFile, fileWithN4).assertFails(1, "n3 leaves");
    runRebalance(oldFile, fileWithN3).assertSucceeds();
    runRebalance(oldFile, fileWithN3).assertSucceeds();

    runRebalance(oldFile, fileWithN4, "--dry-run").assertFails(1, "n3 leaves");
    Cli rejected = runRebalance(oldFile, fileWithN4);
    assertEquals(3, store.admin().overview().epoch());
    Path liveFile = writeFile("live.json", runHintedCommand(rejected).assertSucceeds());
    String report = runRebalance(liveFile, fileWithN4).assertSucceeds();
    assertTrue(report.contains("n3 leaves") && report.contains("n4 joins"), report);
    assertPopulated(store);
  }

  @Test
  void clientMustReopenAfterStoreIsReinitialized() {
    LocalRedis server = servers.start();
    ConsistentHashNode staleClient = initPopulatedStore(writeRingFile(server));
    server.call(Jedis::flushAll);
    Cli failure = Cli.run("store", "get", "-c", writeRingFile(server), "key1");
    runHintedCommand(failure).assertSucceeds();
    assertRejected("reinitialized, open it again", () -> staleClient.get("key1"));
    assertNull(openStore(writeRingFile(server)).get("key1"));
  }

  @Test
  void jsonStatusReportsNodesWithoutScanningKeys() {
    List<LocalRedis> cluster =
        List.of(servers.start("--maxmemory", "64mb"), servers.start(), servers.start());
    Path from = writeRingFile(cluster.get(0), cluster.get(1));
    startMigration(initPopulatedStore(from), readRing(writeRingFile(cluster)));
    cluster.get(0).call(Jedis::configResetStat);
    JsonNode status = Cli.run("store", "status", "-c", from, "--json").parseJson();
    assertFalse(wasScanned(cluster.get(0)));
    assertEquals("MOVING", status.get("phase").asString());
    assertEquals(3, status.get("ring").get("nodes").size());
    JsonNode firstNode = status.get("nodes").get(0);
    assertEquals(cluster.get(0).address(), firstNode.get("address").asString());
    assertEquals(findKeysOwnedBy("n0", from).size(), firstNode.get("keys").asInt());
    assertEquals(64 << 20, firstNode.get("limitBytes").asLong());
    assertTrue(firstNode.get("healthy").asBoolean() && firstNode.get("usedBytes").asLong() > 0);

    cluster.get(1).kill();
    Cli failedStatus = Cli.run("store", "status", "-c", from, "--json");
    assertEquals(1, failedStatus.status());
    assertFalse(
        new Cli(0, failedStatus.out(), "").parseJson().at("/nodes/1/healthy").asBoolean(true));
  }
}
