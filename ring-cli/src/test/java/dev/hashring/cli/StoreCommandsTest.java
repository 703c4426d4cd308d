package dev.hashring.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalRedis;
import dev.hashring.testing.RedisServers;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;

/** Tests the {@code ring store} subcommands on Redis servers. */
class StoreCommandsTest {
  @RegisterExtension final RedisServers servers = new RedisServers();

  @TempDir Path tempDirectory;

  @Test
  void initializesUsesAndRebalancesPrefixedStoreAlongsideOtherKeys() throws IOException {
    List<LocalRedis> cluster = servers.start(3);
    cluster.forEach(server -> server.call(jedis -> jedis.lpush("theirs", "v")));
    Path oldFile =
        writeRingFile(
            "old",
            "\"store\": {\"prefix\": \"app:\"}, " + LocalRedis.formatNodes(cluster.subList(0, 2)));
    Path newFile = writeRingFile("new", LocalRedis.formatNodes(cluster));
    Cli.run("store", "get", "-c", oldFile, "k").assertFails(1, "ring store init");
    Cli.run("store", "init", "-c", oldFile).assertSucceeds();
    Cli.run("store", "init", "-c", oldFile).assertSucceeds();
    Cli.runWithInput(
            "\uFEFFzoë\ta\tb\r\n\r\nempty\t\r\nno tab\r\nlater\tv", "store", "load", "-c", oldFile)
        .assertFails(2, "line 4: no tab");
    Cli.runWithInput("empty\t\n__ring__:x\tv\nlater\tv", "store", "load", "-c", oldFile)
        .assertFails(2, "\"__ring__:x\"");
    assertEquals(
        Set.of("zoë", "empty"),
        Set.copyOf(Cli.run("store", "keys", "-c", oldFile).assertSucceeds().lines().toList()));
    Cli.runWithInput(
            IntStream.range(0, 5000).mapToObj(i -> "k" + i + "\tv\n").collect(Collectors.joining()),
            "store",
            "load",
            "-c",
            oldFile)
        .assertSucceeds();
    Cli.run("store", "put", "-c", oldFile, "--ttl", 600, "brief", "v").assertSucceeds();

    assertTrue(
        Cli.run("store", "rebalance", "-c", oldFile, "--to", newFile, "--dry-run")
            .assertSucceeds()
            .contains("of 5,003 keys would move"));
    assertEquals(1, cluster.get(2).call(Jedis::dbSize));
    Cli.run(
            "store",
            "rebalance",
            "-c",
            oldFile,
            "--to",
            writeRingFile(
                "other", "\"store\": {\"prefix\": \"x\"}, " + LocalRedis.formatNodes(cluster)))
        .assertFails(2, "same \"store\" settings");
    Cli.run("store", "rebalance", "-c", oldFile, "--to", newFile).assertSucceeds();
    assertTrue(
        Cli.run("store", "rebalance", "-c", oldFile, "--to", newFile)
            .assertSucceeds()
            .startsWith("Moved 0 keys"));

    assertEquals("a\tb\n", Cli.run("store", "get", "-c", oldFile, "zoë").assertSucceeds());
    assertTrue(
        cluster.stream().anyMatch(server -> server.call(jedis -> jedis.ttl("app:brief")) > 500));
    assertEquals(
        "Removed 1 key.\n",
        Cli.run("store", "remove", "-c", oldFile, "zoë", "absent").assertSucceeds());
    Cli.run("store", "get", "-c", oldFile, "zoë").assertFails(1, "no such key");
    assertTrue(
        Cli.run("store", "status", "-c", oldFile)
            .assertSucceeds()
            .matches("(?s)Phase: STABLE, epoch 3.*n2 +1,\\d{3} .*"));
    Cli.run("store", "verify", "-c", oldFile).assertSucceeds();
    cluster.forEach(server -> server.call(jedis -> jedis.set("app:stray", "v")));
    Cli verify = Cli.run("store", "verify", "-c", oldFile);
    assertEquals(1, verify.status());
    assertEquals(
        2, verify.out().lines().filter(line -> line.contains("\"stray\" is misplaced")).count());
  }

