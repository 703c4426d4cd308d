package dev.hashring.tests;

import static dev.hashring.testing.store.Stores.KEYS;
import static dev.hashring.testing.store.Stores.assertPopulated;
import static dev.hashring.testing.store.Stores.startMigration;
import static dev.hashring.testing.store.Stores.toBytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.core.store.Rebalance;
import dev.hashring.core.store.StoreReport;
import dev.hashring.servers.LocalRedis;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;

/** Tests that declaring a node lost keeps the store available, and loses only that node's keys. */
@Execution(ExecutionMode.CONCURRENT)
class LostServerTest extends AbstractRedisTest {
  private final LocalRedis[] cluster = new LocalRedis[4];

  @BeforeEach
  void startServers() {
    Arrays.setAll(cluster, i -> servers.start());
  }

  @Test
  void hintedCommandRemovesLostCoordinatorNode() {
    Path threeNodeFile = writeRingFile(cluster[0], cluster[1], cluster[2]);
    ConsistentHashNode store = initPopulatedStore(threeNodeFile);
    int coordinatorIndex =
        IntStream.range(0, 3)
            .boxed()
            .min(Comparator.comparing(i -> cluster[i].call(jedis -> jedis.get("__ring__:fence"))))
            .orElseThrow();
    String nodeName = "n" + coordinatorIndex;
    LocalRedis[] survivors = Arrays.copyOf(cluster, 3);
    survivors[coordinatorIndex] = null;
    Path twoNodeFile = writeRingFile(survivors);
    runRebalance(threeNodeFile, twoNodeFile, "--lost", nodeName)
        .assertFails(1, "responds, so it is not lost");
    runRebalance(threeNodeFile, twoNodeFile, "--lost", "typo").assertFails(1, "no node named");
    cluster[coordinatorIndex].kill();

    runRebalance(threeNodeFile, threeNodeFile, "--lost", nodeName)
        .assertFails(2, "remove it, or set");
    assertTrue(
        runRebalance(threeNodeFile, twoNodeFile, "--lost", nodeName, "--dry-run")
            .assertSucceeds()
            .matches("(?s).*3[2-4]% of the keys would be lost.*"));
    assertEquals(1, store.admin().overview().epoch());
    Cli failure =
        Cli.run(
            "store", "get", "-c", threeNodeFile, findKeysOwnedBy(nodeName, threeNodeFile).get(0));
    assertTrue(
        runHintedCommand(failure, twoNodeFile)
            .assertSucceeds()
            .matches("(?s).*3[2-4]% of the keys were lost with " + nodeName + ".*"));
    runHintedCommand(failure, twoNodeFile).assertSucceeds();
    assertContainsAllKeysExcept(findKeysOwnedBy(nodeName, threeNodeFile), store);
    assertTrue(
        cluster[(coordinatorIndex + 1) % 3]
            .call(jedis -> jedis.get("__ring__:record"))
            .startsWith("ring-record 1\n"));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 2, 3})
  void losingRetainedRemovedOrAddedNodeDuringMigrationKeepsOtherKeys(int lostIndex) {
    Path from = writeRingFile(cluster[0], cluster[1], cluster[2]);
    Path to = writeRingFile(cluster[0], cluster[1], null, cluster[3]);
    ConsistentHashNode store = initPopulatedStore(from);
    startMigration(store, readRing(to));
    List<String> removedKeys = KEYS.subList(0, 200);
    List<String> importedKeys = KEYS.subList(200, 700);
    store.removeAll(removedKeys);
    store.getAll(importedKeys);
    cluster[lostIndex].kill();

    LocalRedis[] survivors = {cluster[0], cluster[1], null, cluster[3]};
    survivors[lostIndex] = null;
    runRebalance(from, writeRingFile(survivors), "--lost", "n" + lostIndex).assertSucceeds();
    Map<String, byte[]> values = store.getAll(KEYS);
    ConsistentHash<Member> oldRing = readRing(from);
    ConsistentHash<Member> newRing = readRing(to);
    for (String key : KEYS) {
      boolean isOldOwnerLost = oldRing.locate(key).name().equals("n" + lostIndex);
      boolean isNewOwnerLost = newRing.locate(key).name().equals("n" + lostIndex);
      if (removedKeys.contains(key)) {
        assertTrue(isNewOwnerLost || !values.containsKey(key), key);
      } else if (!isOldOwnerLost || (importedKeys.contains(key) && !isNewOwnerLost)) {
        assertArrayEquals(toBytes(key), values.get(key), key);
      }
    }
    assertTrue(store.admin().status().isSound());
  }

  @Test
  void rebalanceDeclaresTwoNodesLostAndReplacesOne() {
    Path threeNodeFile = writeRingFile(cluster[0], cluster[1], cluster[2]);
    ConsistentHashNode store = initPopulatedStore(threeNodeFile);
    cluster[0].kill();
    cluster[1].call(Jedis::flushAll);
    Path newFile = writeRingFile(cluster[3], null, cluster[2]);
    runRebalance(threeNodeFile, newFile).assertFails(1, "--to " + newFile + " --lost n0");
    Rebalance.Result result = store.admin().to(readRing(newFile)).lost("n0", "n1").run();
    assertEquals(2 / 3.0, result.lostShare(), 0.02);
    assertContainsAllKeysExcept(
        Stream.concat(
                findKeysOwnedBy("n0", threeNodeFile).stream(),
                findKeysOwnedBy("n1", threeNodeFile).stream())
            .toList(),
        store);
    runRebalance(newFile, newFile, "--lost", "n0").assertSucceeds();
  }

  @Test
  void clientsIgnoreOldServerThatResumesAfterReseedAtNewAddress() {
    Path oldFile =
        writeRingFile("\"timeoutMillis\": 500", formatNodeList(cluster[0], cluster[1], cluster[2]));
    Path newFile =
        writeRingFile("\"timeoutMillis\": 500", formatNodeList(cluster[3], cluster[1], cluster[2]));
    ConsistentHashNode idleClient = initPopulatedStore(oldFile);
    String key = findKeysOwnedBy("n0", oldFile).get(0);
    cluster[0].pause();
    Cli.run("store", "reseed", "-c", newFile, "n0").assertSucceeds();
    Cli.run("store", "put", "-c", newFile, key, "new").assertSucceeds();
    cluster[0].resume();

    waitUntilPasses(() -> assertArrayEquals(toBytes("new"), idleClient.get(key)));
    waitUntilPasses(
        () -> assertEquals("new\n", Cli.run("store", "get", "-c", oldFile, key).assertSucceeds()));
    assertTrue(idleClient.remove(key));
    assertContainsAllKeysExcept(findKeysOwnedBy("n0", oldFile), idleClient);
  }

  @Test
  void hintedCommandsReseedEmptyServersOneAtATime() {
    Path threeNodeFile = writeRingFile(cluster[0], cluster[1], cluster[2]);
    ConsistentHashNode store = initPopulatedStore(threeNodeFile);
    List<String> lostKeys = new ArrayList<>();
    cluster[0].restart();
    cluster[1].restart();
    for (String nodeName : List.of("n0", "n1")) {
      lostKeys.addAll(findKeysOwnedBy(nodeName, threeNodeFile));
      runHintedCommand(
              Cli.run(
                  "store",
                  "get",
                  "-c",
                  threeNodeFile,
                  findKeysOwnedBy(nodeName, threeNodeFile).get(0)))
          .assertSucceeds();
    }
    waitUntilPasses(() -> assertContainsAllKeysExcept(lostKeys, store));
  }

  @Test
  void rejectsDeclaringNodeLostAfterAddressChangeOrAuthenticationFailure() throws IOException {
    Path twoNodeFile = writeRingFile(cluster[0], cluster[1]);
    ConsistentHashNode store = initPopulatedStore(twoNodeFile);
    Path readdressedFile = writeRingFile(cluster[0], cloneServer(cluster[1]));
    cluster[1].call(jedis -> jedis.configSet("requirepass", "changed"));
    runRebalance(twoNodeFile, writeRingFile(cluster[0]), "--lost", "n1")
        .assertFails(1, "passwordEnv");
    cluster[1].kill();
    runRebalance(twoNodeFile, readdressedFile, "--lost", "n1")
        .assertFails(1, "Rebalance without declaring it lost");
    runHintedCommand(runRebalance(twoNodeFile, readdressedFile)).assertSucceeds();
    runRebalance(twoNodeFile, readdressedFile).assertSucceeds();
    waitUntilPasses(() -> assertPopulated(store)); // The client reads the address at its next poll.
  }

  @Test
  void hintSuggestsPromotedReplicaAddressBeforeDeclaringNodeLost() throws IOException {
    LocalRedis primary = servers.start("--repl-diskless-sync-delay", "0");
    Path ringFile = writeRingFile(cluster[0], primary);
    ConsistentHashNode store = initPopulatedStore(ringFile);
    LocalRedis replica =
        servers.start("--replicaof", "127.0.0.1", Integer.toString(primary.port()));
    waitUntilPasses(() -> assertEquals(primary.call(Jedis::dbSize), replica.call(Jedis::dbSize)));
    primary.kill();
    replica.call(Jedis::replicaofNoOne);

    String error =
        Cli.run("store", "get", "-c", ringFile, findKeysOwnedBy("n1", ringFile).get(0)).err();
    Matcher firstCommand = Pattern.compile("ring (store [^\"]*)").matcher(error);
    assertTrue(firstCommand.find() && firstCommand.end() < error.indexOf("--lost"), error);
    Files.copy(writeRingFile(cluster[0], replica), ringFile, StandardCopyOption.REPLACE_EXISTING);
    Cli.run((Object[]) firstCommand.group(1).split(" ")).assertSucceeds();
    waitUntilPasses(() -> assertPopulated(store));
  }

  private static void assertContainsAllKeysExcept(List<String> lostKeys, ConsistentHashNode store) {
    assertEquals(
        KEYS.stream().filter(key -> !lostKeys.contains(key)).toList(),
        List.copyOf(store.getAll(KEYS).keySet()));
    StoreReport report = store.admin().status();
    assertTrue(report.isSound() && !report.moving(), report.toString());
  }
}
