package dev.hashring.api;

import java.util.Arrays;

/** A sorted array of unsigned 64-bit points, with a bucket index on their high bits. */
final class SortedPoints {
  /**
   * The number of points that a search compares without branching. A bucket contains one or two on
   * average, so three nearly always suffice. The array is padded with the maximum value, so that
   * the search can read past the last point.
   */
  private static final int SCAN_LENGTH = 3;

  private final long[] points;
  private final int[] bucketStarts;
  private final int shift;

  private SortedPoints(long[] points, int[] bucketStarts) {
    this.points = points;
    this.bucketStarts = bucketStarts;
    this.shift = computeShift(bucketStarts);
    Arrays.fill(points, size(), points.length, -1L);
  }

  /** Returns an array for {@code size} points, with the padding that {@link #of} needs. */
  static long[] allocateArray(int size) {
    return new long[size + SCAN_LENGTH + 1];
  }

  /** Takes ownership of a sorted array from {@link #allocateArray}. */
  static SortedPoints of(long[] sorted) {
    return new SortedPoints(sorted, computeBucketStarts(sorted));
  }

  /** Sorts the points of an array from {@link #allocateArray}, leaving it unchanged. */
  static SortedPoints sort(long[] unsorted) {
    int[] starts = computeBucketStarts(unsorted);
    int shift = computeShift(starts);
    int[] next = starts.clone();
    long[] sorted = new long[unsorted.length];
    for (int i = 0; i < starts[starts.length - 1]; i++) {
      sorted[next[(int) (unsorted[i] >>> shift)]++] = unsorted[i];
    }
    for (int bucket = 0; bucket < starts.length - 1; bucket++) {
      if (starts[bucket + 1] - starts[bucket] > 1) {
        // The points of a bucket share their top bit, so signed order is unsigned order here.
        Arrays.sort(sorted, starts[bucket], starts[bucket + 1]);
      }
    }
    return new SortedPoints(sorted, starts);
  }

  int size() {
    return bucketStarts[bucketStarts.length - 1];
  }

  /** Returns the point at {@code index}, or the maximum value at {@link #size}. */
  long get(int index) {
    return points[index];
  }

  /** Returns the index of the first point at or above {@code position}, or {@link #size}. */
  int findCeilingIndex(long position) {
    int bucket = (int) (position >>> shift);
    int i = bucketStarts[bucket];
    i +=
        countIfLess(points[i], position)
            + countIfLess(points[i + 1], position)
            + countIfLess(points[i + 2], position);
    return countIfLess(points[i], position) == 0
        ? i
        : binarySearch(position, i, bucketStarts[bucket + 1]);
  }

  long estimateBytes() {
    return (long) Long.BYTES * points.length + (long) Integer.BYTES * bucketStarts.length;
  }

  /** Searches a large bucket, such as a poorly mixed hash produces. */
  private int binarySearch(long position, int from, int to) {
    int low = from;
    for (int high = to; low < high; ) {
      int middle = (low + high) >>> 1;
      if (points[middle] < position) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /** Returns 1 if {@code a < b} unsigned, else 0: the borrow of their difference. */
  private static int countIfLess(long a, long b) {
    return (int) (((~a & b) | ((~a | b) & (a - b))) >>> 63);
  }

  private static int[] computeBucketStarts(long[] points) {
    int size = points.length - SCAN_LENGTH - 1;
    int[] starts = new int[Math.max(2, Integer.highestOneBit(size)) + 1];
    int shift = computeShift(starts);
    for (int i = 0; i < size; i++) {
      starts[(int) (points[i] >>> shift) + 1]++;
    }
    int total = 0;
    for (int bucket = 0; bucket < starts.length; bucket++) {
      total += starts[bucket];
      starts[bucket] = total;
    }
    return starts;
  }

  private static int computeShift(int[] bucketStarts) {
    return Long.SIZE - Integer.numberOfTrailingZeros(bucketStarts.length - 1);
  }
}
