package dev.hashring.core.store;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.FencedNode.State;
import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.topology.TopologyRecord;
import dev.hashring.core.store.topology.TopologyRecord.RecordedRing;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The node that a simulation partitions, and the keys that may be lost if it is declared lost. */
final class FailedNode {
  final String name;

  /** The keys that it owns under a record that was current at its failure, or later. */
  final Set<String> ownedKeys = new HashSet<>();

  /** The read-only keys that a server held when it first installed a record with a lost node. */
  final Set<String> survivingKeys = new HashSet<>();

  private final Map<String, FencedNode> servers;
  private final Set<String> notifiedServers = new HashSet<>();
  private boolean failed;

  FailedNode(String name, Map<String, FencedNode> servers) {
    this.name = name;
    this.servers = servers;
  }

  boolean isDeclaredLost() {
    return !notifiedServers.isEmpty();
  }

  /** Marks the node as failed, and records the keys that it owns in the two latest epochs. */
  void markFailed() {
    failed = true;
    long maxEpoch =
        servers.values().stream()
            .mapToLong(server -> server.fence().map(Fence::epoch).orElse(0L))
            .max()
            .orElseThrow();
    servers.values().stream()
        .flatMap(server -> server.state().stream())
        .filter(state -> state.fence().epoch() >= Math.max(1, maxEpoch - 1))
        .forEach(state -> recordOwnedKeys(TopologyRecord.parse(state.record())));
  }

  /** Called after {@code serverName} has handled a request to install a topology record. */
  void onInstall(String serverName) {
    FencedNode node = servers.get(serverName);
    State state = node.state().orElseThrow();
    if (failed && state.fence().epoch() > 0) {
      TopologyRecord record = TopologyRecord.parse(state.record());
      recordOwnedKeys(record);
      boolean hasLostNode =
          !record.oldRing().lostIds().isEmpty() || !record.newRing().lostIds().isEmpty();
      if (hasLostNode && notifiedServers.add(serverName)) {
        StoreSimulation.READ_ONLY_KEYS.stream().filter(node::has).forEach(survivingKeys::add);
      }
    }
  }

  private void recordOwnedKeys(TopologyRecord record) {
    for (RecordedRing recordedRing :
        List.of(record.isMigrating() ? record.oldRing() : record.newRing(), record.newRing())) {
      ConsistentHash<Member> ring = RingConfig.parse(recordedRing.serializedRing()).ring();
      StoreSimulation.ALL_KEYS.stream()
          .filter(key -> ring.locate(key).address().equals(SimulatedNetwork.toAddress(name)))
          .forEach(ownedKeys::add);
    }
  }
}
