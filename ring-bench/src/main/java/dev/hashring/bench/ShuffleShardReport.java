package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.printLine;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.hashring.core.ConsistentHash;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.DoubleSupplier;
import java.util.function.Function;

/** Measures the time to select a shuffle shard, and how many tenants have identical shards. */
public final class ShuffleShardReport {
  private static final int SHARD_SIZE = 6;
  private static final int ROUND_COUNT = 9;
  private static final List<String> TENANTS = BenchmarkKeys.createSequential("tenant-", 10_000);

  private ShuffleShardReport() {}

  public static void main(String[] args) {
    SyntheticCluster cluster = new SyntheticCluster(1000);
    Map<String, ConsistentHash<String>> rings = new LinkedHashMap<>();
    rings.put("1,000 nodes", cluster.buildRing());
    rings.put("1,000 nodes, 3 zones", cluster.createZonedRingBuilder(false).build());
    rings.put("1,000 nodes, 3 zones, weighted", cluster.createZonedRingBuilder(true).build());
    rings.put(
        "1,000 nodes, one alone in its zone",
        cluster.createRingBuilder((i, member) -> member.withZone(i == 0 ? "a" : "b")).build());
    rings.put("1,000 nodes, `ring` circle", cluster.createRingBuilder().circle("ring").build());
    rings.put("100 nodes", new SyntheticCluster(100).buildRing());
    rings.put(
        "10,000 nodes, 3 zones, weighted",
        new SyntheticCluster(10_000).createZonedRingBuilder(true).build());

    double[] micros =
        BenchmarkReports.measureMedians(
            ROUND_COUNT,
            rings.values().stream()
                .<DoubleSupplier>map(ring -> () -> measureMicros(ring))
                .toList());
    System.out.println(
        "| Ring | Select a shard of 6 and locate a key | Identical pairs among 10,000 tenants"
            + " | The same with `replicas` |");
    System.out.println("|---|--:|--:|--:|");
    int row = 0;
    for (var entry : rings.entrySet()) {
      ConsistentHash<String> ring = entry.getValue();
      printLine(
          "| %s | %.1f µs | %,d | %,d |",
          entry.getKey(),
          micros[row++],
          countIdenticalPairs(tenant -> ring.selectShuffleShard(tenant, SHARD_SIZE).values()),
          countIdenticalPairs(tenant -> ring.replicas(tenant, SHARD_SIZE)));
    }
  }

  private static double measureMicros(ConsistentHash<String> ring) {
    long startNanos = System.nanoTime();
    for (String tenant : TENANTS) {
      // Using the result keeps the JIT from eliminating the calls.
      if (ring.selectShuffleShard(tenant, SHARD_SIZE).locate("order:1001").isEmpty()) {
        throw new IllegalStateException("the shard of " + tenant + " has an unnamed node");
      }
    }
    return (System.nanoTime() - startNanos) / 1e3 / TENANTS.size();
  }

  private static long countIdenticalPairs(Function<String, List<String>> shardSelector) {
    return TENANTS.stream()
        .collect(groupingBy(tenant -> Set.copyOf(shardSelector.apply(tenant)), counting()))
        .values()
        .stream()
        .mapToLong(tenantCount -> tenantCount * (tenantCount - 1) / 2)
        .sum();
  }
}
