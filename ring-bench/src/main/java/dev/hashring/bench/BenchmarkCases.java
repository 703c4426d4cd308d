package dev.hashring.bench;

import static dev.hashring.bench.SyntheticCluster.ADDED_NODE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.consistent.ConsistentBucketHasher;
import com.dynatrace.hash4j.consistent.ConsistentBucketSetHasher;
import com.dynatrace.hash4j.consistent.ConsistentHashing;
import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import com.dynatrace.hash4j.random.PseudoRandomGeneratorProvider;
import dev.hashring.core.BoundedLoad;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.core.analysis.Plan;
import dev.hashring.core.config.RingConfig;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.ishugaliy.allgood.consistent.hash.node.SimpleNode;
import org.openjdk.jmh.infra.Blackhole;

/**
 * Creates the routing benchmark cases by name. Every lookup resolves to a server object, not just
 * an index.
 */
final class BenchmarkCases {
  /**
   * The timed unit: either one operation, such as a ring change, or a lookup of each of {@link
   * BenchmarkKeys#COUNT} keys.
   */
  interface BenchmarkCase {
    void run(Blackhole blackhole);
  }

  /** The number of lookups on a short-lived ring. */
  static final int SHORT_LIVED_KEY_COUNT = 200;

  private static final int DOWN_NODE_INTERVAL = 10;
  private static final Hasher64 XXH3 = Hashing.xxh3_64();
  private static final com.google.common.hash.HashFunction MURMUR3 =
      com.google.common.hash.Hashing.murmur3_128();

  private final ConsistentBucketHasher jumpBack =
      ConsistentHashing.jumpBackHash(PseudoRandomGeneratorProvider.splitMix64_V1());
  private final SyntheticCluster cluster;
  private final String[] servers;
  private final String[] keys;
  private int keyCursor;

  BenchmarkCases(int nodeCount, String keyType) {
    cluster = new SyntheticCluster(nodeCount);
    servers = cluster.names.toArray(String[]::new);
    keys = BenchmarkKeys.generate(keyType);
  }

