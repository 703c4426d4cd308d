package dev.hashring.core.circle;

import dev.hashring.api.Arcs;
import dev.hashring.api.Circle;
import dev.hashring.api.Member;
import dev.hashring.api.MemberDiff;
import dev.hashring.core.concurrent.CallRateThreshold;
import dev.hashring.core.concurrent.Scheduler;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The {@code slots} circle: equal arcs, and a table that makes a lookup one array read. A small
 * circle builds the table lazily, and scores its members on each lookup until the call rate is
 * high. After a membership change larger circles do too, so a burst of changes costs one update.
 */
final class SlotCircle implements Circle, Arcs {
  /** Up to this count, scoring all members takes about as long as searching a classic ring. */
  static final int MAX_LAZY_BUILD_MEMBERS = 64;

  /** The size of a {@link SlotPermutation} and of its entries in {@link Rendezvous}. */
  private static final int BYTES_PER_MEMBER = 88;

  /**
   * A handle to {@link #computeOwner}, not final so that the JIT cannot inline the call. Inlined,
   * that slow path stays in callers' compiled loops after the table is built, and slows lookups of
   * {@code long} keys on a small ring by about a quarter.
   */
  @SuppressWarnings("FieldCanBeFinal")
  private static MethodHandle computeOwnerHandle = findComputeOwnerHandle();

  final Rendezvous rendezvous;

  private final List<Member> members;
  private final int slotCount;
  private final CallRateThreshold buildThreshold;

  // A benign data race: the table's fields are final, and a thread that reads null computes the
  // same owners.
  private @Nullable SlotTable table;

  /** An earlier circle whose table can be updated incrementally, until {@link #table} is set. */
  private @Nullable SlotCircle base;

  private SlotCircle(
      List<Member> members, Rendezvous rendezvous, int slotCount, @Nullable SlotCircle base) {
    this.members = members;
    this.rendezvous = rendezvous;
    this.slotCount = slotCount;
    this.base = base;
    buildThreshold = new CallRateThreshold(slotCount, rendezvous.membersByRank.length);
  }

  static SlotCircle of(List<Member> members, int slotCount) {
    return new SlotCircle(members, Rendezvous.of(members, slotCount), slotCount, null)
        .buildTableIfLarge(MAX_LAZY_BUILD_MEMBERS);
  }

  /** Returns the circle of {@code newMembers}, reusing this circle's permutations and table. */
  SlotCircle withMembers(List<Member> newMembers) {
    Rendezvous next = rendezvous.withMembers(newMembers, new MemberDiff(members, newMembers));
    return new SlotCircle(newMembers, next, slotCount, hasTable() ? this : base)
        .buildTableIfLarge(Rendezvous.MAX_SCAN_MEMBERS);
  }

  private SlotCircle buildTableIfLarge(int maxLazyMembers) {
    if (members.size() > maxLazyMembers) {
      buildTable();
    }
    return this;
  }

  /** A table above the default size would stall the lookup, so it is built in the background. */
  private void buildTableFromLookup() {
    if (slotCount > SlotsProvider.DEFAULT_SLOT_COUNT) {
      Scheduler.shared().schedule(Duration.ZERO, this::buildTable);
    } else {
      buildTable();
    }
  }

  private void buildTable() {
    SlotCircle baseCircle = base;
    SlotTable baseTable = baseCircle == null ? null : baseCircle.table;
    table =
        baseCircle == null || baseTable == null
            ? SlotTable.of(rendezvous, slotCount)
            : baseTable.applyDiff(rendezvous, new MemberDiff(baseCircle.members, members));
    base = null;
  }

  boolean hasTable() {
    return table != null;
  }

  @Override
  public int owner(long position) {
    SlotTable current = table;
    return current != null
        ? current.getPositionOwner(position)
        : invokeComputeOwner(arcAt(position));
  }

  private static MethodHandle findComputeOwnerHandle() {
    MethodType type = MethodType.methodType(int.class, int.class);
    try {
      return MethodHandles.lookup().findVirtual(SlotCircle.class, "computeOwner", type);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
  }

  private int invokeComputeOwner(int slot) {
    try {
      return (int) computeOwnerHandle.invokeExact(this, slot);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable impossible) {
      throw new AssertionError(impossible);
    }
  }

  /** Returns the owner of {@code slot} without the table, which it builds at a high call rate. */
  int computeOwner(int slot) {
    if (buildThreshold.recordCall()) {
      buildTableFromLookup();
    }
    return rendezvous.scanForOwner(slot);
  }

  @Override
  public int standIn(long position, IntPredicate eligible) {
    int owner = owner(position);
    return eligible.test(owner) ? owner : rendezvous.findFirstEligible(arcAt(position), eligible);
  }

  @Override
  public int takeStandIns(
      long position, int maxCount, IntPredicate eligible, IntConsumer consumer) {
    return rendezvous.selectMembers(arcAt(position), maxCount, eligible, consumer);
  }

  @Override
  public Optional<Arcs> arcs() {
    return Optional.of(this);
  }

  @Override
  public OptionalLong estimatedBytes() {
    long tableBytes = OwnerTable.estimateBytes(slotCount, members.size());
    return OptionalLong.of(tableBytes + (long) BYTES_PER_MEMBER * members.size());
  }

  @Override
  public int count() {
    return slotCount;
  }

  @Override
  public long end(int arc) {
    long nextStart = (((arc + 1L) << 32) + slotCount - 1) / slotCount;
    return (nextStart << 32) - 1;
  }

  @Override
  public int ownerOf(int arc) {
    SlotTable current = table;
    return current != null ? current.getSlotOwner(arc) : invokeComputeOwner(arc);
  }

  @Override
  public int arcAt(long position) {
    return SlotTable.computeSlot(position, slotCount);
  }
}
