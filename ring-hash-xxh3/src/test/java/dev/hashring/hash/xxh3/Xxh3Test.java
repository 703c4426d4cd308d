package dev.hashring.hash.xxh3;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.hashring.api.HashFunction;
import dev.hashring.api.Options;
import dev.hashring.tck.HashFunctionContract;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class Xxh3Test extends HashFunctionContract {
  @Override
  protected HashFunction newHash() {
    return new Xxh3();
  }

  @Override
  protected Map<String, ?> otherOptions() {
    return Map.of("seed", -7);
  }

  /** From the reference library, xxHash. */
  @ParameterizedTest
  @CsvSource({
    "'', 2d06800538d394c2",
    "abc, 78af5f94892f3950",
    "message digest, 160d8e9329be94f9",
    "abcdefghijklmnopqrstuvwxyz, 810f9ca067fbb90c"
  })
  void matchesPublishedValues(String input, String expected) {
    assertEquals(Long.parseUnsignedLong(expected, 16), newHash().hash(input));
  }

  /** From the same library, for a length in each of the algorithm's ranges. */
  @ParameterizedTest
  @CsvSource({
    "7, 0, 913ae0873e9b7eb8",
    "7, 3, e4625ee9f44ff739",
    "7, 8, 8c158f222f39c971",
    "7, 16, cb353cb6ee0cf216",
    "7, 100, 1a118b5536a05fe0",
    "7, 200, 1975d37de556eec1",
    "7, 1000, 3f9e6c865a1faf29",
    "18446744073709551615, 8, 93dcc553d289bc32",
    "-1, 1000, 379a40628209587e"
  })
  void matchesReferenceValuesWithSeed(String seed, int length, String expected) {
    HashFunction seeded = newHash().withOptions(new Options("hashOptions", Map.of("seed", seed)));
    assertEquals(Long.parseUnsignedLong(expected, 16), seeded.hash("a".repeat(length)));
  }
}
