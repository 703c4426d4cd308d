package dev.hashring.spring.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.hashring.spring.cache.ValueCorpus.LruMap;
import dev.hashring.spring.cache.ValueCorpus.Money;
import dev.hashring.spring.cache.ValueCorpus.ResultList;
import java.io.File;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import kotlin.Unit;
import org.assertj.core.api.recursive.comparison.RecursiveComparisonConfiguration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.cache.support.NullValue;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;

class BinaryCacheSerializerTest {
  private static final BinaryCacheSerializer SERIALIZER =
      new BinaryCacheSerializer(List.of("dev.hashring.spring"));

  /** Its hash code depends on a field that is read after {@code neighbors}. */
  static final class Vertex {
    Set<Vertex> neighbors = new HashSet<>();
    final String uniqueName;

    Vertex(String uniqueName) {
      this.uniqueName = uniqueName;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Vertex vertex && uniqueName.equals(vertex.uniqueName);
    }

    @Override
    public int hashCode() {
      return uniqueName.hashCode();
    }
  }

  /** Memoizes an identity hash code, which a copy must recompute, as another JVM must for enums. */
  static final class Memoizing {
    final Object token = new Object();
    transient int hashCode;

    @Override
    public boolean equals(Object other) {
      return other instanceof Memoizing memoizing && token == memoizing.token;
    }

    @Override
    public int hashCode() {
      if (hashCode == 0) {
        hashCode = token.hashCode();
      }
      return hashCode;
    }
  }

  record Price(long cents) {
    Price {
      cents *= 100;
    }
  }

  record Box(Object content) {}

  @SuppressWarnings("ClassCanBeStatic")
  final class Inner {
    Object getOuter() {
      return BinaryCacheSerializerTest.this;
    }
  }

  /** Wraps each value, because JUnit would spread an array over the parameters. */
  static Stream<Arguments> listCorpus() {
    return ValueCorpus.listValues().map(value -> arguments(value));
  }

  @ParameterizedTest
  @MethodSource("listCorpus")
  void copyHasSameClassAndFields(Object value) {
    Object copy = copy(value);
    assertThat(copy).hasSameClassAs(value);
    var configuration =
        RecursiveComparisonConfiguration.builder()
            .withStrictTypeChecking(true)
            .withEqualsForType(
                (a, b) -> a.pattern().equals(b.pattern()) && a.flags() == b.flags(), Pattern.class)
            .build();
    assertThat(new Box(copy)).usingRecursiveComparison(configuration).isEqualTo(new Box(value));
    assertThat(SERIALIZER.serialize(copy)).hasSameSizeAs(SERIALIZER.serialize(value));
  }

  @Test
  void randomValuesAreEqualToTheirCopies() {
    Random random = new Random(1);
    for (int i = 0; i < 3_000; i++) {
      Object value = RandomValues.generateValue(random, 3);
      assertThat(copy(value)).isEqualTo(value);
    }
    assertThat(this.<Object>copy(null)).isNull();
  }

  @Test
  void constructorsAndOverridesDoNotRunAgain() {
    assertThat(copy(new Money(5)).cents).isEqualTo(500);
    ResultList list = copy(new ResultList(40));
    assertThat(list.total).isEqualTo(41);
    assertThat(list).containsExactly("from the constructor!");
    ValueCorpus.Account account = copy(new ValueCorpus.Account());
    assertThat(account).extracting("locked", "id", "loginCount").containsExactly(true, 7L, 3);
  }

