package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.formatVerdict;
import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.LoadGenerator.PLATFORM_THREADS;
import static dev.hashring.bench.LoadGenerator.measureMedianThroughputs;
import static dev.hashring.bench.LoadGenerator.measureThroughput;
import static dev.hashring.servers.LocalSentinelGroup.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.hashring.api.Member;
import dev.hashring.api.StoreException;
import dev.hashring.bench.LoadGenerator.Operation;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalRedis;
import dev.hashring.servers.LocalSentinelGroup;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisConnectionException;

/**
 * Benchmarks a store on three shards with a replica each: its replicated calls against Lettuce's
 * SET and WAIT, and how soon its writes resume after a failover.
 */
public final class FailoverReport {
  private static final byte[] VALUE = new byte[100];
  private static final List<String> KEYS = BenchmarkKeys.createSequential("user:", 10_000);
  private static final String[] SHARDS = {"a", "b", "c"};
  private static final int MAX_THREAD_COUNT = 64;
  private static final int FAILOVER_COUNT = 6;

  private final LocalSentinelGroup sentinels;
  private final RingConfig config;
  private final ConsistentHashNode store;

  private FailoverReport(
      LocalSentinelGroup sentinels, RingConfig config, ConsistentHashNode store) {
    this.sentinels = sentinels;
    this.config = config;
    this.store = store;
  }

  /** Takes the suite name and optionally one part: {@code throughput} or {@code recovery}. */
  public static void main(String[] args) {
    BenchmarkReports.disableLogging();
    String part = args.length < 2 ? "" : args[1];
    try (LocalSentinelGroup sentinels = new LocalSentinelGroup(3)) {
      sentinels.startShards(1, Duration.ofSeconds(2), SHARDS);
      sentinels.setTimers(Duration.ofSeconds(10), Duration.ofSeconds(2));
      RingConfig config = RingConfig.parse("{" + sentinels.formatNodes(SHARDS) + "}");
      try (ConsistentHashNode store = ConsistentHashNode.init(config)) {
        FailoverReport report = new FailoverReport(sentinels, config, store);
        if (!part.equals("recovery")) {
          report.reportThroughput();
        }
        if (!part.equals("throughput")) {
          report.reportRecovery();
        }
      }
    }
  }

  /** WAIT blocks its connection, so Lettuce is measured with shared ones and with pooled ones. */
  private void reportThroughput() {
    try (RedisClient client = RedisClient.create()) {
      ConsistentHash<RedisAsyncCommands<byte[], byte[]>> shared = connectLettuce(client);
      Queue<ConsistentHash<RedisAsyncCommands<byte[], byte[]>>> pool =
          new ConcurrentLinkedQueue<>();
      Stream.generate(() -> connectLettuce(client)).limit(MAX_THREAD_COUNT).forEach(pool::add);
      List<Operation> operations =
          List.of(
              sequenceNumber -> setAndWait(shared),
              sequenceNumber -> {
                var connections = requireNonNull(pool.poll());
                return setAndWait(connections) && pool.add(connections);
              },
              sequenceNumber -> putValue(KEYS),
              sequenceNumber -> store.get(pickKey(KEYS)) != null);
      System.out.println(
          "| Threads | Lettuce, shared connections | Lettuce, a connection for each thread | Store, puts a second | Against the faster | Target | Store, gets |\n|--:|--:|--:|--:|--:|---|--:|");
      operations.forEach(operation -> measureThroughput(16, Duration.ofSeconds(3), operation));
      for (int threadCount : new int[] {1, 8, MAX_THREAD_COUNT}) {
        double[] rates =
            measureMedianThroughputs(5, threadCount, Duration.ofMillis(500), operations);
        double ratio = rates[2] / Math.max(rates[0], rates[1]);
        printLine(
            "| %d | %,.0f | %,.0f | %,.0f | %.2fx | %s | %,.0f |",
            threadCount,
            rates[0],
            rates[1],
            rates[2],
            ratio,
            formatVerdict(threadCount == MAX_THREAD_COUNT ? 2 : 0, ratio >= 2),
            rates[3]);
      }
    }
  }

  private ConsistentHash<RedisAsyncCommands<byte[], byte[]>> connectLettuce(RedisClient client) {
    return config.ring(
        member ->
            client.connect(ByteArrayCodec.INSTANCE, RedisURI.create(member.address())).async());
  }

