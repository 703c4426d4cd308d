package dev.hashring.api;

/** The result of a {@link Request}. */
@SuppressWarnings("ArrayRecordComponent")
public sealed interface Reply {
  /** Returns whether the request was executed. If not, it had no effect. */
  default boolean isCarriedOut() {
    return this != Status.UNSETTLED && this != Status.FENCED && this != Status.DEFERRED;
  }

  /** The replies without a payload. */
  enum Status implements Reply {
    /** The write was applied. */
    DONE,
    /** The key has no value, or lacks the requested attribute, such as a TTL. */
    ABSENT,
    /** The key's value does not meet the request's condition, and is unchanged. */
    MISMATCH,
    /** The sum would overflow a {@code long}, and the counter is unchanged. */
    OVERFLOW,
    /** The key is migrating to this node, and has not been imported yet. */
    UNSETTLED,
    /** The request's fence differs from the node's. */
    FENCED,
    /** The request was skipped to limit a batch's size. A batch's first request never is. */
    DEFERRED
  }

  /**
   * A key's value.
   *
   * @param bytes the value
   */
  record Value(byte[] bytes) implements Reply {}

  /**
   * The size of a key's value.
   *
   * @param bytes its length
   */
  record Size(long bytes) implements Reply {}

  /**
   * The expiry time of a key's value.
   *
   * @param epochMillis milliseconds since the Unix epoch
   */
  record Deadline(long epochMillis) implements Reply {}

  /**
   * The data that a migration copies for one key.
   *
   * @param bytes the value
   * @param deadline its expiry time, in milliseconds since the Unix epoch; 0 for none
   */
  record Copy(byte[] bytes, long deadline) implements Reply {}
}