  BenchmarkCase createCase(String name) {
    if (name.contains("grpc")) {
      return GrpcBenchmarkCases.createCase(name, cluster, keys);
    }
    if (name.startsWith("ring-hash:") || name.startsWith("memcached-array:")) {
      return CompatBenchmarkCases.createCase(name, cluster, keys);
    }
    return switch (name) {
      case "xxh3 alone" ->
          blackhole -> {
            for (String key : keys) {
              blackhole.consume(XXH3.hashBytesToLong(key.getBytes(UTF_8)));
            }
          };
      case "slots" -> createStringLookups(cluster.buildRing(), ConsistentHash::locate);
      case "slots long" -> createLongLookups(cluster.buildRing()::locate);
      case "slots bytes" -> createByteLookups(cluster.buildRing()::locate);
      case "slots batch" -> createBatchLookups(cluster.buildRing());
      case "slots json" ->
          createStringLookups(
              RingConfig.parse(RingConfig.toJson(cluster.createZonedRingBuilder(true).build()))
                  .ring(),
              ConsistentHash::locate);
      case "slots down" ->
          createStringLookups(
              cluster
                  .createRingBuilder((i, member) -> member.withDown(i % DOWN_NODE_INTERVAL == 0))
                  .build(),
              ConsistentHash::locate);
      case "slots tableless" -> createTablelessLookups(cluster.buildRing());
      case "slots tableless uneven" ->
          createTablelessLookups(cluster.createZonedRingBuilder(true).build());
      case "slots megamorphic" -> createMegamorphicLookups();
      case "ring", "ring md5" ->
          createStringLookups(
              cluster
                  .createRingBuilder()
                  .circle("ring")
                  .hash(name.equals("ring") ? "xxh3" : "md5")
                  .build(),
              ConsistentHash::locate);
      case "compat spymemcached", "compat jump" ->
          createStringLookups(
              cluster.createRingBuilder().circle(name.substring("compat ".length())).build(),
              ConsistentHash::locate);
      case "replicas" ->
          createStringLookups(
              warmReplicaCache(cluster.createZonedRingBuilder(false).build()),
              (ring, key) -> ring.replicas(key, 3));
      case "replicas array" -> createReplicaArrayLookups(new String[3]);
      case "replicas cold" -> createColdReplicaLookups();
      case "one preference list" ->
          createPreferenceListLookup(cluster.createZonedRingBuilder(false).build());
      case "one sort" -> createSortBaseline();
      case "one hot lease" -> createHotKeyLease(BoundedLoad.over(cluster.buildRing(), 1.25));
      case "one rendezvous" -> createRendezvousBaseline();
      case "lease" ->
          createStringLookups(
              BoundedLoad.over(cluster.buildRing(), 1.25), BenchmarkCases::acquireAndRelease);
      case "JumpBack" ->
          createStringLookups(
              jumpBack,
              (hasher, key) -> findJumpBackServer(XXH3.hashBytesToLong(key.getBytes(UTF_8))));
      case "JumpBack long" ->
          createLongLookups(key -> findJumpBackServer(XXH3.hashLongToLong(key)));
      case "JumpBack bytes" ->
          createByteLookups(key -> findJumpBackServer(XXH3.hashBytesToLong(key)));
      case "JumpBackAnchor" -> createAnchorLookups(createAnchorHasher());
      case "JumpBackAnchor down" -> {
        ConsistentBucketSetHasher hasher = createAnchorHasher();
        for (int i = 0; i < servers.length; i += DOWN_NODE_INTERVAL) {
          hasher.removeBucket(i);
        }
        yield createAnchorLookups(hasher);
      }
      case "JumpBackAnchor add or remove" ->
          createSingleOperation(
              createAnchorHasher(),
              hasher -> hasher.removeBucket(servers.length / 2) || hasher.addBucket() >= 0);
      case "Guava" ->
          createStringLookups(
              MURMUR3,
              (hash, key) ->
                  servers[
                      com.google.common.hash.Hashing.consistentHash(
                          hash.hashString(key, UTF_8), servers.length)]);
      case "Pekko" ->
          createStringLookups(cluster.createPekkoRing(), (ring, key) -> ring.nodeFor(key));
      case "folsom" ->
          createStringLookups(
              cluster.createFolsomRing(), (ring, key) -> ring.findClient(key.getBytes(UTF_8)));
      case "allgood" ->
          createStringLookups(cluster.createAllgoodRing(), (ring, key) -> ring.locate(key));
      case "allgood replicas" ->
          createStringLookups(cluster.createAllgoodRing(), (ring, key) -> ring.locate(key, 3));
      case "spymemcached" ->
          createStringLookups(
              cluster.createSpymemcachedFactory().get(), (ring, key) -> ring.getPrimary(key));
      case "build slots" -> createSingleOperation(cluster.createRingBuilder(), RingBuilder::build);
      case "build slots uneven" ->
          createSingleOperation(cluster.createZonedRingBuilder(true), RingBuilder::build);
      case "build ring" ->
          createSingleOperation(cluster.createRingBuilder().circle("ring"), RingBuilder::build);
      case "build compat spymemcached" ->
          createSingleOperation(
              cluster.createRingBuilder().circle("spymemcached"), RingBuilder::build);
      case "build and locate" -> createBuildThenLookups(() -> cluster.buildRing()::locate);
      case "build and locate uneven" ->
          createBuildThenLookups(() -> cluster.createZonedRingBuilder(true).build()::locate);
      case "build and locate Pekko" ->
          createBuildThenLookups(() -> cluster.createPekkoRing()::nodeFor);
      case "build Pekko" -> createSingleOperation(cluster, SyntheticCluster::createPekkoRing);
      case "build folsom" -> createSingleOperation(cluster, SyntheticCluster::createFolsomRing);
      case "build spymemcached" ->
          createSingleOperation(cluster.createSpymemcachedFactory(), Supplier::get);
      case "with" ->
          createSingleOperation(cluster.buildRing(), ring -> ring.with(ADDED_NODE, ADDED_NODE));
      case "without" ->
          createSingleOperation(
              cluster.buildRing(), ring -> ring.without(servers[servers.length / 2]));
      case "one change and keys" ->
          createChangeThenLookups(
              cluster.buildRing(), ring -> ring.with(ADDED_NODE, ADDED_NODE)::locate);
      case "one change and keys Pekko" ->
          createChangeThenLookups(cluster.createPekkoRing(), ring -> ring.add(ADDED_NODE)::nodeFor);
      case "ring with" ->
          createSingleOperation(
              cluster.createRingBuilder().circle("ring").build(),
              ring -> ring.with(ADDED_NODE, ADDED_NODE));
      case "Pekko add" ->
          createSingleOperation(cluster.createPekkoRing(), ring -> ring.add(ADDED_NODE));
      case "Pekko remove" ->
          createSingleOperation(
              cluster.createPekkoRing(), ring -> ring.remove(servers[servers.length / 2]));
      case "allgood add or remove" ->
          createSingleOperation(
              cluster.createAllgoodRing(),
              ring ->
                  ring.add(SimpleNode.of(ADDED_NODE)) || ring.remove(SimpleNode.of(ADDED_NODE)));
      case "plan" -> createPlanComputation(cluster.buildRing());
      default -> throw new IllegalArgumentException("unknown benchmark case: " + name);
    };
  }

