package dev.hashring.compat;

import dev.hashring.api.Circle;
import java.util.Arrays;
import java.util.OptionalLong;
import java.util.function.IntPredicate;

/**
 * Modulo hashing of 32-bit positions: each entry of a server list owns as many consecutive
 * remainders as its weight. The fallback nodes are the entries after the owner's.
 */
final class ModulaCircle implements Circle {
  /** Above this total weight, a lookup uses binary search instead of a table. */
  private static final int MAX_TABLE_LENGTH = 1 << 16;

  /** The precision that makes the remainder exact: 32 bits of position and 16 of table length. */
  private static final int FRACTION_BITS = 48;

  private static final long FRACTION_MASK = (1L << FRACTION_BITS) - 1;

  /** The member that serves each entry. */
  private final int[] memberIndexes;

  /** The exclusive end of each entry's range of remainders. */
  private final long[] rangeEnds;

  /** The member that owns each remainder; empty if there are too many. */
  private final char[] ownerTable;

  /** 2^48 divided by the total weight, rounded up. */
  private final long reciprocal;

  /** {@code weights} are positive, and parallel to {@code memberIndexes}. */
  ModulaCircle(int[] memberIndexes, long[] weights) {
    this.memberIndexes = memberIndexes;
    rangeEnds = weights.clone();
    Arrays.parallelPrefix(rangeEnds, Long::sum);
    long totalWeight = rangeEnds[rangeEnds.length - 1];
    reciprocal = FRACTION_MASK / totalWeight + 1;
    ownerTable = new char[totalWeight > MAX_TABLE_LENGTH ? 0 : (int) totalWeight];
    for (int remainder = 0; remainder < ownerTable.length; remainder++) {
      ownerTable[remainder] = (char) memberIndexes[findEntryIndex(remainder)];
    }
  }

  @Override
  public int owner(long position) {
    if (ownerTable.length == 0) {
      return memberIndexes[findEntryIndex(position)];
    }
    // The remainder without a division: Lemire, Kaser and Kurz, "Faster remainder by direct
    // computation" (2019).
    long fraction = (reciprocal * position) & FRACTION_MASK;
    return ownerTable[(int) ((fraction * ownerTable.length) >>> FRACTION_BITS)];
  }

  @Override
  public int standIn(long position, IntPredicate eligible) {
    return ListOrder.findFirstEligible(memberIndexes, findEntryIndex(position), eligible);
  }

  @Override
  public OptionalLong estimatedBytes() {
    return OptionalLong.of(
        (long) (Integer.BYTES + Long.BYTES) * rangeEnds.length
            + (long) Character.BYTES * ownerTable.length);
  }

  private int findEntryIndex(long position) {
    int index = Arrays.binarySearch(rangeEnds, position % rangeEnds[rangeEnds.length - 1]);
    return index < 0 ? -index - 1 : index + 1;
  }
}
