package dev.hashring.compat;

import dev.hashring.api.Circle;
import java.util.OptionalLong;
import java.util.function.IntPredicate;

/**
 * The jump consistent hash of Lamping and Veach, with Guava's overflow. The fallback nodes are the
 * buckets after the owner.
 */
record JumpCircle(int bucketCount) implements Circle {
  /** The multiplier of the paper's linear congruential generator. */
  private static final long MULTIPLIER = 2862933555777941757L;

  private static final int RANDOM_BITS = 31;

  @Override
  public int owner(long position) {
    long state = position;
    long bucket = 0;
    while (true) {
      state = state * MULTIPLIER + 1;
      // Overflows to a negative number where Guava's does, which ends the loop.
      int random = (int) (state >>> (Long.SIZE - RANDOM_BITS)) + 1;
      long scaled = (bucket + 1) << RANDOM_BITS;
      if (scaled >= (long) bucketCount * random) {
        return (int) bucket;
      }
      // Guava divides doubles. With under 2^16 buckets, integer division gives the same result.
      bucket = scaled / random;
    }
  }

  @Override
  public int standIn(long position, IntPredicate eligible) {
    int owner = owner(position);
    for (int step = 0; step < bucketCount; step++) {
      int bucket = (owner + step) % bucketCount;
      if (eligible.test(bucket)) {
        return bucket;
      }
    }
    return -1;
  }

  @Override
  public OptionalLong estimatedBytes() {
    return OptionalLong.of(0);
  }
}
