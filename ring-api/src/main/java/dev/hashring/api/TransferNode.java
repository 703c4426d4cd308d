package dev.hashring.api;

import dev.hashring.api.FencedNode.Usage;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;

/**
 * A node that can be resharded: it transfers keys of any type to another node of the same kind, in
 * its server's own serialization format. Keys are arbitrary bytes. Failures are {@link
 * StoreException}s.
 *
 * <p>In addition to its keys, the server stores one <em>checkpoint</em>, which this interface calls
 * its note. It is a string, and empty if there is none. A server at its memory limit must still
 * accept checkpoints and deletions.
 */
public interface TransferNode extends Node {
  /**
   * A server's state at one instant.
   *
   * @param process the run id of the server's process, whose nodes share its memory and write
   *     counts
   * @param usage its key count and memory usage
   * @param evicts whether it evicts keys at its memory limit
   * @param lastingKeys the number of keys without a TTL, excluding the checkpoint. It may be too
   *     low, or negative, provided that the sum over servers does not fall when keys migrate or
   *     expire
   * @param writes the number of writes that the process has executed. Each dump that is restored or
   *     checked counts as one, and so does a {@link #delete} of one or more keys. {@link
   *     #replaceNote} counts as one to delete the checkpoint, and two to store one. Counting fewer
   *     is allowed, but hides the same number of client writes from a reshard
   * @param clientWrites as {@code writes}, excluding the types of write that this interface makes
   * @param note its checkpoint
   * @param evictedKeys the number of keys that the process has evicted
   * @param otherDatabaseKeys the number of keys that the process holds outside this node's database
   */
  record Status(
      String process,
      Usage usage,
      boolean evicts,
      long lastingKeys,
      long writes,
      long clientWrites,
      String note,
      long evictedKeys,
      long otherDatabaseKeys) {
    /** Creates the status of a server that counts no evictions, and has one database. */
    public Status(
        String process,
        Usage usage,
        boolean evicts,
        long lastingKeys,
        long writes,
        long clientWrites,
        String note) {
      this(process, usage, evicts, lastingKeys, writes, clientWrites, note, 0, 0);
    }
  }

  /**
   * The metadata of an existing key.
   *
   * @param key the key
   * @param type the server's name for the type of its value
   * @param bytes its memory usage
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Entry(byte[] key, String type, long bytes) {}

  /**
   * A serialized copy of a key.
   *
   * @param entry the key's metadata
   * @param payload its value, in the server's format
   * @param deadline its expiry time, in milliseconds since the Unix epoch; 0 for none
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Dump(Entry entry, byte[] payload, long deadline) {}

  /** Checks that the server would execute every method of this interface. Modifies nothing. */
  void checkTransfers();

  /** As {@link FencedNode#storageId}. */
  String storageId();

  /** Returns the server's state, without a scan. */
  Status status();

  /**
   * As {@link #keys}, but returns the keys of every type.
   *
   * @throws StoreException if the scan finds the keys of a sharded store
   */
  Stream<byte[]> allKeys();

  /** Returns the metadata of those {@code keys} that exist. */
  List<Entry> measure(List<byte[]> keys);

  /** Serializes the keys of those {@code entries} that still exist. */
  List<Dump> dump(List<Entry> entries);

  /** Checks that the server accepts the format and size of {@code dump}. Modifies nothing. */
  void checkRestore(Dump dump);

  /** Creates or replaces keys, and returns once the server has acknowledged all of them. */
  void restore(List<Dump> dumps);

  /**
   * Atomically deletes {@code keys}, at most 1,000, if the checkpoint equals {@code
   * expectedCheckpoint}.
   *
   * @return the number of keys that existed, or empty if the checkpoint differs and no key was
   *     deleted
   */
  OptionalInt delete(List<byte[]> keys, String expectedCheckpoint);

  /**
   * Atomically stores {@code checkpoint} if the current one equals {@code expectedCheckpoint}, and
   * returns whether it did.
   */
  boolean replaceNote(String expectedCheckpoint, String checkpoint);

  /**
   * Waits until the server has logged the writes that it has acknowledged, if it keeps a write log
   * such as an append-only file.
   */
  default void flushWriteLog() {}

  /**
   * Returns whether the running process recovered its data from a write log, or received every
   * acknowledged write as a replica, and so lost none.
   */
  default boolean isRecoveredFromWriteLog() {
    return false;
  }

  /**
   * Waits until a restart would keep all current keys, if the server persists its data.
   *
   * @return false if the server forbids both saving and querying whether it persists
   */
  default boolean save() {
    return true;
  }
}
