package dev.hashring.core.circle;

import dev.hashring.api.Circle;
import org.jspecify.annotations.Nullable;

/**
 * Sorts the whole preference list of a {@code slots} circle on which at most four members take
 * keys. It needs no array, so it avoids the pooled buffers that dominate a search of that size.
 */
public final class SmallCircleSorter {
  private static final int MAX_MEMBERS = Long.SIZE / Character.SIZE;

  /** The sort key of a rank without a member: above every score, and decodable as rank 0. */
  private static final long PADDING_KEY = Long.MAX_VALUE & ~SlotPermutation.RANK_MASK;

  private final SlotCircle circle;
  private final Rendezvous rendezvous;

  private SmallCircleSorter(SlotCircle circle) {
    this.circle = circle;
    rendezvous = circle.rendezvous;
  }

  /** Returns a sorter for {@code circle}, or null if it is of another type or too large. */
  public static @Nullable SmallCircleSorter createIfSupported(Circle circle) {
    return circle instanceof SlotCircle slots
            && slots.rendezvous.membersByRank.length <= MAX_MEMBERS
        ? new SmallCircleSorter(slots)
        : null;
  }

  /** Writes the {@code values} of the first {@code count} members to {@code destination}. */
  public void writePreferenceList(long position, int count, Object[] values, Object[] destination) {
    int slot = circle.arcAt(position);
    long a = computeSortKey(slot, 0);
    long b = computeSortKey(slot, 1);
    long c = computeSortKey(slot, 2);
    long d = computeSortKey(slot, 3);
    long list =
        packMember(a, b, c, d)
            | packMember(b, a, c, d)
            | packMember(c, a, b, d)
            | packMember(d, a, b, c);
    for (int i = 0; i < count; i++) {
      destination[i] = values[(char) (list >>> (i * Character.SIZE))];
    }
  }

  private long computeSortKey(int slot, int rank) {
    return rank < rendezvous.membersByRank.length
        ? rendezvous.computeSortKey(rank, rendezvous.computeIndex(slot, rank))
        : PADDING_KEY;
  }

  /** Shifts the member of {@code key} left by 16 bits for each of the other keys that is lower. */
  private long packMember(long key, long other1, long other2, long other3) {
    long listIndex = ((other1 - key) >>> 63) + ((other2 - key) >>> 63) + ((other3 - key) >>> 63);
    return (long) rendezvous.decodeMember(key) << (listIndex * Character.SIZE);
  }
}
