package dev.hashring.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.StoreException;
import dev.hashring.core.cache.RingCache;
import dev.hashring.core.config.RingConfig;
import dev.hashring.servers.LocalRedis;
import dev.hashring.servers.LocalServer;
import dev.hashring.testing.MemcachedServers;
import dev.hashring.testing.RedisServers;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

/** The {@code ring cache} commands, beside a running application. */
class CacheCommandTest {
  private static final byte[] VALUE = "Ada".getBytes(UTF_8);
  private static final List<String> KEYS =
      IntStream.range(0, 40).mapToObj(i -> "user:" + i).toList();

  @RegisterExtension final RedisServers redis = new RedisServers();
  @RegisterExtension final MemcachedServers memcached = new MemcachedServers();

  @TempDir Path directory;

  private List<LocalServer> servers;
  private Path ringFile;

  @BeforeEach
  void startServers() throws IOException {
    servers = List.of(redis.start(), memcached.start());
    ringFile = writeRingFile("", servers);
  }

  @Test
  void readsRemovesAndClearsApplicationsKeys() {
    try (RingCache cache = RingCache.open(RingConfig.read(ringFile))) {
      KEYS.forEach(key -> cache.put(key, VALUE));
      assertEquals("Ada\n", runCommand("get", "user:1").assertSucceeds());
      runCommand("remove", "user:1", "user:2").assertSucceeds();
      runCommand("get", "user:1").assertFails(1, "not cached: user:1");
      assertEquals(38, cache.getAll(KEYS).size());
      runCommand("clear", "user:3").assertSucceeds();
      assertEquals(27, cache.getAll(KEYS).size());
      runCommand("clear").assertSucceeds();
      assertEquals(Map.of(), cache.getAll(KEYS));
    }
  }

  @Test
  void statusShowsApplicationsRingAndProposesNone() throws IOException {
    RingConfig config = RingConfig.read(ringFile);
    String ring = "ring " + config.ring().fingerprint() + " of n0, n1\n";
    try (RingCache cache = RingCache.open(config)) {
      Files.writeString(ringFile, formatWithDrainedNode());
      assertEquals(
          "Epoch 1, FINAL: " + ring + "Configurations in use: 1\n  " + ring,
          runCommand("status").assertSucceeds());
      JsonNode status = runCommand("status", "--json").parseJson();
      assertEquals("FINAL", status.at("/topologies/0/stage").asString());
      assertEquals("[\"n0\",\"n1\"]", status.at("/configurations/0/nodes").toString());
      assertEquals(1, cache.status().topologies().size());
    }
  }

  @Test
  void rejectsWritesWithFileThatLacksNodeInUse() throws IOException {
    try (RingCache cache = RingCache.open(RingConfig.read(ringFile))) {
      KEYS.forEach(key -> cache.put(key, VALUE));
      ringFile = writeRingFile("", servers.subList(0, 1));
      String error = "lacks nodes that the cache uses: n1";
      runCommand("remove", KEYS.toArray(String[]::new)).assertFails(1, error);
      runCommand("clear").assertFails(1, error);
      runCommand("get", "absent").assertFails(1, "missing from the ring file: n1");
      try (RingCache tool = RingCache.attach(RingConfig.read(ringFile))) {
        assertThrows(StoreException.class, () -> tool.put("user:1", VALUE));
      }
      Cli status = runCommand("status");
      assertEquals(1, status.status());
      assertTrue(status.out().endsWith("missing from the ring file: n1\n"), status.out());
      JsonNode json = new ObjectMapper().readTree(runCommand("status", "--json").out());
      assertEquals("[\"n1\"]", json.get("missing").toString());
      assertEquals(1, json.get("topologies").size());
      assertEquals(KEYS.size(), cache.getAll(KEYS).size());
    }
  }

  @Test
  void acceptsNewFileOnceDeploymentHasRemovedNode() throws IOException {
    RingCache.open(RingConfig.read(ringFile)).close();
    ringFile = writeRingFile("", servers.subList(0, 1));
    try (RingCache cache = RingCache.open(RingConfig.read(ringFile))) {
      cache.put("user:1", VALUE);
      runCommand("remove", "user:1").assertSucceeds();
      assertNull(cache.get("user:1"));
    }
  }

  @Test
  void statusShowsWeightOfZero() throws IOException {
    Files.writeString(ringFile, formatWithDrainedNode());
    RingCache.open(RingConfig.read(ringFile)).close();
    assertTrue(runCommand("status").assertSucceeds().contains(" of n0, n1 (weight 0)\n"));
    assertEquals(
        "[\"n1\"]",
        runCommand("status", "--json").parseJson().at("/topologies/0/drained").toString());
  }

  @Test
  void removalMarksUnreachableNodeDown() {
    try (RingCache cache = RingCache.open(RingConfig.read(ringFile))) {
      KEYS.forEach(key -> cache.put(key, VALUE));
    }
    servers.get(1).kill();
    runCommand("clear").assertSucceeds();
    Cli status = runCommand("status", "--json");
    assertEquals(1, status.status());
    JsonNode json = new ObjectMapper().readTree(status.out());
    assertEquals(
        "[\"n1\"] [\"n1\"]", json.at("/topologies/1/down") + " " + json.get("unreachable"));
  }

  @Test
  void failsWithoutCacheOrServersAndStoresNothing() {
    runCommand("clear").assertFails(1, "no application has opened a cache with this prefix");
    assertEquals(0, ((LocalRedis) servers.get(0)).<Long>call(jedis -> jedis.dbSize()));
    servers.forEach(LocalServer::kill);
    runCommand("status").assertFails(1, "none of the nodes");
  }

  @Test
  void worksWithEmptyPrefix() throws IOException {
    ringFile = writeRingFile(", \"prefix\": \"\"", servers.subList(0, 1));
    ((LocalRedis) servers.get(0)).call(jedis -> jedis.set("k", "plain"));
    assertEquals("plain\n", runCommand("get", "k").assertSucceeds());
    runCommand("remove", "k").assertSucceeds();
    runCommand("get", "k").assertFails(1, "not cached");
    assertTrue(runCommand("status").assertSucceeds().contains("no topology"));
  }

  private Path writeRingFile(String settings, List<LocalServer> nodes) throws IOException {
    return Files.writeString(
        directory.resolve("ring.json"),
        "{\"cache\": {\"timeoutMillis\": 10000"
            + settings
            + "}, "
            + LocalServer.formatNodes(nodes)
            + "}");
  }

  private String formatWithDrainedNode() throws IOException {
    return Files.readString(ringFile).replace("\"n1\"", "\"n1\", \"weight\": 0");
  }

  private Cli runCommand(String command, String... arguments) {
    return Cli.run(
        Stream.concat(Stream.of("cache", command, "-c", ringFile), Stream.of(arguments)).toArray());
  }
}
