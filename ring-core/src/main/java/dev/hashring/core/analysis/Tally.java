package dev.hashring.core.analysis;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * An accumulator for a stream of keys. It retains sums per member or pair of members, not the keys.
 * Not thread-safe.
 *
 * @param <R> the type of the result
 */
public interface Tally<R> {
  /** Counts the key that consists of {@code length} bytes from {@code offset}. */
  void add(byte[] bytes, int offset, int length);

  /** Counts {@code key}. */
  default void add(String key) {
    byte[] bytes = key.getBytes(UTF_8);
    add(bytes, 0, bytes.length);
  }

  /**
   * Returns the result for the keys added so far.
   *
   * @throws IllegalStateException if no key was added
   */
  R result();
}
