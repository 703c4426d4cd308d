package dev.hashring.core.cache;

import dev.hashring.api.Member;
import dev.hashring.core.cache.CacheStatus.Stage;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Derives the next topology from the reports. Every process applies the same rule to the same
 * reports, so their proposals coincide.
 */
final class TopologyPlanner {
  private TopologyPlanner() {}

  /**
   * Returns {@code log} with the topology that {@code reports} call for. Its ring is the newest one
   * whose servers every process can use, or else the newest. Any other server is down.
   *
   * @param reports not empty
   */
  static TopologyLog proposeTopology(TopologyLog log, Collection<ConfigurationReport> reports) {
    List<ConfigurationReport> newestFirst =
        reports.stream().sorted(ConfigurationReport.NEWEST_FIRST).toList();
    Set<Long> usableIds = newestFirst.get(0).getUsableIds();
    newestFirst.forEach(report -> usableIds.retainAll(report.getUsableIds()));
    List<ServerAssignment> candidates =
        newestFirst.stream().map(ConfigurationReport::assignment).toList();
    return Stream.concat(
            candidates.stream().filter(candidate -> hasOnlyUsableServers(candidate, usableIds)),
            candidates.stream())
        .map(candidate -> assignServers(candidate.ring(), candidates, usableIds))
        .filter(ServerAssignment::hasAvailableMember)
        .findFirst()
        .map(target -> appendTopology(log, target, usableIds::contains))
        .orElseGet(() -> revokeServers(log, usableIds::contains));
  }

  /** Returns {@code log} with the same ring, and without the servers that fail {@code isUsable}. */
  static TopologyLog revokeServers(TopologyLog log, Predicate<Long> isUsable) {
    return log.entries().isEmpty()
        ? log
        : appendTopology(
            log, log.getNewest().topology().assignment().retainServers(isUsable), isUsable);
  }

  private static boolean hasOnlyUsableServers(ServerAssignment candidate, Set<Long> usableIds) {
    return candidate.ring().members().stream()
        .filter(Member::takesKeys)
        .map(member -> candidate.serverIds().get(member.name()))
        .allMatch(serverId -> serverId == null || usableIds.contains(serverId));
  }

  /** Gives each member the first usable server that any candidate has under its name. */
  private static ServerAssignment assignServers(
      RingDefinition ring, List<ServerAssignment> candidates, Set<Long> usableIds) {
    SortedMap<String, Long> serverIds = new TreeMap<>();
    for (ServerAssignment candidate : candidates) {
      for (Member member : ring.members()) {
        Long serverId = candidate.serverIds().get(member.name());
        if (serverId != null && usableIds.contains(serverId)) {
          serverIds.putIfAbsent(member.name(), serverId);
        }
      }
    }
    return new ServerAssignment(ring, serverIds);
  }

  private static TopologyLog appendTopology(
      TopologyLog log, ServerAssignment target, Predicate<Long> isUsable) {
    SortedSet<Long> revokedIds = new TreeSet<>(log.findLiveServerIds());
    revokedIds.removeIf(isUsable);
    if (revokedIds.isEmpty() && !log.entries().isEmpty() && !hasConcurrentProposals(log)) {
      // Only a revocation is urgent. Other changes wait, which bounds the rate of topologies.
      TopologyLog.Entry newest = log.getNewest();
      if (newest.stage() == Stage.PENDING || newest.topology().assignment().equals(target)) {
        return log;
      }
    }
    CacheTopology topology = CacheTopology.of(log.getNewestEpoch() + 1, target, revokedIds);
    return log.with(new TopologyLog.Entry(topology, Stage.PENDING, 0));
  }

  /** An entry names only its epoch, so it is valid only where all of that epoch agree. */
  private static boolean hasConcurrentProposals(TopologyLog log) {
    int count = log.entries().size();
    return count > 1 && log.entries().get(count - 2).topology().epoch() == log.getNewestEpoch();
  }
}
