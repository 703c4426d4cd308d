package dev.hashring.compat;

import dev.hashring.api.Circle;
import dev.hashring.api.PointCircle;
import java.util.OptionalLong;
import java.util.function.IntPredicate;

/**
 * A ring of 32-bit points on which a position belongs to the nearest point in either direction, and
 * to the preceding one at equal distances. The preference list continues by distance, so it varies
 * between two adjacent points, and the circle has no arcs.
 */
final class HaproxyCircle implements Circle {
  private final PointCircle points;
  private final int pointCount;
  private final boolean avalanche;

  /** If {@code avalanche} is true, the avalanche function is applied to each position. */
  HaproxyCircle(PointCircle points, boolean avalanche) {
    this.points = points;
    this.avalanche = avalanche;
    pointCount = points.count() - 1; // The last arc ends at the maximum position, not at a point.
  }

  @Override
  public int owner(long position) {
    return standIn(position, memberIndex -> true);
  }

  @Override
  public int standIn(long position, IntPredicate eligible) {
    long origin = avalanche ? HaproxyHashes.applyAvalanche(position) : position;
    int nextIndex = wrapIndex(points.arcAt(origin));
    int previousIndex = wrapIndex(nextIndex - 1);
    for (int remaining = pointCount; remaining > 0; remaining--) {
      int previousDistance = (int) (origin - points.end(previousIndex));
      int nextDistance = (int) (points.end(nextIndex) - origin);
      boolean isPreviousNearest = Integer.compareUnsigned(previousDistance, nextDistance) <= 0;
      int memberIndex = points.ownerOf(isPreviousNearest ? previousIndex : nextIndex);
      if (eligible.test(memberIndex)) {
        return memberIndex;
      }
      if (isPreviousNearest) {
        previousIndex = wrapIndex(previousIndex - 1);
      } else {
        nextIndex = wrapIndex(nextIndex + 1);
      }
    }
    return -1;
  }

  @Override
  public OptionalLong estimatedBytes() {
    return points.estimatedBytes();
  }

  private int wrapIndex(int pointIndex) {
    if (pointIndex < 0) {
      return pointCount - 1;
    }
    return pointIndex == pointCount ? 0 : pointIndex;
  }
}
