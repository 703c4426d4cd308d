package dev.hashring.tests;

import static dev.hashring.testing.store.Stores.KEYS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hashring.core.config.RingConfig;
import dev.hashring.core.reshard.Reshard;
import dev.hashring.core.reshard.Reshard.Stage;
import dev.hashring.core.reshard.ReshardReport;
import dev.hashring.core.store.StoreReport;
import dev.hashring.servers.LocalProxy;
import dev.hashring.servers.LocalRedis;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.SetParams;

/** Tests that a reshard reports every loss that a restart or an eviction may have caused. */
@Execution(ExecutionMode.CONCURRENT)
class ReshardDurabilityTest extends AbstractRedisTest {
  private static final int KEY_COUNT = 600;

  private LocalRedis source;
  private Path oldFile;

  /** Every key has a TTL, so a loss cannot be detected from key counts. */
  @BeforeEach
  void populateSource() {
    source = servers.start();
    oldFile = writeRingFile(source);
    source.call(
        jedis ->
            KEYS.stream()
                .limit(KEY_COUNT)
                .map(key -> jedis.set(key, key, new SetParams().ex(3600)))
                .toList());
  }

  @Test
  void targetRestartFromMidRunSnapshotNeedsAcceptLoss() {
    LocalRedis target = servers.start();
    Path newFile = writeRingFile(null, target);
    runUntilStage(Stage.MOVING, newFile);
    target.call(Jedis::save);
    runUntilStage(Stage.VERIFYING, newFile);
    target.restart();

    runReshard(oldFile, newFile).assertFails(1, "\"n1\" has restarted since the reshard began");
    runReshard(oldFile, newFile, "--accept-loss").assertSucceeds();
    assertTrue(target.call(Jedis::dbSize) < KEY_COUNT);
  }

  @Test
  void targetRestartDuringRunFailsReshard() {
    LocalRedis target = servers.start();
    Reshard reshard =
        createReshard(
            writeRingFile(null, target),
            Stage.MOVING,
            () -> {
              target.call(Jedis::save);
              target.restart();
            });

    assertRejected("restarted during the reshard", reshard::run);
  }

  @Test
  void targetRestartFromAofResumesWithoutLoss() {
    LocalRedis target = servers.startWithAof();
    Path newFile = writeRingFile(null, target);
    runUntilStage(Stage.MOVING, newFile);
    target.restart();

    runReshard(oldFile, newFile).assertSucceeds();
    assertEquals(KEY_COUNT, target.call(Jedis::dbSize));
  }

  @ParameterizedTest
  @ValueSource(strings = {"CONFIG", "COMMAND"})
  void snapshotTargetKeepsEveryKeyThroughCrashAfterSuccess(String disabledCommand) {
    LocalRedis target = servers.startWithSnapshots("--rename-command", disabledCommand, "");

    runReshard(oldFile, writeRingFile(null, target)).assertSucceeds();
    target.restart();
    assertEquals(KEY_COUNT, target.call(Jedis::dbSize));
    assertFalse(Files.exists(source.directory().resolve("dump.rdb")));
  }

  @Test
  void failedSnapshotFailsReshardAndKeepsItsCheckpoint() throws IOException {
    LocalRedis target = servers.startWithSnapshots("--stop-writes-on-bgsave-error", "no");
    Path conflictingDirectory = Files.createDirectory(target.directory().resolve("dump.rdb"));
    Path newFile = writeRingFile(null, target);

    runReshard(oldFile, newFile).assertFails(1, "could not save a snapshot");
    Files.delete(conflictingDirectory);
    assertTrue(
        runReshard(oldFile, newFile).assertSucceeds().contains("An earlier run was unfinished"));
    target.restart();
    assertEquals(KEY_COUNT, target.call(Jedis::dbSize));
  }

  @Test
  void forbiddenBgsaveIsRejectedIfNeededAndReportedIfUnknown() throws IOException {
    LocalRedis target = servers.startWithSnapshots();
    runRedisCommand(target, "ACL SETUSER default -bgsave");
    runReshard(oldFile, writeRingFile(null, target), "--dry-run").assertFails(1, "[bgsave]");

    runRedisCommand(target, "ACL SETUSER default -config");
    assertTrue(
        runReshard(oldFile, writeRingFile(null, target))
            .assertSucceeds()
            .contains("\"n1\" forbids BGSAVE"));
  }

