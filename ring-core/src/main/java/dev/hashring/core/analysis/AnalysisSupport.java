package dev.hashring.core.analysis;

import java.util.SplittableRandom;

/** Static methods that the analyses share. */
final class AnalysisSupport {
  private static final int SAMPLE_SIZE = 1 << 20;

  private AnalysisSupport() {}

  /**
   * Returns the fraction of all positions that are in {@code (start, end]}, or in {@code [0, end]}
   * if {@code isFirstArc}.
   */
  static double computeArcShare(long start, long end, boolean isFirstArc, int hashBits) {
    long length = isFirstArc ? end : end - start;
    double positionCount =
        (double) (length >>> 1) * 2 + (double) (length & 1) + (isFirstArc ? 1 : 0);
    return positionCount * (hashBits == Integer.SIZE ? 0x1p-32 : 0x1p-64);
  }

  /** Adds a fixed sequence of pseudo-random keys to {@code tally}, and returns its result. */
  static <R> R analyzeSample(Tally<R> tally) {
    SplittableRandom random = new SplittableRandom(0);
    for (int i = 0; i < SAMPLE_SIZE; i++) {
      tally.add(Long.toHexString(random.nextLong()));
    }
    return tally.result();
  }

  static long requireKeys(long keyCount) {
    if (keyCount == 0) {
      throw new IllegalStateException("there are no keys to analyze");
    }
    return keyCount;
  }
}
