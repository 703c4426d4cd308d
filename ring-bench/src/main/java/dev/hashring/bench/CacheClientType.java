package dev.hashring.bench;

import static dev.hashring.bench.CacheClient.TIMEOUT_MILLIS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import com.spotify.folsom.MemcacheClient;
import com.spotify.folsom.MemcacheClientBuilder;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.cache.CacheStatus;
import dev.hashring.core.cache.RingCache;
import dev.hashring.core.config.RingConfig;
import dev.hashring.servers.LocalServer;
import io.lettuce.core.KeyValue;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import net.rubyeye.xmemcached.MemcachedClient;
import net.rubyeye.xmemcached.XMemcachedClientBuilder;
import net.rubyeye.xmemcached.impl.KetamaMemcachedSessionLocator;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.params.SetParams;

/**
 * The benchmarked clients. The memcached peers use their own consistent hashing, and the Redis
 * peers are sharded by Ring's. All but Jedis have the same timeout, and otherwise their defaults.
 */
enum CacheClientType {
  RING("Ring"),
  JEDIS("Jedis"),
  LETTUCE("Lettuce"),
  XMEMCACHED("xmemcached"),
  FOLSOM("folsom");

  final String label;

  CacheClientType(String label) {
    this.label = label;
  }

  CacheClient openClient(RingConfig config) {
    try {
      return switch (this) {
        case RING -> new RingAdapter(RingCache.open(config));
        case JEDIS ->
            new JedisAdapter(
                config.ring(member -> RedisClient.create(URI.create(member.address()))));
        case LETTUCE -> new LettuceAdapter(config.ring(member -> member.address()));
        case XMEMCACHED -> XmemcachedAdapter.open(listPorts(config));
        case FOLSOM -> FolsomAdapter.open(listPorts(config));
      };
    } catch (IOException | InterruptedException | TimeoutException e) {
      throw new IllegalStateException("cannot open " + label, e);
    }
  }

  private static List<Integer> listPorts(RingConfig config) {
    return config.ring().members().stream()
        .map(member -> URI.create(member.address()).getPort())
        .toList();
  }

  record RingAdapter(RingCache cache) implements CacheClient {
    @Override
    public byte @Nullable [] get(String key) {
      return cache.get(key);
    }

    @Override
    public Map<String, byte[]> getAll(List<String> keys) {
      return cache.getAll(keys);
    }

    @Override
    public byte @Nullable [] getOrLoad(String key, Function<String, byte[]> loader) {
      return cache.get(key, loader);
    }

    @Override
    public Map<String, byte[]> getOrLoadAll(List<String> keys, Function<String, byte[]> loader) {
      return cache.getAll(keys, missing -> missing.stream().collect(toMap(key -> key, loader)));
    }

    @Override
    public void put(String key, byte[] value) {
      cache.put(key, value);
    }

    @Override
    public void remove(String key) {
      cache.remove(key);
    }

    @Override
    public void clearPrefix(String prefix, List<String> keys) {
      cache.clear(prefix);
    }

    @Override
    public boolean hasPendingInvalidations() {
      return cache.stats().owedRemovals() > 0;
    }

    @Override
    public boolean isStable() {
      CacheStatus status = cache.status();
      return status.topologies().size() == 1
          && status.topologies().get(0).configuration().downNodes().isEmpty()
          && status.configurations().equals(List.of(status.topologies().get(0).configuration()))
          && status.unreachableNodes().isEmpty()
          && !hasPendingInvalidations();
    }

    @Override
    public void close() {
      cache.close();
    }
  }

  private record JedisAdapter(ConsistentHash<RedisClient> ring) implements CacheClient {
    @Override
    public byte @Nullable [] get(String key) {
      return ring.locate(key).get(key.getBytes(UTF_8));
    }

    @Override
    public Map<String, byte[]> getAll(List<String> keys) {
      Map<String, byte[]> values = new HashMap<>();
      keys.stream()
          .collect(groupingBy(ring::locate))
          .forEach(
              (client, shardKeys) -> {
                List<byte[]> found =
                    client.mget(
                        shardKeys.stream().map(key -> key.getBytes(UTF_8)).toArray(byte[][]::new));
                for (int i = 0; i < found.size(); i++) {
                  if (found.get(i) != null) {
                    values.put(shardKeys.get(i), found.get(i));
                  }
                }
              });
      return values;
    }

    @Override
    public void put(String key, byte[] value) {
      ring.locate(key).set(key.getBytes(UTF_8), value, SetParams.setParams().ex(TTL_SECONDS));
    }

    @Override
    public void remove(String key) {
      ring.locate(key).del(key);
    }

