package dev.hashring.tests;

import static dev.hashring.testing.store.Stores.assertPopulated;
import static dev.hashring.testing.store.Stores.startMigration;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalRedis;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;

/** Tests that a migration is rejected unless it can finish, and stops before it loses a key. */
@Execution(ExecutionMode.CONCURRENT)
class MigrationChecksTest extends AbstractRedisTest {
  private static final int MB = 1 << 20;

  @Test
  void rejectsMigrationWithoutHeadroomUntilHintedMaxmemoryIsSet() throws IOException {
    List<LocalRedis> cluster =
        Stream.generate(() -> servers.start("--maxmemory", "10mb")).limit(3).toList();
    Path threeNodeFile = writeRingFile(cluster);
    Path twoNodeFile = writeRingFile(cluster.get(0), cluster.get(1));
    ConsistentHashNode store = initStore(threeNodeFile);
    putKeysWithTtl(store, 20_000, 1000);

    runRebalance(threeNodeFile, twoNodeFile, "--dry-run")
        .assertFails(1, "MB for this migration, and has");
    assertEquals(1, store.admin().overview().epoch());
    runHintedRedisCommand(cluster.get(0), runRebalance(threeNodeFile, twoNodeFile));
    runHintedRedisCommand(cluster.get(1), runRebalance(threeNodeFile, twoNodeFile));
    assertTrue(
        runRebalance(threeNodeFile, twoNodeFile, "--dry-run")
            .assertSucceeds()
            .matches("(?s).*n1 +\\d+\\.\\d MB +\\d+\\.\\d MB.*"));
    runRebalance(threeNodeFile, twoNodeFile).assertSucceeds();
    assertEquals(20_000, store.admin().status().keys());
  }

  /**
   * Compares with {@code used_memory}, for values at and just above the allocator's size classes.
   */
  @ParameterizedTest
  @ValueSource(ints = {1, 100, 1024, 5000})
  void memoryEstimateCoversActualUsage(int valueBytes) {
    List<LocalRedis> cluster = servers.start(2);
    ConsistentHashNode store = initStore(writeRingFile(cluster.get(0)));
    putKeysWithTtl(store, 4200, valueBytes);
    ConsistentHash<Member> target = readRing(writeRingFile(null, cluster.get(1)));
    long neededBytes = store.admin().dryRun(target).room().get(0).neededBytes();
    AtomicLong initialBytes = new AtomicLong();
    AtomicLong peakBytes = new AtomicLong();
    store
        .admin()
        .rebalance(
            target,
            1e9,
            (movedCount, expectedCount) ->
                (movedCount == 0 ? initialBytes : peakBytes)
                    .set(cluster.get(1).readInfoField("used_memory")));
    long usedBytes = peakBytes.get() - initialBytes.get();
    assertTrue(
        usedBytes < neededBytes && neededBytes < 2 * usedBytes + MB,
        usedBytes + " of " + neededBytes);
  }

  @ParameterizedTest
  @ValueSource(strings = {"noeviction", "volatile-lru", "allkeys-lru"})
  void targetReachingMaxmemoryDuringMigrationLosesNoKeyUnderConcurrentReads(String policy)
      throws IOException {
    List<LocalRedis> cluster = servers.start(4);
    LocalRedis target = cluster.get(3);
    Path from = writeRingFile(cluster.subList(0, 3));
    Path to = writeRingFile(cluster);
    ConsistentHashNode store = initStore(from);
    List<String> keys = putKeysWithTtl(store, 24_000, 1000);
    startMigration(store, readRing(to));
    target.call(jedis -> jedis.configSet(Map.of("maxmemory", "5mb", "maxmemory-policy", policy)));

    runConcurrently(4, threadIndex -> assertEquals(keys.size(), store.getAll(keys).size()));
    if (!policy.equals("noeviction")) {
      runHintedRedisCommand(target, runRebalance(from, to));
    }
    runRebalance(from, to).assertFails(1, "raise its maxmemory");
    assertTrue(target.call(Jedis::dbSize) > 500);
    runConcurrently(4, threadIndex -> assertEquals(keys.size(), store.getAll(keys).size()));
    assertEquals(0, target.readInfoField("evicted_keys"));

    long neededBytes = store.admin().dryRun(readRing(to)).room().get(3).neededBytes();
    target.call(jedis -> jedis.configSet("maxmemory", Long.toString(5 * MB + neededBytes)));
    runRebalance(from, to).assertSucceeds();
    assertEquals(keys.size(), store.admin().status().keys());
  }

