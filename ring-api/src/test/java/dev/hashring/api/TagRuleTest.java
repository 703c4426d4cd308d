package dev.hashring.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TagRuleTest {
  private static final HashFunction HASH = new DigestHash("md5", "MD5") {};

  @ParameterizedTest
  @CsvSource({
    "a{b}c, b",
    "{a}{b}, a",
    "{{a}}, {a",
    "}{a}, a",
    "{}{a}, {}{a}",
    "a{b, a{b",
    "ab, ab"
  })
  void hashesFirstTagOrWholeKey(String key, String expectedInput) {
    // The delimiters outside the slice must be ignored.
    byte[] bytes = ("{" + key + "}").getBytes(UTF_8);
    assertEquals(
        HASH.hash(expectedInput), TagRule.between('{', '}').hash(HASH, bytes, 1, key.length()));
  }
}
