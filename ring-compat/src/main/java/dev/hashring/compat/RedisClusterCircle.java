package dev.hashring.compat;

import dev.hashring.api.Arcs;
import dev.hashring.api.Circle;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.IntPredicate;

/**
 * The hash slots of Redis Cluster. A position holds its slot in its high bits, so each slot is an
 * arc. The fallback nodes are the members after the owner.
 */
final class RedisClusterCircle implements Circle, Arcs {
  static final int SLOT_COUNT = 1 << 14;

  private static final int SLOT_SHIFT = Integer.SIZE - Integer.numberOfTrailingZeros(SLOT_COUNT);

  /** The shift discards all but the low 14 bits of the checksum, which are the slot. */
  static final KeyHash HASH =
      KeyHash.of32Bits(
          "crc16", (bytes, offset, length) -> Crc16.hash(bytes, offset, length) << SLOT_SHIFT);

  private final int[] memberIndexes;

  /** Each slot's index in {@code memberIndexes}. */
  private final char[] ownerRanks = new char[SLOT_COUNT];

  /** {@code slotSets} partition the slots, and are parallel to {@code memberIndexes}. */
  RedisClusterCircle(int[] memberIndexes, List<BitSet> slotSets) {
    this.memberIndexes = memberIndexes;
    for (int i = 0; i < slotSets.size(); i++) {
      char rank = (char) i;
      slotSets.get(i).stream().forEach(slot -> ownerRanks[slot] = rank);
    }
  }

  @Override
  public int owner(long position) {
    return ownerOf(arcAt(position));
  }

  @Override
  public int standIn(long position, IntPredicate eligible) {
    return ListOrder.findFirstEligible(memberIndexes, ownerRanks[arcAt(position)], eligible);
  }

  @Override
  public Optional<Arcs> arcs() {
    return Optional.of(this);
  }

  @Override
  public OptionalLong estimatedBytes() {
    return OptionalLong.of(
        (long) Character.BYTES * SLOT_COUNT + (long) Integer.BYTES * memberIndexes.length);
  }

  @Override
  public int count() {
    return SLOT_COUNT;
  }

  @Override
  public long end(int arc) {
    return ((arc + 1L) << SLOT_SHIFT) - 1;
  }

  @Override
  public int ownerOf(int arc) {
    return memberIndexes[ownerRanks[arc]];
  }

  @Override
  public int arcAt(long position) {
    return (int) position >>> SLOT_SHIFT;
  }
}