  @ParameterizedTest
  @ValueSource(strings = {"-@scripting", "-sadd", "-pexpiretime", "-unlink", "-evalsha"})
  void rejectsAddedNodeWithForbiddenCommandUntilHintedAclIsSet(String aclRule) throws IOException {
    List<LocalRedis> cluster = servers.start(2);
    Path from = writeRingFile(cluster.get(0));
    Path to = writeRingFile(cluster);
    ConsistentHashNode store = initPopulatedStore(from);
    cluster.get(1).call(jedis -> jedis.aclSetUser("default", aclRule));
    runHintedRedisCommand(cluster.get(1), runRebalance(from, to, "--dry-run"));
    assertEquals(1, store.admin().overview().epoch());
    runRebalance(from, to).assertSucceeds();
    assertPopulated(store);
  }

  @Test
  void rejectsAddedNodeWithEvictionPolicyOrRenamedCommand() throws IOException {
    LocalRedis source = servers.start();
    Path from = writeRingFile(source);
    initPopulatedStore(from);
    runRebalance(from, writeRingFile(source, servers.start("--rename-command", "smismember", "x")))
        .assertFails(1, "[smismember]");
    LocalRedis evictingServer = servers.start("--maxmemory-policy", "allkeys-lru");
    runHintedRedisCommand(
        evictingServer, runRebalance(from, writeRingFile(source, evictingServer)));
    runRebalance(from, writeRingFile(source, evictingServer)).assertSucceeds();
  }

  @ParameterizedTest
  @ValueSource(strings = {"proto-max-bulk-len", "client-query-buffer-limit"})
  void rejectsValueLargerThanAddedNodeAccepts(String limitSetting) {
    LocalRedis source = servers.start();
    LocalRedis addedServer = servers.start("--" + limitSetting, "1mb");
    Path from = writeRingFile(source);
    Path to = writeRingFile(source, addedServer);
    ConsistentHashNode store = initStore(from);
    findKeysOwnedBy("n1", to).subList(0, 8).forEach(key -> store.put(key, new byte[400_000]));
    store.put(findKeysOwnedBy("n1", to).get(9), new byte[3 * MB]);
    runRebalance(from, to, "--dry-run").assertFails(1, limitSetting);
    addedServer.call(jedis -> jedis.configSet(limitSetting, "4mb"));
    runRebalance(from, to).assertSucceeds();
    assertEquals(3 * MB, store.get(findKeysOwnedBy("n1", to).get(9)).length);
  }

  @Test
  void largeValueMigratesUnderShortTimeoutAndIsNotFetchedByHasOrExpiry() {
    List<LocalRedis> cluster = servers.start(2);
    Path to = writeRingFile(cluster);
    String key = findKeysOwnedBy("n1", to).get(0);
    ConsistentHashNode store = initStore(writeRingFile(cluster.get(0)));
    store.put(key, new byte[100 * MB], Duration.ofHours(1));
    startMigration(store, readRing(to));
    assertTrue(store.has(key) && store.expiry(key).isPresent());
    assertTrue(cluster.get(0).readInfoField("total_net_output_bytes") < MB);

    // Under load any call may exceed this timeout, so retry: each run resumes the migration.
    Path shortTimeoutFile = writeRingFile("\"timeoutMillis\": 100", formatNodeList(cluster.get(0)));
    waitUntilPasses(() -> runRebalance(shortTimeoutFile, to).assertSucceeds());
    assertTrue(store.has(key) && store.expiry(key).isPresent());
    assertTrue(cluster.get(1).readInfoField("total_net_output_bytes") < MB);
    assertEquals(100 * MB, store.get(key).length);
  }

  @Test
  void workersShareHeapBudgetAndRejectValueThatExceedsIt() throws IOException {
    List<LocalRedis> cluster = servers.start(5);
    Path from = writeRingFile(cluster.subList(0, 4));
    Path to = writeRingFile(null, null, null, null, cluster.get(4));
    ConsistentHashNode store = initStore(from);
    IntStream.range(0, 4)
        .forEach(i -> store.put(findKeysOwnedBy("n" + i, from).get(0), new byte[20 * MB]));
    Object[] command = {"store", "rebalance", "-c", from, "--to", to};
    Cli.runProcess(Cli.createProcessBuilder(List.of("-Xmx32m"), command))
        .assertFails(1, "JAVA_OPTS=-Xmx124m");
    Cli.runProcess(Cli.createProcessBuilder(List.of("-Xmx64m"), command)).assertSucceeds();
    assertEquals(4, store.admin().status().nodes().get(0).keys());
  }
}
