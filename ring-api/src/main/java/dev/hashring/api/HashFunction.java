package dev.hashring.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;

/**
 * Maps a key to a position on a {@link Circle}.
 *
 * <p>Implementations are thread-safe and return the same value for the same bytes on every machine
 * and in every release. To be discovered by name, an implementation must be registered as a service
 * of this type and have a cheap public no-argument constructor.
 *
 * <p>Only three methods must be implemented. A hash that takes options, such as a seed, also
 * overrides {@link #options}, {@link #withOptions} and {@code equals}; a record already has a
 * suitable {@code equals}.
 */
public interface HashFunction {
  /** Returns the case-insensitive name that ring files use for this hash. */
  String name();

  /** Returns 32 or 64. A 32-bit hash gives values from 0 to 2<sup>32</sup> - 1. */
  int bits();

  /** Returns the hash of {@code length} bytes from {@code offset}, to be read as unsigned. */
  long hash(byte[] bytes, int offset, int length);

  /** Returns the hash of the key's UTF-8 bytes. An override must give equal results. */
  default long hash(String key) {
    byte[] bytes = key.getBytes(UTF_8);
    return hash(bytes, 0, bytes.length);
  }

  /**
   * Returns the hash of the key's eight little-endian bytes. An override must give equal results.
   */
  default long hash(long key) {
    byte[] bytes = new byte[Long.BYTES];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) (key >>> (Byte.SIZE * i));
    }
    return hash(bytes, 0, bytes.length);
  }

  /**
   * Returns whether all 64 bits are pseudo-random even for similar keys (the avalanche property).
   * The {@code slots} circle applies a mixing function to any other hash, so the result is part of
   * placement and must never change.
   */
  default boolean isWellMixed() {
    return false;
  }

  /**
   * Returns every option that this hash takes, with its value in this instance. A value's {@code
   * toString()} is persisted in ring files and stores, so it must be canonical and must not be a
   * secret.
   */
  default Map<String, ?> options() {
    return Map.of();
  }

  /**
   * Returns an instance of this hash with {@code options}, and defaults for absent options. It has
   * the same {@link #name}, {@link #bits} and {@link #isWellMixed}, and instances with equal
   * options are equal.
   *
   * @param options contains only names that {@link #options} returns
   * @throws SettingException if a value is invalid
   */
  default HashFunction withOptions(Options options) {
    return this;
  }

  /**
   * Validates the width of a hash.
   *
   * @throws SettingException unless {@code bits} is 32 or 64
   */
  static void checkBits(int bits) {
    if (bits != Integer.SIZE && bits != Long.SIZE) {
      throw new SettingException("hash", "a hash must have 32 or 64 bits, not " + bits);
    }
  }
}
