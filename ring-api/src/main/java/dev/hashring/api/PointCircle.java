package dev.hashring.api;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A classic consistent-hashing ring of points (virtual nodes). A position belongs to the first
 * point at or above it, wrapping to the lowest, and the owners of the following points are its
 * fallbacks. It has arcs, and a lookup takes expected constant time.
 */
public final class PointCircle implements Circle, Arcs {
  /** The maximum number of points in a circle. */
  public static final int MAX_POINTS = 1 << 24;

  private final List<Member> members;
  private final SortedPoints points;

  /** Each point's owner. The first is repeated at the end, for positions that wrap around. */
  private final char[] owners;

  /** The left shift that extends a position to 64 bits. */
  private final int shift;

  /** Null below {@link PackedOwnerIndex#MIN_POINTS}. */
  private final @Nullable PackedOwnerIndex ownerIndex;

  private PointCircle(List<Member> members, SortedPoints points, char[] owners, int shift) {
    this.members = members;
    this.points = points;
    this.owners = owners;
    this.shift = shift;
    owners[points.size()] = owners[0];
    ownerIndex =
        points.size() < PackedOwnerIndex.MIN_POINTS ? null : new PackedOwnerIndex(points, owners);
  }

  /**
   * Creates a circle from the points of the members that take keys. Ties are broken by name.
   *
   * @param bits the width of points and positions: that of the hash
   * @param pointGenerator returns a member's points, in any order
   * @throws SettingException if there are no points, or more than {@link #MAX_POINTS}
   */
  public static PointCircle of(
      List<Member> members, int bits, Function<Member, long[]> pointGenerator) {
    return of(
        members, bits, i -> pointGenerator.apply(members.get(i)), createNameComparator(members));
  }

  /**
   * As {@link #of(List, int, Function)}, for a circle that depends on the members' order.
   *
   * @param pointGenerator returns the points of the member at an index
   * @param tieBreaker orders members' indexes; of equal points, the first member's comes first
   */
  public static PointCircle of(
      List<Member> members,
      int bits,
      IntFunction<long[]> pointGenerator,
      Comparator<Integer> tieBreaker) {
    HashFunction.checkBits(bits);
    IntStream active = IntStream.range(0, members.size()).filter(i -> members.get(i).takesKeys());
    return build(members, active, Long.SIZE - bits, pointGenerator, tieBreaker).requirePoints();
  }

  private static PointCircle build(
      List<Member> members,
      IntStream memberIndexes,
      int shift,
      IntFunction<long[]> pointGenerator,
      Comparator<Integer> tieBreaker) {
    List<Integer> ranked = memberIndexes.boxed().sorted(tieBreaker).toList();
    List<long[]> pointsByRank = new ArrayList<>();
    int total = 0;
    for (int member : ranked) {
      long[] memberPoints = pointGenerator.apply(member);
      checkSize((double) total + memberPoints.length);
      total += memberPoints.length;
      pointsByRank.add(memberPoints);
    }
    long[] unsorted = SortedPoints.allocateArray(total);
    int size = 0;
    for (long[] memberPoints : pointsByRank) {
      for (long point : memberPoints) {
        unsorted[size++] = point << shift;
      }
    }
    SortedPoints sorted = SortedPoints.sort(unsorted);
    char[] owners = new char[size + 1];
    int[] duplicateCounts = new int[size];
    for (int rank = 0; rank < ranked.size(); rank++) {
      char owner = (char) ranked.get(rank).intValue();
      for (long point : pointsByRank.get(rank)) {
        int first = sorted.findCeilingIndex(point << shift);
        owners[first + duplicateCounts[first]++] = owner;
      }
    }
    return new PointCircle(members, sorted, owners, shift);
  }

  /**
   * Rejects a circle that would be too large, for {@link CircleProvider#checkMembers}.
   *
   * @throws SettingException if {@code pointCount} exceeds {@link #MAX_POINTS}
   */
  public static void checkSize(double pointCount) {
    if (pointCount > MAX_POINTS) {
      throw new SettingException(
          "nodes",
          String.format(
              Locale.ROOT,
              "these nodes need at least %.0f points, and the limit is %d; lower their weights or points",
              pointCount,
              MAX_POINTS));
    }
  }

