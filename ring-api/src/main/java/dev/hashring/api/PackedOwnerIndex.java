package dev.hashring.api;

/**
 * Finds a position's owner in a large {@link PointCircle} with about one CPU cache miss, where
 * {@link SortedPoints} and the array of owners take three in sequence.
 *
 * <p>A point's top 16 bits select a bucket, whose bounds are few enough to stay in cache. Its next
 * 16 bits share one int with its owner. A search starts at an interpolated index in the bucket,
 * which is usually in the cache line of the result.
 */
final class PackedOwnerIndex {
  /** Below this point count, the index gains less on lookups than it adds to a change. */
  static final int MIN_POINTS = 1 << 18;

  /** The result for a position that only {@link SortedPoints} can resolve. */
  static final int UNRESOLVED = -1;

  private static final int FIELD_BITS = Character.SIZE;
  private static final int BUCKET_COUNT = 1 << FIELD_BITS;

  /** Limits the linear search. Only a poorly mixed hash produces a larger bucket. */
  private static final int MAX_BUCKET_SIZE = 2 * PointCircle.MAX_POINTS / BUCKET_COUNT;

  private final int[] bucketStarts = new int[BUCKET_COUNT + 1];
  private final int[] entries;

  /** Takes each point's owner, followed by the owner of the positions above the last point. */
  PackedOwnerIndex(SortedPoints points, char[] owners) {
    entries = new int[owners.length];
    for (int i = 0; i < entries.length; i++) {
      entries[i] = (getOffset(points.get(i)) << FIELD_BITS) | owners[i];
    }
    for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
      bucketStarts[bucket] = points.findCeilingIndex((long) bucket << (Long.SIZE - FIELD_BITS));
    }
    bucketStarts[BUCKET_COUNT] = points.size();
  }

  /** Returns the owner of the 64-bit {@code position}, or {@link #UNRESOLVED}. */
  int findOwner(long position) {
    int bucket = (int) (position >>> (Long.SIZE - FIELD_BITS));
    int start = bucketStarts[bucket];
    int end = bucketStarts[bucket + 1];
    if (end - start > MAX_BUCKET_SIZE) {
      return UNRESOLVED;
    }
    int offset = getOffset(position);
    int i = start + (((end - start) * offset) >>> FIELD_BITS);
    while (i > start && entries[i - 1] >>> FIELD_BITS >= offset) {
      i--;
    }
    while (i < end && entries[i] >>> FIELD_BITS < offset) {
      i++;
    }
    return entries[i] >>> FIELD_BITS == offset ? UNRESOLVED : (char) entries[i];
  }

  long estimateBytes() {
    return (long) Integer.BYTES * (bucketStarts.length + entries.length);
  }

  /** Returns the 16 bits of {@code position} below those that select its bucket. */
  private static int getOffset(long position) {
    return (char) (position >>> (Long.SIZE - 2 * FIELD_BITS));
  }
}
