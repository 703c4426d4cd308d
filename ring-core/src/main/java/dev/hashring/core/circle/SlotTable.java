package dev.hashring.core.circle;

import dev.hashring.api.MemberDiff;
import java.util.stream.IntStream;

/** The lookup table from slot to owner, built in full or updated incrementally. Immutable. */
final class SlotTable {
  // Measured costs of a build (per slot) and of adding a member (per permutation entry), relative
  // to one equal-weight entry in SlotTableBuilder. Unequal weights need a logarithm per entry.
  private static final double EQUAL_WEIGHT_BUILD_COST = 6;
  private static final double EQUAL_WEIGHT_ADD_COST = 5;
  private static final double UNEQUAL_WEIGHT_BUILD_COST = 15;
  private static final double UNEQUAL_WEIGHT_ADD_COST = 20;

  private final Rendezvous rendezvous;
  private final OwnerTable owners;

  // The arrays of owners if the slot count is a power of two (the default), where a shift computes
  // the slot. Otherwise both are empty, so their bounds checks also select the lookup path.
  private final byte[] byteEntries;
  private final char[] charEntries;
  private final int shift;

  /** An upper bound on each owner's score for its slot. */
  private final long maxScore;

  private SlotTable(Rendezvous rendezvous, OwnerTable owners, long maxScore) {
    this.rendezvous = rendezvous;
    this.owners = owners;
    this.maxScore = maxScore;
    boolean isPowerOfTwo = Integer.bitCount(owners.size()) == 1;
    byteEntries = isPowerOfTwo ? owners.byteEntries : new byte[0];
    charEntries = isPowerOfTwo ? owners.charEntries : new char[0];
    shift = Long.numberOfLeadingZeros(owners.size() - 1);
  }

  static SlotTable of(Rendezvous rendezvous, int slotCount) {
    SlotFiller filler = new SlotFiller(rendezvous);
    SlotTableBuilder builder = new SlotTableBuilder(rendezvous, filler.estimateCost());
    OwnerTable built = builder.build();
    OwnerTable owners = built.size() == slotCount ? built : built.copyPrefix(slotCount);
    long maxScore = Math.max(builder.cutoffScore, filler.fillUnassigned(owners));
    return new SlotTable(rendezvous, owners, maxScore);
  }

  /** Returns the table for {@code next}, recomputing only the slots that {@code diff} affects. */
  SlotTable applyDiff(Rendezvous next, MemberDiff diff) {
    int[] newIndexes = diff.newIndexes();
    int[] removed = diff.leaving();
    int[] added = diff.joining();
    SlotFiller filler = removed.length == 0 ? null : new SlotFiller(next);

    // An update refills the removed members' slots, and enumerates each added member's permutation
    // up to maxScore. Both costs are per slot of the table.
    double refillCost =
        filler == null
            ? 0
            : filler.estimateCost() * sumWeights(removed, rendezvous) / rendezvous.totalWeight;
    double entriesPerSlot = sumWeights(added, next) * Double.longBitsToDouble(maxScore);
    boolean isRebuildFaster =
        next.hasEqualWeights
            ? refillCost + entriesPerSlot * EQUAL_WEIGHT_ADD_COST > EQUAL_WEIGHT_BUILD_COST
            : refillCost + entriesPerSlot * UNEQUAL_WEIGHT_ADD_COST > UNEQUAL_WEIGHT_BUILD_COST;
    if (isRebuildFaster || !owners.hasEntryWidthFor(next.permutations.length)) {
      return of(next, owners.size());
    }

    OwnerTable updated = owners.copyPrefix(owners.size());
    if (needsRemapping(newIndexes)) {
      updated.remapMembers(newIndexes);
    }
    long newMaxScore =
        filler == null ? maxScore : Math.max(maxScore, filler.fillUnassigned(updated));
    for (int member : added) {
      next.claimSlots(member, updated, newMaxScore);
    }
    return new SlotTable(next, updated, newMaxScore);
  }

  /** Returns whether a member that takes keys is removed or changes its index. */
  private boolean needsRemapping(int[] newIndexes) {
    for (int i = 0; i < newIndexes.length; i++) {
      if (newIndexes[i] != i && rendezvous.permutations[i].member.takesKeys()) {
        return true;
      }
    }
    return false;
  }

  private static double sumWeights(int[] memberIndexes, Rendezvous rendezvous) {
    return IntStream.of(memberIndexes).mapToDouble(i -> rendezvous.permutations[i].weight).sum();
  }

  int getPositionOwner(long position) {
    int slot = (int) (position >>> shift);
    if (slot >= 0 && slot < byteEntries.length) {
      return Byte.toUnsignedInt(byteEntries[slot]);
    }
    return slot >= 0 && slot < charEntries.length
        ? charEntries[slot]
        : owners.get(computeSlot(position, owners.size()));
  }

  int getSlotOwner(int slot) {
    return owners.get(slot);
  }

  static int computeSlot(long position, int slotCount) {
    return (int) (((position >>> 32) * slotCount) >>> 32);
  }
}
