package dev.hashring.examples;

import dev.hashring.api.Node;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.store.ConsistentHashNode;

/** Puts ten keys into a store that shards them over three nodes. */
public final class Spread {
  private Spread() {}

  public static void main(String[] args) {
    ConsistentHash<Node> ring = ClassicExperiments.buildRing("md5", 8, 1, 3);
    try (Node store = ConsistentHashNode.of("store", ring)) {
      ClassicExperiments.putTenKeys(store, 0);
      ClassicExperiments.printKeys(ring.values());
    }
  }
}
