package dev.hashring.compat;

import java.util.stream.IntStream;

/**
 * CRC-16/XMODEM as twemproxy computes it: in 32 bits, so that earlier remainders stay in the upper
 * half. The lower half is the standard checksum.
 */
final class Crc16 {
  private static final int POLYNOMIAL = 0x11021;
  private static final int[] REMAINDERS =
      IntStream.range(0, 256).map(Crc16::computeRemainder).toArray();

  private Crc16() {}

  static int hash(byte[] bytes, int offset, int length) {
    int crc = 0;
    for (int i = offset; i < offset + length; i++) {
      crc = (crc << 8) ^ REMAINDERS[((crc >>> 8) ^ bytes[i]) & 0xFF];
    }
    return crc;
  }

  private static int computeRemainder(int byteValue) {
    int remainder = byteValue << 8;
    for (int bit = 0; bit < Byte.SIZE; bit++) {
      remainder <<= 1;
      remainder ^= remainder > 0xFFFF ? POLYNOMIAL : 0;
    }
    return remainder;
  }
}
