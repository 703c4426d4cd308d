package dev.hashring.tests;

import static dev.hashring.testing.store.Stores.assertPopulated;
import static dev.hashring.testing.store.Stores.toBytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.StoreException;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalCertificate;
import dev.hashring.servers.LocalRedis;
import dev.hashring.servers.LocalSentinel;
import dev.hashring.servers.LocalServer;
import dev.hashring.testing.Awaits;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import tools.jackson.databind.JsonNode;

/** Tests how a Sentinel address finds its primary, authenticates, and shows in {@code status}. */
@Execution(ExecutionMode.CONCURRENT)
class SentinelAddressTest extends AbstractSentinelTest {
  @Test
  void statusShowsReplicasAndStoreServesWithoutSentinels() {
    startShards(1, 1, "a");
    Path ringFile = writeSentinelRingFile("", "a");
    ConsistentHashNode store = initPopulatedStore(ringFile);

    JsonNode replication = readReplication(ringFile);
    List<LocalRedis> shard = group.getServers("a");
    assertEquals("127.0.0.1:" + shard.get(0).port(), replication.get("primary").asString());
    assertEquals(
        "127.0.0.1:" + shard.get(1).port(), replication.at("/replicas/0/address").asString());
    assertEquals("ONLINE", replication.at("/replicas/0/state").asString());
    assertEquals(1, replication.get("reachableSentinels").asInt());

    group.getSentinels().get(0).kill();
    Awaits.waitUntil(
        () -> store.admin().readReplicationStatus().get("a").reachableMonitorCount() == 0);
    assertPopulated(store);

    shard.get(1).pause();
    shard.get(0).call(jedis -> jedis.set("large", "x".repeat(5000)));
    assertTrue(
        store.admin().readReplicationStatus().get("a").replicas().get(0).lagBytes().orElseThrow()
            > 5000);

    store.close();
    String threadName = "ring-sentinel-127.0.0.1:" + group.getSentinels().get(0).port();
    Awaits.waitUntil(
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().equals(threadName)));
  }

  @Test
  void largeReplyDoesNotMakeOutcomeOfPipelinedWritesUnknown() {
    startShards(1, 1, "a");
    ConsistentHashNode store = initStore(writeSentinelRingFile("\"timeoutMillis\": 20000", "a"));
    byte[] largeValue = new byte[1 << 20];
    store.put("large", largeValue);
    runConcurrently(
        16,
        threadIndex -> {
          for (int i = 0; i < 50; i++) {
            store.increment("counter", 1);
            if (i == 25) {
              assertArrayEquals(largeValue, store.get("large"));
            }
          }
        });
    assertArrayEquals(toBytes("800"), store.get("counter"));
  }

  @Test
  void errorsNameTheWrongSetting() {
    startShards(1, 0, "a");
    LocalSentinel sentinel = group.getSentinels().get(0);
    String primary = "127.0.0.1:" + group.findPrimaryPort("a");
    Map.of(
            sentinel.address() + "#b", "monitors no primary named \"b\"",
            "redis-sentinel://" + primary + "#a", "is not a Sentinel",
            "redis://127.0.0.1:" + sentinel.port(), "starts with redis-sentinel://")
        .forEach(
            (address, expectedFragment) ->
                Cli.run("store", "init", "-c", writeRingFile("", List.of(formatNode("a", address))))
                    .assertFails(1, expectedFragment));

    Path ringFile = writeSentinelRingFile("", "a");
    Path passwordFile = writeSentinelRingFile("\"sentinelPasswordEnv\": \"PASS\"", "a");
    sentinel.call(jedis -> jedis.aclSetUser("default", "resetpass", ">right-secret"));
    assertRejected("\"sentinelPasswordEnv\"", () -> initStore(ringFile));
    StoreException failure =
        assertThrows(
            StoreException.class,
            () ->
                ConsistentHashNode.init(
                    RingConfig.read(passwordFile).withVariables(name -> "wrong-secret")));
    assertTrue(failure.getMessage().contains("WRONGPASS"), failure.getMessage());
    assertFalse(failure.getMessage().contains("secret"), failure.getMessage());

    sentinel.kill();
    assertRejected("Start a Sentinel", () -> initStore(ringFile));
  }

  @Test
  void aclHintAllowsWaitingForReplicas() throws IOException {
    startShards(1, 0, "a");
    LocalRedis primary = group.findPrimary("a");
    runRedisCommand(primary, "ACL SETUSER app on >secret ~shop:* +@all -@pubsub -wait");
    String address = group.formatAddress("a").replace("://", "://app@");
    RingConfig config =
        RingConfig.read(
                writeRingFile(
                    "\"prefix\": \"shop:\", \"passwordEnv\": \"PASS\"",
                    List.of(formatNode("a", address))))
            .withVariables(name -> "secret");

    StoreException failure =
        assertThrows(StoreException.class, () -> ConsistentHashNode.init(config));
    runRedisCommand(primary, "ACL SETUSER app -@all");
    runHintedRedisCommand(primary, new Cli(1, "", failure.getMessage()));

    assertEquals(1, closeAfterTest(ConsistentHashNode.init(config)).increment("counter", 1));
  }

  @Test
  void connectsWithTlsAndBothPasswords() throws Exception {
    LocalCertificate certificate = new LocalCertificate(tempDirectory, "localhost");
    int primaryPort = LocalServer.findFreePort();
    LocalRedis primary = servers.start(certificate.buildRedisOptions(primaryPort));
    int sentinelPort = LocalServer.findFreePort();
    LocalSentinel sentinel =
        closeAfterTest(
            new LocalSentinel(
                Stream.concat(
                        Stream.of(certificate.buildRedisOptions(sentinelPort)),
                        Stream.of("--tls-replication", "yes"))
                    .toArray(String[]::new)));
    sentinel.runCommand("CONFIG", "SET", "resolve-hostnames", "yes");
    sentinel.runCommand("CONFIG", "SET", "announce-hostnames", "yes");
    sentinel.runCommand("MONITOR", "shop", "localhost", primaryPort, 1);
    sentinel.call(jedis -> jedis.aclSetUser("default", "resetpass", ">sentinel-secret"));
    runRedisCommand(primary, "ACL SETUSER app on >data-secret ~* &* +@all");
    Path ringFile =
        writeRingFile(
            "\"passwordEnv\": \"DATA_PASS\", \"sentinelPasswordEnv\": \"SENTINEL_PASS\", \"timeoutMillis\": 20000",
            List.of(
                formatNode("a", "rediss-sentinel://app@localhost:" + sentinelPort + "/2#shop")));
    List<String> jvmOptions = new ArrayList<>(certificate.buildJvmOptions("trustStore"));
    jvmOptions.addAll(certificate.buildJvmOptions("keyStore"));
    ProcessBuilder init = Cli.createProcessBuilder(jvmOptions, "store", "init", "-c", ringFile);
    init.environment()
        .putAll(Map.of("DATA_PASS", "data-secret", "SENTINEL_PASS", "sentinel-secret"));

    Cli.runProcess(init).assertSucceeds();

    String record = runRedisCli(primary, "SELECT 2\nGET __ring__:record");
    assertTrue(record.contains("#shop") && !record.contains("secret"), record);
  }
}
