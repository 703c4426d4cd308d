package dev.hashring.hash.murmur3;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.common.hash.Hashing;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import dev.hashring.tck.HashFunctionContract;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class Murmur3Test extends HashFunctionContract {
  @Override
  protected HashFunction newHash() {
    return new Murmur3();
  }

  @Override
  protected Map<String, ?> otherOptions() {
    return Map.of("seed", 0x9747B28CL);
  }

  /** From Python's mmh3 5.3.0, which wraps the reference implementation. */
  @ParameterizedTest
  @CsvSource({
    "0, a, 0, 0000000000000000",
    "0, abc, 1, b4963f3f3fad7867",
    "0, The quick brown fox jumps over the lazy dog, 1, e34bbc7bbc071b6c",
    "0, 利用者, 1, c57a5c816a6d7b3b",
    "7, a, 0, f402c55ac5dec98f",
    "7, a, 3, 79305d198aa04efa",
    "7, a, 8, bb33456b4446fee1",
    "7, a, 15, 7e53db1a06e94564",
    "7, a, 16, 49edf76e8ac23d50",
    "7, a, 1000, bbd1c854626fb7aa",
    "2147483648, a, 9, df8abcab18b81774",
    "4294967295, a, 100, 1e8d194f75f8286d"
  })
  void matchesReferenceValues(String seed, String input, int repeatCount, String expected) {
    assertEquals(
        Long.parseUnsignedLong(expected, 16), createSeeded(seed).hash(input.repeat(repeatCount)));
  }

  @Test
  void matchesGuavaForRandomSeedsAndKeys() {
    Random random = new Random(1);
    for (int length = 0; length < 200; length++) {
      int seed = random.nextInt(Integer.MAX_VALUE);
      byte[] key = new byte[length];
      random.nextBytes(key);
      assertEquals(
          Hashing.murmur3_128(seed).hashBytes(key).asLong(),
          createSeeded(Integer.toString(seed)).hash(key, 0, length));
    }
  }

  @ParameterizedTest
  @CsvSource({"-1", "4294967296", "seven"})
  void rejectsSeedOutsideUnsigned32BitRange(String seed) {
    assertEquals(
        "the option \"seed\" must be an integer from 0 to 4294967295, not " + seed,
        assertThrows(SettingException.class, () -> createSeeded(seed)).getMessage());
  }

  private HashFunction createSeeded(String seed) {
    return newHash().withOptions(new Options("hashOptions", Map.of("seed", seed)));
  }
}
