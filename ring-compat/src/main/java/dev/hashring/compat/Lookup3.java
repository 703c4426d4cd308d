package dev.hashring.compat;

import static dev.hashring.compat.KeyHash.readIntLittleEndian;

/** Bob Jenkins's {@code hashlittle} from lookup3, with twemproxy's seed. Keys must not be empty. */
final class Lookup3 {
  private static final int SEED = 13;
  private static final int BLOCK_BYTES = 3 * Integer.BYTES;
  private static final int[] MIX_ROTATIONS = {4, 6, 8, 16, 19, 4};
  private static final int[] FINAL_ROTATIONS = {14, 11, 25, 16, 4, 14, 24};

  private Lookup3() {}

  /** Each round updates two of the three state words, then rotates the words' roles. */
  static int hash(byte[] bytes, int offset, int length) {
    int end = offset + length;
    int a = 0xDEADBEEF + length + SEED;
    int b = a;
    int c = a;
    for (int blockStart = offset; ; blockStart += BLOCK_BYTES) {
      a += readIntLittleEndian(bytes, blockStart, end);
      b += readIntLittleEndian(bytes, blockStart + Integer.BYTES, end);
      c += readIntLittleEndian(bytes, blockStart + 2 * Integer.BYTES, end);
      if (end - blockStart <= BLOCK_BYTES) {
        return finalizeHash(a, b, c);
      }
      for (int rotation : MIX_ROTATIONS) {
        int mixed = (a - c) ^ Integer.rotateLeft(c, rotation);
        a = b;
        b = c + b;
        c = mixed;
      }
    }
  }

  private static int finalizeHash(int a, int b, int c) {
    for (int rotation : FINAL_ROTATIONS) {
      int mixed = (c ^ b) - Integer.rotateLeft(b, rotation);
      c = a;
      a = b;
      b = mixed;
    }
    return b;
  }
}
