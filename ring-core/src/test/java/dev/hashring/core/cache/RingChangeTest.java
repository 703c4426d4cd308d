package dev.hashring.core.cache;

import static dev.hashring.testing.Awaits.waitUntil;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.DigestHash;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.LiveRing;
import dev.hashring.core.RingBuilder;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.config.RingFileException;
import dev.hashring.store.memory.MemoryNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A cache on plain nodes that follows a file or a live ring. */
class RingChangeTest extends AbstractCacheTest {
  private final LiveRing<Node> live = LiveRing.of(ring);

  @ParameterizedTest
  @ValueSource(strings = {"cache:", ""})
  void putIsReadableStraightAfterEachChangeAndNothingIsStale(String prefix) {
    Random random = new Random(1);
    try (RingCache cache = RingCache.builder().prefix(prefix).follow(live)) {
      for (int i = 0; i < 20; i++) {
        List<Member> members = new ArrayList<>(ring.members());
        Collections.shuffle(members, random);
        updateMembers(members.subList(0, 1 + random.nextInt(4)));
        countHits(cache, "v" + (i - 1));
        cache.putAll(createValues("v" + i));
        assertEquals(KEYS.size(), countHits(cache, "v" + i));
      }
    }
  }

  @Test
  void doesNotCallSuppliedNodeAfterItLeaves() {
    try (RingCache cache = RingCache.builder().follow(live)) {
      updateMembers(ring.without("a").members());
      nodeA.hook = log.messages::add;
      cache.putAll(createValues("v"));
      assertEquals(KEYS.size(), countHits(cache, "v"));
    }
    assertEquals(List.of(), log.messages);
  }

  @Test
  void memberMarkedDownGetsFallbackNodesAndKeepsValues() {
    try (RingCache cache = RingCache.builder().follow(live)) {
      cache.putAll(createValues("v"));
      updateMembers(ring.withDown("a", true).members());
      assertFalse(cache.stats().nodes().get("a").up());
      assertEquals(KEYS.size(), countHits(cache, "v"));
      assertEquals(listKeysOf(nodeA).size(), cache.stats().warmupCopies());
    }
  }

  @Test
  void warmupCopyKeepsRemainingTtl() {
    String key = listKeysOf(nodeA).get(0);
    try (RingCache cache = RingCache.builder().follow(live)) {
      cache.put(key, toBytes("v"), Duration.ofSeconds(100));
      updateMembers(ring.withWeight("a", 0).members());
      cache.get(key);
      MemoryNode owner = ((FaultyNode) live.ring().locate(key)).memory;
      Instant expiry = owner.expiry("cache:" + key + ":__ring__").orElseThrow();
      Instant originalExpiry = nodeA.memory.expiry("cache:" + key + ":__ring__").orElseThrow();
      assertEquals(0, (double) Duration.between(originalExpiry, expiry).toMillis(), 2000);
    }
  }

  @Test
  void followsDiscoveryThatStartsEmpty() {
    try (LiveRing<Member> discovered = LiveRing.of(List.of(), member -> member);
        RingCache cache = RingCache.builder().follow(discovered)) {
      cache.put("k", toBytes("nowhere"));
      assertNull(cache.get("k"));
      Member one = Member.named("one").withAddress("memory:");
      discovered.update(List.of(one));
      cache.put("k", toBytes("v"));
      discovered.update(List.of(one, Member.named("two").withAddress("nonsense://")));
      assertEquals(Set.of("one"), cache.stats().nodes().keySet());
      assertEquals(1, log.messages.size());
      discovered.update(List.of(one.withWeight(2)));
      assertEquals("v", toString(cache.get("k")));
    }
  }

  @Test
  void invalidatesEverywhereInRingThatItCannotRebuild() {
    HashFunction unnamed = new DigestHash("custom", "SHA-512") {};
    RingBuilder<Node> custom = ConsistentHash.<Node>builder().hash(unnamed);
    nodes.forEach(node -> custom.add(node.name(), node));
    try (RingCache first = RingCache.builder().open(custom.build());
        RingCache second = RingCache.builder().open(ring)) {
      first.putAll(createValues("old"));
      second.removeAll(KEYS);
      assertEquals(Map.of(), first.getAll(KEYS));
    }
  }

  @Test
  void watchesFileAndKeepsValuesAndFirstSettings(@TempDir Path directory) throws IOException {
    Path file = Files.writeString(directory.resolve("ring.json"), formatFile("", "a", "b"));
    try (RingCache cache = RingCache.watch(file)) {
      cache.putAll(createValues("v"));
      Files.writeString(file, formatFile("\"copies\": 2", "b", "c"));
      waitUntil(() -> log.countMessages("opened again") == 1);
      assertEquals(Set.of("b", "c"), cache.stats().nodes().keySet());
      assertEquals(KEYS.size(), countHits(cache, "v"));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "copies": 0          | memory:      | 1:12 | from 1 to 16
          "ttlSeconds": 0.5    | memory:      | 1:12 | must be an integer
          "ttlSecond": 5       | memory:      | 1:12 | did you mean "ttlSeconds"
          "warmupSeconds": -1  | memory:      | 1:12 | from 0 to
          "copies": 1          | memcahed://x | 1:50 | memcahed
          "copies": 1          | localhost    | 1:50 | needs an "address"
          """)
  void openReportsErrorWithItsPosition(
      String settings, String address, String position, String reason) {
    RingConfig config = RingConfig.parse(formatFile(settings, "a").replace("memory:", address));
    String message =
        assertThrows(RingFileException.class, () -> RingCache.open(config)).getMessage();
    assertTrue(message.contains(position) && message.contains(reason), message);
  }

  private void updateMembers(List<Member> members) {
    live.update(members, member -> nodes.get(member.name().charAt(0) - 'a'));
  }

  private static String formatFile(String settings, String... names) {
    return Stream.of(names)
        .map(name -> "{\"name\": \"" + name + "\", \"address\": \"memory:\"}")
        .collect(joining(", ", "{\"cache\": {" + settings + "}, \"nodes\": [", "]}"));
  }
}
