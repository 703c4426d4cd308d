package dev.hashring.core.analysis;

import static java.util.stream.Collectors.groupingBy;

import dev.hashring.api.Member;
import dev.hashring.core.zone.ZoneLayout;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The distribution of replicas under a perfectly uniform placement: proportional to weight, subject
 * to the {@link ZoneLayout} and to at most one replica of a key per member.
 */
final class IdealDistribution {
  private IdealDistribution() {}

  /** Returns each member's fraction of all replicas, with {@code replicaCount} replicas per key. */
  static double[] computeShares(List<Member> members, int replicaCount) {
    double[] fairShares = Member.fairShares(members);
    if (replicaCount == 1) {
      return fairShares;
    }
    ZoneLayout layout = new ZoneLayout(members);
    double[] zoneReplicas = computeZoneReplicas(layout, fairShares, replicaCount);
    double[] shares = new double[members.size()];
    IntStream.range(0, shares.length)
        .boxed()
        .collect(groupingBy(layout::getZoneIndex))
        .forEach(
            (zoneIndex, memberIndexes) -> {
              double[] weights = memberIndexes.stream().mapToDouble(i -> fairShares[i]).toArray();
              double[] allocation = allocateByWeight(zoneReplicas[zoneIndex], weights);
              for (int i = 0; i < allocation.length; i++) {
                shares[memberIndexes.get(i)] = allocation[i] / replicaCount;
              }
            });
    return shares;
  }

  /** Returns the mean number of a key's replicas in each zone. */
  private static double[] computeZoneReplicas(
      ZoneLayout layout, double[] fairShares, int replicaCount) {
    double[] zoneWeights = new double[layout.getZoneCount()];
    for (int i = 0; i < fairShares.length; i++) {
      zoneWeights[layout.getZoneIndex(i)] += fairShares[i];
    }
    double[] zoneReplicas = new double[zoneWeights.length];
    int listLength = Math.min(replicaCount, layout.getAvailableCount());
    for (int round = 0; layout.getRoundOffset(round) < listLength; round++) {
      double[] weights = new double[zoneWeights.length];
      for (int zone = 0; zone < weights.length; zone++) {
        weights[zone] = layout.isInRound(zone, round) ? zoneWeights[zone] : 0;
      }
      double[] allocation = allocateByWeight(replicaCount - layout.getRoundOffset(round), weights);
      Arrays.setAll(zoneReplicas, zone -> zoneReplicas[zone] + allocation[zone]);
    }
    return zoneReplicas;
  }

  /**
   * Divides {@code total} in proportion to {@code weights}. Each part is capped at 1, and the
   * excess is redistributed among the lower weights.
   */
  private static double[] allocateByWeight(double total, double[] weights) {
    List<Integer> indexesByDescendingWeight =
        IntStream.range(0, weights.length)
            .filter(i -> weights[i] > 0)
            .boxed()
            .sorted(Comparator.comparingDouble(i -> -weights[i]))
            .toList();
    double[] allocation = new double[weights.length];
    double remaining = total;
    double remainingWeight = Arrays.stream(weights).sum();
    for (int i : indexesByDescendingWeight) {
      allocation[i] = Math.min(1, remaining * weights[i] / Math.max(weights[i], remainingWeight));
      remaining -= allocation[i];
      remainingWeight -= weights[i];
    }
    return allocation;
  }
}
