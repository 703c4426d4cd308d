package dev.hashring.tests;

import static dev.hashring.testing.store.Stores.KEYS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalRedis;
import dev.hashring.testing.Awaits;
import dev.hashring.testing.RedisServers;
import dev.hashring.testing.cli.Cli;
import dev.hashring.testing.store.Stores;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;

/** Base class for tests on Redis servers. Writes ring files and runs remediation hints. */
abstract class AbstractRedisTest {
  private static final Pattern STORE_HINT = Pattern.compile("(?m): ring (store .*)$");
  private static final Pattern RESHARD_HINT = Pattern.compile("(?m): ring (reshard .*)$");
  private static final Pattern REDIS_HINT = Pattern.compile("(?m): ((CONFIG|ACL) .*)$");

  @RegisterExtension final RedisServers servers = new RedisServers();

  @TempDir Path tempDirectory;

  private final List<AutoCloseable> resources = new ArrayList<>();

  @AfterEach
  void closeResources() throws Exception {
    for (AutoCloseable resource : resources) {
      resource.close();
    }
  }

  <C extends AutoCloseable> C closeAfterTest(C resource) {
    resources.add(resource);
    return resource;
  }

  /** Returns the JSON of one node in a ring file. */
  static String formatNode(String name, String address, String... extraFields) {
    return Stream.concat(
            Stream.of("\"name\": \"" + name + "\"", "\"address\": \"" + address + "\""),
            Stream.of(extraFields))
        .collect(Collectors.joining(", ", "{", "}"));
  }

  /** Returns the JSON of nodes {@code n0}, {@code n1} and so on. A null server skips its index. */
  static List<String> formatNodeList(LocalRedis... servers) {
    return IntStream.range(0, servers.length)
        .filter(i -> servers[i] != null)
        .mapToObj(i -> formatNode("n" + i, servers[i].address()))
        .toList();
  }

  static List<String> formatNodeList(List<LocalRedis> servers) {
    return formatNodeList(servers.toArray(LocalRedis[]::new));
  }

  Path writeRingFile(List<LocalRedis> servers) {
    return writeRingFile("", formatNodeList(servers));
  }

  Path writeRingFile(LocalRedis... servers) {
    return writeRingFile("", formatNodeList(servers));
  }

