package dev.hashring.hash.crc32;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.hashring.api.HashFunction;
import dev.hashring.tck.HashFunctionContract;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class Crc32Test extends HashFunctionContract {
  @Override
  protected HashFunction newHash() {
    return new Crc32();
  }

  /** The standard check value, and those of zlib. */
  @ParameterizedTest
  @CsvSource({"'', 0", "123456789, cbf43926", "abc, 352441c2"})
  void matchesPublishedValues(String input, String expected) {
    assertEquals(Long.parseUnsignedLong(expected, 16), newHash().hash(input));
  }
}
