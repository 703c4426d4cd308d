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
import java.util.List;

/** The entries under a cache's prefix on one node, with the contract of {@link CacheNode}. */
interface EntryStore {
  /** Starts the keys of the cache's own records. */
  String METADATA_PREFIX = "__ring__:";

  PreparedCall<List<Result>> prepare(List<? extends Operation> operations);

  default List<Result> execute(List<? extends Operation> operations) {
    return prepare(operations).complete();
  }

  default Result execute(Operation operation) {
    return execute(List.of(operation)).get(0);
  }

  /** Returns the entries of {@code node} under {@code prefix}. */
  static EntryStore of(Node node, String prefix) {
    EntryStore store =
        node instanceof CacheNode cacheNode ? cacheNode::prepare : new LockingEntryStore(node);
    return prefix.isEmpty()
        ? store
        : operations ->
            store.prepare(
                operations.stream().map(operation -> addPrefix(prefix, operation)).toList());
  }

  /** Returns the key of a user's entry, which equals no record's key under any prefix. */
  static String toEntryKey(String key) {
    return key.contains(METADATA_PREFIX) ? METADATA_PREFIX + "key:" + key + ":" : key;
  }

  private static Operation addPrefix(String prefix, Operation operation) {
    String key = prefix.concat(operation.key());
    if (operation instanceof CompareAndSet swap) {
      return new CompareAndSet(swap.expected(), (Put) addPrefix(prefix, swap.put()));
    } else if (operation instanceof Put put) {
      return new Put(key, put.value(), put.ttlMillis(), put.isMetadata());
    }
    return operation instanceof Get ? new Get(key) : new Remove(key);
  }
}
