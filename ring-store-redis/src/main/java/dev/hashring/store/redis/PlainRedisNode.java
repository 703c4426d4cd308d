package dev.hashring.store.redis;

import static redis.clients.jedis.Protocol.Command.DEL;
import static redis.clients.jedis.Protocol.Command.EXISTS;
import static redis.clients.jedis.Protocol.Command.GET;
import static redis.clients.jedis.Protocol.Command.MGET;
import static redis.clients.jedis.Protocol.Command.PEXPIRETIME;
import static redis.clients.jedis.Protocol.Command.SET;
import static redis.clients.jedis.Protocol.Command.UNLINK;

import dev.hashring.api.CacheNode;
import dev.hashring.api.CacheNode.Operation;
import dev.hashring.api.CacheNode.Result;
import dev.hashring.api.Node;
import dev.hashring.api.PreparedCall;
import dev.hashring.api.internal.Batches;
import dev.hashring.api.internal.transport.BatchedCalls;
import dev.hashring.store.redis.transport.RedisCommand;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Implements {@link CacheNode} on one standalone server. Each value is a Redis string. */
class PlainRedisNode implements CacheNode {
  /** The maximum keys per round trip. Lua's {@code unpack} takes fewer than 8,000 values. */
  static final int MAX_BATCH_SIZE = 2000;

  final RedisKeyCodec keyCodec;
  final RedisServerClient client;
  final ServerInspector inspector;

  private final CacheEntryClient entryClient;
  private final String name;

  PlainRedisNode(String name, RedisSettings settings) {
    this.name = name;
    keyCodec = new RedisKeyCodec(settings.prefix);
    client = new RedisServerClient(name, settings);
    entryClient = new CacheEntryClient(client, settings.prefix);
    inspector = new ServerInspector(client, keyCodec, settings.transport.database());
  }

  static byte[] requireValidSize(byte[] value) {
    if (value.length > ServerInspector.MAX_VALUE_BYTES) {
      throw new IllegalArgumentException(
          "value has " + value.length + " bytes, but Redis allows at most 512 MB");
    }
    return value;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void put(String key, byte[] value) {
    client.write(createSet(key, value));
  }

  @Override
  public void put(String key, byte[] value, Duration timeToLive) {
    client.write(createSet(key, value).add("PX").add(Node.millisToLive(timeToLive)));
  }

  @Override
  public void putAll(Map<String, byte[]> values, Duration timeToLive) {
    long ttlMillis = Node.millisToLive(timeToLive);
    List<RedisCommand> commands = new ArrayList<>(values.size());
    values.forEach((key, value) -> commands.add(createSet(key, value).add("PX").add(ttlMillis)));
    Batches.forEach(commands.iterator(), MAX_BATCH_SIZE, client::writeAll);
  }

  @Override
  public byte @Nullable [] get(String key) {
    return (byte[]) client.read(RedisCommand.of(GET).add(keyCodec.encode(key)));
  }

  @Override
  public Map<String, byte[]> getAll(Collection<String> keys) {
    Map<String, byte[]> values = new LinkedHashMap<>();
    Batches.forEach(
        keys.iterator(),
        MAX_BATCH_SIZE,
        batch -> {
          List<?> replies =
              RedisReplies.asList(client.read(RedisCommand.of(MGET).addAll(encodeAll(batch))));
          for (int i = 0; i < batch.size(); i++) {
            if (replies.get(i) instanceof byte[] value) {
              values.put(batch.get(i), value);
            }
          }
        });
    return values;
  }

  @Override
  public boolean has(String key) {
    return RedisReplies.asLong(client.read(RedisCommand.of(EXISTS).add(keyCodec.encode(key)))) > 0;
  }

  @Override
  public boolean canExpire() {
    return true;
  }

  @Override
  public Optional<Instant> expiry(String key) {
    long deadline =
        RedisReplies.asLong(client.read(RedisCommand.of(PEXPIRETIME).add(keyCodec.encode(key))));
    return deadline < 0 ? Optional.empty() : Optional.of(Instant.ofEpochMilli(deadline));
  }

  @Override
  public boolean remove(String key) {
    return RedisReplies.asLong(client.write(RedisCommand.of(DEL).add(keyCodec.encode(key)))) > 0;
  }

  @Override
  public int removeAll(Collection<String> keys) {
    List<RedisCommand> commands = new ArrayList<>();
    Batches.forEach(
        encodeAll(keys).iterator(),
        MAX_BATCH_SIZE,
        batch -> commands.add(RedisCommand.of(DEL).addAll(batch)));
    return commands.stream()
        .mapToInt(batch -> (int) RedisReplies.asLong(client.write(batch)))
        .sum();
  }

  /** Throws if any store on this server has keys under this node's prefix. */
  @Override
  public void clear(String keyPrefix) {
    inspector
        .findEnclosingStore()
        .or(
            () ->
                KeyScanSpliterator.scanKeys(client, keyCodec.createFencePattern())
                    .map(
                        fenceKey ->
                            ServerInspector.describeStore(RedisKeyCodec.extractPrefix(fenceKey)))
                    .findFirst())
        .ifPresent(
            store -> {
              throw client.errors.createException(
                  "also holds " + store + ", whose keys must not be deleted",
                  "Choose another \"prefix\"");
            });
    Batches.forEach(
        KeyScanSpliterator.scanKeys(client, keyCodec.createPrefixPattern(keyPrefix)).iterator(),
        MAX_BATCH_SIZE,
        batch -> client.read(RedisCommand.of(UNLINK).addAll(batch)));
  }

  @Override
  public Stream<String> keys() {
    return KeyScanSpliterator.scanKeys(client, keyCodec.createPrefixPattern(""))
        .map(storedKey -> keyCodec.decode(storedKey, (key, reason) -> {}))
        .filter(Objects::nonNull);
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
  public String serverRun() {
    return client.transport.getRunId();
  }

  @Override
  public void close() {
    client.transport.close();
  }

  private RedisCommand createSet(String key, byte[] value) {
    return RedisCommand.of(SET).add(keyCodec.encode(key)).add(requireValidSize(value));
  }

  private List<byte[]> encodeAll(Collection<String> keys) {
    return keys.stream().map(keyCodec::encode).toList();
  }
}
