package dev.hashring.tests;

import static dev.hashring.testing.Awaits.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toMap;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.api.Options;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.LiveRing;
import dev.hashring.core.cache.CacheStats;
import dev.hashring.core.cache.RingCache;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.plugin.Plugins;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalMemcached;
import dev.hashring.servers.LocalRedis;
import dev.hashring.servers.LocalServer;
import dev.hashring.testing.MemcachedServers;
import dev.hashring.testing.RedisServers;
import dev.hashring.testing.store.Stores;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CacheOnServersTest {
  private static final List<String> KEYS = IntStream.range(0, 200).mapToObj(i -> "k " + i).toList();

  /** Keeps a slow test machine from being mistaken for a server outage. */
  private static final String LONG_TIMEOUT = "\"timeoutMillis\": 10000";

  @RegisterExtension final RedisServers redis = new RedisServers();
  @RegisterExtension final MemcachedServers memcached = new MemcachedServers();

  @ParameterizedTest
  @ValueSource(strings = {"redis", "memcached"})
  void recoversAutomaticallyFromHangAndCrash(String serverType) {
    LocalServer failingServer = serverType.equals("redis") ? redis.start() : memcached.start();
    try (RingCache cache = openCache("", failingServer, redis.start(), memcached.start())) {
      fillAndVerify(cache, "first");
      failingServer.pause();
      fillAndVerify(cache, "second");
      assertFalse(cache.stats().nodes().get("n0").up());
      failingServer.resume();
      waitForRecovery(cache);
      cache.getAll(KEYS).values().forEach(value -> assertArrayEquals(toBytes("second"), value));

      fillAndVerify(cache, "third");
      failingServer.kill();
      cache.getAll(KEYS).values().forEach(value -> assertArrayEquals(toBytes("third"), value));
      cache.clear();
      failingServer.restart();
      waitForRecovery(cache);
      assertEquals(Map.of(), cache.getAll(KEYS));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"redis", "memcached"})
  void batchSendsToEveryServerBeforeItWaitsForAny(String serverType) {
    List<LocalServer> servers =
        Stream.generate(() -> serverType.equals("redis") ? redis.start() : memcached.start())
            .limit(3)
            .collect(toList());
    try (RingCache cache = openCache(LONG_TIMEOUT, servers.toArray(LocalServer[]::new));
        RingCache observer = openCache(LONG_TIMEOUT, servers.toArray(LocalServer[]::new))) {
      RingConfig config = RingConfig.parse("{" + LocalServer.formatNodes(servers) + "}");
      List<String> otherKeys =
          KEYS.stream().filter(key -> !config.ring().locate(key).name().equals("n0")).toList();
      List<String> keys = new ArrayList<>(KEYS);
      keys.sort(Comparator.comparing(otherKeys::contains));
      fillAndVerify(cache, "old");
      servers.get(0).pause();
      CompletableFuture<Void> removal = CompletableFuture.runAsync(() -> cache.removeAll(keys));
      waitUntil(() -> observer.getAll(otherKeys).isEmpty() && cache.getAll(otherKeys).isEmpty());
      assertFalse(removal.isDone());
      servers.get(0).resume();
      removal.join();
    }
  }

  @Test
  void ignoresDataRestoredFromRedisSnapshot() {
    LocalRedis server = redis.start();
    try (RingCache cache = openCache(LONG_TIMEOUT, server)) {
      fillAndVerify(cache, "old");
      server.call(jedis -> jedis.save());
      fillAndVerify(cache, "new");
      server.restart();
      assertNull(cache.get(KEYS.get(0)));
      fillAndVerify(cache, "newer");
    }
    server.restart();
    try (RingCache cache = openCache(LONG_TIMEOUT, server)) {
      assertEquals(Map.of(), cache.getAll(KEYS));
      assertTrue(server.call(jedis -> jedis.dbSize()) > KEYS.size(), "nothing is deleted");
    }
  }

  @Test
  void withoutPrefixDeletesNothingAfterRestart() {
    LocalRedis server = redis.start();
    server.call(jedis -> jedis.set("another program's", "v") + jedis.save());
    try (RingCache cache = openCache(LONG_TIMEOUT + ", \"prefix\": \"\"", server)) {
      fillAndVerify(cache, "old");
      server.restart();
      fillAndVerify(cache, "new");
      assertEquals("new", server.call(jedis -> jedis.get(KEYS.get(0))));
      assertArrayEquals(toBytes("v"), cache.get("another program's"));
    }
  }

  @Test
  void otherInstanceStopsReadingRedisThatRejectsWrites() throws IOException {
    LocalRedis server = redis.start("--save", "3600 1");
    LocalRedis healthyServer = redis.start();
    try (RingCache writer = openCache(LONG_TIMEOUT, server, healthyServer);
        RingCache reader = openCache(LONG_TIMEOUT, server, healthyServer)) {
      fillAndVerify(writer, "old");
      Files.createDirectories(server.directory().resolve("dump.rdb/blocks the snapshot"));
      server.call(jedis -> jedis.bgsave());
      waitUntil(() -> server.call(jedis -> jedis.info()).contains("rdb_last_bgsave_status:err"));
      writer.removeAll(KEYS);
      assertEquals(Map.of(), writer.getAll(KEYS));
      waitUntil(() -> reader.getAll(KEYS).isEmpty());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"documented ACL without INFO", "twemproxy"})
  void clearsForAllInstancesWhereServersRestrictCommands(String setup, @TempDir Path directory)
      throws IOException {
    int port = LocalServer.findFreePort();
    try (LocalServer server = setup.equals("twemproxy") ? startTwemproxy(port, directory) : null) {
      String address =
          server == null ? startRestrictedRedis().address() : "memcached://127.0.0.1:" + port;
      RingConfig config =
          RingConfig.parse(
              "{\"cache\": {\"prefix\": \"shop:\", %s}, \"nodes\": [{\"name\": \"n0\", \"address\": \"%s\"}]}"
                  .formatted(LONG_TIMEOUT, address));
      try (RingCache first = RingCache.open(config);
          RingCache second = RingCache.open(config)) {
        fillAndVerify(first, "v");
        second.clear();
        assertEquals(Map.of(), first.getAll(KEYS));
        first.put("large", new byte[2_000_000]);
        assertArrayEquals(toBytes("loaded"), first.get("k", key -> toBytes("loaded")));
        assertArrayEquals(toBytes("loaded"), second.get("k"));
        assertEquals(0, first.stats().ejections() + second.stats().ejections());
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"cache:", ""})
  void openRejectsRedisClusterNode(String prefix) {
    LocalRedis server =
        redis.start("--cluster-enabled", "yes", "--cluster-port", "" + LocalServer.findFreePort());
    server.call(jedis -> jedis.clusterAddSlotsRange(0, 16_383));
    String settings = LONG_TIMEOUT + ", \"prefix\": \"" + prefix + "\"";
    String message =
        assertThrows(StoreException.class, () -> openCache(settings, server)).getMessage();
    assertTrue(message.contains("is a node of a Redis Cluster"), message);
  }

  /** Commit 49c4cf4 stored plain values through the methods of {@code Node}. */
  @Test
  void sharesNoEntryWithClientsOfPlainValues() {
    for (LocalServer server : List.of(redis.start(), memcached.start())) {
      String scheme = server.address().split(":", 2)[0];
      try (RingCache cache = openCache(LONG_TIMEOUT, server);
          Node plain =
              Plugins.installed()
                  .store(scheme)
                  .open("n0", server.address(), new Options("cache", Map.of("prefix", "cache:")))) {
        plain.put("plain", new byte[] {1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 42});
        cache.put("entry", toBytes("v"));
        cache.getForFill("lease");
        assertNull(cache.get("plain"));
        assertEquals(List.of("plain"), plain.keys().toList());
        assertEquals(Map.of(), plain.getAll(List.of("entry", "lease")));
      }
    }
  }

  @Test
  void pauseOfClientEjectsNoServer() throws Exception {
    String nodes = LocalServer.formatNodes(List.of(redis.start(), memcached.start()));
    Process client = startClient(BusyClient.class, "{" + nodes + "}");
    try (BufferedReader out = client.inputReader()) {
      assertEquals("started", out.readLine());
      String pause = "kill -STOP $0; sleep 0.4; kill -CONT $0; sleep 0.1; ";
      assertEquals(
          0, new ProcessBuilder("sh", "-c", pause.repeat(3), "" + client.pid()).start().waitFor());
      client.getOutputStream().close();
      assertEquals("0 ejections, 0 topologies", out.readLine());
    } finally {
      client.destroyForcibly();
    }
  }

  @Test
  void writerThatExitsWithoutClosingLeavesNoStaleValue() throws Exception {
    LocalRedis server = redis.start();
    String ringFile = "{" + LocalServer.formatNodes(List.of(server)) + "}";
    Process writer = startClient(UnclosedWriter.class, ringFile);
    try (BufferedReader out = writer.inputReader()) {
      assertEquals("filled", out.readLine());
      server.pause();
      writer.getOutputStream().close();
      assertEquals(KEYS.size() + " pending", out.readLine());
      server.resume();
      assertEquals(0, writer.waitFor());
    } finally {
      writer.destroyForcibly();
    }
    try (RingCache reader = openCache(LONG_TIMEOUT, server)) {
      assertEquals(Map.of(), reader.getAll(KEYS));
    }
  }

  private static Process startClient(Class<?> mainClass, String ringFile) throws IOException {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            mainClass.getName(),
            ringFile)
        .redirectError(ProcessBuilder.Redirect.DISCARD)
        .start();
  }

  /** Fills a cache, removes the keys once its standard input is closed, and exits at once. */
  static final class UnclosedWriter {
    private UnclosedWriter() {}

    public static void main(String[] args) throws IOException {
      RingCache cache = RingCache.open(RingConfig.parse(args[0]));
      fillAndVerify(cache, "old");
      System.out.println("filled");
      System.in.transferTo(System.out);
      cache.get(KEYS.get(0)); // Times out, so that the removals are not even sent.
      cache.removeAll(KEYS);
      System.out.println(cache.stats().owedRemovals() + " pending");
    }
  }

  /** Calls a cache from several threads until its standard input is closed. */
  static final class BusyClient {
    private BusyClient() {}

    public static void main(String[] args) throws IOException {
      RingCache cache = RingCache.open(RingConfig.parse(args[0]));
      waitForRecovery(cache);
      long initialEpoch = cache.stats().epoch();
      long initialEjections = cache.stats().ejections();
      for (int i = 0; i < 4; i++) {
        new Thread(
                () ->
                    Stream.generate(() -> KEYS)
                        .flatMap(List::stream)
                        .forEach(key -> cache.put(key, new byte[1])))
            .start();
      }
      System.out.println("started");
      System.in.readAllBytes();
      waitForRecovery(cache);
      CacheStats stats = cache.stats();
      System.out.println(
          stats.ejections()
              - initialEjections
              + " ejections, "
              + (stats.epoch() - initialEpoch)
              + " topologies");
    }
  }

  @Test
  void ignoresDataReplicatedWhileRedisWasReplica() {
    LocalRedis server = redis.start();
    LocalRedis stalePrimary = redis.start("--repl-diskless-sync-delay", "0");
    try (RingCache cache = openCache(LONG_TIMEOUT, stalePrimary)) {
      fillAndVerify(cache, "old");
    }
    try (RingCache cache = openCache(LONG_TIMEOUT, server)) {
      fillAndVerify(cache, "new");
      server.call(jedis -> jedis.replicaof(LocalServer.HOST, stalePrimary.port()));
      waitUntil(() -> server.call(jedis -> jedis.info("replication")).contains("link_status:up"));
      assertNull(cache.get(KEYS.get(0)));
      server.call(jedis -> jedis.replicaofNoOne());
      waitUntil(() -> cache.putIfAbsent("probe", new byte[0]));
      assertNull(cache.get(KEYS.get(0)));
    }
  }

  @Test
  void opensWhileServersAreHungOrDown() {
    LocalServer hung = memcached.start();
    LocalServer dead = redis.start();
    hung.pause();
    dead.kill();
    try (RingCache cache = openCache("", hung, dead, redis.start())) {
      fillAndVerify(cache, "v");
    }
  }

  @Test
  void clearRemovesOnlyKeysUnderPrefix() {
    LocalRedis redisServer = redis.start();
    LocalMemcached memcachedServer = memcached.start();
    try (RingCache cache = openCache(LONG_TIMEOUT, redisServer, memcachedServer);
        RingCache otherCache =
            openCache(LONG_TIMEOUT + ", \"prefix\": \"cache*\"", redisServer, memcachedServer)) {
      fillAndVerify(cache, "v");
      fillAndVerify(otherCache, "v");
      otherCache.clear();
      cache.clear("k 1");
      assertEquals(
          KEYS.stream().filter(key -> !key.startsWith("k 1")).toList(),
          List.copyOf(cache.getAll(KEYS).keySet()));
      assertEquals(Map.of(), otherCache.getAll(KEYS));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"noeviction", "allkeys-lru", "volatile-ttl"})
  void keepsFullRedisInServiceUnderEachEvictionPolicy(String policy) {
    LocalRedis server = redis.start("--maxmemory", "3mb", "--maxmemory-policy", policy);
    try (RingCache cache = openCache(LONG_TIMEOUT, server)) {
      fillAndVerify(cache, "old");
      IntStream.range(0, 100).forEach(i -> cache.put("filler" + i, new byte[50_000]));
      byte[] large = new byte[50_000];
      for (String key : KEYS) {
        cache.put(key, large);
        byte[] found = cache.get(key);
        assertTrue(found == null || found.length == large.length);
      }
      assertEquals(0, cache.stats().ejections());
    }
  }

  @Test
  void oversizedMemcachedPutRemovesPreviousValue() {
    try (RingCache cache = openCache(LONG_TIMEOUT, memcached.start())) {
      cache.put("k", toBytes("old"));
      cache.put("k", new byte[20_000_000]);
      assertNull(cache.get("k"));
      assertEquals(List.of(1L, 0L), List.of(cache.stats().failures(), cache.stats().ejections()));
    }
  }

  @Test
  void openRejectsWrongPasswordWithoutLeakingIt() {
    LocalRedis server = redis.start("--requirepass", "another");
    String settings = LONG_TIMEOUT + ", \"passwordEnv\": \"RING_TEST_PASSWORD\"";
    String message =
        assertThrows(StoreException.class, () -> openCache(settings, server)).getMessage();
    assertTrue(message.contains("WRONGPASS"), message);
    assertFalse(message.contains(System.getenv("RING_TEST_PASSWORD")));
  }

  @Test
  void openRejectsMemcachedServerWithRedisScheme() {
    String nodes =
        LocalServer.formatNodes(List.of(memcached.start())).replace("memcached:", "redis:");
    RingConfig config = RingConfig.parse("{\"cache\": {" + LONG_TIMEOUT + "}, " + nodes + "}");
    String message = assertThrows(StoreException.class, () -> RingCache.open(config)).getMessage();
    assertTrue(message.endsWith("for memcached starts with memcached://"), message);
  }

  @Test
  void openRejectsRedisServerWithMemcachedScheme() {
    for (LocalRedis server : List.of(redis.start(), redis.start("--requirepass", "any"))) {
      String nodes = LocalServer.formatNodes(List.of(server)).replace("redis:", "memcached:");
      RingConfig config = RingConfig.parse("{\"cache\": {" + LONG_TIMEOUT + "}, " + nodes + "}");
      assertEquals(
          "node \"n0\" replied in the Redis protocol; use the scheme redis:// in its address",
          assertThrows(StoreException.class, () -> RingCache.open(config)).getMessage());
    }
  }

  @Test
  void openRejectsPrefixInsideStorePrefix() {
    LocalRedis server = redis.start();
    ConsistentHashNode.init(Stores.createConfig(List.of(server), "\"prefix\": \"s:\"")).close();
    for (String prefix : List.of("s:", "s:cache:")) {
      String settings = LONG_TIMEOUT + ", \"prefix\": \"" + prefix + "\"";
      String message =
          assertThrows(StoreException.class, () -> openCache(settings, server)).getMessage();
      assertTrue(message.contains("Ring store"), message);
    }
    openCache(LONG_TIMEOUT, server).close();
  }

  @Test
  void neverDeletesStoreKeysUnderLongerPrefix() {
    LocalRedis server = redis.start();
    Member first = Member.named("first").withAddress(server.address());
    Member second = Member.named("second").withAddress(redis.start().address());
    try (ConsistentHashNode store =
            ConsistentHashNode.init(Stores.createConfig(List.of(server), "\"prefix\": \"s:\""));
        LiveRing<Member> live = LiveRing.of(List.of(first, second), member -> member)) {
      KEYS.forEach(key -> store.put(key, toBytes("kept")));
      try (RingCache cache =
          RingCache.builder().prefix("").timeout(Duration.ofSeconds(10)).follow(live)) {
        assertThrows(StoreException.class, cache::clear);
      }
      assertEquals(KEYS.size(), store.getAll(KEYS).size());
    }
  }

  @Test
  void everyCircleProvidesFallbackNodes() {
    List<String> circles =
        Plugins.installed().list().stream()
            .filter(plugin -> plugin.kind().equals("circle"))
            .map(Plugins.Plugin::name)
            .toList();
    assertTrue(circles.size() >= 8, circles::toString);
    LocalServer killed = memcached.start();
    killed.kill();
    String deadAddress = killed.address();
    for (String circle : circles) {
      var ring = ConsistentHash.<String>builder().circle(circle);
      for (int i = 1; i <= 3; i++) {
        ring.add(
            Member.named("127.0.0.1:" + i).withAddress(i == 2 ? deadAddress : "memory:"), "unused");
      }
      for (int copies = 1; copies <= 2; copies++) {
        try (RingCache cache = RingCache.builder().copies(copies).open(ring.build())) {
          fillAndVerify(cache, circle);
        }
      }
    }
  }

  private LocalRedis startRestrictedRedis() throws IOException {
    String rule =
        Files.readAllLines(Path.of("../docs/redis.md")).stream()
            .filter(line -> line.startsWith("ACL SETUSER ring "))
            .findFirst()
            .orElseThrow();
    String permissions = "resetkeys -@all " + rule.substring(rule.indexOf('~')) + " -info";
    LocalRedis server = redis.start();
    server.call(jedis -> jedis.aclSetUser("default", permissions.split(" ")));
    return server;
  }

  private LocalServer startTwemproxy(int port, Path directory) throws IOException {
    RedisServers.requireInstalled("nutcracker");
    String config =
        """
        pool:
          listen: 127.0.0.1:%d
          servers:
           - 127.0.0.1:%d:1
           - 127.0.0.1:%d:1
        """
            .formatted(port, memcached.start().port(), memcached.start().port());
    return new LocalTwemproxy(Files.writeString(directory.resolve("nutcracker.yml"), config));
  }

  private static RingCache openCache(String settings, LocalServer... servers) {
    return RingCache.open(
        RingConfig.parse(
            "{\"cache\": {" + settings + "}, " + LocalServer.formatNodes(List.of(servers)) + "}"));
  }

  /**
   * Puts every key until all are hits, and asserts that no read returns anything but {@code value}.
   */
  private static void fillAndVerify(RingCache cache, String value) {
    waitUntil(
        () -> {
          cache.putAll(KEYS.stream().collect(toMap(key -> key, key -> toBytes(value))));
          Map<String, byte[]> found = cache.getAll(KEYS);
          found.values().forEach(actual -> assertArrayEquals(toBytes(value), actual));
          return found.size() == KEYS.size();
        });
  }

  private static void waitForRecovery(RingCache cache) {
    waitUntil(
        () ->
            cache.stats().nodes().values().stream()
                .allMatch(node -> node.up() && node.owedRemovals() == 0));
  }

  private static byte[] toBytes(String string) {
    return string.getBytes(UTF_8);
  }
}
