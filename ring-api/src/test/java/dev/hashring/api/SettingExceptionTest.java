package dev.hashring.api;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingExceptionTest {
  @ParameterizedTest
  @CsvSource({
    "options, wieght, weight",
    "options, pass, password",
    "hash, CRC-32, crc32",
    "circle, jeids, jedis"
  })
  void suggestsSimilarName(String setting, String name, String expected) {
    assertEquals(
        "unknown kind \"%s\"; did you mean \"%s\"? (known: %s)".formatted(name, expected, expected),
        SettingException.unknown(setting, "kind", name, List.of(expected)).getMessage());
  }

  @ParameterizedTest
  @CsvSource({"options, zone, weight", "hash, crc32a, crc32", "circle, redis, jedis"})
  void doesNotSuggestUnrelatedNameOrDifferentAlgorithm(String setting, String name, String known) {
    assertEquals(
        "unknown kind \"%s\" (known: %s)".formatted(name, known),
        SettingException.unknown(setting, "kind", name, List.of(known)).getMessage());
  }
}
