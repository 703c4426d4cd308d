package dev.hashring.core.store;

import static dev.hashring.testing.Awaits.waitUntil;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.api.SettingException;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.store.memory.MemoryNode;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Checks that a store closes each node that it owns, on removal or close, and no other node. */
class NodeLifecycleTest {
  /** Counts the calls to {@link #close}, which throws if the node is named "failing". */
  private static final class CloseCountingNode extends MinimalNode {
    final AtomicInteger closeCount = new AtomicInteger();

    CloseCountingNode(String name) {
      super(name);
    }

    @Override
    public void close() {
      closeCount.incrementAndGet();
      if (name().equals("failing")) {
        throw new IllegalStateException("simulated failure to close node " + name());
      }
    }
  }

  @Test
  void closesAndReleasesRemovedNodes() {
    List<WeakReference<CloseCountingNode>> removedNodes = new ArrayList<>();
    try (ConsistentHashNode store = ConsistentHashNode.of("s", new MemoryNode("a"))) {
      for (int i = 0; i < 30; i++) {
        CloseCountingNode node = new CloseCountingNode(i == 0 ? "failing" : "n" + i);
        store.addNode(node);
        assertEquals(0, node.closeCount.get());
        store.removeNode(node.name());
        assertEquals(1, node.closeCount.get());
        removedNodes.add(new WeakReference<>(node));
      }
      // The thread that closed a node references it until that thread is scheduled again.
      waitUntil(
          () -> {
            System.gc();
            return removedNodes.stream().limit(29).allMatch(node -> node.get() == null);
          });
    }
  }

  @Test
  void closesAllNodesWhenOneCloseThrows() {
    List<CloseCountingNode> nodes =
        Stream.of("a", "b", "failing", "d", "e").map(CloseCountingNode::new).toList();
    ConsistentHashNode store = ConsistentHashNode.of("s", nodes.toArray(Node[]::new));
    assertThrows(IllegalStateException.class, store::close);
    store.close();
    nodes.forEach(node -> assertEquals(1, node.closeCount.get()));
    assertThrows(IllegalStateException.class, () -> store.get("k"));
  }

  @Test
  void doesNotCloseDryRunOrRejectedNode() {
    CloseCountingNode candidate = new CloseCountingNode("b");
    CloseCountingNode nonEmptyNode = new CloseCountingNode("b");
    nonEmptyNode.put("existing", new byte[0]);
    try (ConsistentHashNode store = ConsistentHashNode.of("s", new MemoryNode("a"))) {
      store.admin().dryRun(store.admin().ring().<Object>map(member -> member).with("b", candidate));
      assertThrows(StoreException.class, () -> store.addNode(nonEmptyNode));
      store.addNode(new MemoryNode("b"));
    }
    assertEquals(0, candidate.closeCount.get() + nonEmptyNode.closeCount.get());
  }

  @Test
  void nestedStoreIsDetachedAfterRemovalOrDryRun() {
    CloseCountingNode leaf = new CloseCountingNode("x");
    ConsistentHashNode inner = ConsistentHashNode.of("inner", leaf);
    ConsistentHashNode candidate = ConsistentHashNode.of("candidate", new MemoryNode("y"));
    try (ConsistentHashNode outer =
        ConsistentHashNode.of("outer", new MemoryNode("a"), new MemoryNode("b"), inner)) {
      assertThrows(SettingException.class, () -> inner.addNode(new MemoryNode("a")));
      outer.removeNode("inner");
      outer
          .admin()
          .dryRun(outer.admin().ring().<Object>map(member -> member).with("candidate", candidate));
    }
    inner.addNode(new MemoryNode("a"));
    candidate.addNode(new MemoryNode("a"));
    assertEquals(0, leaf.closeCount.get());
  }

  @Test
  void rejectsDuplicateNodeNameAndKeepsWeight() {
    try (ConsistentHashNode store = ConsistentHashNode.of("s", new MemoryNode("a"))) {
      store.setWeight("a", 5);
      assertThrows(SettingException.class, () -> store.addNode(Member.named("a")));
      assertEquals(5, store.admin().ring().members().get(0).weight());
    }
  }

  @Test
  void migratesKeysWhenOnlyHashSeedChanges() {
    record SeededHash(long seed) implements HashFunction {
      @Override
      public String name() {
        return "seeded";
      }

      @Override
      public int bits() {
        return 64;
      }

      @Override
      public long hash(byte[] bytes, int offset, int length) {
        return seed + Arrays.hashCode(Arrays.copyOfRange(bytes, offset, offset + length));
      }
    }
    Node a = new MemoryNode("a");
    Node b = new MemoryNode("b");
    IntFunction<ConsistentHash<Node>> ringFactory =
        seed ->
            ConsistentHash.<Node>builder()
                .hash(new SeededHash(seed))
                .add("a", a)
                .add("b", b)
                .build();
    List<String> keys = IntStream.range(0, 1000).mapToObj(i -> "key" + i).toList();
    try (ConsistentHashNode store = ConsistentHashNode.of("s", ringFactory.apply(1))) {
      keys.forEach(key -> store.put(key, new byte[0]));
      ConsistentHash<Node> targetRing = ringFactory.apply(12_345);
      assertEquals(500, (double) store.admin().rebalance(targetRing), 60);
      keys.forEach(key -> assertTrue(targetRing.locate(key).has(key)));
    }
  }
}
