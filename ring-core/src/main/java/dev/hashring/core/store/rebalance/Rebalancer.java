package dev.hashring.core.store.rebalance;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.Member;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.StoreException;
import dev.hashring.core.Changes;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.concurrent.Futures;
import dev.hashring.core.migration.MigrationThrottle;
import dev.hashring.core.migration.RemediationHints;
import dev.hashring.core.store.client.NodeClient;
import dev.hashring.core.store.topology.NodeIdentity;
import dev.hashring.core.store.topology.Shard;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyPoller;
import dev.hashring.core.store.topology.TopologyRecord;
import dev.hashring.core.store.topology.TopologyRecord.Phase;
import dev.hashring.core.store.topology.TopologyRecord.RecordedRing;
import dev.hashring.core.store.topology.TopologyTracker;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Rebalances a store to a target ring: declares lost nodes, finishes any migration in progress,
 * runs the preflight checks, proposes the new record, and migrates the keys. Each step starts from
 * the newest record, so it can be repeated, as it is after a node's failover. An instance runs
 * once.
 */
public final class Rebalancer {
  /**
   * Within this delay after a loss is declared, every client that can reach a surviving node has
   * polled.
   */
  private static final Duration LOSS_PROPAGATION_DELAY =
      TopologyPoller.POLL_INTERVAL.multipliedBy(3).dividedBy(2);

  /**
   * A node that responds after each failure, and still lets no key migrate, is not failing over.
   */
  private static final int MAX_STALLED_ATTEMPTS = 5;

  private final TopologyTracker tracker;
  private final TargetRing target;
  private final Set<String> lostIds;
  private CompletableFuture<Boolean> lossPropagated = CompletableFuture.completedFuture(true);
  private long migratedCount;

  /** Once the migration to the target has been proposed, any other ring is a concurrent one. */
  private boolean committed;

  public Rebalancer(TopologyTracker tracker, TargetRing target, LostNodes lostNodes) {
    this.tracker = tracker;
    this.target = target;
    this.lostIds = lostNodes.getNodeIds();
    tracker.requireServingAfter(target.ring);
    lostNodes.validateTarget(target);
    tracker.ringCodec.encode(target.ring, target.isShared()); // Rejects an unserializable ring.
  }

  /** Runs every check, and returns what would migrate. */
  public RebalancePreflight dryRun() {
    Topology topology = refreshEffectiveTopology();
    try {
      return RebalancePreflight.checkForTarget(tracker, topology, target);
    } catch (StoreException e) {
      throw refreshAndCheckSuperseded(topology)
          ? RebalancePreflight.createSupersededException()
          : e;
    }
  }

  /**
   * Runs the rebalance, and returns the number of migrated keys.
   *
   * @param baseTopology the topology whose ring the caller intends to replace
   */
  public long run(
      Topology baseTopology, double keysPerSecond, MigrationThrottle.Listener listener) {
    ConsistentHash<Member> baseRing = baseTopology.withLostNodes(lostIds).newRing.ring;
    for (int stalledCount = 0; ; ) {
      long previousCount = migratedCount;
      try {
        runUntilStable(baseRing, keysPerSecond, listener);
        return migratedCount;
      } catch (NodeUnavailableException | OutcomeUnknownException e) {
        stalledCount = migratedCount > previousCount ? 0 : stalledCount + 1;
        if (stalledCount == MAX_STALLED_ATTEMPTS || !awaitFailover(e)) {
          throw e;
        }
      }
    }
  }

  /** Returns whether the node that caused {@code failure} can fail over, and responds again. */
  private boolean awaitFailover(StoreException failure) {
    String nodeName;
    if (failure instanceof OutcomeUnknownException unknown) {
      nodeName = unknown.nodeName();
    } else if (failure instanceof NodeUnavailableException unavailable
        && !unavailable.isRolledBack()) {
      nodeName = unavailable.nodeName();
    } else {
      return false;
    }
    return !Thread.currentThread().isInterrupted()
        && target
            .findClient(nodeName)
            .or(() -> tracker.getTopology().findShard(nodeName).map(shard -> shard.client))
            .map(NodeClient::awaitFailover)
            .orElse(false);
  }

  private void runUntilStable(
      ConsistentHash<Member> baseRing, double keysPerSecond, MigrationThrottle.Listener listener) {
    while (true) {
      Topology topology = refreshEffectiveTopology();
      boolean hasTargetRing = isSameRing(topology.newRing.ring, target.ring);
      if (!hasTargetRing && (committed || !isSameRing(topology.newRing.ring, baseRing))) {
        throw new StoreException(
                "concurrent rebalance: epoch "
                    + topology.epoch
                    + " has a ring that differs from the target: "
                    + Changes.between(target.ring, topology.newRing.ring))
            .withHints(RemediationHint.of("Check the store's current ring", Action.PRINT_RING));
      }
      boolean isTarget = hasTargetRing && !topology.newRing.hasLostNodes();
      Optional<Topology> lossProposal = topology.createLossProposal();
      if (isTarget && !topology.isMigrating()) {
        if (tracker.publish(topology)) {
          var unused = tracker.notifyRemovedNodes(topology);
          Futures.await(lossPropagated, LOSS_PROPAGATION_DELAY);
          return;
        }
        continue;
      }
      Optional<RebalancePreflight> preflight = runPreflight(topology);
      if (preflight.isPresent() && lossProposal.isPresent()) {
        if (tracker.propose(lossProposal.get())
            && tracker.publish(lossProposal.get())
            && topology.isShared()) {
          lossPropagated = startTimer(LOSS_PROPAGATION_DELAY);
        }
      } else if (preflight.isPresent()) {
        MigrationThrottle throttle =
            new MigrationThrottle(keysPerSecond, preflight.get().countOutboundKeys(), listener);
        Optional<Topology> migration =
            topology.isMigrating() ? Optional.of(topology) : proposeMigration(topology);
        committed = isTarget || !topology.isMigrating();
        try {
          migration.ifPresent(accepted -> new OnlineMigrator(tracker, accepted, throttle).run());
        } finally {
          migratedCount += throttle.getCompletedCount();
        }
      }
    }
  }

