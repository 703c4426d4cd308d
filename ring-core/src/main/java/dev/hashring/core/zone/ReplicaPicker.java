package dev.hashring.core.zone;

import dev.hashring.api.Circle;
import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;

/**
 * Fills the rounds of a {@link ZoneLayout} in one pass over a position's preference list. Reusable,
 * but not thread-safe.
 *
 * <p>A member's round is the number of members of its zone that precede it in the preference list.
 * It gets the next free index of that round, if that index is within the requested length.
 */
public final class ReplicaPicker implements IntPredicate, IntConsumer {
  private static final int EMPTY = -1;

  private final ZoneLayout layout;

  /** By member index: whether the member is unavailable or already picked. */
  private final boolean[] excluded;

  private final int[] pickedCountsByZone;
  private final int[] pickedCountsByRound;
  private final int[] replicas;
  private int requestedLength;

  /** Creates a picker that skips the members that are unavailable in {@code layout}. */
  public ReplicaPicker(ZoneLayout layout) {
    this.layout = layout;
    excluded = layout.copyUnavailableFlags();
    pickedCountsByZone = new int[layout.getZoneCount()];
    pickedCountsByRound = new int[layout.getAvailableCount() + 1];
    replicas = new int[layout.getAvailableCount()];
  }

  /**
   * Picks the replicas that {@link #getReplica} then returns, and returns their number.
   *
   * @param maxCount from 1 to the layout's number of available members
   */
  public int pickReplicas(Circle circle, long position, int maxCount) {
    int count = fillReplicas(circle, position, maxCount);
    // Ketama can omit a low-weight member from the preference list. A later round fills the gap.
    return count == maxCount
        ? count
        : Math.min(maxCount, fillReplicas(circle, position, replicas.length));
  }

  /** Returns the member index of the replica at {@code index}. */
  public int getReplica(int index) {
    return replicas[index];
  }

  /** Fills the first {@code length} entries, removes any gaps, and resets the counters. */
  private int fillReplicas(Circle circle, long position, int length) {
    requestedLength = length;
    Arrays.fill(replicas, 0, length, EMPTY);
    circle.takeStandIns(position, length, this, this);
    int count = 0;
    for (int i = 0; i < length; i++) {
      int memberIndex = replicas[i];
      if (memberIndex != EMPTY) {
        excluded[memberIndex] = false;
        pickedCountsByZone[layout.getZoneIndex(memberIndex)] = 0;
        pickedCountsByRound[count] = 0;
        replicas[count++] = memberIndex;
      }
    }
    return count;
  }

  @Override
  public boolean test(int memberIndex) {
    int round = pickedCountsByZone[layout.getZoneIndex(memberIndex)];
    return layout.getRoundOffset(round) + pickedCountsByRound[round] < requestedLength
        && !excluded[memberIndex];
  }

  @Override
  public void accept(int memberIndex) {
    int round = pickedCountsByZone[layout.getZoneIndex(memberIndex)]++;
    replicas[layout.getRoundOffset(round) + pickedCountsByRound[round]++] = memberIndex;
    excluded[memberIndex] = true;
  }
}
