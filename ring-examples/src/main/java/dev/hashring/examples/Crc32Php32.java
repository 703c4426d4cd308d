package dev.hashring.examples;

import com.google.auto.service.AutoService;
import dev.hashring.api.HashFunction;
import java.util.zip.CRC32;

/**
 * An example plugin: CRC-32 in the sort order of 32-bit PHP. Checksums that are negative as signed
 * integers come first, in the lexicographic order of their decimal digits; the others follow in
 * numeric order.
 */
@AutoService(HashFunction.class)
public final class Crc32Php32 implements HashFunction {
  private static final int MAX_DIGITS = 10;

  /** Exceeds the rank of every negative checksum, which is less than 11^10. */
  private static final long NON_NEGATIVE_OFFSET = 1L << 35;

  @Override
  public String name() {
    return "crc32-php32";
  }

  @Override
  public int bits() {
    return 64;
  }

  @Override
  public long hash(byte[] bytes, int offset, int length) {
    CRC32 crc = new CRC32();
    crc.update(bytes, offset, length);
    long signed = (int) crc.getValue();
    return (signed < 0
            ? computeLexicographicRank(Long.toString(-signed))
            : NON_NEGATIVE_OFFSET + signed)
        << 28;
  }

  /** Encodes {@code digits} as a base-11 number, in which 0 marks the end of the string. */
  private static long computeLexicographicRank(String digits) {
    long rank = 0;
    for (int i = 0; i < MAX_DIGITS; i++) {
      rank = rank * 11 + (i < digits.length() ? digits.charAt(i) - '0' + 1 : 0);
    }
    return rank;
  }
}