  private static boolean isSameRing(ConsistentHash<Member> first, ConsistentHash<Member> second) {
    return Changes.between(first, second).isEmpty();
  }

  private CompletableFuture<Boolean> startTimer(Duration delay) {
    CompletableFuture<Boolean> elapsed = new CompletableFuture<>();
    tracker.clients.taskRunner.scheduler().schedule(delay, () -> elapsed.complete(true));
    return elapsed;
  }

  /** Returns the newest topology, without the lost nodes and with the target's addresses. */
  private Topology refreshEffectiveTopology() {
    Topology recorded = tracker.refresh().withLostNodes(lostIds);
    Map<String, NodeClient> clientsByName = new HashMap<>();
    for (Shard shard : recorded.shards) {
      NodeClient client = target.findClient(shard.getName()).orElse(shard.client);
      if (!client.getAddress().equals(shard.client.getAddress())) {
        requireSameNode(recorded, shard, client);
      }
      clientsByName.put(shard.getName(), client);
    }
    return recorded.withClientResolver(
        (member, passwordEnv) ->
            Optional.ofNullable(clientsByName.get(member.name()))
                .or(() -> target.findClient(member.name()))
                .orElseThrow());
  }

  /**
   * Checks that a new address has the same node, which was not rolled back and has no live
   * duplicate.
   */
  private static void requireSameNode(Topology topology, Shard shard, NodeClient newClient) {
    String subject =
        "the new address of \"" + shard.getName() + "\", " + newClient.getAddress() + ",";
    Optional<Fence> nodeFence;
    try {
      nodeFence = newClient.callIgnoringHealth(FencedNode::fence);
    } catch (NodeUnavailableException e) {
      throw RemediationHints.withStartOrCorrectAddressHint(shard.getName(), e);
    }
    if (!shard.matchesIdentity(nodeFence)) {
      throw new StoreException(subject + " is another server")
          .withHints(
              RemediationHint.of(
                  "To migrate the keys to an empty server, give that server a new \"name\""),
              new RemediationHint(
                  "Only if the data at "
                      + shard.client.getAddress()
                      + " is permanently lost, declare the node lost",
                  Action.DECLARE_LOST,
                  shard.getName()));
    }
    String storageId = newClient.callIgnoringHealth(FencedNode::storageId);
    boolean hasLiveDuplicate;
    try {
      hasLiveDuplicate =
          shard.matchesIdentity(shard.client.callIgnoringHealth(FencedNode::fence))
              && !shard.client.callIgnoringHealth(FencedNode::storageId).equals(storageId);
    } catch (StoreException e) {
      hasLiveDuplicate = false; // The old address accepts no writes.
    }
    if (hasLiveDuplicate) {
      throw new StoreException(
              subject + " is a copy of " + shard.client.getAddress() + ", which still serves")
          .withHints(
              RemediationHint.of(
                  "Correct its \"address\", or stop that server if the copy is up to date"));
    }
    if (TopologyTracker.isRolledBack(topology, shard.withClient(newClient))) {
      throw NodeUnavailableException.rolledBack(
              shard.getName(),
              subject + " may be a stale copy, because it was started from a snapshot or backup")
          .withHints(
              RemediationHints.createRollbackHints(
                  shard.getName(), Action.ACCEPT_ROLLBACK_IN_TARGET));
    }
  }

  /** Returns empty if a check fails after another migrator has superseded {@code topology}. */
  private Optional<RebalancePreflight> runPreflight(Topology topology) {
    try {
      return Optional.of(
          topology.isMigrating()
              ? RebalancePreflight.checkForResume(tracker, topology, target)
              : RebalancePreflight.checkForTarget(tracker, topology, target));
    } catch (StoreException e) {
      if (refreshAndCheckSuperseded(topology)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private boolean refreshAndCheckSuperseded(Topology topology) {
    if (!Thread.currentThread().isInterrupted()) {
      tracker.refresh();
    }
    return tracker.isSuperseded(topology);
  }

  /** Returns the proposed migration, or empty if the coordinator node accepted a concurrent one. */
  private Optional<Topology> proposeMigration(Topology topology) {
    TopologyRecord currentRecord = topology.record;
    String storeId = currentRecord.storeId();
    List<String> nodeIds =
        target.getClients().stream()
            .map(
                client ->
                    topology
                        .findShard(client.getName())
                        .map(shard -> shard.identity)
                        .orElseGet(
                            () -> NodeIdentity.enrol(client, storeId).requireMatch(storeId, client))
                        .nodeId())
            .toList();
    Map<String, String> passwordEnvsById = new HashMap<>(currentRecord.passwordEnvsById());
    passwordEnvsById.keySet().retainAll(currentRecord.newRing().nodeIds());
    passwordEnvsById.putAll(target.collectPasswordEnvs(nodeIds));
    RecordedRing newRing =
        new RecordedRing(tracker.ringCodec.encode(target.ring, target.isShared()), nodeIds);
    Topology proposal =
        topology.createProposal(
            new TopologyRecord(
                storeId, Phase.MOVING, currentRecord.newRing(), newRing, passwordEnvsById));
    target.registerClients();
    return Optional.of(proposal).filter(tracker::propose);
  }
}
