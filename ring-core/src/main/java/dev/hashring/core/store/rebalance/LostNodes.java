package dev.hashring.core.store.rebalance;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.Node;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.ReplicationStatus;
import dev.hashring.api.ReplicationStatus.Replica;
import dev.hashring.api.SettingException;
import dev.hashring.api.StoreException;
import dev.hashring.core.Changes;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.concurrent.TaskRunner;
import dev.hashring.core.store.client.NodeClient;
import dev.hashring.core.store.topology.Shard;
import dev.hashring.core.store.topology.Topology;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The nodes that a rebalance declares lost, verified to be unreachable or replaced. */
public final class LostNodes {
  /** Enough to estimate a share to within half a percentage point. */
  private static final int SAMPLE_KEY_COUNT = 50_000;

  private static final RemediationHint REBALANCE_WITHOUT_LOSS =
      RemediationHint.of(
          "Rebalance without declaring it lost, which keeps its keys", Action.REBALANCE);

  private final Topology topology;
  private final List<Shard> lostShards = new ArrayList<>();

  /**
   * Resolves {@code names}. A node that an earlier run already declared lost or replaced is
   * skipped.
   *
   * @throws StoreException if the store has no such node, or its server responds
   */
  public LostNodes(Topology topology, Collection<String> names, ConsistentHash<?> target) {
    this.topology = topology;
    for (String name : names) {
      Optional<Shard> recordedShard = topology.findShard(name);
      if (recordedShard.isEmpty()) {
        requireRecorded(name);
      } else if (isLost(recordedShard.get())) {
        lostShards.add(recordedShard.get());
      } else if (!isReplacement(recordedShard.get(), target)) {
        throw new StoreException("node \"" + name + "\" responds, so it is not lost")
            .withHints(REBALANCE_WITHOUT_LOSS);
      }
    }
    topology.withLostNodes(getNodeIds()); // Throws if no node would remain.
  }

  Set<String> getNodeIds() {
    return lostShards.stream().map(shard -> shard.identity.nodeId()).collect(Collectors.toSet());
  }

  /** Returns the clients of the store's other nodes. */
  public List<NodeClient> getSurvivingClients() {
    return topology.shards.stream()
        .filter(shard -> !lostShards.contains(shard))
        .map(shard -> shard.client)
        .toList();
  }

  /** Estimates the fraction of all keys on the lost nodes; during a migration, an upper bound. */
  public double estimateKeyShare() {
    return lostShards.isEmpty()
        ? 0
        : IntStream.range(0, SAMPLE_KEY_COUNT)
                .mapToObj(i -> Long.toHexString(i * 0x9E3779B97F4A7C15L))
                .filter(
                    key ->
                        lostShards.contains(topology.newRing.findOwner(key))
                            || lostShards.contains(topology.oldRing.findOwner(key)))
                .count()
            / (double) SAMPLE_KEY_COUNT;
  }

  /**
   * Rejects a {@code target} that lists a lost node at an unreachable address, or at one that has
   * its data.
   */
  void validateTarget(TargetRing target) {
    for (Shard shard : lostShards) {
      Optional<NodeClient> replacement = target.findClient(shard.getName());
      Optional<Fence> nodeFence;
      try {
        nodeFence = replacement.flatMap(client -> client.callIgnoringHealth(FencedNode::fence));
      } catch (NodeUnavailableException e) {
        throw new SettingException(
            "nodes",
            "the new ring lists the lost node \""
                + shard.getName()
                + "\" at an unreachable address; remove it, or set \"address\" to an empty server");
      }
      if (shard.matchesIdentity(nodeFence)) {
        throw new StoreException(
                "node \"" + shard.getName() + "\" responds at its new address, with its keys")
            .withHints(REBALANCE_WITHOUT_LOSS);
      }
    }
  }

  /** A node is lost if its server is unreachable, or no longer has its identity. */
  private static boolean isLost(Shard shard) {
    try {
      shard.client.runIgnoringHealth(Node::ping);
      return !shard.matchesIdentity(shard.client.callIgnoringHealth(FencedNode::fence));
    } catch (StoreException e) {
      TaskRunner.requireNotInterrupted();
      if (e instanceof NodeUnavailableException unavailable && !unavailable.serverAnswered()) {
        requireNoLiveReplica(shard);
        return true;
      }
      throw new StoreException(
              "\""
                  + shard.getName()
                  + "\" is not lost while a server responds at its address; fix the following error, or stop that server: "
                  + e.description(),
              e)
          .withHints(e.hints());
    }
  }

  private static void requireNoLiveReplica(Shard shard) {
    for (Replica replica :
        shard.client.readReplicationStatus().map(ReplicationStatus::replicas).orElse(List.of())) {
      if (replica.state() != ReplicationStatus.State.DOWN) {
        throw new StoreException(
                "\""
                    + shard.getName()
                    + "\" is not lost while its replica "
                    + replica.address()
                    + " may have its keys")
            .withHints(
                RemediationHint.of("Wait for that replica's promotion"),
                RemediationHint.of("Only if its data is of no use, stop it and try again"));
      }
    }
  }

  private boolean isReplacement(Shard shard, ConsistentHash<?> target) {
    return Changes.between(topology.newRing.ring, target).isEmpty()
        && !topology.record.oldRing().nodeIds().contains(shard.identity.nodeId())
        && containsMember(topology.decodePreviousRing(), shard.getName());
  }

  private void requireRecorded(String name) {
    if (!containsMember(topology.newRing.ring, name)
        && !containsMember(topology.decodePreviousRing(), name)) {
      throw createUnknownNodeException(name);
    }
  }

  public static StoreException createUnknownNodeException(String name) {
    return new StoreException("the store has no node named \"" + name + "\"")
        .withHints(RemediationHint.of("List its nodes", Action.PRINT_RING));
  }

  private static boolean containsMember(ConsistentHash<?> ring, String name) {
    return ring.members().stream().anyMatch(member -> member.name().equals(name));
  }
}
