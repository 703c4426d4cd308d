package dev.hashring.examples;

import dev.hashring.api.Node;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.store.memory.MemoryNode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Adds two nodes to a store that is in use; every key stays readable. */
public final class Growth {
  private Growth() {}

  public static void main(String[] args) {
    ConsistentHash<Node> ring = ClassicExperiments.buildRing("md5", 32, 1, 3);
    List<Node> nodes = new ArrayList<>(ring.values());
    try (ConsistentHashNode store = ConsistentHashNode.of("store", ring)) {
      ClassicExperiments.putTenKeys(store, 0);
      for (int firstKeyIndex : new int[] {10, 30}) {
        Node addedNode = new MemoryNode("hoge" + (nodes.size() + 1));
        nodes.add(addedNode);
        store.addNode(addedNode);
        ClassicExperiments.putTenKeys(store, firstKeyIndex);
      }
      ClassicExperiments.printKeys(nodes);
      System.out.println(
          IntStream.range(0, 40).filter(i -> store.has("key" + i)).count()
              + " of 30 keys are readable");
    }
  }
}
