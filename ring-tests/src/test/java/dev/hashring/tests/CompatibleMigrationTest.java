package dev.hashring.tests;

import static dev.hashring.testing.cli.Cli.VECTORS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalRedis;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Tests resharding and the store on circles that reproduce other programs. */
class CompatibleMigrationTest extends AbstractRedisTest {
  /** Afterwards, each key must be on the shard on which go-redis itself stored it. */
  @Test
  void reshardGrowsClusterPlacedByGoRedis() throws IOException {
    Map<String, String> expectedOwners =
        Files.readString(VECTORS.resolve("compat/go-redis/3-plain/expected.tsv"))
            .lines()
            .map(line -> line.split("\t"))
            .collect(toMap(fields -> fields[0], fields -> fields[1], (first, duplicate) -> first));
    List<LocalRedis> cluster = servers.start(3);
    Path oldFile = writeShardFile("old.json", "\"circle\": \"go-redis\"", cluster.subList(0, 2));
    Path newFile = writeShardFile("new.json", "\"circle\": \"go-redis\"", cluster);
    ConsistentHash<Member> oldRing = readRing(oldFile);
    for (String key : expectedOwners.keySet()) {
      cluster
          .get(oldRing.members().indexOf(oldRing.locate(key)))
          .call(jedis -> jedis.set(key, key));
    }

    String report = runReshard(oldFile, newFile).assertSucceeds();

    long addedShardKeyCount = expectedOwners.values().stream().filter("shard3"::equals).count();
    assertTrue(report.contains("Moved " + addedShardKeyCount + " of "), report);
    Map<String, String> actualOwners = new HashMap<>();
    for (int i = 0; i < cluster.size(); i++) {
      for (String key : cluster.get(i).call(jedis -> jedis.keys("*"))) {
        assertEquals(key, cluster.get(i).call(jedis -> jedis.get(key)));
        actualOwners.merge(key, "shard" + (i + 1), String::concat);
      }
    }
    assertEquals(expectedOwners, actualOwners);
  }

  /** The specification puts {@code 123456789} in slot 12,739. */
  @Test
  void storeRecordsAndRebalancesRingWithObjectOption() throws IOException {
    List<LocalRedis> cluster = servers.start(2);
    String settings =
        """
        "circle": "redis-cluster", "options": {"ranges": {"shard1": "%s", "shard2": "%s"}}""";
    Path oldFile =
        writeShardFile("old.json", settings.formatted("0-12739", "12740-16383"), cluster);
    Path newFile =
        writeShardFile("new.json", settings.formatted("0-12738", "12739-16383"), cluster);
    ConsistentHashNode store = initStore(oldFile);
    store.put("123456789", "value".getBytes(UTF_8));

    assertEquals(1, store.admin().rebalance(readRing(newFile)));

    ConsistentHashNode reopened = openStore(oldFile);
    assertEquals(readRing(newFile).fingerprint(), reopened.admin().ring().fingerprint());
    assertArrayEquals("value".getBytes(UTF_8), reopened.get("123456789"));
    assertEquals("value", cluster.get(1).call(jedis -> jedis.get("123456789")));
  }

  private Path writeShardFile(String fileName, String settings, List<LocalRedis> shards)
      throws IOException {
    List<String> nodes =
        IntStream.range(0, shards.size())
            .mapToObj(i -> formatNode("shard" + (i + 1), shards.get(i).address()))
            .toList();
    return writeFile(fileName, "{" + settings + ", \"nodes\": " + nodes + "}");
  }
}
