package dev.hashring.tests;

import static dev.hashring.testing.store.Stores.KEYS;
import static dev.hashring.testing.store.Stores.assertPopulated;
import static dev.hashring.testing.store.Stores.startMigration;
import static dev.hashring.testing.store.Stores.toBytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalCertificate;
import dev.hashring.servers.LocalProxy;
import dev.hashring.servers.LocalRedis;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import redis.clients.jedis.Jedis;
import tools.jackson.databind.ObjectMapper;

/** Tests stores on servers with TLS, passwords, ACLs, proxies, key prefixes and existing keys. */
@Execution(ExecutionMode.CONCURRENT)
class ServerConfigurationTest extends AbstractRedisTest {
  private static final String PASSWORD_VARIABLE = "RING_TEST_PASSWORD";
  private static final String PASSWORD = System.getenv(PASSWORD_VARIABLE);
  private static final String PASSWORD_SETTING = "\"passwordEnv\": \"" + PASSWORD_VARIABLE + "\"";

  @Test
  void tlsVerifiesHostNameAndPresentsClientCertificate() throws Exception {
    LocalCertificate certificate = new LocalCertificate(tempDirectory, "localhost", "my_cache");
    int port = LocalRedis.findFreePort();
    servers.start(certificate.buildRedisOptions(port));
    Path hostsFile = writeFile("hosts", "127.0.0.1 localhost my_cache your_cache");
    List<String> trustOptions = new ArrayList<>(certificate.buildJvmOptions("trustStore"));
    trustOptions.add("-Djdk.net.hosts.file=" + hostsFile);
    List<String> mutualTlsOptions = new ArrayList<>(certificate.buildJvmOptions("keyStore"));
    mutualTlsOptions.addAll(trustOptions);

    Cli.run("store", "init", "-c", writeTlsRingFile("localhost", port))
        .assertFails(1, "trustStore");
    runInitProcess(trustOptions, writeTlsRingFile("localhost", port)).assertFails(1, "keyStore");
    runInitProcess(mutualTlsOptions, writeTlsRingFile("127.0.0.1", port))
        .assertFails(1, "subject alternative name");
    runInitProcess(mutualTlsOptions, writeTlsRingFile("your_cache", port))
        .assertFails(1, "subject alternative DNS name");
    runInitProcess(mutualTlsOptions, writeTlsRingFile("my_cache", port)).assertSucceeds();
  }

  @Test
  void clientWithStaleRingFileAuthenticatesToAddedNodeWithItsOwnPassword() throws IOException {
    LocalRedis publicServer = servers.start();
    LocalRedis passwordServer = servers.start("--requirepass", PASSWORD);
    Path oldFile = writeRingFile(publicServer);
    ConsistentHashNode store = initPopulatedStore(oldFile);
    runRebalance(oldFile, writeRingFile(publicServer, passwordServer))
        .assertFails(1, "passwordEnv");
    runRebalance(
            oldFile,
            writeRingFile(
                "",
                List.of(
                    formatNode("n0", publicServer.address()),
                    formatNode("n1", passwordServer.address(), PASSWORD_SETTING))))
        .assertSucceeds();
    assertPopulated(store);
    store.setWeight("n0", 2);
    assertPopulated(openStore(oldFile));

    String liveRingJson = Cli.run("store", "ring", "-c", oldFile).assertSucceeds();
    assertEquals(
        PASSWORD_VARIABLE, RingConfig.parse(liveRingJson).storeFor("n1").text("passwordEnv", ""));
    assertFalse(
        (liveRingJson + publicServer.call(jedis -> jedis.get("__ring__:record")))
            .contains(PASSWORD));

    ProcessBuilder withoutPassword =
        Cli.createProcessBuilder(List.of(), "store", "status", "-c", oldFile);
    withoutPassword.environment().remove(PASSWORD_VARIABLE);
    Cli.runProcess(withoutPassword)
        .assertFails(1, "its password in the environment variable " + PASSWORD_VARIABLE);
  }