  /** Sends both commands before it waits, so that they take one round trip. */
  private static boolean setAndWait(ConsistentHash<RedisAsyncCommands<byte[], byte[]>> connections)
      throws ExecutionException, InterruptedException {
    String key = pickKey(KEYS);
    RedisAsyncCommands<byte[], byte[]> commands = connections.locate(key);
    RedisFuture<String> set = commands.set(key.getBytes(UTF_8), VALUE);
    return commands.waitForReplication(1, 2000).get() == 1 && set.get().equals("OK");
  }

  private void reportRecovery() {
    System.out.println(
        "\n| Fault | Until the replica is a primary, ms | Until a Sentinel announces it | Until a put succeeds | After the promotion | After the announcement | Other shards' rate |\n|---|--:|--:|--:|--:|--:|--:|");
    measureThroughput(8, Duration.ofSeconds(3), sequenceNumber -> putValue(KEYS));
    for (int i = 0; i < FAILOVER_COUNT; i++) {
      measureFailover(SHARDS[i % SHARDS.length], i % 2 == 0);
    }
  }

  /** Each shard has two threads of its own, which pause for a millisecond after a failure. */
  private void measureFailover(String shard, boolean kills) {
    sentinels.waitUntilStable(shard, 1);
    LongAdder failingShardCount = new LongAdder();
    LongAdder otherShardsCount = new LongAdder();
    AtomicBoolean stopped = new AtomicBoolean();
    List<CompletableFuture<Void>> workers = new ArrayList<>();
    for (Map.Entry<String, List<String>> keys :
        config.ring().map(Member::name).group(KEYS).entrySet()) {
      LongAdder successCount = keys.getKey().equals(shard) ? failingShardCount : otherShardsCount;
      for (int i = 0; i < 2; i++) {
        workers.add(
            CompletableFuture.runAsync(
                () -> putUntilStopped(keys.getValue(), successCount, stopped), PLATFORM_THREADS));
      }
    }
    LocalRedis primary = sentinels.findPrimary(shard);
    LocalRedis replica =
        sentinels.getServers(shard).get(1 - sentinels.getServers(shard).indexOf(primary));
    long startNanos = System.nanoTime();
    LockSupport.parkNanos(Duration.ofSeconds(2).toNanos());
    long faultNanos = System.nanoTime();
    double rateBefore = otherShardsCount.sumThenReset() / (double) (faultNanos - startNanos);
    if (kills) {
      primary.kill();
    } else {
      primary.pause();
    }
    waitUntil("the replica is promoted", () -> isPrimary(replica));
    long promotionNanos = System.nanoTime();
    failingShardCount.reset();
    waitUntil(
        "a Sentinel announces it",
        () ->
            sentinels.getSentinels().stream()
                .anyMatch(
                    sentinel ->
                        sentinel
                            .call(jedis -> jedis.sentinelGetMasterAddrByName(shard))
                            .contains(Integer.toString(replica.port()))));
    long announcementNanos = System.nanoTime();
    waitUntil("a put succeeds", () -> failingShardCount.sum() > 0);
    long resumeNanos = System.nanoTime();
    double rateDuring = otherShardsCount.sum() / (double) (resumeNanos - faultNanos);
    stopped.set(true);
    workers.forEach(CompletableFuture::join);
    printLine(
        "| %s | %,.0f | %,.0f | %,.0f | %,.0f | %,.0f | %.2fx |",
        kills ? "SIGKILL" : "hang",
        (promotionNanos - faultNanos) / 1e6,
        (announcementNanos - faultNanos) / 1e6,
        (resumeNanos - faultNanos) / 1e6,
        (resumeNanos - promotionNanos) / 1e6,
        (resumeNanos - announcementNanos) / 1e6,
        rateDuring / rateBefore);
    primary.restart();
  }

  private static boolean isPrimary(LocalRedis server) {
    try {
      return server.call(Jedis::role).get(0).equals("master");
    } catch (JedisConnectionException e) {
      return false; // Sentinel disconnects a server's clients when it promotes it.
    }
  }

  private void putUntilStopped(List<String> keys, LongAdder successCount, AtomicBoolean stopped) {
    while (!stopped.get()) {
      try {
        successCount.add(putValue(keys) ? 1 : 0);
      } catch (StoreException e) {
        LockSupport.parkNanos(Duration.ofMillis(1).toNanos());
      }
    }
  }

  private boolean putValue(List<String> keys) {
    store.put(pickKey(keys), VALUE);
    return true;
  }

  private static String pickKey(List<String> keys) {
    return keys.get(ThreadLocalRandom.current().nextInt(keys.size()));
  }
}
