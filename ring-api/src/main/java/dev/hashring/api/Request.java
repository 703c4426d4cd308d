package dev.hashring.api;

import org.jspecify.annotations.Nullable;

/** One operation of a {@link FencedNode} on one key. */
@SuppressWarnings("ArrayRecordComponent")
public sealed interface Request {
  /** Returns the key. */
  String key();

  /** Returns whether this is a {@link Write}. */
  default boolean isWrite() {
    return this instanceof Write;
  }

  /** A request that changes a value, and must never be sent twice. */
  sealed interface Write extends Request {}

  /**
   * Reads a value. The reply is a {@link Reply.Value}, or {@code ABSENT}.
   *
   * @param key the key
   */
  record Get(String key) implements Request {}

  /**
   * Reads a value's size. The reply is a {@link Reply.Size}, or {@code ABSENT}.
   *
   * @param key the key
   */
  record Measure(String key) implements Request {}

  /**
   * Reads a {@link Reply.Deadline}. The reply is {@code ABSENT} if there is no value or no TTL.
   *
   * @param key the key
   */
  record Expiry(String key) implements Request {}

  /**
   * Stores a value. The reply is {@code DONE}.
   *
   * @param key the key
   * @param value the value to store
   * @param millisToLive its TTL; 0 for none
   */
  record Put(String key, byte[] value, long millisToLive) implements Write {}

  /**
   * Deletes a value. The reply is {@code DONE}, or {@code ABSENT} if there was none.
   *
   * @param key the key
   */
  record Remove(String key) implements Write {}

  /**
   * As {@link Put} if the current value is {@code expected}; otherwise the reply is {@code
   * MISMATCH}.
   *
   * @param key the key
   * @param expected the required value, or null if the key must have none
   * @param value the value to store
   * @param millisToLive its TTL; 0 for none
   */
  record PutIf(String key, byte @Nullable [] expected, byte[] value, long millisToLive)
      implements Write {}

  /**
   * Deletes a value if it is {@code expected}. The reply is {@code DONE} or {@code MISMATCH}.
   *
   * @param key the key
   * @param expected the required value
   */
  record RemoveIf(String key, byte[] expected) implements Write {}

  /**
   * Adds to a counter, which is a {@code long} in the format of {@link Long#toString}; an absent
   * value counts as 0. The reply is the sum as a {@link Reply.Value}. If the reply is {@code
   * OVERFLOW}, or {@code MISMATCH} for a value that is not a counter, nothing was modified.
   *
   * @param key the key
   * @param amount the amount to add
   * @param millisToLive the TTL of a new counter, or 0 for none; an existing one keeps its deadline
   */
  record Increment(String key, long amount, long millisToLive) implements Write {}

  /**
   * Sets a value's TTL. The reply is {@code DONE}, or {@code ABSENT}.
   *
   * @param key the key
   * @param millisToLive the new TTL; positive
   */
  record Touch(String key, long millisToLive) implements Write {}

  /**
   * Reads a value to migrate. The reply is a {@link Reply.Copy}, or {@code ABSENT}.
   *
   * @param key the key
   * @param mostBytes the maximum size of the value; the reply for a larger one is its {@link
   *     Reply.Size}
   */
  record Fetch(String key, long mostBytes) implements Request {}

  /**
   * Imports a key: stores its old owner's value, and adds it to the imported-key set. It has no
   * effect if the key is already in that set. The reply is {@code DONE} in both cases.
   *
   * @param key the key
   * @param copy the value to store, or null to delete the key
   */
  record Adopt(String key, Reply.@Nullable Copy copy) implements Request {}
}