  @Test
  void statusReportsHungServerOnce() throws IOException {
    List<LocalRedis> cluster = servers.start(2);
    Path ringFile =
        writeRingFile(
            "ring", "\"store\": {\"timeoutMillis\": 500}, " + LocalRedis.formatNodes(cluster));
    Cli.run("store", "init", "-c", ringFile).assertSucceeds();
    cluster.get(1).pause();
    Cli status =
        Cli.runProcess(Cli.createProcessBuilder(List.of(), "store", "status", "-c", ringFile));
    status.assertFails(1, "timed out");
    assertEquals(1, status.err().lines().count(), status.err());
  }

  @Test
  void initializesStoreOnKeysPlacedByOtherClients() throws IOException {
    for (String vector : List.of("jedis/3-named", "twemproxy/3-fnv-unnamed")) {
      Path vectorDirectory = Cli.VECTORS.resolve("compat/" + vector);
      ConsistentHash<LocalRedis> serverRing =
          RingConfig.read(vectorDirectory.resolve("ring.json")).ring(member -> servers.start());
      List<String> names = serverRing.members().stream().map(Member::name).toList();
      List<String[]> rows =
          Files.readAllLines(vectorDirectory.resolve("expected.tsv")).stream()
              .map(line -> line.split("\t", -1))
              .toList();
      rows.forEach(
          row ->
              serverRing
                  .values()
                  .get(names.indexOf(row[1]))
                  .call(jedis -> jedis.set(row[0], row[1])));
      List<Member> members =
          IntStream.range(0, 3)
              .mapToObj(
                  i ->
                      serverRing.members().get(i).withAddress(serverRing.values().get(i).address()))
              .toList();
      Path originalFile =
          Files.writeString(
              tempDirectory.resolve("today.json"),
              RingConfig.toJson(serverRing.placement().ringOf(members)));
      Path slotsFile =
          Files.writeString(
              tempDirectory.resolve("slots.json"),
              RingConfig.toJson(ConsistentHash.builder().build().placement().ringOf(members)));

      Cli.run("store", "init", "-c", slotsFile).assertFails(1, "misplaced");
      Cli.run("store", "init", "-c", originalFile).assertSucceeds();
      Cli.run("store", "rebalance", "-c", originalFile, "--to", slotsFile).assertSucceeds();
      Cli.run("store", "verify", "-c", slotsFile).assertSucceeds();
      try (ConsistentHashNode store = ConsistentHashNode.open(RingConfig.read(originalFile))) {
        rows.forEach(row -> assertArrayEquals(row[1].getBytes(UTF_8), store.get(row[0])));
      }
    }
  }

  @Test
  void readsPasswordFromEnvironmentAndNeverPrintsOrStoresIt() throws IOException {
    String password = System.getenv("RING_TEST_PASSWORD");
    LocalRedis server =
        servers.start(
            "--requirepass", "another", "--user", "app", "on", ">" + password, "~*", "+@all");
    String hostAndDatabase = "127.0.0.1:" + server.port() + "/2";
    BiFunction<String, String, String> formatFields =
        (variable, user) ->
            "\"store\": {\"passwordEnv\": \""
                + variable
                + "\"}, \"nodes\": [{\"name\": \"a\", \"address\": \"redis://"
                + user
                + hostAndDatabase
                + "\"}]";
    Map<String, String> expectedErrorByFields =
        Map.of(
            formatFields.apply("", ""), "NOAUTH",
            formatFields.apply("RING_TEST_PASSWORD", ""), "WRONGPASS",
            formatFields.apply(password, "app@"), "not set",
            formatFields.apply("", "app:" + password + "@"), "must not hold a password",
            formatFields.apply("", password + "@"), "passwordEnv");
    for (Map.Entry<String, String> entry : expectedErrorByFields.entrySet()) {
      Cli result = Cli.run("store", "init", "-c", writeRingFile("bad", entry.getKey()));
      assertTrue(
          result.status() != 0
              && result.err().contains(entry.getValue())
              && !result.toString().contains(password),
          result.toString());
    }
    Cli.run(
            "store",
            "init",
            "-c",
            writeRingFile("good", formatFields.apply("RING_TEST_PASSWORD", "app@")))
        .assertSucceeds();
    String record =
        server.call(
            jedis -> jedis.auth("another") + jedis.select(2) + jedis.get("__ring__:record"));
    assertTrue(record.contains(hostAndDatabase) && !record.contains(password));
  }

  private Path writeRingFile(String name, String fields) throws IOException {
    return Files.writeString(tempDirectory.resolve(name + ".json"), "{" + fields + "}");
  }
}
