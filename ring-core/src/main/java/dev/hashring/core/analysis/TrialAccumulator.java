package dev.hashring.core.analysis;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.Placement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Accumulates the counts for one {@link Trial}. */
final class TrialAccumulator {
  /** This name is hashed, so changing it changes {@link Trial#moved}. */
  private static final String ADDED_MEMBER_NAME = "newcomer";

  private final ConsistentHash<?> ring;
  private final ConsistentHash<?> expandedRing;
  private final long[] keyCounts;
  private long movedCount;
  private long repeatedOwnerCount;
  private int previousOwner = -1;

  TrialAccumulator(ConsistentHash<?> ring) {
    this.ring = ring;
    List<Member> members = new ArrayList<>(ring.members());
    Set<String> names = members.stream().map(Member::name).collect(Collectors.toSet());
    String unusedName = ADDED_MEMBER_NAME;
    while (names.contains(unusedName)) {
      unusedName += "+";
    }
    double weight = computeMeanWeight(ring);
    boolean allIntegral = members.stream().allMatch(member -> member.weight() % 1 == 0);
    members.add(Member.named(unusedName).withWeight(allIntegral ? Math.rint(weight) : weight));
    expandedRing = ring.placement().ringOf(members);
    ring.locate("key0"); // Makes a broken hash throw now, while the trial can still be skipped.
    keyCounts = new long[ring.members().size()];
  }

  /** Returns the mean of the positive weights, or 1 if there are none. */
  static double computeMeanWeight(ConsistentHash<?> ring) {
    return ring.members().stream()
        .mapToDouble(Member::weight)
        .filter(weight -> weight > 0)
        .average()
        .orElse(1);
  }

  Placement getPlacement() {
    return ring.placement();
  }

  void addPosition(long position) {
    int owner = ring.circle().owner(position);
    keyCounts[owner]++;
    movedCount += expandedRing.circle().owner(position) == owner ? 0 : 1;
    repeatedOwnerCount += owner == previousOwner ? 1 : 0;
    previousOwner = owner;
  }

  Trial toTrial() {
    Balance balance = Balance.fromCounts(ring, 1, keyCounts, Basis.KEYS);
    double keyCount = (double) balance.keys();
    return new Trial(
        ring,
        balance.peakToFair(),
        (double) movedCount / keyCount,
        new TransferMatrix(ring, expandedRing, 1).computeMinMovedShare(),
        (double) repeatedOwnerCount / Math.max(1, keyCount - 1),
        balance.members().stream()
            .mapToDouble(share -> share.fairShare() * share.fairShare())
            .sum());
  }
}
