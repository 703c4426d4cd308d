package dev.hashring.core.store.topology;

import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.core.store.client.NodeClient;
import java.util.List;
import java.util.Optional;

/**
 * A node at one epoch. A {@link Topology} has one instance per node, so shards compare by identity.
 */
public final class Shard {
  public final NodeIdentity identity;
  public final NodeClient client;
  public final Fence fence;

  Shard(NodeIdentity identity, NodeClient client, long epoch, String changeId) {
    this.identity = identity;
    this.client = client;
    this.fence = new Fence(identity.serialize(), epoch, changeId);
  }

  public String getName() {
    return identity.name();
  }

  /** Returns the same node at another address. */
  public Shard withClient(NodeClient newClient) {
    return new Shard(identity, newClient, fence.epoch(), fence.change());
  }

  public boolean matchesIdentity(Optional<Fence> nodeFence) {
    return nodeFence.isPresent() && nodeFence.get().identity().equals(fence.identity());
  }

  /** Returns {@code nodeFence} if it has this node's identity, and throws otherwise. */
  Fence requireIdentity(Optional<Fence> nodeFence) {
    if (matchesIdentity(nodeFence)) {
      return nodeFence.orElseThrow();
    }
    String reason;
    List<RemediationHint> hints;
    if (nodeFence.isEmpty()) {
      reason = "it has lost its identity, so its server was emptied or replaced";
      hints =
          List.of(
              RemediationHint.of("Restore its data"),
              new RemediationHint("Otherwise continue without its keys", Action.RESEED, getName()));
    } else if (NodeIdentity.of(nodeFence.get()).storeId().equals(identity.storeId())) {
      reason = "node \"" + NodeIdentity.of(nodeFence.get()).name() + "\" responds at its address";
      hints =
          List.of(
              RemediationHint.of(
                  "Put the current addresses in the ring file, and record them", Action.READDRESS));
    } else {
      reason = "its server now belongs to another store";
      hints = List.of(RemediationHint.of("If the store was reinitialized, open it again"));
    }
    throw NodeUnavailableException.notServing(getName(), reason, null).withHints(hints);
  }
}
