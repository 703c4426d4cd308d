package dev.hashring.bench;

import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Generates reproducible benchmark keys. */
final class BenchmarkKeys {
  static final int COUNT = 1 << 14;

  private BenchmarkKeys() {}

  /** Returns {@link #COUNT} seeded random keys of {@code keyType}. */
  static String[] generate(String keyType) {
    Random random = new Random(1);
    Supplier<String> generator =
        switch (keyType) {
          case "user", "skewed" -> () -> "user:" + generateDigits(random, 8) + ":profile";
          case "tiny" -> () -> generateDigits(random, 4);
          case "mixed" -> () -> generateDigits(random, 4 + random.nextInt(60));
          case "uuid" -> () -> new UUID(random.nextLong(), random.nextLong()).toString();
          case "url" ->
              () ->
                  "https://shop.example/catalog/"
                      + generateDigits(random, 10 + random.nextInt(50))
                      + "?ref=mail";
          case "unicode" -> () -> "利用者:zoë:" + generateDigits(random, 8);
          case "long" -> () -> generateDigits(random, 1000);
          default -> throw new IllegalArgumentException("unknown keyType: " + keyType);
        };
    String[] keys = Stream.generate(generator).limit(COUNT).toArray(String[]::new);
    // Log-uniform ranks follow Zipf's law.
    return keyType.equals("skewed")
        ? Stream.generate(() -> keys[(int) Math.pow(COUNT, random.nextDouble()) - 1])
            .limit(COUNT)
            .toArray(String[]::new)
        : keys;
  }

  /** Returns {@code prefix} followed by each index from 0 to {@code count - 1}. */
  static List<String> createSequential(String prefix, int count) {
    return IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
  }

  private static String generateDigits(Random random, int count) {
    return new String(random.ints(count, '0', '9' + 1).toArray(), 0, count);
  }
}
