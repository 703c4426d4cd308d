package dev.hashring.core.store.rebalance;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.StoreException;
import dev.hashring.core.store.topology.Shard;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyTracker;
import java.util.Optional;

/** Assigns a node's identity to an empty server at the node's address. */
public final class NodeReseeder {
  private NodeReseeder() {}

  /** Returns whether the server at the node's address responds, even with an error. */
  public static boolean isReachable(Shard shard) {
    try {
      var unused = shard.client.callIgnoringHealth(FencedNode::fence);
      return true;
    } catch (NodeUnavailableException e) {
      return e.serverAnswered();
    }
  }

  /** Needs no other node, so several emptied nodes can be reseeded one at a time. */
  public static void reseedInPlace(TopologyTracker tracker, Topology topology, Shard shard) {
    Optional<Fence> nodeFence = shard.client.callIgnoringHealth(FencedNode::fence);
    if (nodeFence.isPresent()
        && !(shard.matchesIdentity(nodeFence) && nodeFence.get().epoch() == 0)) {
      throw new StoreException(
              "the server of \"" + shard.getName() + "\" must be empty, but is still enrolled")
          .withHints(RemediationHint.of("Check its health", Action.STATUS));
    }
    shard.client.runIgnoringHealth(FencedNode::checkServer);
    shard.client.runIgnoringHealth(FencedNode::checkDurability);
    ServerChecks.requireEmpty(shard.client);
    shard.client.runIgnoringHealth(node -> node.enrol(shard.identity.serialize()));
    tracker.clients.setDown(shard.getName(), false);
    tracker.installIfBehind(topology, shard);
  }
}
