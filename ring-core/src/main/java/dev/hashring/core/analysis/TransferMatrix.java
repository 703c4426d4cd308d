package dev.hashring.core.analysis;

import static dev.hashring.core.analysis.ReplicaIndexLookup.countReplicas;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Sums the amounts that move from each member of one ring to each member of another. Members are
 * matched by name. In each ring, index {@code members().size()} has the empty name and represents
 * replicas for which the ring has no member.
 */
final class TransferMatrix {
  private final ConsistentHash<?> before;
  private final ConsistentHash<?> after;
  private final int replicaCount;
  private final List<String> oldNames;
  private final List<String> newNames;

  /** Each member's new index by its old index, or -1 if it was removed. */
  private final int[] newIndexes;

  /** Keyed by {@code oldIndex * newNames.size() + newIndex}. */
  private final SparseSumTable amounts;

  TransferMatrix(ConsistentHash<?> before, ConsistentHash<?> after, int replicas) {
    this.before = before;
    this.after = after;
    replicaCount = Math.max(countReplicas(before, replicas), countReplicas(after, replicas));
    oldNames = listNames(before);
    newNames = listNames(after);
    amounts = new SparseSumTable((long) oldNames.size() * newNames.size());
    Map<String, Integer> indexesByName = new HashMap<>();
    newNames.forEach(name -> indexesByName.put(name, indexesByName.size()));
    newIndexes = oldNames.stream().mapToInt(name -> indexesByName.getOrDefault(name, -1)).toArray();
  }

  private static List<String> listNames(ConsistentHash<?> ring) {
    return Stream.concat(ring.members().stream().map(Member::name), Stream.of("")).toList();
  }

  int getReplicaCount() {
    return replicaCount;
  }

  boolean isMove(int oldIndex, int newIndex) {
    return newIndexes[oldIndex] != newIndex;
  }

  void addTransfer(int oldIndex, int newIndex, double amount) {
    if (isMove(oldIndex, newIndex)) {
      amounts.add(oldIndex * newNames.size() + newIndex, amount);
    }
  }

  /** Pairs the members that lose a replica with those that gain one, in list order. */
  void addTransfers(int[] oldReplicas, int[] newReplicas, double amount) {
    // One bit per list entry, set if its member is in both lists or has been paired.
    long oldMatched = 0;
    long newMatched = 0;
    for (int i = 0; i < replicaCount; i++) {
      for (int j = 0; j < replicaCount; j++) {
        if (!isMove(oldReplicas[i], newReplicas[j])) {
          oldMatched |= 1L << i;
          newMatched |= 1L << j;
        }
      }
    }
    for (int i = 0; i < replicaCount; i++) {
      if ((oldMatched & 1L << i) == 0) {
        int j = Long.numberOfTrailingZeros(~newMatched);
        newMatched |= 1L << j;
        addTransfer(oldReplicas[i], newReplicas[j], amount);
      }
    }
  }

  /**
   * Returns the moves, largest first, as fractions of {@code total * replicaCount}. There may be a
   * million, so the list creates its elements on demand.
   */
  List<Plan.Move> listMoves(double total) {
    int[] pairs = amounts.sortKeysBySum();
    double[] shares =
        Arrays.stream(pairs)
            .mapToDouble(pair -> amounts.get(pair) / total / replicaCount)
            .toArray();
    return new AbstractList<>() {
      @Override
      public Plan.Move get(int i) {
        return new Plan.Move(
            oldNames.get(Integer.divideUnsigned(pairs[i], newNames.size())),
            newNames.get(Integer.remainderUnsigned(pairs[i], newNames.size())),
            shares[i]);
      }

      @Override
      public int size() {
        return pairs.length;
      }
    };
  }

  /** Returns the share that must move between the {@link IdealDistribution}s of the two rings. */
  double computeMinMovedShare() {
    double[] oldShares = IdealDistribution.computeShares(before.members(), replicaCount);
    double[] newShares = IdealDistribution.computeShares(after.members(), replicaCount);
    double lostShare =
        IntStream.range(0, oldShares.length)
            .mapToDouble(
                i -> Math.max(0, oldShares[i] - (newIndexes[i] < 0 ? 0 : newShares[newIndexes[i]])))
            .sum();
    double addedReplicaShare = 1 - (double) countReplicas(before, replicaCount) / replicaCount;
    return lostShare + addedReplicaShare;
  }

  /** Returns the names of the members that have no change that affects placement. */
  Set<String> findUnchangedMembers() {
    Set<String> names = new HashSet<>();
    for (int i = 0; i < before.members().size(); i++) {
      Member oldMember = before.members().get(i);
      Member newMember = newIndexes[i] < 0 ? null : after.members().get(newIndexes[i]);
      if (newMember != null
          && oldMember.weight() == newMember.weight()
          && oldMember.down() == newMember.down()
          && (replicaCount == 1 || Objects.equals(oldMember.zone(), newMember.zone()))) {
        names.add(oldMember.name());
      }
    }
    return names;
  }
}
