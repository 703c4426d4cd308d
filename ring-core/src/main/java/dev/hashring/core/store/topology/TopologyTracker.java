package dev.hashring.core.store.topology;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.FencedNode.State;
import dev.hashring.api.Member;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.store.client.NodeClient;
import dev.hashring.core.store.client.NodeClientRegistry;
import dev.hashring.core.store.topology.TopologyRecord.Phase;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the newest topology record that one client has seen. It fetches newer records from nodes
 * that are ahead, and installs its own on nodes that are behind. Thread-safe.
 */
public final class TopologyTracker {
  /**
   * A conflict between the ring file and the servers, which makes every call fail.
   *
   * @param error the template of the exception, which is copied for each call
   * @param isResolvedBy tests whether recording a ring would resolve the conflict
   */
  record Conflict(StoreException error, Predicate<ConsistentHash<Member>> isResolvedBy) {}

  public final NodeClientRegistry clients;
  public final RingCodec ringCodec;

  private final TopologyPoller poller;
  private volatile Topology topology;
  private volatile @Nullable Conflict conflict;

  /** The ring file's {@code configuredMembers} are polled when no node of the record responds. */
  TopologyTracker(
      NodeClientRegistry clients,
      RingCodec ringCodec,
      List<Member> configuredMembers,
      State state) {
    this.clients = clients;
    this.ringCodec = ringCodec;
    this.topology = decode(state, TopologyRecord.parse(state.record()));
    this.poller = new TopologyPoller(this, configuredMembers);
  }

  /**
   * Proposes {@code firstRecord} to its coordinator node, and tracks the record that the node then
   * has.
   */
  public static TopologyTracker initialize(
      NodeClientRegistry clients,
      RingCodec ringCodec,
      List<Member> configuredMembers,
      TopologyRecord firstRecord) {
    Topology proposal =
        new Topology(1, NodeIdentity.generateId(), firstRecord, ringCodec, clients::getOrOpen);
    TopologyTracker tracker =
        new TopologyTracker(clients, ringCodec, configuredMembers, installOnCoordinator(proposal));
    tracker.releaseUnusedClients();
    return tracker.startPolling();
  }

  synchronized void releaseUnusedClients() {
    clients.retain(topology.getClients());
  }

  TopologyTracker startPolling() {
    if (topology.isShared()) {
      poller.schedulePoll();
    }
    return this;
  }

  public Topology getTopology() {
    return topology;
  }

  /** Returns the topology for a call. Throws if the store is closed or has a {@link Conflict}. */
  public Topology requireServingTopology() {
    clients.requireOpen();
    Conflict current = conflict;
    if (current != null) {
      throw new StoreException(current.error().description()).withHints(current.error().hints());
    }
    return topology;
  }

  /**
   * Rejects a rebalance of a store that serves no calls, unless {@code target} resolves its
   * conflict.
   */
  public void requireServingAfter(ConsistentHash<Member> target) {
    Conflict current = conflict;
    if (current == null || !current.isResolvedBy().test(target)) {
      requireServingTopology();
    }
  }

  synchronized void recordConflict(Conflict added) {
    Conflict current = conflict;
    conflict =
        current == null
            ? added
            : new Conflict(current.error(), current.isResolvedBy().and(added.isResolvedBy()));
  }

  /** Returns whether a newer record has replaced {@code observed}. */
  public boolean isSuperseded(Topology observed) {
    Topology current = topology;
    return current.epoch > observed.epoch
        || (current.epoch == observed.epoch && !current.changeId.equals(observed.changeId));
  }

  /** Polls the reachable nodes, and returns the newest topology that they have. */
  public Topology refresh() {
    clients.requireOpen();
    Topology observed;
    do {
      observed = topology;
      poller.pollAllNodes();
    } while (isSuperseded(observed));
    return observed;
  }

  /**
   * Throws {@code failure}, unless a newer record allows a retry. An unknown outcome is always
   * thrown.
   */
  public void throwUnlessSuperseded(Topology observed, Shard failedShard, StoreException failure) {
    clients.requireOpen();
    if (!isSuperseded(observed) && observed.isShared()) {
      poller.pollAfterFailure(failedShard.client, failure);
    }
    if (!isSuperseded(observed) || failure instanceof OutcomeUnknownException) {
      throw failure;
    }
  }

