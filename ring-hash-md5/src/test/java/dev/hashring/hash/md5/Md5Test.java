package dev.hashring.hash.md5;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.hashring.api.HashFunction;
import dev.hashring.tck.HashFunctionContract;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class Md5Test extends HashFunctionContract {
  @Override
  protected HashFunction newHash() {
    return new Md5();
  }

  /** From RFC 1321. */
  @ParameterizedTest
  @CsvSource({"'', d41d8cd98f00b204", "abc, 900150983cd24fb0", "message digest, f96b697d7cb7938d"})
  void matchesPublishedValues(String input, String expected) {
    assertEquals(Long.parseUnsignedLong(expected, 16), newHash().hash(input));
  }
}
