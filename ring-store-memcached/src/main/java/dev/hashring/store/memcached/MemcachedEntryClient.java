package dev.hashring.store.memcached;

import dev.hashring.api.CacheNode;
import dev.hashring.api.CacheNode.CompareAndSet;
import dev.hashring.api.CacheNode.Get;
import dev.hashring.api.CacheNode.Operation;
import dev.hashring.api.CacheNode.Put;
import dev.hashring.api.CacheNode.Remove;
import dev.hashring.api.CacheNode.Result;
import dev.hashring.api.PreparedCall;
import dev.hashring.api.StoreException;
import dev.hashring.store.memcached.MemcachedRequest.Item;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;

/**
 * Implements {@link CacheNode} with one item for each entry. A compare-and-set is an {@code add},
 * or a {@code gets} and then a {@code cas}. Thread-safe.
 */
final class MemcachedEntryClient {
  private final String nodeName;
  private final MemcachedKeyCodec keyCodec;
  private final MemcachedClient client;
  private final ItemSizeLimit sizeLimit;

  MemcachedEntryClient(
      String nodeName,
      MemcachedKeyCodec keyCodec,
      MemcachedClient client,
      ItemSizeLimit sizeLimit) {
    this.nodeName = nodeName;
    this.keyCodec = keyCodec;
    this.client = client;
    this.sizeLimit = sizeLimit;
  }

  /** Prepares {@code operations} as one request, which a second follows if it needs a cas. */
  PreparedCall<List<Result>> prepareBatch(List<? extends Operation> operations) {
    Result[] results = new Result[operations.size()];
    MemcachedRequest request = new MemcachedRequest();
    for (int i = 0; i < results.length; i++) {
      Operation operation = operations.get(i);
      Operation write = operation instanceof CompareAndSet swap ? swap.put() : operation;
      if (write instanceof Put put && !sizeLimit.allows(put.value())) {
        results[i] = toResult(WriteStatus.TOO_LARGE);
      } else {
        addCommand(request, operation);
      }
    }
    PreparedCall<List<Result>> call =
        client
            .prepareCall(request)
            .map(
                replies -> {
                  sendCas(
                      storeResults(operations, replies, request.writes.size(), results), results);
                  return Arrays.asList(results);
                });
    // Calls that are sent early complete one after another, and so would their second round trips.
    return request.needsCasValues ? () -> call.complete() : call;
  }

  private void addCommand(MemcachedRequest request, Operation operation) {
    byte[] itemKey = keyCodec.encodeEntryKey(operation.key());
    if (startsWithRead(operation)) {
      request.addGet(itemKey);
      request.needsCasValues |= operation instanceof CompareAndSet;
    } else if (operation instanceof Put put) {
      request.addSet(itemKey, put.value(), put.ttlMillis());
    } else if (operation instanceof CompareAndSet swap) {
      request.addSetIfAbsent(itemKey, swap.put().value(), swap.put().ttlMillis());
    } else {
      request.addDelete(itemKey);
    }
  }

  /** Stores the results that are final, and returns the {@code cas} commands that must follow. */
  private MemcachedRequest storeResults(
      List<? extends Operation> operations, List<?> replies, int writeCount, Result[] results) {
    MemcachedRequest casRequest = new MemcachedRequest();
    int writeIndex = 0;
    int readIndex = writeCount;
    for (int i = 0; i < results.length; i++) {
      if (results[i] != null) {
        continue;
      }
      Operation operation = operations.get(i);
      Object reply = replies.get(startsWithRead(operation) ? readIndex++ : writeIndex++);
      if (reply instanceof WriteStatus status) {
        results[i] = operation instanceof Remove ? Result.APPLIED : toResult(status);
      } else if (!(operation instanceof CompareAndSet swap)) {
        results[i] = Result.ofValue(reply instanceof Item item ? item.data() : null);
      } else if (reply instanceof Item item && Arrays.equals(item.data(), swap.expected())) {
        addCas(casRequest, swap.put(), item.casValue());
      } else {
        results[i] = Result.MISMATCH;
      }
    }
    return casRequest;
  }

  private void addCas(MemcachedRequest request, Put put, long casValue) {
    if (casValue == 0) {
      throw new StoreException(
          "node \"" + nodeName + "\" has CAS disabled; start memcached without -C");
    }
    request.addCas(keyCodec.encodeEntryKey(put.key()), put.value(), put.ttlMillis(), casValue);
  }

  /** The replies to {@code casRequest} are the results that are still missing, in order. */
  private void sendCas(MemcachedRequest casRequest, Result[] results) {
    if (casRequest.isWrite()) {
      Iterator<?> statuses = client.sendRequest(casRequest).iterator();
      Arrays.setAll(
          results, i -> results[i] != null ? results[i] : toResult((WriteStatus) statuses.next()));
    }
  }

  private static boolean startsWithRead(Operation operation) {
    return operation instanceof Get
        || (operation instanceof CompareAndSet swap && swap.expected() != null);
  }

  private static Result toResult(WriteStatus status) {
    if (status.rejection != null) {
      return Result.ofRejection(status.rejection);
    }
    return status == WriteStatus.APPLIED ? Result.APPLIED : Result.MISMATCH;
  }
}
