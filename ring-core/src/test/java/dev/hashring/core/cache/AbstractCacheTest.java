package dev.hashring.core.cache;

import static dev.hashring.testing.Awaits.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Four plain nodes in two zones, for tests on real threads and the system clock. */
abstract class AbstractCacheTest {
  static final List<String> KEYS = IntStream.range(0, 200).mapToObj(i -> "k" + i).toList();

  @RegisterExtension final CapturedLog log = new CapturedLog();

  final List<FaultyNode> nodes = Stream.of("a", "b", "c", "d").map(FaultyNode::new).toList();
  final FaultyNode nodeA = nodes.get(0);
  final ConsistentHash<Node> ring = createRing(nodes);

  static ConsistentHash<Node> createRing(List<FaultyNode> nodes) {
    RingBuilder<Node> ring = ConsistentHash.builder();
    for (FaultyNode node : nodes) {
      ring.add(
          Member.named(node.name()).withZone(node.name().compareTo("c") < 0 ? "east" : "west"),
          node);
    }
    return ring.build();
  }

  final List<String> listKeysOf(Node node) {
    return KEYS.stream().filter(key -> ring.locate(key).equals(node)).toList();
  }

  static Map<String, byte[]> createValues(String value) {
    return KEYS.stream().collect(toMap(key -> key, key -> toBytes(value)));
  }

  static long countHits(RingCache cache, String value) {
    Collection<byte[]> hits = cache.getAll(KEYS).values();
    hits.forEach(hit -> assertEquals(value, toString(hit)));
    return hits.size();
  }

  static byte[] toBytes(String string) {
    return string.getBytes(UTF_8);
  }

  static String toString(byte[] bytes) {
    return bytes == null ? null : new String(bytes, UTF_8);
  }

  static void waitForRecovery(RingCache cache) {
    waitUntil(
        () ->
            cache.stats().owedRemovals() == 0
                && cache.stats().nodes().values().stream().allMatch(CacheStats.NodeStats::up));
  }

  /** Starts {@code call} in a new thread, and returns once that blocks or has ended. */
  static <T> CompletableFuture<T> startUntilBlocked(Supplier<T> call) {
    return CompletableFuture.supplyAsync(
        call,
        task -> {
          Thread thread = new Thread(task);
          thread.start();
          waitUntil(() -> thread.getState() == Thread.State.WAITING || !thread.isAlive());
        });
  }
}
