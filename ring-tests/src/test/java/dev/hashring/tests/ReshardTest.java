package dev.hashring.tests;

import static dev.hashring.tests.MixedTypeKeys.assertPlaced;
import static dev.hashring.tests.MixedTypeKeys.toLatin1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.reshard.Reshard;
import dev.hashring.core.reshard.Reshard.Stage;
import dev.hashring.servers.LocalRedis;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.RestoreParams;

/** Tests resharding keys of every Redis type from three servers to four. */
@Execution(ExecutionMode.CONCURRENT)
class ReshardTest extends AbstractRedisTest {
  private List<LocalRedis> cluster;
  private LocalRedis addedServer;
  private Path oldFile;
  private Path newFile;
  private Map<String, String> entries;

  @BeforeEach
  void populateThreeServers() {
    cluster = servers.start(4);
    addedServer = cluster.get(3);
    oldFile = writeRingFile(cluster.subList(0, 3));
    newFile = writeRingFile(cluster);
    entries = MixedTypeKeys.populateServers(oldFile);
  }

  @Test
  void migratesEveryTypeWithItsExpiryAndIsIdempotent() {
    long migratedCount = filterByNewOwner("n3", MixedTypeKeys.KEYS.stream()).count();
    String plan = runReshard(oldFile, newFile, "--dry-run").assertSucceeds();
    assertTrue(
        plan.matches(
            "(?s).*n0 +n3 +\\d+ +[\\d,]+\n.*" + migratedCount + " of 600 keys would move.\n"),
        plan);
    assertPlaced(entries, oldFile, cluster);

    assertTrue(
        runReshard(oldFile, newFile)
            .assertSucceeds()
            .contains("Moved " + migratedCount + " of 600 keys."));
    assertPlaced(entries, newFile, cluster);

    String secondReport = runReshard(oldFile, newFile, "--delete-strays").assertSucceeds();
    assertTrue(
        secondReport.contains(migratedCount + " keys that")
            && secondReport.contains("Moved 0 of 600"),
        secondReport);
    assertPlaced(entries, newFile, cluster);

    // A write by a client on the old ring must not cause migrated keys to be deleted as orphaned.
    String lateKey = findUnusedKeyOwnedBy("n3");
    findOldOwner(lateKey).call(jedis -> jedis.set(lateKey, "late"));
    runReshard(oldFile, newFile, "--delete-strays")
        .assertFails(1, "The placement is closer to " + newFile);
    assertEquals(migratedCount, addedServer.call(Jedis::dbSize));
  }

  @Test
  void rejectsOrphanedKeysUntilDeletedAndNeverRestoresThem() {
    String existingKey =
        filterByNewOwner("n3", MixedTypeKeys.KEYS.stream()).findFirst().orElseThrow();
    String removedKey = findUnusedKeyOwnedBy("n3");
    addedServer.call(
        jedis ->
            jedis.mset(
                toLatin1(existingKey), toLatin1("old"), toLatin1(removedKey), toLatin1("old")));
    addedServer.call(jedis -> jedis.set(findUnusedKeyOwnedBy("n0"), "old"));

    Cli rejected = runReshard(oldFile, newFile);
    rejected.assertFails(1, "3 of 603 keys are orphaned");
    String listing = runHintedReshard(rejected).assertSucceeds();
    assertEquals(3, listing.lines().count());
    assertTrue(listing.contains("n3: \"" + removedKey + "\" belongs on n"), listing);
    runReshard(oldFile, newFile, "--delete-strays", "--max-strays", 2)
        .assertFails(1, "more than the deletion limit of 2");
    assertEquals(3, addedServer.call(Jedis::dbSize));

    assertTrue(
        runReshard(oldFile, newFile, "--delete-strays")
            .assertSucceeds()
            .contains("Deleted 3 orphaned keys."));
    assertPlaced(entries, newFile, cluster);
  }

