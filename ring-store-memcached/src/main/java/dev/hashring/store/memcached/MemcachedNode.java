package dev.hashring.store.memcached;

import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.CacheNode;
import dev.hashring.api.Node;
import dev.hashring.api.PreparedCall;
import dev.hashring.api.StoreException;
import dev.hashring.api.internal.Batches;
import dev.hashring.api.internal.transport.BatchedCalls;
import dev.hashring.store.memcached.MemcachedRequest.Item;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A node that stores its keys under one prefix on a memcached server, which may evict any of them.
 *
 * <p>TTLs are rounded up to whole seconds, and the server may expire an item up to a second early.
 * An item with nonzero flags is treated as absent: another client compressed or serialized it in
 * its own format.
 */
final class MemcachedNode implements CacheNode {
  /** Bounds the requests that one bulk call pipelines ahead of other threads' calls. */
  private static final int MAX_BATCH_SIZE = 256;

  private final String name;
  private final MemcachedKeyCodec keyCodec;
  private final MemcachedClient client;
  private final MemcachedInspector inspector;
  private final ItemSizeLimit sizeLimit;
  private final MemcachedEntryClient entryClient;

  MemcachedNode(String name, MemcachedSettings settings) {
    this.name = name;
    keyCodec = settings.keyCodec;
    client = new MemcachedClient(name, settings);
    inspector = new MemcachedInspector(name, client);
    sizeLimit = new ItemSizeLimit(inspector);
    entryClient = new MemcachedEntryClient(name, keyCodec, client, sizeLimit);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public byte @Nullable [] get(String key) {
    return getAll(List.of(key)).get(key);
  }

  @Override
  public Map<String, byte[]> getAll(Collection<String> keys) {
    Map<String, byte[]> values = new LinkedHashMap<>();
    for (Iterator<String> remaining = keys.iterator(); remaining.hasNext(); ) {
      List<String> batch = Batches.takeNext(remaining, MAX_BATCH_SIZE);
      List<byte[]> itemKeys = batch.stream().map(keyCodec::encodeKey).toList();
      List<byte @Nullable []> items = fetchItems(itemKeys);
      for (int i = 0; i < batch.size(); i++) {
        byte[] item = items.get(i);
        byte[] value = item == null ? null : MemcachedKeyCodec.decodeValue(itemKeys.get(i), item);
        if (value != null) {
          values.put(batch.get(i), value);
        }
      }
    }
    return values;
  }

  @Override
  public void put(String key, byte[] value) {
    storeAll(Map.of(key, value), MemcachedRequest.NO_TTL);
  }

  @Override
  public void put(String key, byte[] value, Duration timeToLive) {
    putAll(Map.of(key, value), timeToLive);
  }

  @Override
  public void putAll(Map<String, byte[]> values, Duration timeToLive) {
    storeAll(values, Node.millisToLive(timeToLive));
  }

  @Override
  public boolean canExpire() {
    return true;
  }

  @Override
  public Optional<Instant> expiry(String key) {
    return inspector.fetchExpiry(keyCodec.encodeKey(key));
  }

  @Override
  public boolean remove(String key) {
    return removeAll(List.of(key)) > 0;
  }

  @Override
  public int removeAll(Collection<String> keys) {
    return deleteAll(keys.iterator());
  }

  @Override
  public Stream<String> keys() {
    return listKeys("");
  }

  @Override
  public void clear(String keyPrefix) {
    try (Stream<String> keys = listKeys(keyPrefix)) {
      deleteAll(keys.iterator());
    }
  }

  @Override
  public List<Result> execute(List<? extends Operation> operations) {
    return prepare(operations).complete();
  }

  @Override
  public PreparedCall<List<Result>> prepare(List<? extends Operation> operations) {
    return BatchedCalls.prepareCall(operations, MAX_BATCH_SIZE, entryClient::prepareBatch);
  }

  @Override
  public void close() {
    client.close();
  }

  @Override
  public String toString() {
    return name;
  }

  private Stream<String> listKeys(String keyPrefix) {
    return inspector
        .listItemKeys(keyCodec.encodePrefix(keyPrefix))
        .map(
            itemKey ->
                keyCodec.decodeKey(
                    itemKey,
                    MemcachedKeyCodec.hasDigest(itemKey)
                        ? fetchItems(List.of(itemKey)).get(0)
                        : null))
        .filter(Objects::nonNull)
        .filter(key -> key.startsWith(keyPrefix));
  }

  private List<byte @Nullable []> fetchItems(List<byte[]> itemKeys) {
    MemcachedRequest request = new MemcachedRequest();
    itemKeys.forEach(request::addGet);
    List<byte @Nullable []> items = new ArrayList<>(itemKeys.size());
    for (Object reply : client.sendRequest(request)) {
      items.add(reply instanceof Item item && !item.hasFlags() ? item.data() : null);
    }
    return items;
  }

  private void storeAll(Map<String, byte[]> values, long ttlMillis) {
    Batches.forEach(
        values.entrySet().iterator(),
        MAX_BATCH_SIZE,
        batch -> {
          MemcachedRequest request = new MemcachedRequest();
          batch.forEach(entry -> addSet(request, entry.getKey(), entry.getValue(), ttlMillis));
          client.sendRequest(request).forEach(status -> requireApplied((WriteStatus) status));
        });
  }

  private int deleteAll(Iterator<String> keys) {
    int removedCount = 0;
    while (keys.hasNext()) {
      MemcachedRequest request = new MemcachedRequest();
      Batches.takeNext(keys, MAX_BATCH_SIZE)
          .forEach(key -> request.addDelete(keyCodec.encodeKey(key)));
      removedCount += Collections.frequency(client.sendRequest(request), WriteStatus.APPLIED);
    }
    return removedCount;
  }

  private void addSet(MemcachedRequest request, String key, byte[] value, long ttlMillis) {
    byte[] itemKey = keyCodec.encodeKey(key);
    byte[] item = MemcachedKeyCodec.encodeItem(itemKey, key, value);
    if (!sizeLimit.allows(item)) {
      throw createRejectionException(WriteStatus.TOO_LARGE);
    }
    request.addSet(itemKey, item, ttlMillis);
  }

  private void requireApplied(WriteStatus status) {
    if (status != WriteStatus.APPLIED) {
      throw createRejectionException(status);
    }
  }

  private StoreException createRejectionException(WriteStatus status) {
    return new StoreException(
        "node \""
            + name
            + "\" rejected a value: "
            + requireNonNullElse(status.rejection, "NOT_STORED"));
  }
}
