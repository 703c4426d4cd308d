package dev.hashring.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.hashring.bench.BenchmarkCases.BenchmarkCase;
import dev.hashring.core.ConsistentHash;
import io.grpc.Metadata;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import net.spy.memcached.ArrayModNodeLocator;
import net.spy.memcached.DefaultHashAlgorithm;

/**
 * The cases for the {@code ring-hash} and {@code memcached-array} circles, and their baselines. A
 * case whose name ends in {@code uncached} creates each key's string anew, because a string caches
 * its hash code.
 */
final class CompatBenchmarkCases {
  private static final Hasher64 XXH64 = Hashing.xxh64();
  private static final Metadata.Key<String> KEY_HEADER =
      Metadata.Key.of("x-key", Metadata.ASCII_STRING_MARSHALLER);

  private CompatBenchmarkCases() {}

  static BenchmarkCase createCase(String name, SyntheticCluster cluster, String[] keys) {
    ConsistentHash<String> ring =
        cluster.createRingBuilder().circle(name.substring(0, name.indexOf(':'))).build();
    ArrayModNodeLocator locator =
        new ArrayModNodeLocator(
            cluster.createSpymemcachedNodes(), DefaultHashAlgorithm.NATIVE_HASH);
    byte[][] encoded = Arrays.stream(keys).map(key -> key.getBytes(UTF_8)).toArray(byte[][]::new);
    return switch (name) {
      case "ring-hash:lookup", "memcached-array:lookup" -> createLookups(keys, ring::locate);
      case "ring-hash:header lookup" ->
          createLookups(
              Arrays.stream(keys).map(CompatBenchmarkCases::createHeaders).toArray(Metadata[]::new),
              headers -> ring.locate(requireNonNull(headers.get(KEY_HEADER))));
      case "ring-hash:hash" ->
          createHashing(keys, key -> XXH64.hashBytesToLong(key.getBytes(UTF_8)));
      case "memcached-array:spymemcached" -> createLookups(keys, locator::getPrimary);
      case "memcached-array:hash" -> createHashing(keys, String::hashCode);
      case "memcached-array:lookup uncached" ->
          createLookups(encoded, key -> ring.locate(new String(key, ISO_8859_1)));
      case "memcached-array:spymemcached uncached" ->
          createLookups(encoded, key -> locator.getPrimary(new String(key, ISO_8859_1)));
      case "memcached-array:hash uncached" ->
          createHashing(encoded, key -> new String(key, ISO_8859_1).hashCode());
      default -> throw new IllegalArgumentException("unknown benchmark case: " + name);
    };
  }

  private static Metadata createHeaders(String key) {
    Metadata headers = new Metadata();
    headers.put(KEY_HEADER, key);
    return headers;
  }

  private static <K> BenchmarkCase createLookups(K[] keys, Function<K, Object> lookup) {
    return blackhole -> {
      for (K key : keys) {
        blackhole.consume(lookup.apply(key));
      }
    };
  }

  private static <K> BenchmarkCase createHashing(K[] keys, ToLongFunction<K> hash) {
    return blackhole -> {
      for (K key : keys) {
        blackhole.consume(hash.applyAsLong(key));
      }
    };
  }
}
