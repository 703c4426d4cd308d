package dev.hashring.tests;

import dev.hashring.servers.LocalSentinelGroup;
import dev.hashring.testing.RedisServers;
import dev.hashring.testing.cli.Cli;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Base class for tests on servers that Sentinels monitor. */
abstract class AbstractSentinelTest extends AbstractRedisTest {
  /** Too long for a slow machine to cause a failover, so that only a test starts one. */
  static final Duration LONG_DOWN_AFTER = Duration.ofMinutes(1);

  LocalSentinelGroup group;

  void startShards(int sentinelCount, int replicaCount, String... names) {
    RedisServers.requireInstalled();
    group = closeAfterTest(new LocalSentinelGroup(sentinelCount));
    group.startShards(replicaCount, LONG_DOWN_AFTER, names);
  }

  Path writeSentinelRingFile(String storeSettings, String... names) {
    return writeRingFile(
        storeSettings,
        Stream.of(names).map(name -> formatNode(name, group.formatAddress(name))).toList());
  }

  /** Returns the first node's {@code replication} property from {@code status --json}. */
  static JsonNode readReplication(Path ringFile) {
    return Cli.run("store", "status", "-c", ringFile, "--json")
        .parseJson()
        .at("/nodes/0/replication");
  }
}
