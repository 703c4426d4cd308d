package dev.hashring.core.analysis;

import java.util.Arrays;

/**
 * An open-addressing hash table from unsigned {@code int} keys to positive sums. It grows until it
 * has a slot for every possible key, and is then indexed directly: 12 MB for all pairs of 1,000
 * members.
 */
final class SparseSumTable {
  private final long keyLimit;
  private int[] keys;
  private double[] sums;
  private int size;

  /** Creates a table for keys from 0 to {@code keyLimit}, exclusive. */
  SparseSumTable(long keyLimit) {
    this.keyLimit = keyLimit;
    keys = new int[(int) Math.min(keyLimit, 1024)];
    sums = new double[keys.length];
  }

  void add(int key, double amount) {
    int slot = findSlot(key);
    size += sums[slot] == 0 ? 1 : 0;
    keys[slot] = key;
    sums[slot] += amount;
    if (size > keys.length / 2 && keys.length < keyLimit) {
      growTable();
    }
  }

  double get(int key) {
    return sums[findSlot(key)];
  }

  /** Returns the keys by descending sum, compared in single precision, and then by key. */
  int[] sortKeysBySum() {
    long[] entries = new long[size];
    for (int slot = 0, i = 0; slot < sums.length; slot++) {
      if (sums[slot] > 0) {
        // Positive floats have the same order as their bits, so one long encodes both criteria.
        entries[i++] =
            ((long) -Float.floatToIntBits((float) sums[slot]) << 32)
                | Integer.toUnsignedLong(keys[slot]);
      }
    }
    Arrays.sort(entries);
    return Arrays.stream(entries).mapToInt(entry -> (int) entry).toArray();
  }

  private int findSlot(int key) {
    if (keys.length == keyLimit) {
      return key;
    }
    // Fibonacci hashing, scaled to the table length, with linear probing.
    int slot = (int) ((Integer.toUnsignedLong(key * 0x9E3779B9) * keys.length) >>> 32);
    while (sums[slot] != 0 && keys[slot] != key) {
      slot = (slot + 1) % keys.length;
    }
    return slot;
  }

  private void growTable() {
    int[] oldKeys = keys;
    double[] oldSums = sums;
    keys = new int[(int) Math.min(keyLimit, 2L * oldKeys.length)];
    sums = new double[keys.length];
    size = 0;
    for (int slot = 0; slot < oldKeys.length; slot++) {
      if (oldSums[slot] > 0) {
        add(oldKeys[slot], oldSums[slot]);
      }
    }
  }
}