  private String findJumpBackServer(long hash) {
    return servers[jumpBack.getBucket(hash, servers.length)];
  }

  /** Returns a JumpBackAnchorHash whose buckets are the indexes of {@link #servers}. */
  private ConsistentBucketSetHasher createAnchorHasher() {
    ConsistentBucketSetHasher hasher =
        ConsistentHashing.jumpBackAnchorHash(PseudoRandomGeneratorProvider.splitMix64_V1());
    while (hasher.getNumBuckets() < servers.length) {
      hasher.addBucket();
    }
    return hasher;
  }

  private BenchmarkCase createAnchorLookups(ConsistentBucketSetHasher anchorHasher) {
    return createStringLookups(
        anchorHasher,
        (hasher, key) -> servers[hasher.getBucket(XXH3.hashBytesToLong(key.getBytes(UTF_8)))]);
  }

  private static <R> BenchmarkCase createSingleOperation(R subject, Function<R, Object> operation) {
    return blackhole -> blackhole.consume(operation.apply(subject));
  }

  private <R> BenchmarkCase createStringLookups(R ring, BiFunction<R, String, Object> lookup) {
    return blackhole -> {
      for (String key : keys) {
        blackhole.consume(lookup.apply(ring, key));
      }
    };
  }

  private BenchmarkCase createByteLookups(Function<byte[], Object> lookup) {
    byte[][] encoded = Arrays.stream(keys).map(key -> key.getBytes(UTF_8)).toArray(byte[][]::new);
    return blackhole -> {
      for (byte[] key : encoded) {
        blackhole.consume(lookup.apply(key));
      }
    };
  }

  private static BenchmarkCase createLongLookups(LongFunction<Object> lookup) {
    long[] numbers = new Random(1).longs(BenchmarkKeys.COUNT).toArray();
    return blackhole -> {
      for (long key : numbers) {
        blackhole.consume(lookup.apply(key));
      }
    };
  }

  private BenchmarkCase createBatchLookups(ConsistentHash<String> ring) {
    int batchSize = 256;
    List<List<String>> batches =
        IntStream.range(0, keys.length / batchSize)
            .mapToObj(i -> List.of(Arrays.copyOfRange(keys, i * batchSize, (i + 1) * batchSize)))
            .toList();
    return blackhole -> {
      for (List<String> batch : batches) {
        for (String server : ring.locateAll(batch)) {
          blackhole.consume(server);
        }
      }
    };
  }

  private BenchmarkCase createReplicaArrayLookups(String[] destination) {
    return createStringLookups(
        warmReplicaCache(cluster.createZonedRingBuilder(false).build()),
        (ring, key) -> destination[ring.replicas(key, destination) - 1]);
  }

  private ConsistentHash<String> warmReplicaCache(ConsistentHash<String> ring) {
    Arrays.stream(keys).forEach(key -> ring.replicas(key, 3));
    return ring;
  }

  /** Looks up replicas on a ring whose replica cache is empty. */
  private BenchmarkCase createColdReplicaLookups() {
    ConsistentHash<String> ring = cluster.createZonedRingBuilder(false).build();
    return blackhole ->
        createStringLookups(ring.map(server -> server), (fresh, key) -> fresh.replicas(key, 3))
            .run(blackhole);
  }

