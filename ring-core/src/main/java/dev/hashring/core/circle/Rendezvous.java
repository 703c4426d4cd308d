package dev.hashring.core.circle;

import dev.hashring.api.Member;
import dev.hashring.api.MemberDiff;
import dev.hashring.api.internal.ObjectPool;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Weighted rendezvous hashing without a table: scores every member for one slot.
 *
 * <p>A member's <i>rank</i> is its position in name order among the members that take keys. A
 * <i>sort key</i> is a score with the rank in its low bits, so that ties are broken by name.
 */
final class Rendezvous {
  /** The limit of {@link #scanForOwner}, at which a scan takes well under a microsecond. */
  static final int MAX_SCAN_MEMBERS = 256;

  /** Indexed by member, including the members that take no keys. */
  final SlotPermutation[] permutations;

  final int permutationLength;
  final int[] membersByRank;

  // These cover only the members that take keys.
  final double totalWeight;
  final double maxWeight;
  final boolean hasEqualWeights;

  /** By rank, the minimum increase in score from one permutation index to the next. */
  private final double[] minScoreSteps;

  /** By rank, the member's weighted share of {@link #permutationLength}, rounded up. */
  final int[] expectedSlotCounts;

  // The permutations' coefficients by rank, in parallel arrays so that the JIT can vectorize.
  private final int[] inverseA;
  private final int[] b;
  private final int[] inverseC;
  private final int[] d;
  private final int shift;

  private final ObjectPool<FallbackSearch> searchPool =
      new ObjectPool<>(() -> new FallbackSearch(this));

  private Rendezvous(SlotPermutation[] permutations, int[] membersByRank) {
    this.permutations = permutations;
    this.membersByRank = membersByRank;
    permutationLength = permutations[0].mask + 1;
    shift = permutations[0].shift;
    int rankCount = membersByRank.length;
    minScoreSteps = new double[rankCount];
    inverseA = new int[rankCount];
    b = new int[rankCount];
    inverseC = new int[rankCount];
    d = new int[rankCount];
    double sum = 0;
    double max = 0;
    double min = Double.MAX_VALUE;
    for (int rank = 0; rank < rankCount; rank++) {
      SlotPermutation permutation = permutations[membersByRank[rank]];
      minScoreSteps[rank] = 1 / (permutation.weight * permutationLength);
      inverseA[rank] = permutation.inverseA;
      b[rank] = permutation.b;
      inverseC[rank] = permutation.inverseC;
      d[rank] = permutation.d;
      sum += permutation.weight;
      max = permutation.weight > max ? permutation.weight : max;
      min = permutation.weight < min ? permutation.weight : min;
    }
    totalWeight = sum;
    maxWeight = max;
    hasEqualWeights = min == max;
    expectedSlotCounts = new int[rankCount];
    for (int rank = 0; rank < rankCount; rank++) {
      expectedSlotCounts[rank] = (int) (1 / (minScoreSteps[rank] * sum)) + 1;
    }
  }

  static Rendezvous of(List<Member> members, int slotCount) {
    int length = SlotPermutation.computeLength(slotCount);
    SlotPermutation[] permutations = new SlotPermutation[members.size()];
    Arrays.setAll(permutations, i -> new SlotPermutation(members.get(i), length));
    IntStream active = IntStream.range(0, members.size()).filter(i -> members.get(i).takesKeys());
    return new Rendezvous(permutations, mergeByName(active, new int[0], members));
  }

  /** Returns an instance for {@code members}, reusing retained members' permutations and order. */
  Rendezvous withMembers(List<Member> members, MemberDiff diff) {
    int[] newIndexes = diff.newIndexes();
    SlotPermutation[] next = new SlotPermutation[members.size()];
    int[] retained = new int[membersByRank.length];
    int retainedCount = 0;
    for (int oldIndex : membersByRank) {
      if (newIndexes[oldIndex] != MemberDiff.GONE) {
        next[newIndexes[oldIndex]] = permutations[oldIndex];
        retained[retainedCount++] = newIndexes[oldIndex];
      }
    }
    Arrays.setAll(
        next,
        i -> next[i] == null ? new SlotPermutation(members.get(i), permutationLength) : next[i]);
    IntStream added = IntStream.of(diff.joining());
    return new Rendezvous(
        next, mergeByName(added, Arrays.copyOf(retained, retainedCount), members));
  }

  /**
   * Returns the owner of {@code slot}. Requires at most {@link #MAX_SCAN_MEMBERS} members, so that
   * a score and a rank fit in one int, whose minimum needs no branch.
   */
  int scanForOwner(int slot) {
    return hasEqualWeights ? scanByIndex(slot) : scanByScore(slot);
  }

  private int scanByIndex(int slot) {
    int min = Integer.MAX_VALUE;
    for (int rank = 0; rank < d.length; rank++) {
      // With 2^24 slots the key has 32 bits. The offset makes signed order equal unsigned order.
      min = Math.min(min, computeIndex(slot, rank) * MAX_SCAN_MEMBERS + rank + Integer.MIN_VALUE);
    }
    return membersByRank[min & (MAX_SCAN_MEMBERS - 1)];
  }

