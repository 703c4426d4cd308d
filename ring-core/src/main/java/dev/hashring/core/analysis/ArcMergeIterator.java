package dev.hashring.core.analysis;

import dev.hashring.api.Arcs;

/** Merges the arcs of two circles into segments, each of which has one owner on each circle. */
final class ArcMergeIterator {
  private final Arcs oldArcs;
  private final Arcs newArcs;
  private int oldArcIndex;
  private int newArcIndex;
  private long oldArcEnd;
  private long newArcEnd;
  private int segmentCount;

  // The current segment. Its positions are (start, end], or [0, end] for the first segment.
  long start;
  long end;
  int oldOwner;
  int newOwner;

  ArcMergeIterator(Arcs oldArcs, Arcs newArcs) {
    this.oldArcs = oldArcs;
    this.newArcs = newArcs;
    oldArcEnd = oldArcs.end(0);
    newArcEnd = newArcs.end(0);
  }

  /** Advances to the next non-empty segment, and returns whether there is one. */
  boolean next() {
    while (oldArcIndex < oldArcs.count() && newArcIndex < newArcs.count()) {
      start = end;
      end = Long.compareUnsigned(oldArcEnd, newArcEnd) <= 0 ? oldArcEnd : newArcEnd;
      oldOwner = oldArcs.ownerOf(oldArcIndex);
      newOwner = newArcs.ownerOf(newArcIndex);
      if (oldArcEnd == end && ++oldArcIndex < oldArcs.count()) {
        oldArcEnd = oldArcs.end(oldArcIndex);
      }
      if (newArcEnd == end && ++newArcIndex < newArcs.count()) {
        newArcEnd = newArcs.end(newArcIndex);
      }
      if (segmentCount++ == 0 || start != end) {
        return true;
      }
    }
    return false;
  }

  /** Returns the current segment's fraction of all positions of a {@code hashBits}-bit hash. */
  double computeShare(int hashBits) {
    return AnalysisSupport.computeArcShare(start, end, isFirst(), hashBits);
  }

  boolean isFirst() {
    return segmentCount == 1;
  }
}