  /**
   * Replaces the ring before its lookup rate triggers a table build. The replacement adds about a
   * nanosecond per lookup.
   */
  private BenchmarkCase createTablelessLookups(ConsistentHash<String> ring) {
    int keysPerRing = 2048;
    ConsistentHash<String> grown = ring.with(ADDED_NODE, ADDED_NODE);
    return blackhole -> {
      for (int start = 0; start < keys.length; start += keysPerRing) {
        ConsistentHash<String> fresh = grown.without(ADDED_NODE);
        for (int i = start; i < start + keysPerRing; i++) {
          blackhole.consume(fresh.locate(keys[i]));
        }
      }
    };
  }

  private BenchmarkCase createBuildThenLookups(Supplier<UnaryOperator<String>> ringFactory) {
    return blackhole -> {
      UnaryOperator<String> ring = ringFactory.get();
      for (int i = 0; i < SHORT_LIVED_KEY_COUNT; i++) {
        blackhole.consume(ring.apply(nextKey()));
      }
    };
  }

  /** Follows the change with enough lookups to trigger the table build that it deferred. */
  private <R> BenchmarkCase createChangeThenLookups(
      R ring, Function<R, UnaryOperator<String>> change) {
    return blackhole ->
        createStringLookups(change.apply(ring), UnaryOperator::apply).run(blackhole);
  }

  private BenchmarkCase createPreferenceListLookup(ConsistentHash<String> ring) {
    return blackhole -> blackhole.consume(ring.replicas(nextKey(), servers.length));
  }

  private BenchmarkCase createSortBaseline() {
    long[] numbers = new long[servers.length];
    return blackhole -> {
      long seed = XXH3.hashCharsToLong(nextKey());
      Arrays.setAll(numbers, i -> XXH3.hashLongToLong(seed + i));
      Arrays.sort(numbers);
      blackhole.consume(numbers);
    };
  }

  /**
   * One hot key keeps half of the servers at capacity. Each run closes its oldest lease and
   * acquires another.
   */
  private BenchmarkCase createHotKeyLease(BoundedLoad<String> load) {
    Queue<BoundedLoad.Lease<String>> openLeases = new ArrayDeque<>();
    while (openLeases.size() < servers.length / 2) {
      openLeases.add(load.acquire(keys[0]));
    }
    return blackhole -> {
      openLeases.remove().close();
      openLeases.add(load.acquire(keys[0]));
    };
  }

  /** Textbook rendezvous hashing: computes one score per server, and selects the minimum. */
  private BenchmarkCase createRendezvousBaseline() {
    return blackhole -> {
      long seed = XXH3.hashCharsToLong(nextKey());
      long minScore = Long.MAX_VALUE;
      int bestIndex = 0;
      for (int i = 0; i < servers.length; i++) {
        long score = XXH3.hashLongToLong(seed + i);
        if (score < minScore) {
          minScore = score;
          bestIndex = i;
        }
      }
      blackhole.consume(servers[bestIndex]);
    };
  }

  private String nextKey() {
    return keys[keyCursor++ & (BenchmarkKeys.COUNT - 1)];
  }

  private static String acquireAndRelease(BoundedLoad<String> load, String key) {
    try (BoundedLoad.Lease<String> lease = load.acquire(key)) {
      return lease.value();
    }
  }

  private static BenchmarkCase createPlanComputation(ConsistentHash<String> before) {
    return createSingleOperation(
        before.with(ADDED_NODE, ADDED_NODE), after -> Plan.between(before, after));
  }

  /** Times the default ring after other hashes and circles have made its call sites megamorphic. */
  private BenchmarkCase createMegamorphicLookups() {
    List<ConsistentHash<String>> rings =
        Stream.of(
                cluster.createRingBuilder(),
                cluster.createRingBuilder().circle("ring").hash("md5"),
                cluster.createRingBuilder().hash("crc32"),
                cluster.createRingBuilder().circle("jump"))
            .map(RingBuilder::build)
            .toList();
    for (int i = 0; i < 2_000_000; i++) {
      requireNonNull(rings.get(i % rings.size()).locate(keys[i % keys.length]));
    }
    return createStringLookups(rings.get(0), ConsistentHash::locate);
  }
}