  /** Compares bounds on the scores, and computes logarithms only if the lowest two are close. */
  private int scanByScore(int slot) {
    int min = Integer.MAX_VALUE;
    int secondMin = Integer.MAX_VALUE;
    double halfStep = 0.5 / permutationLength;
    for (int rank = 0; rank < d.length; rank++) {
      double index = computeIndex(slot, rank);
      // -ln(1 - x) > x (1 + x/2)
      int lowerBound = truncateScore(index * minScoreSteps[rank] * (1 + index * halfStep));
      secondMin = Math.min(secondMin, Math.max(min, lowerBound + rank));
      min = Math.min(min, lowerBound + rank);
    }
    int bestRank = min % MAX_SCAN_MEMBERS;
    int upperBound = truncateScore(computeUpperBound(bestRank, computeIndex(slot, bestRank)));
    return upperBound < secondMin - secondMin % MAX_SCAN_MEMBERS
        ? membersByRank[bestRank]
        : findFirstEligible(slot, member -> true);
  }

  /** Returns the high 32 bits of {@code score}, with the bits for a rank cleared. */
  private static int truncateScore(double score) {
    return (int) (Double.doubleToRawLongBits(score) >>> Integer.SIZE) & -MAX_SCAN_MEMBERS;
  }

  /** Returns the eligible member with the lowest score for {@code slot}, or -1. */
  int findFirstEligible(int slot, IntPredicate eligible) {
    ObjectPool.Handle<FallbackSearch> search = searchPool.acquire();
    int member = search.value().findFirstEligible(slot, eligible);
    search.release();
    return member;
  }

  /** Implements {@link dev.hashring.api.Circle#takeStandIns} for {@code slot}. */
  int selectMembers(int slot, int maxCount, IntPredicate eligible, IntConsumer consumer) {
    ObjectPool.Handle<FallbackSearch> search = searchPool.acquire();
    int selectedCount = search.value().selectMembers(slot, maxCount, eligible, consumer);
    search.release();
    return selectedCount;
  }

  /** With equal weights, permutation indexes order as scores do, and are used instead. */
  long computeSortKey(int rank, int index) {
    return (hasEqualWeights
            ? (long) index << Character.SIZE
            : permutations[membersByRank[rank]].computeScore(index))
        | rank;
  }

  /** Returns a lower bound on the score at {@code index}, from -ln(1 - x) &gt; x. */
  double computeLowerBound(int rank, int index) {
    return index * minScoreSteps[rank];
  }

  /** Returns an upper bound on that score, from -ln(1 - x) &lt; x (1 - x/2) / (1 - x). */
  private double computeUpperBound(int rank, int index) {
    int next = index + 1;
    return computeLowerBound(rank, next)
        * (permutationLength - next / 2.0)
        / (permutationLength - next);
  }

  int decodeMember(long sortKey) {
    return membersByRank[(int) (sortKey & SlotPermutation.RANK_MASK)];
  }

  /**
   * Assigns to {@code addedMember} each slot for which it precedes the current owner.
   *
   * @param maxScore an upper bound on the owners' scores; higher scores are not enumerated
   */
  void claimSlots(int addedMember, OwnerTable owners, long maxScore) {
    SlotPermutation permutation = permutations[addedMember];
    int prefixLength = permutation.computePrefixLength(maxScore);
    for (int index = 0; index < prefixLength; index++) {
      int slot = permutation.computeSlot(index);
      if (slot < owners.size()) {
        SlotPermutation owner = permutations[owners.get(slot)];
        if (permutation.precedes(index, owner, owner.computeIndex(slot))) {
          owners.set(slot, addedMember);
        }
      }
    }
  }

  /** Writes each member's permutation index for {@code slot} to {@code indexes}, by rank. */
  void computeIndexes(int slot, int[] indexes) {
    int mask = permutationLength - 1;
    int bits = shift;
    for (int i = 0; i < d.length; i++) {
      indexes[i] =
          SlotPermutation.computeIndex(slot, mask, bits, inverseA[i], b[i], inverseC[i], d[i]);
    }
  }

  int computeIndex(int slot, int rank) {
    return SlotPermutation.computeIndex(
        slot, permutationLength - 1, shift, inverseA[rank], b[rank], inverseC[rank], d[rank]);
  }

  /** Merges member indexes into {@code sorted}, with one binary search for each added member. */
  private static int[] mergeByName(IntStream addedIndexes, int[] sorted, List<Member> members) {
    List<Integer> added =
        addedIndexes.boxed().sorted(Comparator.comparing(members::get, Member.BY_NAME)).toList();
    int[] merged = new int[sorted.length + added.size()];
    int copied = 0;
    for (int i = 0; i < added.size(); i++) {
      int insertionPoint = findInsertionPoint(members.get(added.get(i)), sorted, members);
      System.arraycopy(sorted, copied, merged, copied + i, insertionPoint - copied);
      merged[insertionPoint + i] = added.get(i);
      copied = insertionPoint;
    }
    System.arraycopy(sorted, copied, merged, copied + added.size(), sorted.length - copied);
    return merged;
  }

  private static int findInsertionPoint(Member member, int[] sorted, List<Member> members) {
    int low = 0;
    for (int high = sorted.length; low < high; ) {
      int middle = (low + high) >>> 1;
      if (Member.BY_NAME.compare(members.get(sorted[middle]), member) < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
}