  @Test
  void topologyRecordCannotSelectArbitraryEnvironmentVariable() {
    LocalRedis publicServer = servers.start();
    LocalRedis passwordServer = servers.start("--requirepass", System.getenv("PATH"));
    String secondNode = formatNode("n1", passwordServer.address(), "\"passwordEnv\": \"PATH\"");
    initPopulatedStore(
        writeRingFile("", List.of(formatNode("n0", publicServer.address()), secondNode)));
    assertRejected("passwordEnv", () -> openStore(writeRingFile(publicServer)).getAll(KEYS));
  }

  @Test
  void documentedAclPermitsAllStoreOperations() throws IOException {
    String aclCommand =
        Files.readAllLines(Path.of("../docs/redis.md")).stream()
            .filter(line -> line.startsWith("ACL SETUSER"))
            .findFirst()
            .orElseThrow();
    List<String> nodes = new ArrayList<>();
    for (LocalRedis server : servers.start(2)) {
      runRedisCommand(
          server, aclCommand.replace(" ring ", " me@corp+1 ").replace(">PASSWORD", ">" + PASSWORD));
      nodes.add(
          formatNode("n" + nodes.size(), "redis://me%40corp+1@127.0.0.1:" + server.port() + "/2"));
    }
    String settings = PASSWORD_SETTING + ", \"prefix\": \"shop:\"";
    ConsistentHashNode store = initPopulatedStore(writeRingFile(settings, nodes.subList(0, 1)));
    store.put("brief", new byte[1 << 20], Duration.ofHours(1));
    startMigration(store, readRing(writeRingFile(settings, nodes.subList(1, 2))));
    assertTrue(store.has("brief") && store.expiry("brief").isPresent() && store.remove("brief"));
    assertEquals(KEYS.size(), store.keys().count());
    store.admin().rebalance(readRing(writeRingFile(settings, nodes)));
    assertNull(store.admin().overview().nodes().get(0).failure());
    assertPopulated(store);
  }

  @Test
  void distinguishesServersWithoutRunId() throws IOException {
    List<LocalRedis> cluster = servers.start(2);
    List<String> nodes = new ArrayList<>();
    for (LocalRedis server : List.of(cluster.get(0), cluster.get(1), cluster.get(1))) {
      LocalProxy proxy =
          closeAfterTest(new LocalProxy(server, reply -> reply.replace("run_id:", "hidden:")));
      nodes.add(formatNode("n" + nodes.size(), proxy.address()));
    }
    ConsistentHashNode store = initPopulatedStore(writeRingFile("", nodes.subList(0, 1)));
    assertRejected(
        "same server", () -> store.admin().rebalance(readRing(writeRingFile("", nodes))));
    store.admin().rebalance(readRing(writeRingFile("", nodes.subList(0, 2))));
    assertPopulated(store);
  }

  @Test
  void rejectsNestedStorePrefixes() {
    List<LocalRedis> cluster = servers.start(2);
    initPopulatedStore(writePrefixedRingFile("a:", cluster.get(0)));
    assertRejected(
        "inside a store under \"a:\"",
        () -> initStore(writePrefixedRingFile("a:x:", cluster.get(0))));
    ConsistentHashNode innerStore = initStore(writePrefixedRingFile("a:x:", cluster.get(1)));
    assertRejected(
        "inside a store",
        () -> innerStore.addNode(Member.named("n1").withAddress(cluster.get(0).address())));
    assertRejected(
        "another store, under the prefix \"a:x:\"",
        () -> initStore(writePrefixedRingFile("a:", cluster.get(1))));
    assertPopulated(initPopulatedStore(writePrefixedRingFile("b:", cluster.get(0))));
  }