  /**
   * Installs {@code observed} on a node that is behind, or fetches the record of a node that is
   * ahead.
   *
   * @return whether the node is at {@code observed}
   * @throws NodeUnavailableException if the node has the wrong identity, or was rolled back
   */
  public boolean synchronizeNode(Topology observed, Shard shard) {
    Optional<Fence> nodeFence =
        shard.client.callIfHealthy(node -> readFence(observed, shard, node));
    if (!isBehind(observed, shard, nodeFence)) {
      return confirmFence(observed, shard, nodeFence);
    }
    List<Shard> publishOrder = observed.computePublishOrder();
    return publishOrder.subList(0, publishOrder.indexOf(shard) + 1).stream()
        .allMatch(earlier -> installIfBehind(observed, earlier));
  }

  /** As {@link #synchronizeNode}, for every node. */
  public boolean publish(Topology observed) {
    return observed.computePublishOrder().stream()
        .allMatch(shard -> installIfBehind(observed, shard));
  }

  /** As {@link #synchronizeNode}, but ignores the publish order. */
  public boolean installIfBehind(Topology observed, Shard shard) {
    Optional<Fence> nodeFence =
        shard.client.callIfHealthy(node -> readFence(observed, shard, node));
    if (isBehind(observed, shard, nodeFence)) {
      boolean keepImportedKeys = keepsImportedKeys(observed, nodeFence.orElseThrow());
      nodeFence =
          shard
              .client
              .callIfHealthy(node -> node.install(observed.createState(shard), keepImportedKeys))
              .map(State::fence);
    }
    return confirmFence(observed, shard, nodeFence);
  }

  /**
   * Installs {@code observed} on a node that was rolled back. It needs no other node.
   *
   * @return false, with nothing changed, if the node was not rolled back
   */
  public boolean acceptRollback(Topology observed, Shard shard) {
    Fence nodeFence = shard.requireIdentity(shard.client.callIgnoringHealth(FencedNode::fence));
    if (!isRolledBack(observed, shard)) {
      return false;
    }
    shard.client.runIgnoringHealth(
        node ->
            node.acceptRollback(
                observed.createState(shard), keepsImportedKeys(observed, nodeFence)));
    return true;
  }

  public static boolean isRolledBack(Topology observed, Shard shard) {
    try {
      var unused = shard.client.callIgnoringHealth(node -> readFence(observed, shard, node));
      return false;
    } catch (NodeUnavailableException e) {
      if (e.isRolledBack()) {
        return true;
      }
      throw e;
    }
  }

  /** Sends {@code proposal} to its coordinator node, and returns false if a concurrent one won. */
  public boolean propose(Topology proposal) {
    State accepted = installOnCoordinator(proposal);
    applyIfNewer(accepted);
    return accepted.fence().epoch() == proposal.epoch
        && accepted.fence().change().equals(proposal.changeId);
  }

  /**
   * Installs {@code stable} on the removed nodes, in the background. They hold no keys and may be
   * unreachable, but those that receive it redirect clients that have an old record.
   */
  public CompletableFuture<?> notifyRemovedNodes(Topology stable) {
    Map<String, Member> removedById = new LinkedHashMap<>();
    if (stable.isShared()) {
      removedById.putAll(RingCodec.parseMembersById(stable.record.oldRing()));
      stable.record.newRing().nodeIds().forEach(removedById::remove);
    }
    List<CompletableFuture<?>> notifications = new ArrayList<>();
    removedById.forEach(
        (id, member) -> {
          Function<NodeClient, Optional<State>> install =
              client ->
                  client.callIgnoringHealth(
                      node ->
                          node.install(stable.createState(stable.createShard(id, client)), false));
          String passwordEnv = stable.record.passwordEnvsById().get(id);
          notifications.add(
              clients.taskRunner.submit(
                  () -> clients.withTemporaryClient(member, passwordEnv, install)));
        });
    return CompletableFuture.allOf(notifications.toArray(CompletableFuture[]::new));
  }