  /**
   * Returns the result of {@link #of(List, int, Function)} for {@code newMembers}, computing only
   * the points of {@linkplain MemberDiff added} members. This circle must have come from that
   * method or this one.
   *
   * @param pointGenerator returns the same points as before, which must depend only on a member's
   *     name and weight
   */
  public PointCircle change(List<Member> newMembers, Function<Member, long[]> pointGenerator) {
    MemberDiff diff = new MemberDiff(members, newMembers);
    Comparator<Integer> tieBreaker = createNameComparator(newMembers);
    PointCircle added =
        build(
            newMembers,
            IntStream.of(diff.joining()),
            shift,
            i -> pointGenerator.apply(newMembers.get(i)),
            tieBreaker);
    int[] newIndexes = diff.newIndexes();
    int size = added.points.size();
    for (int i = 0; i < points.size(); i++) {
      size += newIndexes[owners[i]] == MemberDiff.GONE ? 0 : 1;
    }
    checkSize(size);
    long[] merged = SortedPoints.allocateArray(size);
    char[] mergedOwners = new char[size + 1];
    int oldIndex = 0;
    int addedIndex = 0;
    for (int i = 0; i < size; i++) {
      while (oldIndex < points.size() && newIndexes[owners[oldIndex]] == MemberDiff.GONE) {
        oldIndex++;
      }
      boolean isOldNext =
          oldIndex < points.size()
              && (addedIndex == added.points.size()
                  || added.sortsAfter(
                      addedIndex, points.get(oldIndex), newIndexes[owners[oldIndex]], tieBreaker));
      merged[i] = isOldNext ? points.get(oldIndex) : added.points.get(addedIndex);
      mergedOwners[i] =
          isOldNext ? (char) newIndexes[owners[oldIndex++]] : added.owners[addedIndex++];
    }
    return new PointCircle(newMembers, SortedPoints.of(merged), mergedOwners, shift)
        .requirePoints();
  }

  private PointCircle requirePoints() {
    if (points.size() == 0) {
      throw new SettingException("nodes", "no node has a point on the circle; raise their weights");
    }
    return this;
  }

  private static Comparator<Integer> createNameComparator(List<Member> members) {
    return Comparator.comparing(members::get, Member.BY_NAME);
  }

  /** Returns whether the point at {@code index} sorts after {@code point} of {@code owner}. */
  private boolean sortsAfter(int index, long point, int owner, Comparator<Integer> tieBreaker) {
    int order = Long.compareUnsigned(point, points.get(index));
    return order < 0 || (order == 0 && tieBreaker.compare(owner, (int) owners[index]) < 0);
  }

  @Override
  public int owner(long position) {
    int owner =
        ownerIndex == null ? PackedOwnerIndex.UNRESOLVED : ownerIndex.findOwner(position << shift);
    return owner == PackedOwnerIndex.UNRESOLVED ? owners[arcAt(position)] : owner;
  }

  @Override
  public int standIn(long position, IntPredicate eligible) {
    int i = arcAt(position);
    for (int remaining = owners.length; remaining > 0; remaining--) {
      if (eligible.test(owners[i])) {
        return owners[i];
      }
      i = getNextArc(i);
    }
    return -1;
  }

  @Override
  public int takeStandIns(
      long position, int maxCount, IntPredicate eligible, IntConsumer consumer) {
    int count = 0;
    int i = arcAt(position);
    for (int remaining = owners.length; remaining > 0 && count < maxCount; remaining--) {
      if (eligible.test(owners[i])) {
        consumer.accept(owners[i]);
        count++;
      }
      i = getNextArc(i);
    }
    return count;
  }

  private int getNextArc(int arc) {
    return arc + 1 == owners.length ? 0 : arc + 1;
  }

  @Override
  public Optional<Arcs> arcs() {
    return Optional.of(this);
  }

  @Override
  public OptionalLong estimatedBytes() {
    long indexBytes = ownerIndex == null ? 0 : ownerIndex.estimateBytes();
    return OptionalLong.of(
        points.estimateBytes() + indexBytes + (long) Character.BYTES * owners.length);
  }

  @Override
  public int count() {
    return owners.length;
  }

  @Override
  public long end(int arc) {
    return points.get(arc) >>> shift;
  }

  @Override
  public int ownerOf(int arc) {
    return owners[arc];
  }

  @Override
  public int arcAt(long position) {
    return points.findCeilingIndex(position << shift);
  }
}
