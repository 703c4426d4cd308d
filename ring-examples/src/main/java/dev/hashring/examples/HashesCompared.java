package dev.hashring.examples;

import dev.hashring.api.Node;
import dev.hashring.core.ConsistentHash;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Compares how three hash functions distribute 100 keys over ten nodes. */
public final class HashesCompared {
  private HashesCompared() {}

  public static void main(String[] args) {
    for (String hash : List.of("md5", "sha1", "crc32-php32")) {
      ConsistentHash<Node> ring = ClassicExperiments.buildRing(hash, 32, 0, 9);
      Map<Node, List<String>> keysByNode =
          ring.group(IntStream.range(0, 100).mapToObj(i -> "*" + i).toList());
      System.out.println(hash);
      for (Node node : ring.values()) {
        List<String> nodeKeys = keysByNode.getOrDefault(node, List.of());
        System.out.printf(
            "%s %2d%%: %s%n", node.name(), nodeKeys.size(), String.join(" ", nodeKeys));
      }
    }
  }
}
