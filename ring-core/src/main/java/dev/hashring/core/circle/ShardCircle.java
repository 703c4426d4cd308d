package dev.hashring.core.circle;

import dev.hashring.api.Circle;
import dev.hashring.api.Member;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * The preference lists from which shuffle shards are selected: weighted rendezvous hashing over all
 * 64 bits of a {@link ShardKeyHash}. It has no slots, so keys do not share preference lists, and a
 * search takes O(n) time. {@code docs/placement.md} defines the score, which must never change.
 *
 * <p>Ranks and sort keys are as in {@link Rendezvous}.
 */
public final class ShardCircle implements Circle {
  private static final int INDEX_BITS = 30;
  private static final int INDEX_COUNT = 1 << INDEX_BITS;

  /**
   * The expected number of candidates in a selection round, per requested member. Only candidates
   * cost a logarithm, and the first round completes most searches.
   */
  private static final int CANDIDATES_PER_MEMBER = 3;

  private static final int INITIAL_CANDIDATE_CAPACITY = 32;

  private final int[] membersByRank;
  private final long[] seedsByRank;
  private final double[] weightsByRank;
  private final MemberSubset allMembers;

  /** Creates the circle of those {@code members} that take keys. */
  public ShardCircle(List<Member> members) {
    membersByRank =
        IntStream.range(0, members.size())
            .filter(i -> members.get(i).takesKeys())
            .boxed()
            .sorted(Comparator.comparing(members::get, Member.BY_NAME))
            .mapToInt(Integer::intValue)
            .toArray();
    List<Member> ranked = IntStream.of(membersByRank).mapToObj(members::get).toList();
    seedsByRank = ranked.stream().map(Member::name).mapToLong(SplitMix::hashName).toArray();
    weightsByRank = ranked.stream().mapToDouble(Member::weight).toArray();
    allMembers = new MemberSubset(IntStream.range(0, membersByRank.length).toArray());
  }

  @Override
  public int owner(long position) {
    return standIn(position, member -> true);
  }

  @Override
  public int standIn(long position, IntPredicate eligible) {
    int[] first = {-1};
    takeStandIns(position, 1, eligible, member -> first[0] = member);
    return first[0];
  }

  @Override
  public int takeStandIns(
      long position, int maxCount, IntPredicate eligible, IntConsumer consumer) {
    int selectedCount = 0;
    double maxScore = 0;
    for (MemberSubset remaining = allMembers;
        remaining.ranks.length > 0;
        remaining = remaining.filterMembers(eligible)) {
      // Scores are exponential, so the excess over the last threshold has the same distribution.
      maxScore += (double) CANDIDATES_PER_MEMBER * maxCount / remaining.totalWeight;
      for (long sortKey : remaining.collectSortKeys(position, maxScore)) {
        int member = membersByRank[(int) (sortKey & SlotPermutation.RANK_MASK)];
        if (eligible.test(member)) {
          consumer.accept(member);
          if (++selectedCount == maxCount) {
            return selectedCount;
          }
        }
      }
    }
    return selectedCount;
  }

  private static int computeIndex(long position, long seed) {
    return (int) (SplitMix.mix(position + seed) >>> (Long.SIZE - INDEX_BITS));
  }

  /** The members that a selection round scores, with their seeds in one array for the scan. */
  private final class MemberSubset {
    final int[] ranks;
    final long[] seeds;
    final double totalWeight;
    final double maxWeight;

    MemberSubset(int[] ranks) {
      this.ranks = ranks;
      seeds = new long[ranks.length];
      double sum = 0;
      double max = 0;
      for (int i = 0; i < ranks.length; i++) {
        seeds[i] = seedsByRank[ranks[i]];
        sum += weightsByRank[ranks[i]];
        max = Math.max(max, weightsByRank[ranks[i]]);
      }
      totalWeight = sum;
      maxWeight = max;
    }

    MemberSubset filterMembers(IntPredicate eligible) {
      int[] retained = new int[ranks.length];
      int count = 0;
      for (int rank : ranks) {
        if (eligible.test(membersByRank[rank])) {
          retained[count++] = rank;
        }
      }
      return new MemberSubset(Arrays.copyOf(retained, count));
    }

    /** Returns the ascending sort keys of the members that score below {@code maxScore}. */
    long[] collectSortKeys(long position, double maxScore) {
      long[] sortKeys = new long[INITIAL_CANDIDATE_CAPACITY];
      int count = 0;
      // Above maxIndex, even a member of maxWeight scores too high, because -ln(1 - x) > x.
      int maxIndex = (int) (maxScore * maxWeight * INDEX_COUNT);
      for (int i = findCandidate(position, maxIndex, 0);
          i < seeds.length;
          i = findCandidate(position, maxIndex, i + 1)) {
        int index = computeIndex(position, seeds[i]);
        double weight = weightsByRank[ranks[i]];
        if (index > maxScore * weight * INDEX_COUNT) {
          continue;
        }
        long score =
            SlotPermutation.applyWeight(
                SlotPermutation.computeUnweightedScore(index, INDEX_COUNT), weight);
        if (Double.longBitsToDouble(score) < maxScore) {
          sortKeys = count < sortKeys.length ? sortKeys : Arrays.copyOf(sortKeys, 2 * count);
          sortKeys[count++] = score | ranks[i];
        }
      }
      Arrays.sort(sortKeys, 0, count);
      return Arrays.copyOf(sortKeys, count);
    }

    private int findCandidate(long position, int maxIndex, int fromIndex) {
      int i = fromIndex;
      while (i < seeds.length && computeIndex(position, seeds[i]) > maxIndex) {
        i++;
      }
      return i;
    }
  }
}
