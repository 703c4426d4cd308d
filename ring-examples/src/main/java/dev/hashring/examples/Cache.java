package dev.hashring.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.Node;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.core.cache.CacheStatus.Stage;
import dev.hashring.core.cache.CacheStatus.Topology;
import dev.hashring.core.cache.RingCache;
import dev.hashring.store.memory.MemoryNode;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Two instances of a service share a cache. One of its four nodes becomes unreachable, misses an
 * update of every value, and returns warm and without stale data.
 */
public final class Cache {
  private static final int KEY_COUNT = 1000;

  private Cache() {}

  public static void main(String[] args) throws InterruptedException {
    PartitionableNode node = new PartitionableNode(new MemoryNode("a"));
    RingBuilder<Node> builder = ConsistentHash.<Node>builder().add("a", node);
    Stream.of("b", "c", "d").forEach(name -> builder.add(name, new MemoryNode(name)));
    ConsistentHash<Node> ring = builder.build();

    // The instances share only the nodes, as separate processes would.
    try (RingCache first = RingCache.builder().open(ring);
        RingCache second = RingCache.builder().open(ring)) {
      readAllKeys("the first instance loads", first, "old");
      readAllKeys("the second instance reads", second, "old");

      // The node's keys miss until the instances agree on fallback nodes for them.
      node.reachable = false;
      readAllKeys("a is unreachable", first, "old");
      waitUntilDownNodesAre(List.of("a"), first, second);
      readAllKeys("fallback nodes take over", first, "old");

      for (int keyIndex = 0; keyIndex < KEY_COUNT; keyIndex++) {
        first.put("user:" + keyIndex, "new".getBytes(UTF_8));
      }
      readAllKeys("the first updates all", second, "new");

      // The node's old values are invalid, and it copies the new ones from the fallback nodes.
      node.reachable = true;
      waitUntilDownNodesAre(List.of(), first, second);
      readAllKeys("a has returned", second, "new");
      System.out.println(second.stats().warmupCopies() + " values were copied back to a");
    }
  }

  /** Waits until each of {@code caches} reads from a topology that has {@code downNodes} down. */
  private static void waitUntilDownNodesAre(List<String> downNodes, RingCache... caches)
      throws InterruptedException {
    for (RingCache cache : caches) {
      while (true) {
        List<Topology> topologies = cache.status().topologies();
        Topology newest = topologies.get(topologies.size() - 1);
        if (newest.stage() != Stage.PENDING
            && newest.configuration().downNodes().equals(downNodes)) {
          break;
        }
        Thread.sleep(10);
      }
    }
  }

  /** Reads every key through the cache, with a loader that returns {@code databaseValue}. */
  private static void readAllKeys(String phase, RingCache cache, String databaseValue) {
    byte[] value = databaseValue.getBytes(UTF_8);
    long initialHits = cache.stats().hits();
    int staleCount = 0;
    for (int keyIndex = 0; keyIndex < KEY_COUNT; keyIndex++) {
      staleCount +=
          Arrays.equals(value, cache.get("user:" + keyIndex, missingKey -> value)) ? 0 : 1;
    }
    double hitRate = 100.0 * (cache.stats().hits() - initialHits) / KEY_COUNT;
    System.out.printf(Locale.ROOT, "%-26s %3.0f%% hits, %d stale%n", phase, hitRate, staleCount);
  }

  /** Simulates a network partition: the node keeps its values while it is unreachable. */
  private static final class PartitionableNode implements Node {
    volatile boolean reachable = true;
    private final Node delegate;

    PartitionableNode(Node delegate) {
      this.delegate = delegate;
    }

    private Node requireReachable() {
      if (!reachable) {
        throw new NodeUnavailableException(name(), "simulated network partition", null);
      }
      return delegate;
    }

    @Override
    public String name() {
      return delegate.name();
    }

    @Override
    public boolean canExpire() {
      return true;
    }

    @Override
    public byte @Nullable [] get(String key) {
      return requireReachable().get(key);
    }

    @Override
    public void put(String key, byte[] value) {
      requireReachable().put(key, value);
    }

    @Override
    public void put(String key, byte[] value, Duration timeToLive) {
      requireReachable().put(key, value, timeToLive);
    }

    @Override
    public boolean remove(String key) {
      return requireReachable().remove(key);
    }

    @Override
    public Stream<String> keys() {
      return requireReachable().keys();
    }
  }
}
