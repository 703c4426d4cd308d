package dev.hashring.spring.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.net.URI;
import java.time.DayOfWeek;
import java.util.Date;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;
import org.springframework.http.MediaType;
import org.springframework.util.LinkedMultiValueMap;

/** Keys whose classes define their own equality. */
@SuppressWarnings({"serial", "UnusedVariable", "EqualsGetClass"})
class KeyEqualityTest {
  /** The shape of Lombok's {@code @EqualsAndHashCode}, with a memoized hash code. */
  static class Query {
    private final String text;
    private final transient int tenant;
    private transient int hashCodeCache;

    Query(String text, int tenant) {
      this.text = text;
      this.tenant = tenant;
    }

    String getText() {
      return text;
    }

    boolean canEqual(Object other) {
      return other instanceof Query;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Query query
          && query.canEqual(this)
          && Objects.equals(getText(), query.getText())
          && tenant == query.tenant;
    }

    @Override
    public int hashCode() {
      hashCodeCache = Objects.hash(text, tenant);
      return hashCodeCache;
    }
  }

  static final class InheritingQuery extends Query {
    InheritingQuery() {
      super("", 0);
    }
  }

  static final class WithoutEquals {
    transient int tenant;
  }

  static final class TenantMap extends HashMap<String, String> {
    int tenant;
  }

  record Order(long id, String status) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Order order && id == order.id;
    }

    @Override
    public int hashCode() {
      return Long.hashCode(id);
    }
  }

  record Email(String address) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Email email && address.equalsIgnoreCase(email.address);
    }

    @Override
    public int hashCode() {
      return address.length();
    }
  }

  record Latitude(double degrees) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Latitude latitude && degrees == latitude.degrees;
    }

    @Override
    public int hashCode() {
      return (int) degrees;
    }
  }

  @Test
  @SuppressWarnings("JavaUtilDate")
  void encodingsAreEqualExactlyForEqualKeys() {
    Supplier<Stream<Object>> keys =
        () ->
            Stream.of(
                new Query("a", 1),
                new Query("a", 2),
                new Query("b", 1),
                new Latitude(0),
                new Latitude(1),
                PageRequest.of(0, 10),
                PageRequest.of(1, 10),
                PageRequest.of(0, 10, Sort.by("a")),
                PageRequest.of(0, 10, Sort.by("a").descending()),
                Pageable.unpaged(),
                new SimpleKey(1, DayOfWeek.MONDAY),
                new kotlin.Pair<>(1, 2),
                new kotlin.Pair<>(2, 1),
                kotlin.collections.CollectionsKt.emptyList(),
                List.of(),
                new LinkedMultiValueMap<>(),
                Map.of(),
                new Date(5),
                new java.sql.Date(5),
                0.0,
                -0.0,
                0f,
                URI.create("HTTP://Example.com/%2f"),
                URI.create("http://example.com/%2F"),
                URI.create("http://example.com/A"),
                URI.create("http://example.com/a"),
                URI.create("mailto:a"),
                URI.create("mailto:b"),
                Locale.ROOT,
                Locale.forLanguageTag("und-Latn"),
                Locale.UK);
    Set<Object> memoizedKeys = keys.get().collect(Collectors.toCollection(LinkedHashSet::new));
    for (Object left : memoizedKeys) {
      keys.get()
          .forEach(
              right ->
                  assertThat(encode(left).equals(encode(right)))
                      .as("%s and %s", left, right)
                      .isEqualTo(left.equals(right)));
    }
  }

  static Stream<Arguments> listUndecidableKeys() {
    return Stream.of(
        arguments(new WithoutEquals(), "transient field tenant"),
        arguments(new TenantMap(), "field tenant in addition to its elements"),
        arguments(MediaType.APPLICATION_JSON, "an equals"),
        arguments(new Order(1, "paid"), "ignores the field status"),
        arguments(new Email("a"), "String.equalsIgnoreCase"),
        arguments(new Latitude(-0.0), "-0.0"),
        arguments(new InheritingQuery(), "inherits an equals"),
        arguments(new IdentityHashMap<>(), "by identity"));
  }

  @ParameterizedTest
  @MethodSource("listUndecidableKeys")
  void rejectsKeyWhoseEqualityIsUnknown(Object key, String expectedReason) {
    assertThatThrownBy(() -> encode(new SimpleKey(1, key)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll(key.getClass().getName(), expectedReason, "key = ");
  }

  private static String encode(Object key) {
    return CacheKeys.encodeKey("", key);
  }
}
