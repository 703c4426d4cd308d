package dev.hashring.core.cache;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a cache's servers say about the processes that share them.
 *
 * @param topologies the live ones, oldest first; none if the prefix is empty or no server responds
 * @param configurations one for each distinct configuration in use
 * @param unreachableNodes the members of this process's ring that do not respond to it
 * @param missingNodes the nodes that a live topology uses and this process's ring lacks
 */
public record CacheStatus(
    List<Topology> topologies,
    List<Configuration> configurations,
    List<String> unreachableNodes,
    List<String> missingNodes) {

  /** How far a topology has replaced the previous one. */
  public enum Stage {
    /** Writes invalidate in it, and reads do not use it yet. */
    PENDING,
    /** Reads use it, and a miss copies from the key's previous replicas. */
    ACTIVE,
    /** Copying has ended, and writes still invalidate in the previous topology. */
    WARM,
    /** No earlier topology is in use. */
    FINAL;

    Stage next() {
      return this == PENDING ? ACTIVE : this == ACTIVE ? WARM : FINAL;
    }
  }

  /**
   * A ring, and which of its members are down.
   *
   * @param ring the ring's {@linkplain ConsistentHash#fingerprint fingerprint}
   * @param nodes the names of all members
   * @param downNodes the members that have no usable server
   * @param drainedNodes the members whose weight is 0
   */
  public record Configuration(
      String ring,
      int copies,
      List<String> nodes,
      List<String> downNodes,
      List<String> drainedNodes) {
    private static Configuration of(ServerAssignment assignment) {
      RingDefinition ring = assignment.ring();
      return new Configuration(
          ring.fingerprint(),
          ring.copies(),
          ring.members().stream().map(Member::name).toList(),
          assignment.listDownMembers(),
          ring.members().stream()
              .filter(member -> member.weight() == 0)
              .map(Member::name)
              .toList());
    }
  }

  /** The configuration that the processes have agreed on, as of {@code epoch}. */
  public record Topology(int epoch, Stage stage, Configuration configuration) {}

  static CacheStatus of(
      TopologyLog log,
      Set<ConfigurationReport> reports,
      Map<String, ? extends CacheServer> members) {
    return new CacheStatus(
        log.getLiveEntries().stream()
            .map(
                entry ->
                    new Topology(
                        entry.topology().epoch(),
                        entry.stage(),
                        Configuration.of(entry.topology().assignment())))
            .toList(),
        reports.stream()
            .sorted(ConfigurationReport.NEWEST_FIRST)
            .map(report -> Configuration.of(report.assignment()))
            .distinct()
            .toList(),
        members.entrySet().stream()
            .filter(member -> member.getValue().health.isSuspended())
            .map(Map.Entry::getKey)
            .toList(),
        listMissingNodes(log, members));
  }

  /** Omits a server that is revoked, or that {@code members} has under another name. */
  private static List<String> listMissingNodes(
      TopologyLog log, Map<String, ? extends CacheServer> members) {
    Set<Long> unknownIds = log.findLiveServerIds();
    for (CacheServer server : members.values()) {
      if (server instanceof ServerClient client) {
        unknownIds.remove(client.getServerId());
      }
    }
    return log.getLiveEntries().stream()
        .flatMap(entry -> entry.topology().assignment().serverIds().entrySet().stream())
        .filter(node -> unknownIds.contains(node.getValue()) && !members.containsKey(node.getKey()))
        .map(Map.Entry::getKey)
        .distinct()
        .toList();
  }
}
