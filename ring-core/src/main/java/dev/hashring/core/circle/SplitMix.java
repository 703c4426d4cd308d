package dev.hashring.core.circle;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The SplitMix64 generator of Steele, Lea and Flood, "Fast splittable pseudorandom number
 * generators".
 */
final class SplitMix {
  static final long STEP = 0x9E3779B97F4A7C15L;

  private SplitMix() {}

  static long mix(long state) {
    long z = (state ^ (state >>> 30)) * 0xBF58476D1CE4E5B9L;
    z = (z ^ (z >>> 27)) * 0x94D049BB133111EBL;
    return z ^ (z >>> 31);
  }

  /** Returns the seed of the member {@code name}. */
  static long hashName(String name) {
    byte[] bytes = name.getBytes(UTF_8);
    return mixBytes(0, bytes, 0, bytes.length);
  }

  /** Mixes {@code length} bytes from {@code offset} into {@code initialState}, one at a time. */
  static long mixBytes(long initialState, byte[] bytes, int offset, int length) {
    long state = initialState;
    for (int i = offset; i < offset + length; i++) {
      state = mix(state + STEP + Byte.toUnsignedLong(bytes[i]));
    }
    return state;
  }
}
