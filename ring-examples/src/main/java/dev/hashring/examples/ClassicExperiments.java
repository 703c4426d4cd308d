package dev.hashring.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.Node;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.store.memory.MemoryNode;
import java.util.List;
import java.util.stream.Collectors;

/** Helpers for {@link Spread}, {@link HashesCompared} and {@link Growth}. */
final class ClassicExperiments {
  private ClassicExperiments() {}

  /** Returns a ring of empty nodes named {@code hoge<firstIndex>} to {@code hoge<lastIndex>}. */
  static ConsistentHash<Node> buildRing(
      String hash, int pointCount, int firstIndex, int lastIndex) {
    RingBuilder<Node> ring =
        ConsistentHash.<Node>builder()
            .circle("ring")
            .hash(hash)
            .option("points", pointCount)
            .option("label", "{name}{index}");
    for (int i = firstIndex; i <= lastIndex; i++) {
      ring.add("hoge" + i, new MemoryNode("hoge" + i));
    }
    return ring.build();
  }

  static void putTenKeys(Node store, int firstIndex) {
    for (int i = firstIndex; i < firstIndex + 10; i++) {
      store.put("key" + i, ("value" + i).getBytes(UTF_8));
    }
  }

  static void printKeys(List<Node> nodes) {
    nodes.forEach(
        node ->
            System.out.println(
                node.name() + ": " + node.keys().sorted().collect(Collectors.joining(" "))));
  }
}
