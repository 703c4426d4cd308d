package dev.hashring.core;

import dev.hashring.api.Arcs;
import dev.hashring.core.zone.ReplicaPicker;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Caches the first {@link #MAX_REPLICAS} replicas of each arc, bit-packed. Thread-safe and
 * lock-free: a race can lose an entry, but never produces an incorrect one.
 *
 * <p>An entry has one field per replica, starting at the least significant bits. A field holds the
 * member index plus 1, or 0 if that replica is not cached.
 */
final class ReplicaCache {
  /** The number of 16-bit fields, the widest in use, that fit in a long. */
  static final int MAX_REPLICAS = Long.SIZE / Character.SIZE;

  /** Limits the cache to 16 MB. */
  static final int MAX_ARCS = 1 << 21;

  private final Arcs arcs;
  private final int fieldBits;
  private final int fieldMask;
  private final AtomicLongArray words;

  ReplicaCache(Arcs arcs, int memberCount) {
    this.arcs = arcs;
    int requiredBits = Integer.SIZE - Integer.numberOfLeadingZeros(memberCount);
    // Rounded up to a power of two, so that no entry spans two words.
    fieldBits = Integer.highestOneBit(2 * requiredBits - 1);
    fieldMask = (1 << fieldBits) - 1;
    words = new AtomicLongArray(toBitOffset(arcs.count() - 1) / Long.SIZE + 1);
  }

  /**
   * Writes the {@code values} of the first {@code count} replicas to {@code destination}, or
   * returns false if they are not all cached.
   */
  boolean readReplicas(long position, int count, Object[] values, Object[] destination) {
    int bitOffset = toBitOffset(arcs.arcAt(position));
    long entry = words.getOpaque(bitOffset / Long.SIZE) >>> (bitOffset % Long.SIZE);
    if (getField(entry, count - 1) == 0) {
      return false;
    }
    for (int i = 0; i < count; i++) {
      destination[i] = values[getField(entry, i) - 1];
    }
    return true;
  }

  void storeReplicas(long position, int count, ReplicaPicker picker) {
    long entry = 0;
    for (int i = 0; i < count; i++) {
      entry |= (picker.getReplica(i) + 1L) << (i * fieldBits);
    }
    int bitOffset = toBitOffset(arcs.arcAt(position));
    int wordIndex = bitOffset / Long.SIZE;
    words.setOpaque(wordIndex, words.getOpaque(wordIndex) | (entry << (bitOffset % Long.SIZE)));
  }

  private int toBitOffset(int arcIndex) {
    return arcIndex * MAX_REPLICAS * fieldBits;
  }

  private int getField(long entry, int replicaIndex) {
    return (int) (entry >>> (replicaIndex * fieldBits)) & fieldMask;
  }
}