  Path writeRingFile(String storeSettings, List<String> nodes) {
    try {
      return Files.writeString(
          Files.createTempFile(tempDirectory, "ring", ".json"),
          "{\"store\": {" + storeSettings + "}, \"nodes\": [" + String.join(", ", nodes) + "]}");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Path writeFile(String name, String content) throws IOException {
    return Files.writeString(tempDirectory.resolve(name), content);
  }

  ConsistentHashNode initStore(Path ringFile) {
    return closeAfterTest(ConsistentHashNode.init(RingConfig.read(ringFile)));
  }

  /** Initializes a store and puts {@link Stores#KEYS} in it. */
  ConsistentHashNode initPopulatedStore(Path ringFile) {
    ConsistentHashNode store = initStore(ringFile);
    Stores.populateStore(store);
    return store;
  }

  ConsistentHashNode openStore(Path ringFile) {
    return closeAfterTest(ConsistentHashNode.open(RingConfig.read(ringFile)));
  }

  static ConsistentHash<Member> readRing(Path ringFile) {
    return RingConfig.read(ringFile).ring();
  }

  static List<String> findKeysOwnedBy(String nodeName, Path ringFile) {
    return readRing(ringFile).map(Member::name).group(KEYS).get(nodeName);
  }

  /** Starts a new server from a snapshot of {@code original}. */
  LocalRedis cloneServer(LocalRedis original) throws IOException {
    original.call(Jedis::save);
    LocalRedis copy = servers.start();
    Files.copy(original.directory().resolve("dump.rdb"), copy.directory().resolve("dump.rdb"));
    copy.restart();
    return copy;
  }

  static Cli runRebalance(Path from, Path to, Object... options) {
    return runCli(Stream.of("store", "rebalance", "-c", from, "--to", to), options);
  }

  static Cli runReshard(Path from, Path to, Object... options) {
    return runCli(Stream.of("reshard", from, to), options);
  }

  private static Cli runCli(Stream<Object> command, Object[] options) {
    return Cli.run(Stream.concat(command, Stream.of(options)).toArray());
  }

  /**
   * Runs the {@code ring store} command in the remediation hint of {@code failure}.
   *
   * @param newRingFile replaces the placeholder {@code NEW}, if the hint has one
   */
  static Cli runHintedCommand(Cli failure, Path... newRingFile) {
    return Cli.run(
        Stream.of(extractHint(STORE_HINT, failure).split(" "))
            .map(argument -> argument.equals("NEW") ? newRingFile[0] : argument)
            .toArray());
  }

  /** Runs the {@code ring reshard} command in the remediation hint of {@code failure}. */
  static Cli runHintedReshard(Cli failure) {
    return Cli.run((Object[]) extractHint(RESHARD_HINT, failure).split(" "));
  }

  /** Runs the Redis command in the remediation hint of {@code failure} on {@code server}. */
  static void runHintedRedisCommand(LocalRedis server, Cli failure) throws IOException {
    runRedisCommand(server, extractHint(REDIS_HINT, failure));
  }

  private static String extractHint(Pattern pattern, Cli failure) {
    Matcher hint = pattern.matcher(failure.err());
    assertTrue(failure.status() != 0 && hint.find(), failure.toString());
    return hint.group(1);
  }

  /** Runs {@code command} through redis-cli, and asserts that the reply is OK. */
  static void runRedisCommand(LocalRedis server, String command) throws IOException {
    assertEquals("OK\n", runRedisCli(server, command), command);
  }

  static String runRedisCli(LocalRedis server, String commands) throws IOException {
    Path script = Files.writeString(server.directory().resolve("commands"), commands + "\n");
    ProcessBuilder cli = new ProcessBuilder("redis-cli", "-p", Integer.toString(server.port()));
    return Cli.runProcess(cli.redirectInput(script.toFile())).assertSucceeds();
  }

  /** Returns whether {@code server} has run SCAN since its statistics were last reset. */
  static boolean wasScanned(LocalRedis server) {
    return server.call(jedis -> jedis.info("commandstats")).contains("cmdstat_scan");
  }

  static <E extends StoreException> E assertThrowsWithMessage(
      Class<E> expectedType, String expectedFragment, Executable call) {
    E failure = assertThrows(expectedType, call);
    assertTrue(failure.getMessage().contains(expectedFragment), failure.getMessage());
    return failure;
  }

  static void assertRejected(String expectedFragment, Executable call) {
    assertThrowsWithMessage(StoreException.class, expectedFragment, call);
  }

  /** Runs {@code task} on {@code threadCount} threads, passing each its index, and joins them. */
  static void runConcurrently(int threadCount, IntConsumer task) {
    IntStream.range(0, threadCount)
        .mapToObj(
            i ->
                CompletableFuture.runAsync(
                    () -> task.accept(i), runnable -> new Thread(runnable).start()))
        .toList()
        .forEach(CompletableFuture::join);
  }

  /** Waits until {@code assertion} passes. Also retries after a {@link StoreException}. */
  static void waitUntilPasses(ThrowingRunnable assertion) {
    Awaits.waitUntilAsserted(StoreException.class, assertion);
  }

  /** Stores the keys {@code key0}, {@code key1} and so on with a TTL, and returns them. */
  static List<String> putKeysWithTtl(ConsistentHashNode store, int keyCount, int valueBytes) {
    List<String> keys = IntStream.range(0, keyCount).mapToObj(i -> "key" + i).toList();
    byte[] value = new byte[valueBytes];
    store.putAll(
        keys.stream().collect(Collectors.toMap(key -> key, key -> value)), Duration.ofHours(1));
    return keys;
  }
}
