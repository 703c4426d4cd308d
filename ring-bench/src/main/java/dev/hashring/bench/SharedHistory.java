package dev.hashring.bench;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;

/**
 * The source of truth behind the soak's cache, and its record of writes and stale reads. It is a
 * memory-mapped file without locks, so a process can be paused or killed anywhere.
 *
 * <p>A key's version is the id of its latest write, and each write links to the one before. Times
 * are {@link System#nanoTime}, which Linux and macOS take from one clock for all processes.
 */
final class SharedHistory {
  static final int KEY_COUNT = 1000;
  static final int MAX_PROCESSES = 1024;

  /** What is recorded for each process. */
  enum Counter {
    CALLS,
    READS,
    HITS,
    ERRORS,
    MAX_LATENCY_NANOS,
    /** No write that ended before this time has a pending invalidation. */
    FLUSHED_NANOS,
    /** The last time at which the client was {@linkplain CacheClient#isStable stable}. */
    STABLE_NANOS,
    /** Incremented before a pause and after it, so it is odd in between. */
    PAUSE_SEQUENCE
  }

  /**
   * A put, remove or clear of one key.
   *
   * @param endNanos 0 until the call has returned
   * @param versionAtEnd every later write began after this one had returned
   * @param wasPending whether the process had a pending invalidation when the call returned
   */
  record Write(
      long previousId,
      long processId,
      long startNanos,
      long endNanos,
      long versionAtEnd,
      boolean wasPending) {}

  /**
   * A read that returned a value.
   *
   * @param versionAtStart the key's version when the read began
   * @param valueVersion the id of the put that stored the value, or the version that a loader read
   */
  record Read(
      long processId, long startNanos, long versionAtStart, long valueVersion, boolean isFromPut) {}

  private static final VarHandle LONGS =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
  private static final int ROW_LENGTH = 8;
  private static final int MAX_ROWS = 1 << 22;

  // Indexes in longs. Rows of writes and of stale reads are numbered from 1.
  private static final int WRITE_COUNT = 0;
  private static final int STALE_READ_COUNT = 1;
  private static final int VERSIONS = 2;
  private static final int PROCESSES = VERSIONS + KEY_COUNT;
  private static final int WRITES = PROCESSES + MAX_PROCESSES * ROW_LENGTH;
  private static final int STALE_READS = WRITES + MAX_ROWS * ROW_LENGTH;
  private static final int LENGTH = STALE_READS + MAX_ROWS * ROW_LENGTH;

  private final ByteBuffer buffer;

  SharedHistory(Path file) throws IOException {
    try (FileChannel channel =
        FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      buffer = channel.map(FileChannel.MapMode.READ_WRITE, 0, (long) LENGTH * Long.BYTES);
    }
  }

  long getVersion(int keyIndex) {
    return getLong(VERSIONS + keyIndex);
  }

  /** Updates the key in the source of truth, and returns its new version. */
  long startWrite(int keyIndex, int processId) {
    long writeId = allocateRow(WRITE_COUNT);
    long row = WRITES + writeId * ROW_LENGTH;
    setLong(row + 1, processId);
    setLong(row + 2, System.nanoTime());
    do {
      setLong(row, getVersion(keyIndex));
    } while (!LONGS.compareAndSet(buffer, toOffset(VERSIONS + keyIndex), getLong(row), writeId));
    return writeId;
  }

  /** Records that the cache's call for {@code writeId} has returned. */
  void endWrite(int keyIndex, long writeId, boolean wasPending) {
    long row = WRITES + writeId * ROW_LENGTH;
    setLong(row + 4, getVersion(keyIndex));
    setLong(row + 5, wasPending ? 1 : 0);
    setLong(row + 3, System.nanoTime());
  }

  Write getWrite(long writeId) {
    long row = WRITES + writeId * ROW_LENGTH;
    return new Write(
        getLong(row),
        getLong(row + 1),
        getLong(row + 2),
        getLong(row + 3),
        getLong(row + 4),
        getLong(row + 5) == 1);
  }

  /**
   * Returns the writes that make {@code read} stale: they ended before it began, and began after
   * its value was loaded, or after the put of its value had returned.
   */
  List<Write> findMissedWrites(Read read) {
    long lastUnorderedId = read.valueVersion;
    if (read.isFromPut) {
      Write put = getWrite(read.valueVersion);
      if (put.endNanos == 0) {
        return List.of();
      }
      lastUnorderedId = put.versionAtEnd;
    }
    List<Write> missedWrites = new ArrayList<>();
    long writeId = read.versionAtStart;
    while (writeId != lastUnorderedId && writeId != 0) {
      Write write = getWrite(writeId);
      if (write.endNanos != 0 && write.endNanos < read.startNanos) {
        missedWrites.add(write);
      }
      writeId = write.previousId;
    }
    // If the chain lacks that id, the value is newer than the start of the read.
    return writeId == lastUnorderedId ? missedWrites : List.of();
  }

  /** Records {@code read} if it is stale. */
  void checkRead(Read read) {
    if (!findMissedWrites(read).isEmpty()) {
      long row = STALE_READS + allocateRow(STALE_READ_COUNT) * ROW_LENGTH;
      setLong(row, read.processId);
      setLong(row + 2, read.versionAtStart);
      setLong(row + 3, read.valueVersion);
      setLong(row + 4, read.isFromPut ? 1 : 0);
      setLong(row + 1, read.startNanos);
    }
  }

  List<Read> listStaleReads() {
    return LongStream.rangeClosed(1, getLong(STALE_READ_COUNT))
        .map(rowNumber -> STALE_READS + rowNumber * ROW_LENGTH)
        .mapToObj(
            row ->
                new Read(
                    getLong(row),
                    getLong(row + 1),
                    getLong(row + 2),
                    getLong(row + 3),
                    getLong(row + 4) == 1))
        .filter(read -> read.startNanos != 0) // Its process was killed while recording it.
        .toList();
  }

  long getCounter(int processId, Counter counter) {
    return getLong(toIndex(processId, counter));
  }

  /** Returns the value of {@code counter} in each process. */
  LongStream streamCounter(Counter counter) {
    return LongStream.range(0, MAX_PROCESSES).map(id -> getCounter((int) id, counter));
  }

  void addToCounter(int processId, Counter counter, long amount) {
    LONGS.getAndAdd(buffer, toOffset(toIndex(processId, counter)), amount);
  }

  /** Sets the counter to {@code value} if that is greater. Only one process may do so. */
  synchronized void raiseCounter(int processId, Counter counter, long value) {
    setLong(toIndex(processId, counter), Math.max(value, getCounter(processId, counter)));
  }

  private long allocateRow(int countIndex) {
    long rowNumber = 1 + (long) LONGS.getAndAdd(buffer, toOffset(countIndex), 1L);
    if (rowNumber >= MAX_ROWS) {
      throw new IllegalStateException("the history is limited to " + MAX_ROWS + " rows");
    }
    return rowNumber;
  }

  private long getLong(long index) {
    return (long) LONGS.getVolatile(buffer, toOffset(index));
  }

  private void setLong(long index, long value) {
    LONGS.setVolatile(buffer, toOffset(index), value);
  }

  @SuppressWarnings("EnumOrdinal") // All processes run the same class.
  private static int toIndex(int processId, Counter counter) {
    return PROCESSES + processId * ROW_LENGTH + counter.ordinal();
  }

  private static int toOffset(long index) {
    return Math.toIntExact(index * Long.BYTES);
  }
}
