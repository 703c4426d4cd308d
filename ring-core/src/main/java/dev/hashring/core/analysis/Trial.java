package dev.hashring.core.analysis;

import dev.hashring.core.ConsistentHash;

/**
 * The results of one hash and circle in a {@link Comparison}. Shares are fractions from 0 to 1.
 *
 * @param ring the ring with that hash and circle
 * @param peakToFair the ratio of the most loaded member's share to its fair share
 * @param moved the share of the keys that move when a member of mean weight is added
 * @param minimum the share that a perfectly uniform placement would move in that case
 * @param clumping the fraction of keys that have the same owner as the preceding key
 * @param fairClumping the expected {@code clumping} if keys were placed independently by weight
 */
public record Trial(
    ConsistentHash<?> ring,
    double peakToFair,
    double moved,
    double minimum,
    double clumping,
    double fairClumping) {
  /** Returns the hash's name. */
  public String hash() {
    return ring.placement().hash().name();
  }

  /** Returns the circle's name. */
  public String circle() {
    return ring.placement().circle();
  }
}
