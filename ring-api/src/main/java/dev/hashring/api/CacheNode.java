package dev.hashring.api;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A node on which several processes can share a cache safely. Implementing it is optional: on any
 * other {@link Node}, the cache emulates it with locks, which are atomic within one process only.
 *
 * <p>It holds <i>entries</i>, in a key space that the methods of {@code Node} cannot address. Any
 * string without an unpaired surrogate is a key. A server may evict an entry at any time.
 */
@SuppressWarnings("ArrayRecordComponent") // The arrays are shared, and nobody modifies them.
public interface CacheNode extends Node {
  /**
   * Executes {@code operations} in as few round trips as possible, and returns their results in
   * order. Each is atomic. They have distinct keys, and may be executed in any order. No write may
   * be sent twice.
   *
   * @throws NodeUnavailableException if the server does not reply, or currently accepts no writes
   * @throws OutcomeUnknownException if a write may still be applied later; after any other
   *     exception, some writes may have been applied, but no more will be
   */
  List<Result> execute(List<? extends Operation> operations);

  /**
   * Returns a call whose result is that of {@link #execute}. An override saves the cache a thread
   * for each server of a batch.
   */
  default PreparedCall<List<Result>> prepare(List<? extends Operation> operations) {
    return () -> execute(operations);
  }

  /** An operation on one entry. */
  sealed interface Operation {
    /** Returns the key of the entry. */
    String key();
  }

  /** Reads an entry. */
  record Get(String key) implements Operation {}

  /** Removes an entry, if there is one. */
  record Remove(String key) implements Operation {}

  /**
   * Stores an entry.
   *
   * @param ttlMillis positive; a server may round it up to seconds
   * @param isMetadata whether this is one of the cache's few small records, which a full server
   *     should accept if it can
   */
  record Put(String key, byte[] value, long ttlMillis, boolean isMetadata) implements Operation {}

  /** Executes {@code put} if the entry equals {@code expected}, where null means absent. */
  record CompareAndSet(byte @Nullable [] expected, Put put) implements Operation {
    @Override
    public String key() {
      return put.key();
    }
  }

  /**
   * The result of one operation.
   *
   * @param applied false if a comparison failed, or the server rejected the write
   * @param value the entry that a {@link Get} found, or null
   * @param rejection why the server rejected this write's value, as too large or for lack of
   *     memory, or null if it did not
   */
  record Result(boolean applied, byte @Nullable [] value, @Nullable String rejection) {
    /** The result of a write that was applied. */
    public static final Result APPLIED = new Result(true, null, null);

    /** The result of a {@link CompareAndSet} whose comparison failed. */
    public static final Result MISMATCH = new Result(false, null, null);

    /** Returns the result of a {@link Get} that found {@code value}, or null. */
    public static Result ofValue(byte @Nullable [] value) {
      return new Result(true, value, null);
    }

    /** Returns the result of a write whose value was rejected. */
    public static Result ofRejection(String reason) {
      return new Result(false, null, reason);
    }
  }
}