    @Override
    public void close() {
      ring.values().forEach(RedisClient::close);
    }
  }

  /** Connects on first use, so that it opens while a server is down. */
  private static final class LettuceAdapter implements CacheClient {
    private final io.lettuce.core.RedisClient client = io.lettuce.core.RedisClient.create();
    private final Map<String, StatefulRedisConnection<String, byte[]>> connections =
        new ConcurrentHashMap<>();
    private final ConsistentHash<String> addresses;

    LettuceAdapter(ConsistentHash<String> addresses) {
      this.addresses = addresses;
    }

    @Override
    public byte @Nullable [] get(String key) {
      return getConnection(key).sync().get(key);
    }

    @Override
    public Map<String, byte[]> getAll(List<String> keys) throws Exception {
      List<RedisFuture<List<KeyValue<String, byte[]>>>> replies = new ArrayList<>();
      keys.stream()
          .collect(groupingBy(this::getConnection))
          .forEach(
              (connection, shardKeys) ->
                  replies.add(connection.async().mget(shardKeys.toArray(String[]::new))));
      Map<String, byte[]> values = new HashMap<>();
      for (RedisFuture<List<KeyValue<String, byte[]>>> reply : replies) {
        for (KeyValue<String, byte[]> entry : reply.get(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)) {
          entry.ifHasValue(value -> values.put(entry.getKey(), value));
        }
      }
      return values;
    }

    @Override
    public void put(String key, byte[] value) {
      getConnection(key).sync().set(key, value, io.lettuce.core.SetArgs.Builder.ex(TTL_SECONDS));
    }

    @Override
    public void remove(String key) {
      getConnection(key).sync().del(key);
    }

    @Override
    public void close() {
      client.shutdown();
    }

    private StatefulRedisConnection<String, byte[]> getConnection(String key) {
      return connections.computeIfAbsent(addresses.locate(key), this::openConnection);
    }

    private StatefulRedisConnection<String, byte[]> openConnection(String address) {
      StatefulRedisConnection<String, byte[]> connection =
          client.connect(
              RedisCodec.of(StringCodec.UTF8, ByteArrayCodec.INSTANCE), RedisURI.create(address));
      connection.setTimeout(Duration.ofMillis(TIMEOUT_MILLIS));
      return connection;
    }
  }

  private record XmemcachedAdapter(MemcachedClient client) implements CacheClient {
    static XmemcachedAdapter open(List<Integer> ports) throws IOException {
      XMemcachedClientBuilder builder =
          new XMemcachedClientBuilder(
              ports.stream()
                  .map(port -> new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
                  .toList());
      builder.setSessionLocator(new KetamaMemcachedSessionLocator());
      builder.setOpTimeout(TIMEOUT_MILLIS);
      return new XmemcachedAdapter(builder.build());
    }

    @Override
    public byte @Nullable [] get(String key) throws Exception {
      return client.get(key);
    }

    @Override
    public Map<String, byte[]> getAll(List<String> keys) throws Exception {
      return client.get(keys);
    }

    @Override
    public void put(String key, byte[] value) throws Exception {
      if (!client.set(key, TTL_SECONDS, value)) {
        throw new IllegalStateException("set failed for key " + key);
      }
    }

    @Override
    public void remove(String key) throws Exception {
      client.delete(key);
    }

    @Override
    public void close() {
      try {
        client.shutdown();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private record FolsomAdapter(MemcacheClient<byte[]> client) implements CacheClient {
    static FolsomAdapter open(List<Integer> ports) throws InterruptedException, TimeoutException {
      MemcacheClientBuilder<byte[]> builder =
          MemcacheClientBuilder.newByteArrayClient()
              .withConnectionTimeoutMillis(TIMEOUT_MILLIS)
              // Callers block on the result, so a reply executor would only add a thread handoff.
              .withReplyExecutor(null);
      ports.forEach(port -> builder.withAddress(LocalServer.HOST, port));
      MemcacheClient<byte[]> client = builder.connectAscii();
      client.awaitFullyConnected(30, TimeUnit.SECONDS);
      return new FolsomAdapter(client);
    }

    @Override
    public byte @Nullable [] get(String key) throws Exception {
      return client.get(key).toCompletableFuture().get();
    }

    @Override
    public Map<String, byte[]> getAll(List<String> keys) throws Exception {
      return client.getAsMap(keys).toCompletableFuture().get();
    }

    @Override
    public void put(String key, byte[] value) throws Exception {
      client.set(key, value, TTL_SECONDS).toCompletableFuture().get();
    }

    @Override
    public void remove(String key) throws Exception {
      client.delete(key).toCompletableFuture().get();
    }

    @Override
    public void close() {
      client.shutdown();
    }
  }
}
