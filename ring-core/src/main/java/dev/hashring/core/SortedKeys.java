package dev.hashring.core;

import dev.hashring.api.HashFunction;
import dev.hashring.api.internal.Utf8;
import java.util.Arrays;
import java.util.Collection;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * Distinct keys, sorted by position and then by UTF-8 bytes. A key's rank is its index in that
 * order. Immutable.
 */
final class SortedKeys {
  /** Bits per pass of the radix sort; small enough for the counters to fit in the CPU cache. */
  private static final int DIGIT_BITS = 11;

  /** The low bits of a sort entry, which hold a key's index. The other 33 bits are three digits. */
  private static final int INDEX_BITS = 31;

  private final HashFunction hash;

  // In input order, including duplicates.
  private final String[] keys;
  private final long[] positions;

  private final int[] indexesByRank;

  SortedKeys(Collection<String> inputKeys, HashFunction hash) {
    this.hash = hash;
    keys = inputKeys.toArray(String[]::new);
    positions = new long[keys.length];
    Arrays.setAll(positions, i -> hash.hash(keys[i]));
    indexesByRank = sortDistinctIndexes();
  }

  int size() {
    return indexesByRank.length;
  }

  String getKey(int rank) {
    return keys[indexesByRank[rank]];
  }

  long getPosition(int rank) {
    return positions[indexesByRank[rank]];
  }

  /** Returns the rank of {@code key}, or -1 if it is absent. */
  int findRank(String key) {
    long position = hash.hash(key);
    for (int low = 0, high = indexesByRank.length; low < high; ) {
      int middle = (low + high) >>> 1;
      int comparison = compareKey(indexesByRank[middle], position, key);
      if (comparison == 0) {
        return middle;
      } else if (comparison < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return -1;
  }

  /**
   * Sorts by the high bits of the positions in linear time, and fully compares only the rare keys
   * whose high bits are equal.
   */
  private int[] sortDistinctIndexes() {
    int paddingBits = Long.SIZE - hash.bits();
    long[] packed = new long[keys.length];
    Arrays.setAll(packed, i -> ((positions[i] << paddingBits) & (-1L << INDEX_BITS)) | i);
    long[] sorted = sortByHighBits(packed);
    int[] distinct = new int[keys.length];
    int distinctCount = 0;
    for (int next = 0; next < sorted.length; ) {
      long first = sorted[next++];
      if (next == sorted.length || (sorted[next] ^ first) >>> INDEX_BITS != 0) {
        distinct[distinctCount++] = unpackIndex(first);
        continue;
      }
      SortedSet<Integer> collisions = new TreeSet<>((i, j) -> compareKey(i, positions[j], keys[j]));
      collisions.add(unpackIndex(first));
      while (next < sorted.length && (sorted[next] ^ first) >>> INDEX_BITS == 0) {
        collisions.add(unpackIndex(sorted[next++]));
      }
      for (int index : collisions) {
        distinct[distinctCount++] = index;
      }
    }
    return distinctCount == distinct.length ? distinct : Arrays.copyOf(distinct, distinctCount);
  }

  /** An LSD radix sort on the bits above {@link #INDEX_BITS}. Overwrites {@code entries}. */
  private static long[] sortByHighBits(long[] entries) {
    long[] source = entries;
    long[] target = new long[entries.length];
    int mask = (1 << DIGIT_BITS) - 1;
    for (int shift = INDEX_BITS; shift < Long.SIZE; shift += DIGIT_BITS) {
      int[] offsets = new int[mask + 2];
      for (long entry : source) {
        offsets[((int) (entry >>> shift) & mask) + 1]++;
      }
      for (int digit = 0; digit < mask; digit++) {
        offsets[digit + 1] += offsets[digit];
      }
      for (long entry : source) {
        target[offsets[(int) (entry >>> shift) & mask]++] = entry;
      }
      long[] swap = source;
      source = target;
      target = swap;
    }
    return source;
  }

  private static int unpackIndex(long packed) {
    return (int) packed & Integer.MAX_VALUE;
  }

  private int compareKey(int index, long position, String key) {
    return positions[index] == position
        ? Utf8.compare(keys[index], key)
        : Long.compareUnsigned(positions[index], position);
  }
}