  @Test
  void collectionsKeepTheirBehavior() {
    LruMap lru = copy(new LruMap(2));
    assertThat(lru.get("b")).isOne();
    lru.put("d", 1);
    assertThat(lru.keySet()).containsExactly("b", "d");
    assertThat(copy(new LinkedHashMap<>(Map.of("a", 1))).get("a")).isOne();

    Map<String, Integer> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER.reversed());
    headers.putAll(Map.of("a", 1, "B", 2));
    Map<String, Integer> unmodifiable = copy(Collections.unmodifiableMap(headers));
    assertThat(unmodifiable.get("A")).isOne();
    assertThat(unmodifiable.keySet()).containsExactly("B", "a");
    assertThatThrownBy(unmodifiable::clear).isInstanceOf(UnsupportedOperationException.class);
  }

  @Test
  void viewsAreCopiedInOrder() {
    TreeMap<Integer, String> map = new TreeMap<>(Map.of(1, "a", 2, "b", 3, "c"));
    assertThat(copy(map.descendingMap()).keySet()).containsExactly(3, 2, 1);
    assertThat(copy(map.entrySet())).containsExactlyElementsOf(map.entrySet());
    assertThat(copy(map.values())).containsExactly("a", "b", "c");
    assertThat(copy(List.of(1, 2, 3).subList(1, 3))).containsExactly(2, 3);
  }

  @Test
  void constantsAndSharedReferencesKeepTheirIdentity() {
    for (Object constant :
        List.of(NullValue.INSTANCE, Unit.INSTANCE, Pageable.unpaged(), Sort.unsorted())) {
      assertThat(copy(List.of(constant, constant))).allMatch(element -> element == constant);
    }
    Money shared = new Money(1);
    List<Money> copy = copy(List.of(shared, shared, new Money(1)));
    assertThat(copy.get(0)).isSameAs(copy.get(1)).isNotSameAs(copy.get(2));
  }

  @Test
  void hashSetsInRandomCyclicGraphsFindTheirElements() {
    Random random = new Random(1);
    for (int round = 0; round < 200; round++) {
      List<Vertex> vertices = IntStream.range(0, 8).mapToObj(i -> new Vertex("v" + i)).toList();
      for (int edge = 0; edge < 16; edge++) {
        vertices.get(random.nextInt(8)).neighbors.add(vertices.get(random.nextInt(8)));
      }
      List<Vertex> copies = copy(vertices);
      for (int i = 0; i < vertices.size(); i++) {
        assertThat(copies.get(i).neighbors.equals(vertices.get(i).neighbors)).isTrue();
        assertThat(copies.get(i).neighbors)
            .allSatisfy(
                neighbor -> assertThat(neighbor).isSameAs(copies.get(copies.indexOf(neighbor))));
      }
    }
  }

  @Test
  void memoizedHashCodeIsRecomputed() {
    Memoizing copy = copy(new HashSet<>(Set.of(new Memoizing()))).iterator().next();
    assertThat(copy.hashCode()).isEqualTo(copy.token.hashCode());
  }

  @Test
  void rejectsInexactValuesWithAdvice() {
    List<Object> content = new ArrayList<>();
    Box cyclicRecord = new Box(content);
    content.add(cyclicRecord);
    Box deep = null;
    for (int i = 0; i < 501; i++) {
      deep = new Box(deep);
    }
    List<Integer> mutableKey = new ArrayList<>(List.of(1));
    Set<Object> corruptSet = new HashSet<>(List.of(mutableKey, List.of(1, 2)));
    mutableKey.add(2);

    assertRejected(new Price(5), "Price changes its arguments", "static factory method");
    assertRejected(cyclicRecord, "a cycle returns to", "ordinary class");
    assertRejected(deep, "more than 500 objects deep");
    assertThat(copy((Box) deep.content())).isNotNull();
    assertRejected(new byte[64 << 20], "64 MiB");
    assertRejected(corruptSet, "loses keys");
    assertRejected(new Inner(), "enclosing instance");
    assertRejected(new TreeSet<>(Comparator.comparing(String::length)), "lambda", "LinkedHashSet");
    assertRejected(new Box(new File("x")), "in the field", "Box.content", "java.io.File");
    assertRejected(new IllegalStateException(), "private state");
  }

  @Test
  void trustingThePackageMakesAClassCacheable() {
    ProblemDetail value = ProblemDetail.forStatus(HttpStatus.GONE);
    assertRejected(value, "ProblemDetail is not trusted", "ring.cache.trusted-packages");
    var trusting = new BinaryCacheSerializer(List.of("org.springframework.http"));
    assertThat(trusting.deserialize(trusting.serialize(value))).isEqualTo(value);
    for (Object untrusted :
        List.of(value, HttpStatus.GONE, ProblemDetail.class, new ProblemDetail[0])) {
      byte[] entry = trusting.serialize(List.of(untrusted));
      assertThatThrownBy(() -> SERIALIZER.deserialize(entry))
          .hasMessageContaining("is not trusted");
    }
  }

  @Test
  void corruptTruncatedAndJsonEntriesAreUnreadable() {
    byte[] entry = SERIALIZER.serialize(new Box(List.of("a", 1L)));
    List<byte[]> invalidEntries = new ArrayList<>();
    for (int i = 0; i < entry.length; i++) {
      invalidEntries.add(Arrays.copyOf(entry, i));
      byte[] flipped = entry.clone();
      flipped[i] ^= 1;
      invalidEntries.add(flipped);
    }
    Stream.of("null", "1", "\"a long string\"", "[\"java.lang.Long\",7]")
        .forEach(json -> invalidEntries.add(json.getBytes(UTF_8)));
    for (byte[] invalid : invalidEntries) {
      assertThatThrownBy(() -> SERIALIZER.deserialize(invalid))
          .hasMessageContaining("another format, or is corrupt");
    }
  }

  @Test
  void declaredLengthBeyondTheEntryIsRejectedBeforeAllocating() {
    for (Object empty : List.of(new Object[0], new long[0], new ArrayList<>())) {
      byte[] entry = SERIALIZER.serialize(empty); // Its last byte is the length.
      ByteBuffer inflated =
          ByteBuffer.allocate(entry.length + 4)
              .put(entry, 0, entry.length - 1)
              .put(new byte[] {-1, -1, -1, -1, 7});
      CRC32C checksum = new CRC32C();
      checksum.update(inflated.array(), 5, inflated.capacity() - 5);
      inflated.putInt(1, (int) checksum.getValue());
      assertThatThrownBy(() -> SERIALIZER.deserialize(inflated.array()))
          .hasMessageMatching(".*(exceeds the entry|underflow).*");
    }
  }

  private static void assertRejected(Object value, String... expectedPhrases) {
    assertThatThrownBy(() -> SERIALIZER.serialize(value))
        .isInstanceOf(UncacheableValueException.class)
        .hasMessageContainingAll(expectedPhrases);
  }

  @SuppressWarnings("unchecked")
  private <T> T copy(T value) {
    return (T) SERIALIZER.deserialize(SERIALIZER.serialize(value));
  }
}