  /**
   * Fetches a node's record only if {@code nodeFence} shows that it may be newer, because records
   * are large.
   */
  void fetchRecordIfNewer(NodeClient client, Fence nodeFence) {
    Topology current = topology;
    if (belongsToStore(nodeFence)
        && (nodeFence.epoch() > current.epoch
            || (nodeFence.epoch() == current.epoch
                && !nodeFence.change().equals(current.changeId)))) {
      client.callIgnoringHealth(FencedNode::state).ifPresent(this::applyIfNewer);
    }
  }

  /**
   * Applies a record of a later epoch. A record of the same epoch wins if it declares the current
   * record's coordinator node lost, because that node's decision is then void.
   */
  synchronized void applyIfNewer(State state) {
    long epochsAhead = state.fence().epoch() - topology.epoch;
    if (epochsAhead < 0 || !belongsToStore(state.fence())) {
      return;
    }
    TopologyRecord record = TopologyRecord.parse(state.record());
    if (epochsAhead > 0 || record.isLost(topology.computePublishOrder().get(0).identity.nodeId())) {
      topology = decode(state, record);
      releaseUnusedClients();
      Conflict current = conflict;
      if (current != null && current.isResolvedBy().test(topology.newRing.ring)) {
        conflict = null;
      }
    }
  }

  boolean belongsToStore(Fence fence) {
    return fence.epoch() > 0 && NodeIdentity.of(fence).storeId().equals(topology.record.storeId());
  }

  private static State installOnCoordinator(Topology proposal) {
    Shard coordinator = proposal.computePublishOrder().get(0);
    Optional<State> nodeState =
        coordinator.client.callIfHealthy(
            node -> node.install(proposal.createState(coordinator), keepsImportedKeys(proposal)));
    coordinator.requireIdentity(nodeState.map(State::fence));
    return nodeState.orElseThrow();
  }

  private static boolean keepsImportedKeys(Topology next) {
    return next.record.phase() == Phase.RESUMED;
  }

  private static boolean keepsImportedKeys(Topology next, Fence nodeFence) {
    return keepsImportedKeys(next) && nodeFence.epoch() == next.epoch - 1;
  }

  /**
   * Returns a node's fence. Throws if the node was rolled back, so that its epoch is not raised.
   */
  private static Optional<Fence> readFence(Topology observed, Shard shard, FencedNode node) {
    Optional<Fence> nodeFence = node.fence();
    if (shard.matchesIdentity(nodeFence)) {
      node.checkNotRolledBack();
      if (observed.isFenceTooOld(shard, nodeFence.orElseThrow())) {
        throw NodeUnavailableException.rolledBack(
            shard.getName(),
            "it was rolled back to epoch "
                + nodeFence.orElseThrow().epoch()
                + ", while the store is at epoch "
                + observed.epoch);
      }
    }
    return nodeFence;
  }

  private static boolean isBehind(Topology observed, Shard shard, Optional<Fence> nodeFence) {
    return shard.matchesIdentity(nodeFence) && nodeFence.orElseThrow().epoch() < observed.epoch;
  }

  private boolean confirmFence(Topology observed, Shard shard, Optional<Fence> nodeFence) {
    if (nodeFence.equals(Optional.of(shard.fence))) {
      return true;
    }
    nodeFence.ifPresent(fence -> fetchRecordIfNewer(shard.client, fence));
    if (isSuperseded(observed)) {
      return false;
    }
    shard.requireIdentity(nodeFence);
    throw new StoreException(
            "node \""
                + shard.getName()
                + "\" holds a conflicting topology record for epoch "
                + observed.epoch
                + ", as after a restore from a snapshot")
        .withHints(
            RemediationHint.of("Restore every node to the same point in time"),
            new RemediationHint(
                "Otherwise empty this node, and continue without its keys",
                Action.RESEED,
                shard.getName()));
  }

  private Topology decode(State state, TopologyRecord record) {
    return new Topology(
        state.fence().epoch(), state.fence().change(), record, ringCodec, clients::getOrOpen);
  }
}
