package dev.hashring.core.cache;

import static dev.hashring.testing.Awaits.waitUntil;
import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A cache whose plain nodes fail and return. */
class OutageTest extends AbstractCacheTest {
  @Test
  void fallbackNodesServeUntilOwnerReturns() {
    try (RingCache cache = RingCache.builder().open(ring)) {
      cache.putAll(createValues("old"));
      nodeA.disconnect();
      assertEquals(KEYS.size() - listKeysOf(nodeA).size(), countHits(cache, "old"));
      waitUntil(() -> cache.stats().epoch() == 2);
      cache.putAll(createValues("new"));
      assertEquals(KEYS.size(), countHits(cache, "new"));
      assertFalse(cache.stats().nodes().get("a").up());
      assertEquals(List.of("a"), cache.status().unreachableNodes());
      nodeA.reconnect();
      waitForRecovery(cache);
      assertEquals(KEYS.size(), countHits(cache, "new"));
      assertEquals(
          List.of("cache node \"a\" is down: disconnected", "cache node \"a\" is up again"),
          log.messages);
      assertEquals(1, cache.stats().ejections());
    }
  }

  @Test
  void twoCopiesSurviveLossOfZone() {
    try (RingCache cache = RingCache.builder().copies(2).open(ring)) {
      cache.putAll(createValues("session"));
      nodes.subList(0, 2).forEach(FaultyNode::disconnect);
      assertEquals(KEYS.size(), countHits(cache, "session"));
      cache.putAll(createValues("renewed"));
      assertEquals(KEYS.size(), countHits(cache, "renewed"));
    }
  }

  @Test
  void readsCopyInLocalZoneFirst() {
    try (RingCache cache = RingCache.builder().copies(2).localZone("west").open(ring)) {
      cache.putAll(createValues("v"));
      assertEquals(KEYS.size(), countHits(cache, "v"));
      assertEquals(
          0, cache.stats().nodes().get("a").hits() + cache.stats().nodes().get("b").hits());
    }
  }

  @Test
  void storesOnReplicasOfRingWithFailedMembersDown() {
    Random random = new Random(1);
    for (int trial = 0; trial < 30; trial++) {
      List<FaultyNode> servers =
          IntStream.range(0, 7).mapToObj(i -> new FaultyNode("n" + i)).toList();
      RingBuilder<FaultyNode> allUp = ConsistentHash.<FaultyNode>builder().circle("ring");
      RingBuilder<FaultyNode> withFailures = ConsistentHash.<FaultyNode>builder().circle("ring");
      for (FaultyNode node : servers) {
        Member member = Member.named(node.name()).withZone("z" + random.nextInt(1 + trial % 4));
        boolean isFailed = node != servers.get(0) && random.nextInt(3) == 0;
        allUp.add(member, node);
        withFailures.add(member.withDown(isFailed), node);
        if (isFailed) {
          node.disconnect();
        }
      }
      int copies = 1 + random.nextInt(5);
      try (RingCache cache = RingCache.builder().copies(copies).open(allUp.build())) {
        cache.putAll(createValues("v"));
      }
      ConsistentHash<FaultyNode> expected = withFailures.build();
      for (String key : KEYS) {
        assertEquals(
            Set.copyOf(expected.replicas(key, copies)),
            servers.stream()
                .filter(node -> node.memory.has("cache:" + key + ":__ring__"))
                .collect(toSet()));
      }
    }
  }

  @Test
  void opensAndLoadsWithEveryServerDown() {
    try (RingCache cache = RingCache.builder().open(ring)) {
      cache.putAll(createValues("old"));
    }
    nodes.forEach(FaultyNode::disconnect);
    try (RingCache cache = RingCache.builder().open(ring)) {
      cache.putAll(createValues("new"));
      assertEquals("loaded", toString(cache.get("k0", key -> toBytes("loaded"))));
      assertFalse(cache.putIfAbsent("other", toBytes("v")));
      nodes.forEach(FaultyNode::reconnect);
      waitForRecovery(cache);
      assertEquals(Map.of(), cache.getAll(KEYS));
    }
  }

  @Test
  void rejectionFailsOpenAndLaterEjectsServer() {
    Consumer<String> wrongPassword =
        call -> {
          throw new StoreException("wrong password");
        };
    nodeA.hook = wrongPassword;
    assertEquals(
        "wrong password",
        assertThrows(StoreException.class, () -> RingCache.builder().open(ring)).getMessage());
    nodeA.reconnect();
    try (RingCache cache = RingCache.builder().open(ring)) {
      nodeA.hook = wrongPassword;
      waitUntil(() -> cache.stats().epoch() == 2);
      cache.putAll(createValues("v"));
      assertEquals(KEYS.size(), countHits(cache, "v"));
      assertEquals(1, log.countMessages("wrong password"));
    }
  }

  @Test
  void clearNeitherScansNorDeletes() {
    try (RingCache cache = RingCache.builder().open(ring)) {
      cache.putAll(createValues("v"));
      List<String> calls = new CopyOnWriteArrayList<>();
      nodes.forEach(node -> node.hook = calls::add);
      cache.clear();
      assertEquals(Map.of(), cache.getAll(KEYS));
      assertEquals(
          List.of(), calls.stream().filter(call -> !call.matches("(get|put) .*")).toList());
    }
  }

  @Test
  void closeWarnsOfInvalidationsThatNoServerTakes() {
    try (RingCache cache = RingCache.builder().open(ring)) {
      nodes.forEach(FaultyNode::disconnect);
      cache.removeAll(KEYS);
    }
    assertEquals(1, log.countMessages("closed with 200 pending invalidations"));
  }

  @Test
  void withoutPrefixFailedServerHasNoFallbackAndKeepsUnwrittenKeys() {
    List<String> ownKeys = listKeysOf(nodeA);
    nodeA.memory.put("another program's", toBytes("v"));
    try (RingCache cache = RingCache.builder().prefix("").open(ring)) {
      cache.putAll(createValues("v"));
      nodeA.disconnect();
      cache.put(ownKeys.get(0), toBytes("new"));
      assertEquals(KEYS.size() - ownKeys.size(), countHits(cache, "v"));
      nodeA.reconnect();
      waitForRecovery(cache);
      assertEquals(KEYS.size() - 1, countHits(cache, "v"));
      assertTrue(nodeA.memory.has("another program's"));
    }
  }

  @Test
  void withoutPrefixOverflowStopsReadsForOneTtlAndDeletesNothing() {
    nodeA.memory.put("another program's", toBytes("v"));
    try (RingCache cache =
        RingCache.builder()
            .prefix("")
            .timeToLive(Duration.ofSeconds(2))
            .open(createRing(List.of(nodeA)))) {
      cache.put("k", toBytes("old"));
      nodeA.disconnect();
      cache.remove("k");
      IntStream.range(0, 257).forEach(i -> cache.clear("prefix" + i));
      nodeA.reconnect();
      waitUntil(() -> cache.get("another program's") != null);
      assertNull(cache.get("k"));
    }
  }

  @Test
  void withoutPrefixClearThrowsIfServerRejectsScan() {
    try (RingCache cache = RingCache.builder().prefix("").open(createRing(List.of(nodeA)))) {
      nodeA.hook =
          call -> {
            if (call.equals("keys")) {
              throw new StoreException("no listing");
            }
          };
      assertThrows(StoreException.class, cache::clear);
      cache.putAll(createValues("v"));
      assertEquals(KEYS.size(), countHits(cache, "v"));
    }
  }
}
