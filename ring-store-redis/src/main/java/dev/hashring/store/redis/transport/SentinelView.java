package dev.hashring.store.redis.transport;

import dev.hashring.store.redis.transport.SentinelReport.Eligibility;
import dev.hashring.store.redis.transport.SentinelReport.ReplicaReport;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A primary, and what the Sentinels that name it report. Immutable.
 *
 * @param primary the primary's address
 * @param configEpoch the epoch of its election
 * @param replicas every replica that a Sentinel has last listed for it, even one that has since
 *     become unreachable
 * @param reports the reports of the reachable Sentinels that name it, one for each
 * @param sentinelCount the number of Sentinels that take part in elections
 */
record SentinelView(
    ServerAddress primary,
    long configEpoch,
    Set<ServerAddress> replicas,
    List<SentinelReport> reports,
    int sentinelCount) {
  /**
   * Combines the Sentinels' reports. The primary is that of the highest epoch. Only a majority can
   * replace the primary of {@code previous} without a higher one, as after {@code SENTINEL
   * MONITOR}.
   *
   * @param liveReports the latest report of each reachable Sentinel; not empty if {@code previous}
   *     is null
   * @param allReports those, and the last report of each unreachable Sentinel
   */
  static SentinelView combine(
      @Nullable SentinelView previous,
      Collection<SentinelReport> liveReports,
      Collection<SentinelReport> allReports) {
    int sentinelCount =
        (liveReports.isEmpty() ? allReports : liveReports)
            .stream().mapToInt(report -> report.peersById().size() + 1).max().orElse(1);
    if (previous != null && !isMajority(liveReports.size(), previous.sentinelCount)) {
      // A Sentinel forgets its peers when it is reset, and must not count as a majority meanwhile.
      sentinelCount = Math.max(sentinelCount, previous.sentinelCount);
    }
    if (previous != null && liveReports.isEmpty()) {
      return new SentinelView(
          previous.primary, previous.configEpoch, previous.replicas, List.of(), sentinelCount);
    }
    SentinelReport newest =
        Collections.max(
            liveReports,
            Comparator.comparingLong(SentinelReport::configEpoch)
                .thenComparingInt(report -> selectReports(liveReports, report.primary()).size()));
    ServerAddress primary = newest.primary();
    long configEpoch = newest.configEpoch();
    if (previous != null
        && configEpoch <= previous.configEpoch
        && !isMajority(selectReports(liveReports, primary).size(), sentinelCount)) {
      primary = previous.primary;
      configEpoch = previous.configEpoch;
    }
    Set<ServerAddress> replicas = new HashSet<>();
    selectReports(allReports, primary)
        .forEach(report -> replicas.addAll(report.replicas().keySet()));
    return new SentinelView(
        primary, configEpoch, replicas, selectReports(liveReports, primary), sentinelCount);
  }

  boolean hasMajority() {
    return isMajority(reports.size(), sentinelCount);
  }

  /**
   * Returns whether a majority of the Sentinels confirms that this was still the primary at {@code
   * nanos}.
   */
  boolean isLeasedAt(long nanos) {
    int leaseCount = 0;
    for (SentinelReport report : reports) {
      if (report.isFailingOver()) {
        return false;
      }
      leaseCount += report.isLeasedAt(nanos) ? 1 : 0;
    }
    return isMajority(leaseCount, sentinelCount);
  }

  /** Returns what the Sentinels that list {@code replica} report of it. */
  Set<Eligibility> collectEligibilities(ServerAddress replica) {
    Set<Eligibility> eligibilities = EnumSet.noneOf(Eligibility.class);
    for (SentinelReport report : reports) {
      ReplicaReport replicaReport = report.replicas().get(replica);
      if (replicaReport != null) {
        eligibilities.add(replicaReport.eligibility());
      }
    }
    return eligibilities;
  }

  /** Returns the run id of {@code replica}, or the empty string if no Sentinel knows it. */
  String findRunId(ServerAddress replica) {
    for (SentinelReport report : reports) {
      ReplicaReport replicaReport = report.replicas().get(replica);
      if (replicaReport != null && !replicaReport.runId().isEmpty()) {
        return replicaReport.runId();
      }
    }
    return "";
  }

  private static boolean isMajority(int count, int sentinelCount) {
    return count > sentinelCount / 2;
  }

  private static List<SentinelReport> selectReports(
      Collection<SentinelReport> reports, ServerAddress primary) {
    return reports.stream().filter(report -> report.primary().equals(primary)).toList();
  }
}