  @Test
  void wrongOldRingDeletesNothingWithoutMaxStrays() {
    runReshard(newFile, newFile, "--delete-strays")
        .assertFails(1, "belong on \"n3\", which is empty");
    Path wrongFile = writeRingFile(cluster.get(1), cluster.get(2), cluster.get(0));
    Cli rejected = runReshard(wrongFile, wrongFile, "--delete-strays");
    rejected.assertFails(1, "the likely cause is that " + wrongFile + " is not the ring");
    assertPlaced(entries, oldFile, cluster);

    rejected.assertFails(1, "--delete-strays --max-strays 600\n");
    runReshard(wrongFile, wrongFile, "--delete-strays", "--max-strays", 600).assertSucceeds();
    assertPlaced(Map.of(), oldFile, cluster);
  }

  @Test
  void keepsKeysOfActiveServerMissingFromOldRing() {
    runReshard(oldFile, newFile).assertSucceeds();
    List<String> fiveNodes = new ArrayList<>(formatNodeList(cluster));
    fiveNodes.add(formatNode("n4", servers.start().address(), "\"weight\": 4"));
    runReshard(oldFile, writeRingFile("", fiveNodes), "--delete-strays")
        .assertFails(1, "most of the keys on \"n3\"");
    assertPlaced(entries, newFile, cluster);
  }

  @Test
  void unfinishedReshardResumesOrReversesButRejectsOtherRings() {
    runUntilStage(Stage.MOVING, oldFile, newFile);
    assertTrue(addedServer.call(Jedis::dbSize) > 1);
    assertEquals("", runReshard(oldFile, newFile, "--list-strays").assertSucceeds());
    runReshard(newFile, oldFile).assertSucceeds();
    assertPlaced(entries, oldFile, cluster);

    runUntilStage(Stage.MOVING, oldFile, newFile);
    Cli rejected = runReshard(oldFile, oldFile, "--delete-strays");
    rejected.assertFails(1, "is unfinished");
    assertTrue(
        runHintedReshard(rejected).assertSucceeds().contains("An earlier run was unfinished"));
    assertPlaced(entries, newFile, cluster);
  }

  @Test
  void migratesKeyPresentOnBothOwnersOnlyIfCopiesMatch() {
    runUntilStage(Stage.MOVING, oldFile, newFile);
    List<String> migratedKeys =
        filterByNewOwner(
                "n3",
                MixedTypeKeys.readEntries(addedServer.address()).keySet().stream()
                    .filter(entries::containsKey))
            .toList();
    byte[] duplicateKey = toLatin1(migratedKeys.get(0));
    byte[] payload = addedServer.call(jedis -> jedis.dump(duplicateKey));
    long expiryMillis = addedServer.call(jedis -> Math.max(0, jedis.pexpireTime(duplicateKey)));
    findOldOwner(migratedKeys.get(0))
        .call(
            jedis ->
                jedis.restore(duplicateKey, expiryMillis, payload, new RestoreParams().absTtl()));
    byte[] rewrittenKey = toLatin1(migratedKeys.get(1));
    findOldOwner(migratedKeys.get(1)).call(jedis -> jedis.set(rewrittenKey, toLatin1("partial")));

    runReshard(oldFile, newFile).assertFails(1, "clients have written since the reshard began");
    findOldOwner(migratedKeys.get(1)).call(jedis -> jedis.del(rewrittenKey));
    runReshard(oldFile, newFile).assertSucceeds();
    assertPlaced(entries, newFile, cluster);
  }

  @Test
  void detectsKeyLossOnTargetBetweenRuns() {
    runUntilStage(Stage.MOVING, oldFile, newFile);
    addedServer.call(Jedis::save);
    runUntilStage(Stage.VERIFYING, oldFile, newFile);
    addedServer.call(jedis -> jedis.unlink(jedis.keys(toLatin1("[^_]*")).toArray(byte[][]::new)));
    runReshard(oldFile, newFile).assertFails(1, "of its keys since the reshard began");
    addedServer.kill();
    runReshard(oldFile, newFile).assertFails(1, "Start it, or correct its \"address\"");
    addedServer.restart();
    runReshard(oldFile, newFile).assertFails(1, "\"n3\" has restarted since the reshard began");
    addedServer.call(Jedis::flushAll);
    runReshard(oldFile, newFile).assertFails(1, "\"n3\" has lost its data");

    runReshard(oldFile, newFile, "--accept-loss").assertSucceeds();
    filterByNewOwner("n3", MixedTypeKeys.KEYS.stream()).forEach(entries::remove);
    assertPlaced(entries, newFile, cluster);
  }

