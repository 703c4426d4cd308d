package dev.hashring.core.analysis;

import dev.hashring.api.Circle;
import dev.hashring.core.ConsistentHash;
import java.util.concurrent.atomic.AtomicInteger;

/** Finds the member indexes of a position's replicas. Not thread-safe. */
final class ReplicaIndexLookup {
  /** Each replica costs one search per arc, so a much higher count would take minutes. */
  private static final int MAX_REPLICAS = 32;

  private final ConsistentHash<Integer> indexRing;
  private final Circle circle;
  private final Integer[] boxedIndexes;
  private final int[] memberIndexes;

  ReplicaIndexLookup(ConsistentHash<?> ring, int replicaCount) {
    AtomicInteger nextIndex = new AtomicInteger();
    indexRing = ring.map(value -> nextIndex.getAndIncrement());
    circle = ring.circle();
    boxedIndexes = new Integer[replicaCount];
    memberIndexes = new int[replicaCount];
  }

  /** Returns the number of replicas that {@code ring} provides for {@code requestedCount}. */
  static int countReplicas(ConsistentHash<?> ring, int requestedCount) {
    if (requestedCount < 1 || requestedCount > MAX_REPLICAS) {
      throw new IllegalArgumentException(
          "replicas must be from 1 to " + MAX_REPLICAS + ", not " + requestedCount);
    }
    return requestedCount == 1 ? 1 : ring.replicas(0L, requestedCount).size();
  }

  /**
   * Returns the member indexes, owner first, in an array that the next call overwrites. A replica
   * for which the ring has no member gets the index {@code members().size()}.
   */
  int[] findReplicas(long position) {
    if (memberIndexes.length == 1) {
      memberIndexes[0] = circle.owner(position);
    } else {
      int count = indexRing.replicasAt(position, boxedIndexes);
      for (int i = 0; i < memberIndexes.length; i++) {
        memberIndexes[i] = i < count ? boxedIndexes[i] : indexRing.members().size();
      }
    }
    return memberIndexes;
  }
}
