package dev.hashring.tck;

import static dev.hashring.tck.ContractSupport.decodeUtf8;
import static dev.hashring.tck.ContractSupport.encodeUtf8;
import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Node;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;

/** Contract tests for a {@link Node}. */
public abstract class NodeContract {
  /** Constructor for subclasses. */
  protected NodeContract() {}

  /** Returns a new, empty node. The test closes it. */
  protected abstract Node newNode();

  /** {@code get} returns the value of the latest {@code put}, until the key is removed. */
  @Test
  public void storesReplacesAndRemovesValues() {
    try (Node node = newNode()) {
      assertNull(node.get("k"), "get() must return null for a key without a value");
      assertFalse(
          node.has("k") || node.remove("k"),
          "has() and remove() must return false for a key without a value");
      node.put("k", encodeUtf8("one"));
      node.put("k", encodeUtf8("two"));
      assertEquals("two", decodeUtf8(node.get("k")), "put() must replace the value");
      assertTrue(
          node.has("k") && node.remove("k"),
          "has() and remove() must return true for a key with a value");
      assertNull(node.get("k"), "remove() must delete the value");
    }
  }

  /** Any string is a valid key, and any byte array is a valid value. */
  @Test
  public void preservesKeysAndValuesExactly() {
    List<String> keys =
        List.of(
            "", " ", "k", "K", "k ", "zoë", "利用者", "😀", "a\nb", "*", "{tag}", "long".repeat(300));
    try (Node node = newNode()) {
      Random random = new Random(1);
      Map<String, byte[]> values = new LinkedHashMap<>();
      keys.forEach(key -> values.put(key, new byte[values.size() * values.size() * 500]));
      values.values().forEach(random::nextBytes);
      values.forEach(node::put);
      values.forEach(
          (key, value) ->
              assertArrayEquals(
                  value,
                  node.get(key),
                  "keys and values must be preserved byte for byte, including empty ones"));
      assertEquals(
          Set.copyOf(keys),
          node.keys().collect(Collectors.toSet()),
          "keys() must list exactly the keys that have values");
    }
  }

  /** Batch operations and {@code clear} are equivalent to the single-key operations. */
  @Test
  public void batchOperationsMatchSingleOperations() {
    try (Node node = newNode()) {
      node.ping();
      List.of("a*:1", "a*:2", "ab:1", "b").forEach(key -> node.put(key, encodeUtf8(key)));
      Map<String, byte[]> foundValues = node.getAll(List.of("b", "absent", "a*:2"));
      String message = "getAll() must return the keys that have values, in request order";
      assertEquals(List.of("b", "a*:2"), List.copyOf(foundValues.keySet()), message);
      assertEquals("a*:2", decodeUtf8(foundValues.get("a*:2")), message);
      node.clear("a*");
      assertEquals(
          Set.of("ab:1", "b"),
          node.keys().collect(Collectors.toSet()),
          "clear() must remove the keys that start with keyPrefix, and no others");
      assertEquals(
          1, node.removeAll(List.of("b", "absent")), "removeAll() must count the keys with values");
      if (node.canExpire()) {
        node.putAll(Map.of("c", encodeUtf8("c"), "d", encodeUtf8("d")), Duration.ofHours(1));
        assertTrue(
            node.has("c") && node.expiry("d").isPresent(),
            "putAll() must store the values with their time to live");
      }
    }
  }

  /** Modifying an array that was passed or returned does not change the stored value. */
  @Test
  public void copiesValueArrays() {
    try (Node node = newNode()) {
      byte[] value = encodeUtf8("one");
      node.put("k", value);
      value[0] = 'x';
      requireNonNull(node.get("k"))[1] = 'x';
      assertEquals("one", decodeUtf8(node.get("k")), "put() and get() must copy the value array");
    }
  }

  /** {@code keys()} lists every key while listed keys are being removed, as in a migration. */
  @Test
  public void listsAllKeysDuringRemoval() {
    try (Node node = newNode()) {
      IntStream.range(0, 2500).forEach(i -> node.put("k" + i, encodeUtf8("v")));
      String message = "keys() must miss no key, and must not fail, while others are removed";
      assertDoesNotThrow(() -> node.keys().forEach(node::remove), message);
      assertEquals(0, IntStream.range(0, 2500).filter(i -> node.has("k" + i)).count(), message);
    }
  }

  /** If the node supports a time to live, values expire and {@code expiry} returns the time. */
  @Test
  public void expiresValues() {
    try (Node node = newNode()) {
      try {
        node.put("long-ttl", encodeUtf8("v"), Duration.ofHours(1));
      } catch (UnsupportedOperationException e) {
        assertFalse(
            node.canExpire(), "canExpire() must be false unless put() takes a time to live");
        Assumptions.abort("this node does not support a time to live");
      }
      long remainingMinutes =
          node.expiry("long-ttl")
              .map(expiry -> Duration.between(Instant.now(), expiry).toMinutes())
              .orElse(0L);
      assertTrue(
          remainingMinutes >= 55 && remainingMinutes <= 65,
          "expiry() must return the expiry time, or a migration would drop the time to live");
      assertTrue(node.canExpire(), "canExpire() must be true if put() takes a time to live");
      node.put("long-ttl", encodeUtf8("v"));
      assertEquals(
          Optional.empty(),
          node.expiry("long-ttl"),
          "put() without a time to live must clear the expiry");
      node.put("short-ttl", encodeUtf8("v"), Duration.ofMillis(1));
      for (int attempt = 0; node.has("short-ttl") && attempt < 300; attempt++) {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
      }
      assertEquals(
          List.of("long-ttl"), node.keys().toList(), "keys() must not list an expired key");
      assertNull(node.get("short-ttl"), "get() must return null for an expired key");
    }
  }

  /** Concurrent writes and reads on one node lose no value. */
  @Test
  public void isThreadSafe() {
    try (Node node = newNode()) {
      ContractSupport.assertThreadSafe(
          "synchronize access to the node's state, or use a concurrent map",
          threadIndex -> {
            for (int i = 0; i < 1000; i++) {
              node.put(threadIndex + ":" + i, encodeUtf8(threadIndex + "/" + i));
              assertEquals(threadIndex + "/" + i, decodeUtf8(node.get(threadIndex + ":" + i)));
            }
          });
      assertEquals(
          ContractSupport.THREAD_COUNT * 1000,
          node.keys().distinct().count(),
          "not thread-safe: puts were lost");
    }
  }
}
