package dev.hashring.core.cache;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * One server's identity, and what has been cleared on it. A server gets a new generation whenever
 * it may have lost a write.
 *
 * @param serverId random and nonzero, except that its top bits hold an epoch that existed before it
 * @param runId the run id of the server's process, or empty if that is unknown
 * @param minStamp entries with a lower stamp are invalid
 * @param stamp the clear counter, which new entries carry. It starts at a random value, so that
 *     another generation's entries are out of range.
 * @param clears the clears after {@code minStamp}, oldest first
 */
record Generation(long serverId, String runId, long minStamp, long stamp, List<Clear> clears) {
  static final int MAX_CLEARS = 1024;

  /** A longer prefix is truncated, which only invalidates more. */
  private static final int MAX_PREFIX_LENGTH = 256;

  /** An entry's writer may have seen clears that are still in progress, and unknown to a reader. */
  private static final int MAX_UNSEEN_CLEARS = 1 << 16;

  private static final int RANDOM_ID_BITS = 40;
  private static final int MAX_EPOCH_IN_ID = (1 << (Long.SIZE - RANDOM_ID_BITS)) - 1;

  /** The entries of {@code keys} with a lower {@code stamp} are invalid. */
  record Clear(KeyRange keys, long stamp) {}

  /** The keys that start with {@code prefix}, or if {@code isExact}, only that key. */
  record KeyRange(String prefix, boolean isExact) {
    static final KeyRange ALL = new KeyRange("", false);

    boolean contains(String key) {
      return isExact ? key.equals(prefix) : key.startsWith(prefix);
    }

    boolean encloses(KeyRange other) {
      return isExact ? equals(other) : other.prefix.startsWith(prefix);
    }

    private KeyRange truncate() {
      return prefix.length() <= MAX_PREFIX_LENGTH
          ? this
          : new KeyRange(prefix.substring(0, MAX_PREFIX_LENGTH), false);
    }
  }

  static Generation create(String runId, int knownEpoch, Random random) {
    long serverId =
        (long) Math.min(knownEpoch, MAX_EPOCH_IN_ID) << RANDOM_ID_BITS
            | random.nextLong(1, 1L << RANDOM_ID_BITS);
    long stamp = random.nextLong(1L << (CacheEntry.STAMP_BITS - 1));
    return new Generation(serverId, runId, stamp, stamp, List.of());
  }

  /** Returns whether {@code serverId} is known to be newer than the topologies of {@code epoch}. */
  static boolean isCreatedAfter(long serverId, int epoch) {
    return serverId >>> RANDOM_ID_BITS >= epoch;
  }

  /** Returns false if this record was written by another server process, as in a snapshot. */
  boolean belongsToRun(String currentRunId) {
    return currentRunId.isEmpty() || currentRunId.equals(runId);
  }

  /** Returns whether an entry with {@code entryStamp} is of this generation and is not cleared. */
  boolean isCurrent(String key, long entryStamp) {
    for (int i = clears.size() - 1; i >= 0 && clears.get(i).stamp > entryStamp; i--) {
      if (clears.get(i).keys.contains(key)) {
        return false;
      }
    }
    return entryStamp >= minStamp && entryStamp <= stamp + MAX_UNSEEN_CLEARS;
  }

  /** Returns this generation after clearing {@code ranges}. Excess clears raise the minimum. */
  Generation withCleared(List<KeyRange> ranges) {
    long nextStamp = stamp + 1;
    if (ranges.size() > MAX_CLEARS || ranges.contains(KeyRange.ALL)) {
      return new Generation(serverId, runId, nextStamp, nextStamp, List.of());
    }
    List<Clear> next = new ArrayList<>(clears);
    for (KeyRange range : ranges) {
      KeyRange keys = range.truncate();
      next.removeIf(clear -> keys.encloses(clear.keys));
      next.add(new Clear(keys, nextStamp));
    }
    int excess = Math.max(0, next.size() - MAX_CLEARS);
    long nextMinStamp = excess == 0 ? minStamp : next.get(excess - 1).stamp;
    return new Generation(
        serverId, runId, nextMinStamp, nextStamp, List.copyOf(next.subList(excess, next.size())));
  }

  void write(DataOutputStream out) throws IOException {
    out.writeLong(serverId);
    RecordCodec.writeString(runId, out);
    out.writeLong(minStamp);
    out.writeLong(stamp);
    RecordCodec.writeList(
        clears,
        out,
        (clear, fields) -> {
          fields.writeUTF(clear.keys.prefix);
          fields.writeBoolean(clear.keys.isExact);
          fields.writeLong(clear.stamp);
        });
  }

  static Generation read(DataInputStream in) throws IOException {
    return new Generation(
        in.readLong(),
        RecordCodec.readString(in),
        in.readLong(),
        in.readLong(),
        RecordCodec.readList(
            in,
            fields ->
                new Clear(
                    new KeyRange(fields.readUTF(), fields.readBoolean()), fields.readLong())));
  }
}
