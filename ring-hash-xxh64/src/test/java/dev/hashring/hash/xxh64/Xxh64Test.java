package dev.hashring.hash.xxh64;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.hashring.api.HashFunction;
import dev.hashring.api.Options;
import dev.hashring.tck.HashFunctionContract;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class Xxh64Test extends HashFunctionContract {
  @Override
  protected HashFunction newHash() {
    return new Xxh64();
  }

  @Override
  protected Map<String, ?> otherOptions() {
    return Map.of("seed", -7);
  }

  /** From the reference library, xxHash 0.8.3. */
  @ParameterizedTest
  @CsvSource({
    "0, a, 0, ef46db3751d8e999",
    "0, abc, 1, 44bc2cf5ad770999",
    "0, The quick brown fox jumps over the lazy dog, 1, 0b242d361fda71bc",
    "0, 利用者, 1, 7c5711783ca887b6",
    "7, a, 0, 95f0626f6f0a4409",
    "7, a, 3, f2f913d65539a7c9",
    "7, a, 4, 4c81fe8be8d718cb",
    "7, a, 8, 870676d602ea6865",
    "7, a, 31, 7684245686935331",
    "7, a, 32, fdb8f8ed1c947329",
    "7, a, 1000, 4f58797741c3212c",
    "18446744073709551615, a, 8, 83b477f68f1d7a47",
    "-1, a, 100, 871fb2a3d888a10e"
  })
  void matchesReferenceValues(String seed, String input, int repeatCount, String expected) {
    assertEquals(
        Long.parseUnsignedLong(expected, 16), createSeeded(seed).hash(input.repeat(repeatCount)));
  }

  private HashFunction createSeeded(String seed) {
    return newHash().withOptions(new Options("hashOptions", Map.of("seed", seed)));
  }
}
