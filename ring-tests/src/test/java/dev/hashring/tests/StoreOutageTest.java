package dev.hashring.tests;

import static dev.hashring.testing.Awaits.waitUntil;
import static dev.hashring.testing.store.Stores.KEYS;
import static dev.hashring.testing.store.Stores.assertPopulated;
import static dev.hashring.testing.store.Stores.startMigration;
import static dev.hashring.testing.store.Stores.toBytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.StoreException;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalCertificate;
import dev.hashring.servers.LocalProxy;
import dev.hashring.servers.LocalRedis;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

/** Tests that a server's hang, crash, disconnect or failover affects only that server's keys. */
class StoreOutageTest extends AbstractRedisTest {
  /** Longer than the test timeout, so a test fails if any call waits for it. */
  private static final String LONG_TIMEOUT = "\"timeoutMillis\": 600000";

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void callsToHungServerFailFastAndRecoverWhenItResumes(boolean useTls) throws Exception {
    LocalRedis hungServer;
    String address;
    if (useTls) {
      LocalCertificate certificate = new LocalCertificate(tempDirectory, "localhost");
      SSLContext originalContext = SSLContext.getDefault();
      SSLContext.setDefault(certificate.createSslContext());
      closeAfterTest(() -> SSLContext.setDefault(originalContext));
      int port = LocalRedis.findFreePort();
      hungServer = servers.start(certificate.buildRedisOptions(port));
      address = "rediss://localhost:" + port;
    } else {
      hungServer = servers.start();
      address = hungServer.address();
    }
    Path ringFile =
        writeRingFile(
            "\"timeoutMillis\": 1000",
            List.of(formatNode("n0", address), formatNode("n1", servers.start().address())));
    ConsistentHashNode store = initPopulatedStore(ringFile);
    String key = findKeysOwnedBy("n0", ringFile).get(0);
    runConcurrently(40, threadIndex -> IntStream.range(0, 50).forEach(i -> store.get(key)));

    hungServer.pause();
    long startNanos = System.nanoTime();
    runConcurrently(
        40,
        threadIndex ->
            IntStream.range(0, 50)
                .forEach(i -> assertThrows(StoreException.class, () -> store.get(key))));
    // Waiting for each call, or for each connection's close, would take 16 timeouts or more.
    assertTrue(Duration.ofNanos(System.nanoTime() - startNanos).toSeconds() < 10);
    assertThrowsWithMessage(
        NodeUnavailableException.class,
        ".lost(\"n0\").run()",
        () -> store.put(key, toBytes("lost")));
    assertEquals(
        findKeysOwnedBy("n1", ringFile).size(),
        store.getAll(findKeysOwnedBy("n1", ringFile)).size());
    hungServer.resume();
    waitUntilPasses(() -> assertPopulated(store));
  }

  @Test
  void unreachableNodeHintsAreOrderedHarmlessFirstAndRenderedAsJavaCalls() {
    List<LocalRedis> cluster = servers.start(2);
    Path ringFile = writeRingFile(cluster);
    ConsistentHashNode store = initPopulatedStore(ringFile);
    String key = findKeysOwnedBy("n1", ringFile).get(0);
    cluster.get(1).kill();

    // The later calls fail fast, with copies of one cached failure.
    for (int attempt = 0; attempt < 5; attempt++) {
      assertUnreachableNodeHints(
          assertThrows(NodeUnavailableException.class, () -> store.get(key)));
    }
    assertUnreachableNodeHints(store.admin().status().nodes().get(1).error());
    assertUnreachableNodeHints(store.admin().overview().nodes().get(1).error());
  }

  private static void assertUnreachableNodeHints(StoreException failure) {
    List<RemediationHint> hints = failure.hints();
    assertEquals(
        List.of(Action.NONE, Action.READDRESS, Action.DECLARE_LOST),
        hints.stream().map(RemediationHint::action).toList());
    assertEquals("Start it", hints.get(0).instruction());
    String message = failure.getMessage();
    assertTrue(message.endsWith("admin().to(target).lost(\"n1\").run()"), message);
    assertFalse(message.matches("(?s).*(ring store| --?[a-z]|RING|NEW).*"), message);
  }

  @Test
  void openAndRebalanceDoNotWaitForUnneededServers() {
    List<LocalRedis> cluster = servers.start(4);
    Path ringFile = writeRingFile(LONG_TIMEOUT, formatNodeList(cluster));
    ConsistentHashNode store = initPopulatedStore(ringFile);
    cluster.get(0).pause();
    assertNotNull(openStore(ringFile).get(findKeysOwnedBy("n1", ringFile).get(0)));
    assertEquals(4, store.admin().ring().members().size());
    cluster.get(0).resume();

    store.admin().rebalance(readRing(writeRingFile(null, null, cluster.get(2), cluster.get(3))));
    cluster.subList(0, 2).forEach(LocalRedis::pause);
    store.setWeight("n2", 2);
    openStore(ringFile).setWeight("n2", 3);
    assertPopulated(store);
  }

