package dev.hashring.tests;

import static dev.hashring.tests.MixedTypeKeys.toLatin1;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.servers.LocalRedis;
import dev.hashring.servers.LocalServer;
import dev.hashring.testing.RedisServers;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

/** Checks the twemproxy circle and the resharding guide against a running twemproxy. */
class TwemproxyTest extends AbstractRedisTest {
  private static final List<String> HASHES =
      List.of(
          "crc16 crc32 crc32a fnv1_32 fnv1_64 fnv1a_32 fnv1a_64 hsieh jenkins md5 murmur one_at_a_time"
              .split(" "));

  private List<LocalRedis> cluster;

  @BeforeEach
  void startServers() {
    RedisServers.requireInstalled("nutcracker");
    cluster = servers.start(4);
  }

  @Test
  void placementMatchesTwemproxyForEveryHashAndDistribution() throws IOException {
    // Unsorted names of different lengths. twemproxy omits port 11211 only for unnamed servers.
    List<String> names = List.of("zeta", "b:11211", "alpha", "mu");
    StringBuilder config = new StringBuilder();
    List<ConsistentHash<LocalRedis>> rings = new ArrayList<>();
    List<Integer> ports =
        Stream.generate(LocalServer::findFreePort).distinct().limit(2L * HASHES.size()).toList();
    for (String hash : HASHES) {
      for (String distribution : List.of("ketama", "modula")) {
        config.append(
            """
            %s_%s:
              listen: 127.0.0.1:%d
              redis: true
              hash: %1$s
              distribution: %2$s
              hash_tag: "{}"
              servers:
            """
                .formatted(hash, distribution, ports.get(rings.size())));
        RingBuilder<LocalRedis> builder =
            ConsistentHash.<LocalRedis>builder()
                .circle("twemproxy")
                .hash(hash)
                .hashTag("{}")
                .option("distribution", distribution)
                .option("verbatimNames", true);
        for (int i = 0; i < names.size(); i++) {
          int weight = i + 2 * (i % 2) + 1;
          config.append(
              "   - 127.0.0.1:%d:%d %s\n".formatted(cluster.get(i).port(), weight, names.get(i)));
          builder.add(Member.named(names.get(i)).withWeight(weight), cluster.get(i));
        }
        rings.add(builder.build());
      }
    }
    closeAfterTest(new LocalTwemproxy(writeFile("nutcracker.yml", config.toString())));

    Random random = new Random(1);
    for (int poolIndex = 0; poolIndex < rings.size(); poolIndex++) {
      byte[][] keysAndValues = new byte[1000][];
      for (int i = 0; i < keysAndValues.length; i++) {
        keysAndValues[i] = new byte[i / 2 % 50];
        random.nextBytes(keysAndValues[i]);
      }
      try (Jedis client = connectToPool(ports.get(poolIndex))) {
        client.mset(keysAndValues);
      }
      int keyCount = 0;
      for (LocalRedis server : cluster) {
        for (byte[] key : server.call(jedis -> jedis.keys(toLatin1("*")))) {
          assertEquals(
              server,
              rings.get(poolIndex).locate(key),
              HASHES.get(poolIndex / 2) + " " + poolIndex % 2);
          keyCount++;
        }
        server.call(Jedis::flushAll);
      }
      assertTrue(keyCount > 480, "placed " + keyCount);
    }
  }

  @Test
  @SuppressWarnings("try") // The body connects to the proxy by port, and never references it.
  void reshardingGuideAddsServerBehindTwemproxy() throws IOException {
    int port = LocalServer.findFreePort();
    String guide = Files.readString(Path.of("../docs/resharding.md")).replace(":22121", ":" + port);
    for (int i = 0; i < cluster.size(); i++) {
      guide = guide.replace("10.0.0." + (i + 1) + ":6379", "127.0.0.1:" + cluster.get(i).port());
    }
    List<String> yamlBlocks = extractCodeBlocks(guide, "yaml");
    List<String> jsonBlocks = extractCodeBlocks(guide, "json");
    Map<String, Path> files =
        Map.of(
            "old.json",
            writeFile("old.json", jsonBlocks.get(0)),
            "new.json",
            writeFile("new.json", jsonBlocks.get(1)));
    List<String> keys =
        IntStream.range(0, 300)
            .mapToObj(i -> i % 2 == 0 ? "cart:{" + i + "}" : "\u00ff" + i + "!")
            .toList();

    try (LocalTwemproxy unused =
            new LocalTwemproxy(writeFile("nutcracker.yml", yamlBlocks.get(0)));
        Jedis client = connectToPool(port)) {
      keys.forEach(key -> client.hset(toLatin1(key), toLatin1("field"), toLatin1(key)));
    }
    List<String> commands =
        extractCodeBlocks(guide, "sh").stream()
            .flatMap(String::lines)
            .filter(line -> line.startsWith("ring reshard"))
            .toList();
    assertEquals(3, commands.size());
    for (String command : commands) {
      Cli.run(
              Stream.of(command.split(" "))
                  .skip(1)
                  .map(argument -> files.containsKey(argument) ? files.get(argument) : argument)
                  .toArray())
          .assertSucceeds();
    }
    assertTrue(cluster.get(3).call(Jedis::dbSize) > 0);
    assertEquals(300, cluster.stream().mapToLong(server -> server.call(Jedis::dbSize)).sum());
    try (LocalTwemproxy unused =
            new LocalTwemproxy(writeFile("nutcracker.yml", yamlBlocks.get(0) + yamlBlocks.get(1)));
        Jedis client = connectToPool(port)) {
      keys.forEach(
          key -> assertArrayEquals(toLatin1(key), client.hget(toLatin1(key), toLatin1("field"))));
    }
  }

  /**
   * Waits until {@code port} accepts connections: twemproxy prints its banner before it listens.
   */
  private static Jedis connectToPool(int port) {
    waitUntilPasses(
        () -> assertDoesNotThrow(() -> new Socket(InetAddress.getLoopbackAddress(), port).close()));
    return new Jedis(LocalServer.HOST, port);
  }

  private static List<String> extractCodeBlocks(String markdown, String language) {
    return Pattern.compile("(?s)```" + language + "\n(.*?)```")
        .matcher(markdown)
        .results()
        .map(block -> block.group(1))
        .toList();
  }
}
