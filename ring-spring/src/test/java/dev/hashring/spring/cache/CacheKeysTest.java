package dev.hashring.spring.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.Date;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.cache.interceptor.SimpleKeyGenerator;

class CacheKeysTest {
  static class Base {
    final int id;

    Base(int id) {
      this.id = id;
    }

    @Override
    public String toString() {
      return "the same for all";
    }
  }

  static final class Query extends Base {
    Object filter;

    Query(int id, Object filter) {
      super(id);
      this.filter = filter;
    }
  }

  @Test
  void encodingsAreEqualExactlyWhenSpringKeysAreEqual() {
    Random random = new Random(1);
    Map<String, Object> byEncoding = new HashMap<>();
    Map<Object, String> byKey = new HashMap<>();
    for (int i = 0; i < 20_000; i++) {
      Object key =
          SimpleKeyGenerator.generateKey(
              Stream.generate(() -> RandomValues.generateValue(random, 2))
                  .limit(random.nextInt(3))
                  .toArray());
      String encoding = encode(key);
      assertThat(byEncoding.computeIfAbsent(encoding, absent -> key)).isEqualTo(key);
      assertThat(byKey.computeIfAbsent(key, absent -> encoding)).isEqualTo(encoding);
    }
    assertThat(byEncoding.size()).isGreaterThan(5_000);
  }

  @Test
  void distinguishesArraysObjectsAndUnpairedSurrogatesByContent() {
    Supplier<Stream<Object>> keys =
        () ->
            Stream.of(
                new int[] {1},
                new long[] {1},
                new Integer[] {1},
                new byte[0],
                new String[0],
                new String[] {""},
                new Base(1),
                new Base(2),
                new Query(1, "a"),
                new Query(2, "a"),
                new Query(1, null),
                Optional.empty(),
                Optional.of(1),
                Date.from(Instant.EPOCH),
                java.sql.Timestamp.from(Instant.EPOCH),
                java.sql.Timestamp.from(Instant.ofEpochSecond(0, 1)),
                "\uD83D",
                "\uD83E");
    assertThat(keys.get().map(CacheKeysTest::encode))
        .doesNotHaveDuplicates()
        .allMatch(UTF_8.newEncoder()::canEncode)
        .isEqualTo(keys.get().map(CacheKeysTest::encode).toList());
  }

  @Test
  void encodingIsStableAndIgnoresSetOrderAndImplementation() {
    assertThat(CacheKeys.encodeKey(CacheKeys.encodePrefix("users"), new SimpleKey("ada", 7L)))
        .isEqualTo("users:.SimpleKey(.Object[]('ada',.Long('7')))");
    assertThat(encode(new LinkedHashSet<>(List.of("b", "a"))))
        .isEqualTo(encode(new TreeSet<>(Set.of("a", "b"))));
  }

  @Test
  void noCachePrefixBeginsWithAnother() {
    List<String> prefixes =
        Stream.of("", "a", "ab", "a:", "a:b", ":", "a\\u003a")
            .map(CacheKeys::encodePrefix)
            .toList();
    for (String prefix : prefixes) {
      assertThat(prefixes).filteredOn(other -> other.startsWith(prefix)).hasSize(1);
    }
  }

  @Test
  void rejectsCyclicAndUnreadableKeys() {
    Query cyclic = new Query(1, null);
    cyclic.filter = cyclic;
    Runnable lambda = () -> {};
    for (Object key : List.of(cyclic, lambda, new Object(), Thread.currentThread())) {
      assertThatThrownBy(() -> encode(key)).hasMessageContaining("cannot be in a cache key");
    }
  }

  private static String encode(Object key) {
    return CacheKeys.encodeKey("", key);
  }
}