  @Test
  void failedBatchReportsFailedKeysAndPartialResults() {
    List<LocalRedis> cluster = servers.start(3);
    Path ringFile = writeRingFile(cluster);
    ConsistentHashNode store = initPopulatedStore(ringFile);
    Set<String> unavailableKeys = Set.copyOf(findKeysOwnedBy("n1", ringFile));
    cluster.get(1).kill();
    StoreException failure = assertThrows(NodeUnavailableException.class, () -> store.getAll(KEYS));
    assertEquals(unavailableKeys, failure.failedKeys());
    assertEquals(
        KEYS.stream().filter(key -> !unavailableKeys.contains(key)).toList(),
        List.copyOf(failure.valuesFound().keySet()));
    failure.valuesFound().forEach((key, value) -> assertArrayEquals(toBytes(key), value));
    assertEquals(
        unavailableKeys,
        assertThrows(StoreException.class, () -> store.removeAll(KEYS)).failedKeys());
    assertNull(store.get(findKeysOwnedBy("n2", ringFile).get(0)));
  }

  @Test
  void writeSucceedsAfterServerClosesConnection() {
    LocalRedis server = servers.startWithAof();
    ConsistentHashNode store = initPopulatedStore(writeRingFile(server));
    for (int i = 0; i < 20; i++) {
      server.call(jedis -> jedis.clientKill(new ClientKillParams().type(ClientType.NORMAL)));
      store.put("k", toBytes("v" + i));
    }
    server.restart();
    assertTrue(store.remove("k"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void reconnectsToNewPrimaryAfterFailover(boolean writeFirst) throws IOException {
    LocalRedis oldPrimary = servers.start("--repl-diskless-sync-delay", "0");
    LocalRedis newPrimary =
        servers.start("--replicaof", "127.0.0.1", Integer.toString(oldPrimary.port()));
    LocalProxy proxy = closeAfterTest(new LocalProxy(oldPrimary, reply -> reply));
    ConsistentHashNode store =
        initPopulatedStore(writeRingFile("", List.of(formatNode("n0", proxy.address()))));
    waitUntilPasses(
        () -> assertEquals(oldPrimary.call(Jedis::dbSize), newPrimary.call(Jedis::dbSize)));
    // The old primary replicates from an unused port, so that its values become stale.
    newPrimary.call(Jedis::replicaofNoOne);
    oldPrimary.call(jedis -> jedis.replicaof("127.0.0.1", LocalRedis.findFreePort()));
    newPrimary.call(jedis -> jedis.set("key1", "newer"));
    if (writeFirst) {
      proxy.setTarget(newPrimary);
      waitUntilPasses(() -> store.put("key2", toBytes("v")));
    } else {
      assertThrowsWithMessage(
          NodeUnavailableException.class, "is a replica", () -> store.get("key1"));
      assertThrowsWithMessage(
          NodeUnavailableException.class, "is a replica", () -> store.remove("key1"));
      proxy.setTarget(newPrimary);
    }
    waitUntilPasses(() -> assertArrayEquals(toBytes("newer"), store.get("key1")));
  }

  @Test
  void interruptDoesNotMarkNodeUnavailable() {
    LocalRedis server = servers.start();
    ConsistentHashNode store =
        initPopulatedStore(writeRingFile(LONG_TIMEOUT, formatNodeList(server)));
    server.pause();
    for (int i = 0; i < 4; i++) {
      CompletableFuture<StoreException> failure = new CompletableFuture<>();
      Thread caller =
          new Thread(
              () -> failure.complete(assertThrows(StoreException.class, () -> store.get("key1"))));
      caller.start();
      // The first interrupt races with the start of the call; the others find it blocked.
      if (i > 0) {
        waitUntil(() -> isBlocked(caller));
      }
      caller.interrupt();
      assertEquals(StoreException.class, failure.join().getClass());
      assertTrue(failure.join().getMessage().contains("interrupted"));
    }
    server.resume();
    assertNotNull(store.get("key1"));
  }

  @Test
  void listingKeysDuringMigrationImportsNoKey() {
    List<LocalRedis> cluster = servers.start(2);
    ConsistentHashNode store = initPopulatedStore(writeRingFile(cluster.get(0)));
    startMigration(store, readRing(writeRingFile(cluster)));
    store.getAll(KEYS.subList(0, 100));
    long targetKeyCount = cluster.get(1).call(Jedis::dbSize);
    assertEquals(KEYS.stream().sorted().toList(), store.keys().sorted().toList());
    assertEquals(targetKeyCount, cluster.get(1).call(Jedis::dbSize));
  }

  @Test
  void loadFlushesBufferedLinesWhenInputIsIdle() throws IOException {
    Path ringFile = writeRingFile(servers.start());
    ConsistentHashNode store = initStore(ringFile);
    Process loadProcess =
        Cli.createProcessBuilder(List.of(), "store", "load", "-c", ringFile).start();
    closeAfterTest(loadProcess::destroyForcibly);
    for (String key : KEYS) {
      loadProcess.getOutputStream().write(toBytes(key + "\t" + key + "\n"));
    }
    loadProcess.getOutputStream().flush();
    waitUntilPasses(() -> assertPopulated(store));
  }

  /** Returns whether {@code caller} is parked, or is waiting for its socket in a selector. */
  private static boolean isBlocked(Thread caller) {
    return caller.getState() == Thread.State.TIMED_WAITING
        || Stream.of(caller.getStackTrace())
            .anyMatch(frame -> frame.getMethodName().equals("select"));
  }
}