  @Test
  void evictionFailsEveryRunUntilLossIsAccepted() {
    LocalRedis target = servers.start("--maxmemory-policy", "volatile-lru");
    Path newFile = writeRingFile(null, target);
    Reshard reshard =
        createReshard(
            newFile,
            Stage.VERIFYING,
            () ->
                target.call(
                    jedis ->
                        jedis.configSet("maxmemory", "1") + jedis.configSet("maxmemory", "0")));

    assertRejected("\"n1\" has evicted", reshard::run);
    runReshard(oldFile, newFile).assertFails(1, "\"n1\" has evicted");
    runReshard(oldFile, newFile, "--accept-loss").assertSucceeds();
  }

  @Test
  void detectsWritesButNotReadsWhenCommandIntrospectionIsForbidden() throws IOException {
    runRedisCommand(source, "ACL SETUSER default -command");
    Path newFile = writeRingFile(null, servers.start());
    assertEquals("", runReshard(oldFile, newFile, "--list-strays").assertSucceeds());

    Reshard reshardWithWrite =
        createReshard(
            newFile, Stage.CHECKING, () -> source.call(jedis -> jedis.append("key1", "!")));
    assertRejected("\"n0\" is being written", reshardWithWrite::run);
    Reshard reshardWithRead =
        createReshard(
            newFile,
            Stage.MOVING,
            () -> source.call(jedis -> jedis.strlen("key1") + jedis.clientList()));
    assertEquals(KEY_COUNT, reshardWithRead.run().moving());
  }

  @Test
  void detectsModuleWrites() throws IOException {
    assumeTrue(source.call(Jedis::commandList).contains("VADD"), "needs Redis 8");
    Path newFile = writeRingFile(null, servers.start());
    Reshard reshardWithWrite =
        createReshard(
            newFile,
            Stage.CHECKING,
            () ->
                source.call(
                    jedis -> jedis.eval("return redis.call('VADD', 'v', 'VALUES', 1, 1, 'e')")));

    assertRejected("\"n0\" is being written", reshardWithWrite::run);
  }

  @Test
  void warnsOfKeysInOtherDatabasesOfSource() {
    Path newFile = writeRingFile(null, servers.start());
    assertFalse(runReshard(oldFile, newFile, "--dry-run").assertSucceeds().contains("database"));
    source.call(jedis -> jedis.select(3) + jedis.mset("a", "1", "b", "2"));

    String warning = "\"n0\" also holds 2 keys in other databases";
    assertTrue(runReshard(oldFile, newFile, "--dry-run").assertSucceeds().contains(warning));
    assertTrue(runReshard(oldFile, newFile).assertSucceeds().contains(warning));
  }

  @Test
  void serversWithoutRunIdDoNotCountAsOneProcess() throws IOException {
    List<String> nodes = new ArrayList<>();
    for (LocalRedis server : List.of(source, servers.start())) {
      LocalProxy proxy =
          closeAfterTest(new LocalProxy(server, reply -> reply.replace("run_id:", "hidden:")));
      nodes.add(formatNode("n" + nodes.size(), proxy.address()));
    }
    source.call(jedis -> jedis.select(3) + jedis.set("a", "1"));
    ReshardReport report =
        Reshard.between(
                RingConfig.read(writeRingFile("", nodes.subList(0, 1))),
                RingConfig.read(writeRingFile("", nodes)))
            .dryRun();

    assertEquals(List.of("n1"), report.room().stream().map(StoreReport.Room::name).toList());
    assertTrue(report.warnings().get(0).contains("\"n0\" also holds 1 key"), report::toString);
  }

  /** Returns a reshard that runs {@code action} after the first 100-key batch of {@code stage}. */
  private Reshard createReshard(Path newFile, Stage stage, Runnable action) {
    AtomicBoolean hasRun = new AtomicBoolean();
    return Reshard.between(RingConfig.read(oldFile), RingConfig.read(newFile))
        .rate(5000)
        .listener(
            (currentStage, doneCount, expectedCount) -> {
              if (currentStage == stage && doneCount > 0 && !hasRun.getAndSet(true)) {
                action.run();
              }
            });
  }

  private void runUntilStage(Stage stage, Path newFile) {
    Runnable cancel =
        () -> {
          throw new CancellationException();
        };
    assertThrows(CancellationException.class, createReshard(newFile, stage, cancel)::run);
  }
}
