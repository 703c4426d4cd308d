package dev.hashring.core.store;

import static dev.hashring.testing.store.Stores.KEYS;
import static dev.hashring.testing.store.Stores.assertPopulated;
import static dev.hashring.testing.store.Stores.populateStore;
import static dev.hashring.testing.store.Stores.toBytes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.DigestHash;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Node;
import dev.hashring.api.SettingException;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.store.memory.MemoryNode;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MemoryStoreTest extends StoreContract {
  @Override
  String createStorageAddress() {
    return "memory:";
  }

  @Test
  void nestedStoreDistributesKeysAndSupportsMigration() {
    List<Node> leafNodes = List.of(new MemoryNode("x"), new MemoryNode("y"));
    ConsistentHashNode outer = ConsistentHashNode.of("outer", new MemoryNode("a"));
    populateStore(outer);
    outer.put("expiring", toBytes("v"), Duration.ofHours(1));
    outer.addNode(ConsistentHashNode.of("b", leafNodes.get(0), leafNodes.get(1)));
    leafNodes.forEach(leaf -> assertEquals(KEYS.size() / 4.0, (double) leaf.keys().count(), 70));
    outer.removeNode("a");
    assertTrue(outer.expiry("expiring").isPresent() && outer.remove("expiring"));
    assertPopulated(outer);
  }

  @Test
  void rejectsCorrelatedOrCyclicNestedStore() {
    ConsistentHashNode correlatedStore =
        ConsistentHashNode.of("a", new MemoryNode("a"), new MemoryNode("b"));
    assertThrows(
        SettingException.class,
        () -> ConsistentHashNode.of("outer", correlatedStore, new MemoryNode("b")));
    ConsistentHashNode inner = ConsistentHashNode.of("a", new MemoryNode("x"));
    ConsistentHashNode outer = ConsistentHashNode.of("outer", inner, new MemoryNode("b"));
    assertThrows(SettingException.class, () -> inner.addNode(new MemoryNode("b")));
    assertThrows(SettingException.class, () -> inner.addNode(outer));
  }

  @Test
  void rejectsAliasedDuplicateAndNonEmptyNodes() {
    Node a = new MemoryNode("a");
    assertThrows(
        StoreException.class,
        () ->
            ConsistentHashNode.of(
                "s", ConsistentHash.<Node>builder().add("a", a).add("b", a).build()));
    ConsistentHashNode store = ConsistentHashNode.of("s", a);
    populateStore(store);
    assertThrows(SettingException.class, () -> store.addNode(new MemoryNode("a")));
    Node nonEmptyNode = new MemoryNode("b");
    nonEmptyNode.put("existing", toBytes("v"));
    assertThrows(StoreException.class, () -> store.addNode(nonEmptyNode));
    assertTrue(nonEmptyNode.has("existing"));
    store.addNode(new MemoryNode("b"));
    store.removeNode("a");
    store.addNode(new MemoryNode("a"));
    assertPopulated(store);
  }

  @Test
  void nodeWithoutTtlSupportAcceptsOnlyValuesWithoutTtl() {
    Node minimalNode = new MinimalNode("minimal");
    ConsistentHashNode store = ConsistentHashNode.of("s", new MemoryNode("a"));
    populateStore(store);
    store.put("expiring", toBytes("v"), Duration.ofHours(1));
    assertThrows(StoreException.class, () -> store.addNode(minimalNode));
    store.remove("expiring");
    store.addNode(minimalNode);
    assertThrows(
        UnsupportedOperationException.class,
        () -> store.put("expiring", toBytes("v"), Duration.ofHours(1)));
    assertPopulated(store);
  }

  @Test
  void supportsUnregisteredHashFunction() {
    HashFunction customHash = new DigestHash("sha256", "SHA-256") {};
    ConsistentHashNode store =
        ConsistentHashNode.of(
            "s",
            ConsistentHash.<Node>builder().hash(customHash).add("n", new MemoryNode("n")).build());
    populateStore(store);
    IntStream.range(0, 12).forEach(i -> store.addNode(new MemoryNode("n" + i)));
    assertPopulated(store);
  }
}