  @Test
  void listsEveryMisplacedOrUnsupportedKeyWithReason() {
    List<LocalRedis> cluster = servers.start(2);
    Path ringFile = writeRingFile(cluster);
    List<String> misplacedKeys = findKeysOwnedBy("n1", ringFile).subList(0, 30);
    Runnable writeInvalidKeys =
        () ->
            cluster
                .get(0)
                .call(
                    jedis -> {
                      misplacedKeys.forEach(key -> jedis.set(key, "v"));
                      jedis.hset("two\nlines", "f", "v");
                      return jedis.set(new byte[] {'b', (byte) 0xFF}, toBytes("v"));
                    });
    Set<String> expected = new HashSet<>();
    expected.add("n0: \"two\\x0alines\" is a hash, not a string value");
    expected.add("n0: \"b\\xff\" is not UTF-8");
    misplacedKeys.forEach(
        key -> expected.add("n0: \"" + key + "\" is misplaced, since the ring puts it on \"n1\""));

    writeInvalidKeys.run();
    assertEquals(
        expected, parseListedKeys(runHintedCommand(Cli.run("store", "init", "-c", ringFile))));
    assertEquals(0, cluster.get(1).call(Jedis::dbSize));
    cluster.get(0).call(Jedis::flushAll);
    Cli.run("store", "init", "-c", ringFile, "--dry-run").assertSucceeds();
    assertEquals(0, cluster.get(0).call(Jedis::dbSize));
    initStore(ringFile);
    writeInvalidKeys.run();
    assertEquals(
        expected,
        parseListedKeys(runHintedCommand(runRebalance(ringFile, writeRingFile(cluster.get(0))))));
  }

  @Test
  void detectsKeysPlacedByHashOfPrefixedName() {
    List<LocalRedis> cluster = servers.start(2);
    Path unprefixedFile = writeRingFile(cluster);
    readRing(unprefixedFile)
        .map(member -> cluster.get(member.name().equals("n0") ? 0 : 1))
        .group(KEYS.stream().limit(50).map(key -> "shop:" + key).toList())
        .forEach(
            (server, keys) ->
                server.call(jedis -> keys.stream().map(key -> jedis.set(key, "v")).toList()));
    assertRejected(
        "Placement excludes the prefix",
        () -> initStore(writePrefixedRingFile("shop:", cluster.get(0), cluster.get(1))));
    assertArrayEquals(toBytes("v"), initStore(unprefixedFile).get("shop:key1"));
  }

  @Test
  void keysCommandQuotesAmbiguousKeys() {
    Path ringFile = writeRingFile(servers.start());
    Set<String> keys = Set.of("a\nb", "a\rb", "", " ", "\"a\\nb\"", "plain zoë", "a\u2028b");
    ConsistentHashNode store = initStore(ringFile);
    keys.forEach(key -> store.put(key, toBytes("v")));
    List<String> lines = Cli.run("store", "keys", "-c", ringFile).assertSucceeds().lines().toList();
    assertEquals(keys.size(), lines.size());
    assertEquals(
        keys,
        lines.stream()
            .map(
                line ->
                    line.startsWith("\"") ? new ObjectMapper().readValue(line, String.class) : line)
            .collect(Collectors.toSet()));
  }

  private static Set<String> parseListedKeys(Cli result) {
    assertEquals(1, result.status());
    return result.out().lines().filter(line -> line.startsWith("n0: ")).collect(Collectors.toSet());
  }

  private Path writePrefixedRingFile(String prefix, LocalRedis... servers) {
    return writeRingFile("\"prefix\": \"" + prefix + "\"", formatNodeList(servers));
  }

  private Path writeTlsRingFile(String host, int port) {
    return writeRingFile("", List.of(formatNode("a", "rediss://" + host + ":" + port)));
  }

  private static Cli runInitProcess(List<String> jvmOptions, Path ringFile) throws IOException {
    return Cli.runProcess(Cli.createProcessBuilder(jvmOptions, "store", "init", "-c", ringFile));
  }
}
