package dev.hashring.compat;

/** The key hashes and the avalanche function of HAProxy. Bytes are read as unsigned. */
final class HaproxyHashes {
  static final KeyHash SDBM = createPolynomialHash("sdbm", 0, 65_599);
  static final KeyHash DJB2 = createPolynomialHash("djb2", 5381, 33);
  static final KeyHash WT6 = KeyHash.of32Bits("wt6", HaproxyHashes::computeWt6);

  private HaproxyHashes() {}

  /** A bijection on unsigned 32-bit values, so distinct inputs give distinct points. */
  static long applyAvalanche(long value) {
    int a = (int) value * 4097 + 0x7ED55D16;
    a ^= (a >>> 19) ^ 0xC761C23C;
    a = a * 33 + 0x165667B1;
    a = (a + 0xD3A2646C) ^ (a << 9);
    a = a * 9 + 0xFD7046C5;
    a ^= (a >>> 16) ^ 0xB55A4F09;
    return Integer.toUnsignedLong(a * 0xC0000001);
  }

  private static KeyHash createPolynomialHash(String name, int initialValue, int multiplier) {
    return KeyHash.of32Bits(
        name,
        (bytes, offset, length) -> {
          int hash = initialValue;
          for (int i = offset; i < offset + length; i++) {
            hash = hash * multiplier + Byte.toUnsignedInt(bytes[i]);
          }
          return hash;
        });
  }

  private static int computeWt6(byte[] bytes, int offset, int length) {
    int a = 0xA53C965A;
    int b = 0x5CA6953A;
    int rotationA = 6;
    int rotationB = 18;
    for (int i = offset; i < offset + length; i++) {
      int byteValue = Byte.toUnsignedInt(bytes[i]);
      int nextA = Integer.rotateLeft(~(b + byteValue), rotationA);
      b = Integer.rotateLeft(~(a ^ byteValue), rotationB);
      a = nextA;
      int rotationBits = (a >>> 16) ^ b;
      rotationA = rotationBits & 0x1F;
      rotationB = (rotationBits >>> 11) & 0x1F;
    }
    return a ^ b;
  }
}
