package dev.hashring.core.circle;

import java.util.Arrays;

/**
 * A mutable array of each slot's member index. Entries are one byte wide if the member count
 * allows, which halves the CPU cache footprint of lookups.
 */
final class OwnerTable {
  private static final int UNASSIGNED_BYTE = 0xFF;
  private static final char UNASSIGNED_CHAR = 0xFFFF;

  // Exactly one of the two arrays is empty.
  final byte[] byteEntries;
  final char[] charEntries;

  private OwnerTable(byte[] byteEntries, char[] charEntries) {
    this.byteEntries = byteEntries;
    this.charEntries = charEntries;
  }

  static OwnerTable createUnassigned(int slotCount, int memberCount) {
    int byteCount = fitsInByte(memberCount) ? slotCount : 0;
    OwnerTable table = new OwnerTable(new byte[byteCount], new char[slotCount - byteCount]);
    Arrays.fill(table.byteEntries, (byte) UNASSIGNED_BYTE);
    Arrays.fill(table.charEntries, UNASSIGNED_CHAR);
    return table;
  }

  int get(int slot) {
    return slot < byteEntries.length ? Byte.toUnsignedInt(byteEntries[slot]) : charEntries[slot];
  }

  void set(int slot, int memberIndex) {
    if (slot < byteEntries.length) {
      byteEntries[slot] = (byte) memberIndex;
    } else {
      charEntries[slot] = (char) memberIndex;
    }
  }

  int size() {
    return byteEntries.length + charEntries.length;
  }

  static long estimateBytes(int slotCount, int memberCount) {
    return (long) slotCount * (fitsInByte(memberCount) ? Byte.BYTES : Character.BYTES);
  }

  /** Returns the first unassigned slot at or after {@code fromSlot}, or {@link #size}. */
  int findNextUnassigned(int fromSlot) {
    int slot = fromSlot;
    while (slot < byteEntries.length && byteEntries[slot] != (byte) UNASSIGNED_BYTE) {
      slot++;
    }
    while (slot < charEntries.length && charEntries[slot] != UNASSIGNED_CHAR) {
      slot++;
    }
    return slot;
  }

  /** Returns whether a table for {@code memberCount} members has this table's entry width. */
  boolean hasEntryWidthFor(int memberCount) {
    return fitsInByte(memberCount) == (byteEntries.length > 0);
  }

  OwnerTable copyPrefix(int slotCount) {
    return new OwnerTable(
        Arrays.copyOf(byteEntries, Math.min(slotCount, byteEntries.length)),
        Arrays.copyOf(charEntries, Math.min(slotCount, charEntries.length)));
  }

  /** Maps each entry through {@code newIndexes}. At either width, -1 becomes "unassigned". */
  void remapMembers(int[] newIndexes) {
    for (int slot = 0; slot < byteEntries.length; slot++) {
      byteEntries[slot] = (byte) newIndexes[Byte.toUnsignedInt(byteEntries[slot])];
    }
    for (int slot = 0; slot < charEntries.length; slot++) {
      charEntries[slot] = (char) newIndexes[charEntries[slot]];
    }
  }

  private static boolean fitsInByte(int memberCount) {
    return memberCount <= UNASSIGNED_BYTE;
  }
}
