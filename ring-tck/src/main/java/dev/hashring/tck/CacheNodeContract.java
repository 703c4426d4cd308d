package dev.hashring.tck;

import static dev.hashring.tck.ContractSupport.decodeUtf8;
import static dev.hashring.tck.ContractSupport.encodeUtf8;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.hashring.api.CacheNode;
import dev.hashring.api.CacheNode.CompareAndSet;
import dev.hashring.api.CacheNode.Get;
import dev.hashring.api.CacheNode.Operation;
import dev.hashring.api.CacheNode.Put;
import dev.hashring.api.CacheNode.Remove;
import dev.hashring.api.CacheNode.Result;
import dev.hashring.api.PreparedCall;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Contract tests for a {@link CacheNode}. Its other methods are tested by {@link NodeContract}. */
public abstract class CacheNodeContract {
  private static final long HOUR_MILLIS = 3_600_000;

  /** Constructor for subclasses. */
  protected CacheNodeContract() {}

  /** Returns a new, empty node. The test closes it. */
  protected abstract CacheNode newNode();

  /** Random batches of operations give the results that a map gives. */
  @Test
  public void executesBatchesLikeMap() {
    Random random = new Random(1);
    List<String> keys =
        new ArrayList<>(
            List.of("", " ", "k", "K", "zoë", "😀", "a\r\nb", "__ring__:log", "long".repeat(300)));
    IntStream.range(240, 252).mapToObj("x"::repeat).forEach(keys::add);
    Map<String, String> model = new HashMap<>();
    try (CacheNode node = newNode()) {
      for (int batch = 0; batch < 200; batch++) {
        Collections.shuffle(keys, random);
        List<Operation> operations = new ArrayList<>();
        List<String> expected = new ArrayList<>();
        for (String key : keys.subList(0, 1 + random.nextInt(keys.size()))) {
          Operation operation = createRandomOperation(key, random);
          operations.add(operation);
          expected.add(applyToModel(operation, model));
        }
        assertEquals(
            expected,
            node.execute(operations).stream()
                .map(result -> result.applied() + " " + decodeUtf8(result.value()))
                .toList(),
            "execute() must return each operation's result, in order");
      }
    }
  }

  /** A batch may be larger than one request to the server. */
  @Test
  public void executesLargeBatches() {
    List<String> keys = IntStream.range(0, 5000).mapToObj(i -> "k" + i).toList();
    try (CacheNode node = newNode()) {
      node.execute(keys.stream().map(key -> new CompareAndSet(null, createPut(key, key))).toList());
      assertEquals(
          keys,
          node.execute(keys.stream().map(Get::new).toList()).stream()
              .map(result -> decodeUtf8(result.value()))
              .toList());
    }
  }

  /** A prepared call is executed once, and delays no other call while it is not completed. */
  @Test
  public void completesPreparedCallsInAnyOrder() {
    try (CacheNode node = newNode()) {
      ContractSupport.assertThreadSafe(
          "let any caller make progress while prepared calls are incomplete",
          threadIndex -> {
            Random random = new Random(threadIndex);
            for (int round = 0; round < 20; round++) {
              Map<String, PreparedCall<List<Result>>> calls = new HashMap<>();
              for (int i = random.nextInt(30); i >= 0; i--) {
                String key = threadIndex + ":" + round + ":" + i;
                PreparedCall<List<Result>> call =
                    node.prepare(List.of(new CompareAndSet(null, createPut(key, key))));
                var unused = random.nextInt(5) > 0 && call.trySend();
                calls.put(key, call);
              }
              assertNull(readEntry(node, "absent"));
              calls.forEach(
                  (key, call) -> {
                    assertEquals(List.of(Result.APPLIED), call.complete(), "the result of " + key);
                    assertEquals(key, readEntry(node, key));
                  });
            }
          });
    }
  }

  /** A client that uses the methods of {@code Node} never gets an entry, nor the reverse. */
  @Test
  public void keepsEntriesApartFromValues() {
    try (CacheNode node = newNode()) {
      node.put("value", encodeUtf8("v"));
      node.execute(List.of(createPut("entry", "e")));
      assertNull(node.get("entry"), "get() must not return an entry");
      assertNull(readEntry(node, "value"), "Get must not return a value that put() stored");
    }
  }

  /** An entry expires, however it was stored. */
  @Test
  public void expiresEntries() {
    try (CacheNode node = newNode()) {
      node.execute(
          List.of(
              new Put("put", encodeUtf8("v"), 1, /* isMetadata= */ true),
              new CompareAndSet(
                  null, new Put("swap", encodeUtf8("v"), 1, /* isMetadata= */ false))));
      BooleanSupplier anyExists =
          () -> readEntry(node, "put") != null || readEntry(node, "swap") != null;
      for (int attempt = 0; anyExists.getAsBoolean() && attempt < 300; attempt++) {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
      }
      assertFalse(anyExists.getAsBoolean(), "an entry must expire after its ttlMillis");
    }
  }

  /** Concurrent increments by compare-and-set lose no update. */
  @Test
  public void comparesAndSetsAtomically() {
    try (CacheNode node = newNode()) {
      ContractSupport.assertThreadSafe(
          "execute each CompareAndSet atomically",
          threadIndex -> {
            for (int count = 0; count < 100; ) {
              String current = readEntry(node, "counter");
              Put next =
                  createPut("counter", "" + (current == null ? 1 : Integer.parseInt(current) + 1));
              byte[] expected = current == null ? null : encodeUtf8(current);
              count +=
                  node.execute(List.of(new CompareAndSet(expected, next))).get(0).applied() ? 1 : 0;
            }
          });
      assertEquals(
          "" + ContractSupport.THREAD_COUNT * 100,
          readEntry(node, "counter"),
          "CompareAndSet must be atomic");
    }
  }

  private static Operation createRandomOperation(String key, Random random) {
    Put put = createPut(key, "v".repeat(random.nextInt(3)));
    return switch (random.nextInt(5)) {
      case 0 -> put;
      case 1 -> new Remove(key);
      case 2 -> new CompareAndSet(null, put);
      case 3 -> new CompareAndSet(encodeUtf8("v".repeat(random.nextInt(3))), put);
      default -> new Get(key);
    };
  }

  private static String applyToModel(Operation operation, Map<String, String> model) {
    String current = model.get(operation.key());
    if (operation instanceof Get) {
      return "true " + current;
    } else if (operation instanceof CompareAndSet swap) {
      return Objects.equals(current, decodeUtf8(swap.expected()))
          ? applyToModel(swap.put(), model)
          : "false null";
    } else if (operation instanceof Put put) {
      model.put(put.key(), new String(put.value(), UTF_8));
    } else {
      model.remove(operation.key());
    }
    return "true null";
  }

  private static Put createPut(String key, String value) {
    return new Put(key, encodeUtf8(value), HOUR_MILLIS, /* isMetadata= */ false);
  }

  private static @Nullable String readEntry(CacheNode node, String key) {
    return decodeUtf8(node.execute(List.of(new Get(key))).get(0).value());
  }
}
