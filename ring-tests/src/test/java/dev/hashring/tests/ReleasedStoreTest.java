package dev.hashring.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalRedis;
import dev.hashring.testing.cli.Cli;
import dev.hashring.testing.store.Stores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;

/**
 * Opens the data that released versions wrote. Each fixture has 40 keys with the value "old", the
 * first with a TTL, and began a migration that replaces node a with c. During the migration, ten
 * keys were set to "new" and ten were removed. In the fixtures of commit 49c4cf4, c also has its
 * own password and a node of weight 0 was declared lost, which requires record format 2.
 */
class ReleasedStoreTest extends AbstractRedisTest {
  private static final String PREFIX_SETTING = "\"prefix\": \"p:\"";

  @ParameterizedTest
  @ValueSource(
      strings = {"3a71dca-mid-move", "3a71dca-at-rest", "49c4cf4-mid-move", "49c4cf4-at-rest"})
  void opensReleasedStoreOnDefaultServerAndFinishesMigration(String fixture) throws IOException {
    LocalRedis server = servers.startWithSnapshots("--maxmemory-policy", "volatile-lru");
    runRedisCli(server, readFixture(fixture, server));
    // A restart before this version first connects is not reported as a rollback.
    server.call(Jedis::save);
    server.restart();
    Path oldFile = writeRingFile(PREFIX_SETTING, List.of(formatNode("a", server.address() + "/1")));

    ConsistentHashNode store = openStore(oldFile);
    assertEquals(fixture.endsWith("mid-move"), store.admin().overview().moving());
    assertEquals(30, store.keys().count());
    assertFixtureValues(store);

    runRedisCommand(server, "CONFIG SET maxmemory-policy noeviction appendonly yes");
    ConsistentHash<Member> ring = store.admin().ring();
    for (String lostNode : store.admin().overview().lost()) {
      ring = ring.without(lostNode);
    }
    store.admin().rebalance(ring);
    assertFixtureValues(store);
    store.removeNode("c");
    assertFixtureValues(openStore(oldFile));
    assertTrue(store.admin().status().isSound());
    String record = server.call(jedis -> jedis.select(2) + jedis.get("p:__ring__:record"));
    assertTrue(
        record.startsWith("OKring-record " + (fixture.startsWith("3a71dca") ? 1 : 2)), record);
  }

  @Test
  void storeDetectsRollbackOnceThisVersionHasConnected() throws IOException {
    LocalRedis server = servers.start();
    runRedisCli(server, readFixture("49c4cf4-at-rest", server));
    Path ringFile =
        writeRingFile(PREFIX_SETTING, List.of(formatNode("b", server.address() + "/2")));

    Cli.run("store", "status", "-c", ringFile).assertSucceeds();
    server.call(Jedis::save);
    server.restart();
    Cli.run("store", "get", "-c", ringFile, "key0").assertFails(1, "was rolled back");
  }

  @Test
  void reshardResumesFromCheckpointFormatOne() throws IOException {
    LocalRedis server = servers.start();
    String runId = server.call(Jedis::info).replaceFirst("(?s).*\nrun_id:(\\w+).*", "$1");
    runRedisCli(
        server, readFixture("49c4cf4-mid-reshard", server).replaceAll("\\b[0-9a-f]{40}\\b", runId));
    String firstNode = formatNode("a", server.address() + "/1");
    Path newFile =
        writeRingFile(PREFIX_SETTING, List.of(firstNode, formatNode("b", server.address() + "/2")));

    String report =
        runReshard(writeRingFile(PREFIX_SETTING, List.of(firstNode)), newFile).assertSucceeds();
    assertTrue(report.contains("An earlier run was unfinished"), report);
    List<String> keys = IntStream.range(0, 40).mapToObj(i -> "key" + i).toList();
    assertEquals(keys, List.copyOf(initStore(newFile).getAll(keys).keySet()));
  }

  private static String readFixture(String name, LocalRedis server) throws IOException {
    return Files.readString(Path.of("src/test/resources/released", name + ".redis"))
        .replaceFirst("#.*\n", "")
        .replace("PORT", Integer.toString(server.port()));
  }

  private static void assertFixtureValues(ConsistentHashNode store) {
    for (int i = 0; i < 40; i++) {
      byte[] expected = i / 10 == 2 ? null : Stores.toBytes(i / 10 == 1 ? "new" : "old");
      assertArrayEquals(expected, store.get("key" + i), "key" + i);
      assertEquals(i == 0, store.expiry("key" + i).isPresent());
    }
  }
}
