package dev.hashring.core.cache;

import dev.hashring.api.CacheNode;
import dev.hashring.api.CacheNode.CompareAndSet;
import dev.hashring.api.CacheNode.Get;
import dev.hashring.api.CacheNode.Operation;
import dev.hashring.api.CacheNode.Put;
import dev.hashring.api.CacheNode.Remove;
import dev.hashring.api.CacheNode.Result;
import dev.hashring.api.Node;
import dev.hashring.api.PreparedCall;
import dev.hashring.api.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Emulates a {@link CacheNode} on a plain {@link Node}. Writes hold locks that all caches of this
 * process share, so a compare-and-set is atomic within the process.
 */
final class LockingEntryStore implements EntryStore {
  /** Keeps entries apart from values that are stored through the node's own methods. */
  private static final String KEY_SUFFIX = ":__ring__";

  private static final int LOCK_COUNT = 256;
  private static final Map<Node, List<ReentrantLock>> LOCKS_BY_NODE =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final Node node;
  private final List<ReentrantLock> locks;

  LockingEntryStore(Node node) {
    this.node = node;
    locks =
        LOCKS_BY_NODE.computeIfAbsent(
            node, unused -> Stream.generate(ReentrantLock::new).limit(LOCK_COUNT).toList());
  }

  @Override
  public PreparedCall<List<Result>> prepare(List<? extends Operation> operations) {
    return () -> executeLocked(operations);
  }

  private List<Result> executeLocked(List<? extends Operation> operations) {
    BitSet lockIndexes = new BitSet();
    for (Operation operation : operations) {
      if (!(operation instanceof Get)) {
        lockIndexes.set(Math.floorMod(operation.key().hashCode(), LOCK_COUNT));
      }
    }
    lockIndexes.stream().forEach(index -> locks.get(index).lock());
    try {
      return executeIsolatingRejections(operations);
    } finally {
      lockIndexes.stream().forEach(index -> locks.get(index).unlock());
    }
  }

  /** One value or key that the node rejects must not fail the other operations. */
  private List<Result> executeIsolatingRejections(List<? extends Operation> operations) {
    Map<String, byte[]> values = readValues(operations);
    Result[] results = new Result[operations.size()];
    Map<Long, Map<Integer, Put>> putsByTtl = new LinkedHashMap<>();
    List<String> removedKeys = new ArrayList<>();
    for (int i = 0; i < results.length; i++) {
      Operation operation = operations.get(i);
      byte[] value = values.get(toNodeKey(operation));
      results[i] = operation instanceof Get ? Result.ofValue(value) : Result.APPLIED;
      if (operation instanceof CompareAndSet swap && !Arrays.equals(value, swap.expected())) {
        results[i] = Result.MISMATCH;
      } else if (operation instanceof Remove) {
        removedKeys.add(toNodeKey(operation));
      } else if (!(operation instanceof Get)) {
        Put put = operation instanceof CompareAndSet swap ? swap.put() : (Put) operation;
        putsByTtl.computeIfAbsent(put.ttlMillis(), ttl -> new LinkedHashMap<>()).put(i, put);
      }
    }
    skipInvalidKeys(removedKeys, node::removeAll);
    putsByTtl.forEach(
        (ttlMillis, puts) -> storeValues(puts, Duration.ofMillis(ttlMillis), results));
    return Arrays.asList(results);
  }

  private Map<String, byte[]> readValues(List<? extends Operation> operations) {
    List<String> keys = new ArrayList<>();
    for (Operation operation : operations) {
      if (operation instanceof Get || operation instanceof CompareAndSet) {
        keys.add(toNodeKey(operation));
      }
    }
    Map<String, byte[]> values = new HashMap<>();
    skipInvalidKeys(keys, batch -> values.putAll(node.getAll(batch)));
    return values;
  }

  private void storeValues(Map<Integer, Put> putsByIndex, Duration timeToLive, Result[] results) {
    Map<String, byte[]> values = new LinkedHashMap<>();
    putsByIndex.values().forEach(put -> values.put(toNodeKey(put), put.value()));
    try {
      node.putAll(values, timeToLive);
    } catch (StoreException | IllegalArgumentException e) {
      if (ServerHealth.isOutage(e)) {
        throw e;
      }
      putsByIndex.forEach(
          (index, put) -> {
            if (values.size() == 1) {
              results[index] = Result.ofRejection(String.valueOf(e.getMessage()));
            } else {
              storeValues(Map.of(index, put), timeToLive, results);
            }
          });
    }
  }

  /** A key that the node rejects as an argument has no value. */
  static void skipInvalidKeys(List<String> keys, Consumer<List<String>> action) {
    try {
      if (!keys.isEmpty()) {
        action.accept(keys);
      }
    } catch (IllegalArgumentException e) {
      if (keys.size() > 1) {
        keys.forEach(key -> skipInvalidKeys(List.of(key), action));
      }
    }
  }

  private static String toNodeKey(Operation operation) {
    return operation.key().concat(KEY_SUFFIX);
  }
}
