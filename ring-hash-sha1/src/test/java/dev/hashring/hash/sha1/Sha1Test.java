package dev.hashring.hash.sha1;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.hashring.api.HashFunction;
import dev.hashring.tck.HashFunctionContract;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class Sha1Test extends HashFunctionContract {
  @Override
  protected HashFunction newHash() {
    return new Sha1();
  }

  /** From FIPS 180. */
  @ParameterizedTest
  @CsvSource({
    "'', da39a3ee5e6b4b0d",
    "abc, a9993e364706816a",
    "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq, 84983e441c3bd26e"
  })
  void matchesPublishedValues(String input, String expected) {
    assertEquals(Long.parseUnsignedLong(expected, 16), newHash().hash(input));
  }
}