  @Test
  void rolledBackSourceDoesNotOverwriteMigratedValues() {
    List<String> migratedKeys = filterByNewOwner("n3", MixedTypeKeys.KEYS.stream()).toList();
    LocalRedis source = cluster.get(0);
    source.call(
        jedis -> {
          migratedKeys.stream()
              .filter(key -> findOldOwner(key) == source)
              .forEach(key -> jedis.set(toLatin1(key), toLatin1("old")));
          return jedis.save() + jedis.flushDB();
        });
    cluster.subList(1, 3).forEach(server -> server.call(Jedis::flushDB));
    MixedTypeKeys.populateServers(oldFile);
    runUntilStage(Stage.VERIFYING, oldFile, newFile);
    source.restart();

    runReshard(oldFile, newFile).assertFails(1, "\"n0\" has lost its data");
    runReshard(oldFile, newFile, "--accept-loss").assertSucceeds();
    assertPlaced(entries, newFile, cluster);
  }

  @Test
  void migratesHashesWithBothKeyAndFieldTtls() {
    assumeTrue(addedServer.call(Jedis::commandList).contains("hexpire"), "needs Redis 7.4");
    for (int i = 0; i < 2000; i++) {
      String key = "both" + i;
      if (findOldOwner(key) == cluster.get(0)) {
        findOldOwner(key)
            .call(
                jedis ->
                    jedis.hset(key, "a", "v")
                        + jedis.expire(key, 999)
                        + jedis.hexpire(key, 999, "a").size());
      }
    }
    runReshard(oldFile, newFile).assertSucceeds();
    String migratedKey =
        filterByNewOwner("n3", IntStream.range(0, 2000).mapToObj(i -> "both" + i))
            .filter(key -> findOldOwner(key) == cluster.get(0))
            .findFirst()
            .orElseThrow();
    assertTrue(addedServer.call(jedis -> jedis.httl(migratedKey, "a").get(0)) > 900);
  }

  @Test
  void failsOnHungServerAndResumesAfterRecovery() {
    Path shortTimeoutFile = writeRingFile("\"timeoutMillis\": 300", formatNodeList(cluster));
    Reshard reshard = createReshard(shortTimeoutFile, Stage.MOVING, addedServer::pause);
    assertRejected("run the reshard again to resume", reshard::run);
    addedServer.resume();
    runReshard(oldFile, newFile).assertSucceeds();
    assertPlaced(entries, newFile, cluster);
  }

