package dev.hashring.spring.cache;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Generates nested values from a few leaves whose encodings are easily confused. */
final class RandomValues {
  private static final List<Object> LEAVES =
      List.of(
          "",
          "1",
          "null",
          "a",
          "a','a",
          "a,a",
          "'",
          "\\",
          "\\u0027",
          "@1",
          "[a]",
          "\uD83D\uDE00",
          ".Long('1')",
          1,
          1L,
          (short) 1,
          (byte) 1,
          1.0,
          1f,
          Double.NaN,
          '1',
          true,
          "true",
          BigInteger.ONE,
          new BigDecimal("1.0"),
          new BigDecimal("1.00"),
          new UUID(0, 1),
          new UUID(0, 1).toString(),
          Instant.ofEpochSecond(1, 1),
          LocalDate.EPOCH,
          "1970-01-01",
          Duration.ofNanos(1),
          OffsetDateTime.parse("2020-01-01T00:00+02:00"),
          ZonedDateTime.parse("2020-01-01T00:00+01:00[Europe/Paris]"),
          ZoneId.of("Europe/Paris"),
          DayOfWeek.MONDAY,
          "MONDAY",
          Suit.HEARTS,
          Suit.SPADES,
          URI.create("a"));

  enum Suit {
    HEARTS,
    SPADES {}
  }

  record Pair(Object left, Object right) {}

  record OtherPair(Object left, Object right) {}

  private RandomValues() {}

  static Object generateValue(Random random, int depth) {
    Supplier<Object> child = () -> generateValue(random, depth - 1);
    return switch (depth == 0 ? -1 : random.nextInt(9)) {
      case 0 -> Stream.generate(child).limit(random.nextInt(3)).toList();
      case 1 -> Set.copyOf(List.of(child.get(), child.get()));
      case 2 -> Map.of(child.get(), child.get());
      case 3 -> new Pair(child.get(), random.nextBoolean() ? null : child.get());
      case 4 -> new OtherPair(child.get(), null);
      case 5 -> Arrays.asList(child.get(), null);
      default -> LEAVES.get(random.nextInt(LEAVES.size()));
    };
  }
}
