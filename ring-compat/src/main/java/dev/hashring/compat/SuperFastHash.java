package dev.hashring.compat;

import static dev.hashring.compat.KeyHash.readIntLittleEndian;

/** twemproxy's variant of Paul Hsieh's hash: the seed is 0, and the tail's third byte is signed. */
final class SuperFastHash {
  private SuperFastHash() {}

  static int hash(byte[] bytes, int offset, int length) {
    int end = offset + length;
    int tailStart = end - length % Integer.BYTES;
    int hash = 0;
    for (int i = offset; i < tailStart; i += Integer.BYTES) {
      int word = readIntLittleEndian(bytes, i, end);
      hash = mix(hash + (word & 0xFFFF), 16, (word >>> 16) << 11, 11);
    }
    int sum = hash + (readIntLittleEndian(bytes, tailStart, end) & 0xFFFF);
    hash =
        switch (end - tailStart) {
          case 1 -> mix(sum, 10, 0, 1);
          case 2 -> mix(sum, 11, 0, 17);
          case 3 -> mix(sum, 16, bytes[end - 1] << 18, 11);
          default -> hash;
        };
    return mix(mix(mix(hash, 3, 0, 5), 4, 0, 17), 25, 0, 6);
  }

  /** Every step of the hash has this form. */
  private static int mix(int hash, int leftShift, int input, int rightShift) {
    int mixed = hash ^ (hash << leftShift) ^ input;
    return mixed + (mixed >>> rightShift);
  }
}