  @Test
  void detectsExternalWritesBeforeAndDuringMigration() {
    String key = findUnusedKeyOwnedBy("n0");
    for (Stage stage : List.of(Stage.CHECKING, Stage.MOVING)) {
      Reshard reshard =
          createReshard(
              newFile,
              stage,
              () ->
                  cluster
                      .get(0)
                      .call(jedis -> jedis.eval("return redis.call('DEL', KEYS[1])", 1, key)));
      assertRejected(
          stage == Stage.CHECKING ? "\"n0\" is being written" : "\"n0\" was written", reshard::run);
    }
    runReshard(oldFile, newFile).assertSucceeds();
    assertPlaced(entries, newFile, cluster);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UNLINK", "MSETNX", "RESTORE"})
  void detectsExternalWritesWithCommandsThatReshardAlsoUses(String command) {
    byte[] key =
        toLatin1(filterByNewOwner("n0", MixedTypeKeys.KEYS.stream()).findFirst().orElseThrow());
    Function<Jedis, Object> write =
        switch (command) {
          case "UNLINK" -> jedis -> jedis.unlink(key);
          case "MSETNX" ->
              jedis -> jedis.msetnx(toLatin1(findUnusedKeyOwnedBy("n0")), toLatin1("late"));
          default -> jedis -> jedis.restore(key, 0, jedis.dump(key), new RestoreParams().replace());
        };
    AtomicBoolean isFirstCall = new AtomicBoolean(true);
    Reshard reshard =
        createReshard(oldFile, newFile)
            .listener(
                (stage, doneCount, expectedCount) -> {
                  if (stage == Stage.MOVING && doneCount > 0 && isFirstCall.getAndSet(false)) {
                    cluster.get(0).call(write);
                  }
                });
    assertRejected("\"n0\" was written", reshard::run);
  }

  @Test
  void ownWritesToAnotherDatabaseAreNotExternalWrites() {
    List<String> nodes = new ArrayList<>(formatNodeList(cluster.subList(0, 3)));
    nodes.add(formatNode("n3", cluster.get(0).address() + "/1"));
    Path twoDatabaseFile = writeRingFile("", nodes);
    runReshard(oldFile, twoDatabaseFile).assertSucceeds();
    runReshard(twoDatabaseFile, oldFile).assertSucceeds();
    assertPlaced(entries, oldFile, cluster);
  }

  @Test
  void runSupersededByConcurrentReshardDeletesNothing() {
    AtomicBoolean isFirstCall = new AtomicBoolean(true);
    Reshard superseded =
        createReshard(oldFile, newFile)
            .listener(
                (stage, doneCount, expectedCount) -> {
                  if (stage == Stage.MOVING && isFirstCall.getAndSet(false)) {
                    runReshard(newFile, oldFile).assertSucceeds();
                  }
                });
    assertRejected("another reshard has replaced its checkpoint", superseded::run);
    assertPlaced(entries, oldFile, cluster);
  }

  @Test
  void rejectsServersWithoutHeadroomOrPermissionsUntilHintsAreApplied() throws IOException {
    String largeKey = findUnusedKeyOwnedBy("n3");
    findOldOwner(largeKey).call(jedis -> jedis.configSet("rdbcompression", "no"));
    findOldOwner(largeKey).call(jedis -> jedis.setrange(largeKey, 2 << 20, "x"));
    runRedisCommand(addedServer, "CONFIG SET maxmemory 2mb proto-max-bulk-len 1mb");
    runRedisCommand(addedServer, "ACL SETUSER default -restore -eval");
    runRedisCommand(cluster.get(0), "CONFIG SET maxmemory 1");

    Cli rejected = runReshard(oldFile, newFile);
    rejected.assertFails(1, "+msetnx +pexpiretime +restore");
    runRedisCommand(addedServer, "ACL SETUSER default +eval");
    rejected = runReshard(oldFile, newFile);
    rejected.assertFails(1, "would reject the commands [restore]");
    runHintedRedisCommand(addedServer, rejected);
    rejected = runReshard(oldFile, newFile);
    rejected.assertFails(1, "\"n3\" needs");
    runHintedRedisCommand(addedServer, rejected);
    runRedisCommand(addedServer, "CONFIG SET maxmemory 0");
    runReshard(oldFile, newFile).assertFails(1, "raise its proto-max-bulk-len");
    assertEquals(0, addedServer.call(Jedis::dbSize));

    runRedisCommand(addedServer, "CONFIG SET proto-max-bulk-len 512mb");
    runReshard(oldFile, newFile).assertSucceeds();
    runRedisCommand(cluster.get(0), "CONFIG SET maxmemory 0");
    assertEquals((2 << 20) + 1, (long) addedServer.call(jedis -> jedis.strlen(largeKey)));
    addedServer.call(jedis -> jedis.del(largeKey));
    assertPlaced(entries, newFile, cluster);
  }

  @Test
  void stopsBeforeFullTargetEvictsKeys() {
    Reshard reshard =
        createReshard(
            newFile,
            Stage.MOVING,
            () -> addedServer.call(jedis -> jedis.configSet("maxmemory", "1")));
    assertRejected("Nothing was evicted. Raise its maxmemory", reshard::run);
    addedServer.call(jedis -> jedis.configSet("maxmemory", "100mb"));
    runReshard(oldFile, newFile).assertSucceeds();
    assertPlaced(entries, newFile, cluster);
  }

  @Test
  void nodesMayShareServerOrChangeAddress() {
    Path sharedServerFile =
        writeRingFile(
            "",
            List.of(
                formatNode("n0", cluster.get(0).address()),
                formatNode("n1", cluster.get(0).address() + "/0"),
                formatNode("n2", addedServer.address()),
                formatNode("n3", addedServer.address())));
    String report = runReshard(oldFile, sharedServerFile).assertSucceeds();
    assertTrue(report.contains("n0+n1 (new)") && report.contains("n2 (new)+n3"), report);
    assertPlaced(entries, sharedServerFile, cluster);
  }

  @Test
  void migratesOnlyPrefixedKeysAndRejectsServersOfStore() {
    String prefixSetting = "\"prefix\": \"app:\"";
    Path oneNodeFile = writeRingFile(prefixSetting, formatNodeList(cluster.get(0)));
    Path twoNodeFile = writeRingFile(prefixSetting, formatNodeList(cluster.get(0), addedServer));
    List<String> keys = IntStream.range(0, 50).mapToObj(i -> "k" + i).toList();
    keys.forEach(key -> cluster.get(0).call(jedis -> jedis.set("app:" + key, key)));
    runReshard(oneNodeFile, newFile).assertFails(2, "the same \"prefix\"");
    runReshard(oneNodeFile, twoNodeFile).assertSucceeds();
    assertEquals(50, initStore(twoNodeFile).getAll(keys).size());
    assertTrue(
        addedServer.call(jedis -> jedis.keys("*")).stream().allMatch(k -> k.startsWith("app:")));

    runReshard(oldFile, newFile).assertFails(1, "belongs to a store under \"app:\"");
    Cli rejected = runReshard(twoNodeFile, oneNodeFile);
    rejected.assertFails(1, "belongs to a store");
    runHintedCommand(rejected).assertSucceeds();
    assertFalse(addedServer.call(jedis -> jedis.keys("app:k*")).iterator().hasNext());
  }

  @Test
  void rejectsInvalidArguments() {
    runReshard(oldFile, writeRingFile("", List.of(formatNode("a", "memory:"))))
        .assertFails(2, "needs a Redis");
    runReshard(oldFile, newFile, "--rate", 0).assertFails(2, "the rate must be positive");
    runReshard(oldFile, newFile, "--max-strays", 1).assertFails(2, "needs --delete-strays");
  }

  /** Returns a reshard to {@code to} that runs {@code action} when {@code stage} begins. */
  private Reshard createReshard(Path to, Stage stage, Runnable action) {
    return createReshard(oldFile, to)
        .listener(
            (currentStage, doneCount, expectedCount) -> {
              if (currentStage == stage && doneCount == 0) {
                action.run();
              }
            });
  }

  private static Reshard createReshard(Path from, Path to) {
    return Reshard.between(RingConfig.read(from), RingConfig.read(to));
  }

  /** Runs a reshard in batches of 20 keys, and cancels it after the first of {@code lastStage}. */
  private static void runUntilStage(Stage lastStage, Path from, Path to) {
    Reshard reshard =
        createReshard(from, to)
            .rate(1000)
            .listener(
                (stage, doneCount, expectedCount) -> {
                  if (stage == lastStage && doneCount > 0) {
                    throw new CancellationException();
                  }
                });
    assertThrows(CancellationException.class, reshard::run);
  }

  private Stream<String> filterByNewOwner(String newOwner, Stream<String> keys) {
    ConsistentHash<Member> ring = readRing(newFile);
    return keys.filter(key -> ring.locate(toLatin1(key)).name().equals(newOwner));
  }

  private String findUnusedKeyOwnedBy(String newOwner) {
    return filterByNewOwner(newOwner, Stream.iterate("fresh", key -> key + "!"))
        .findFirst()
        .orElseThrow();
  }

  private LocalRedis findOldOwner(String key) {
    return cluster.get(
        Integer.parseInt(readRing(oldFile).locate(toLatin1(key)).name().substring(1)));
  }
}
