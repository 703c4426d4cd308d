package dev.hashring.spring.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.time.DayOfWeek;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Currency;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonCacheSerializerTest {
  private static final JsonCacheSerializer JSON =
      new JsonCacheSerializer(List.of("dev.hashring.spring.cache"));

  interface Shape {}

  record Square(int side) implements Shape {}

  record Box<T>(T content) {}

  @JsonInclude(JsonInclude.Include.NON_NULL)
  record Drawing(
      String title,
      Shape first,
      List<Shape> shapes,
      List<Square> squares,
      Map<Long, Box<Long>> boxes,
      Map<Square, String> labels,
      Optional<Shape> best,
      Optional<String> note,
      EnumSet<DayOfWeek> days,
      Number size,
      @JsonIgnore String draft) {}

  static class Account {
    private String name;
    private final List<Long> orders = new ArrayList<>();

    public boolean isNew() {
      return orders.isEmpty() && name == null;
    }
  }

  static final class Money {
    private final long cents;

    public Money(long cents) {
      this.cents = cents;
    }

    public long cents() {
      return cents;
    }
  }

  @Test
  void randomValuesAreEqualToTheirCopies() {
    Random random = new Random(1);
    for (int i = 0; i < 3_000; i++) {
      Object value = RandomValues.generateValue(random, 3);
      assertThat(copyValue(value)).isEqualTo(value);
    }
  }

  @Test
  void applicationClassesKeepTheirTypes() {
    Square square = new Square(2);
    Account account = new Account();
    account.name = "Ada";
    account.orders.add(7L);
    Drawing drawing =
        new Drawing(
            null,
            square,
            List.of(square),
            List.of(square),
            Map.of(1L, new Box<>(2L)),
            Map.of(square, "x"),
            Optional.of(square),
            Optional.empty(),
            EnumSet.of(DayOfWeek.MONDAY),
            3L,
            null);
    for (Object value :
        List.of(
            drawing,
            account,
            new Money(5),
            new Box<>(List.of(1L)),
            new Square[] {square},
            new long[] {1},
            new byte[] {1},
            new Object[] {1L, square},
            EnumSet.of(DayOfWeek.MONDAY),
            new EnumMap<>(Map.of(DayOfWeek.MONDAY, square)),
            new TreeMap<>(Map.of(10L, 1, 9L, 2)),
            new ConcurrentHashMap<>(Map.of("a", square)),
            Date.from(Instant.ofEpochMilli(1)),
            Locale.UK,
            Currency.getInstance("EUR"))) {
      assertThat(copyValue(value))
          .hasSameClassAs(value)
          .usingRecursiveComparison()
          .isEqualTo(value);
    }
    assertThat(copyValue(null)).isNull();
    assertThat(copyValue(List.of(Optional.of(1L)))).isEqualTo(List.of(Optional.of(1L)));
    assertThat(copyValue(new HashMap<>(Map.of(1, 2)).keySet())).isEqualTo(Set.of(1));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "['java.io.File','x']",
        "['java.lang.Class','java.lang.String']",
        "['[Ljava.io.File;',['x']]",
        "['java.util.ArrayList',[['java.io.File','x']]]",
        "['java.util.ArrayList<java.io.File>',['x']]",
        "['java.util.HashMap',{'@[\\'java.io.File\\',\\'x\\']':1}]",
        "['dev.hashring.spring.cachet.Other',{}]"
      })
  void rejectsEntryWithUntrustedClass(String entry) {
    assertThatThrownBy(() -> JSON.deserialize(entry.replace('\'', '"').getBytes(UTF_8)))
        .hasMessageContaining("is not trusted");
  }

  @Test
  void rejectsCollectionWithComparator() {
    assertThatThrownBy(() -> JSON.serialize(new TreeSet<String>(Comparator.reverseOrder())))
        .hasMessageContaining("comparator");
  }

  private static Object copyValue(Object value) {
    return JSON.deserialize(JSON.serialize(value));
  }
}
