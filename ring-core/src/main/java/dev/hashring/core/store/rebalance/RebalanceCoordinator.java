package dev.hashring.core.store.rebalance;

import dev.hashring.api.Member;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.StoreException;
import dev.hashring.core.Changes;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.store.client.NodeSettings;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyTracker;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Serializes a store's rebalances within this process, and opens and releases their resources. */
public final class RebalanceCoordinator {
  /**
   * The parameters of a rebalance.
   *
   * @param targetFunction computes the target ring from the newest topology
   * @param expectedRing the ring that the caller expects the store to have, or null for any
   * @param lostNodeNames the nodes to declare lost
   */
  public record RebalanceRequest(
      Function<Topology, ConsistentHash<?>> targetFunction,
      NodeSettings settings,
      @Nullable ConsistentHash<?> expectedRing,
      Collection<String> lostNodeNames) {}

  /** A rebalance that is ready for a dry run or a run. */
  public record PreparedRebalance(
      Topology baseTopology, LostNodes lostNodes, Rebalancer rebalancer) {}

  private static final Set<Changes.Kind> IGNORED_CHANGE_KINDS =
      Set.of(Changes.Kind.ADDRESS, Changes.Kind.DOWN, Changes.Kind.UP);

  private final TopologyTracker tracker;
  private final NestedStoreValidator nestingValidator;
  private final Lock rebalanceLock = new ReentrantLock();

  public RebalanceCoordinator(TopologyTracker tracker, NestedStoreValidator nestingValidator) {
    this.tracker = tracker;
    this.nestingValidator = nestingValidator;
  }

  /**
   * Prepares a rebalance and applies {@code action} to it. Returns once the removed nodes are
   * closed.
   */
  public <R> R withPreparedRebalance(
      RebalanceRequest request, Function<PreparedRebalance, R> action) {
    rebalanceLock.lock();
    try {
      Topology baseTopology = tracker.refresh();
      ConsistentHash<?> ring = request.targetFunction().apply(baseTopology);
      requireAllUp(ring);
      if (request.expectedRing() != null) {
        requireExpectedRing(
            request.expectedRing(), baseTopology, ring, !request.lostNodeNames().isEmpty());
      }
      LostNodes lostNodes = new LostNodes(baseTopology, request.lostNodeNames(), ring);
      try (TargetRing target =
          new TargetRing(
              tracker.clients, request.settings(), ring, lostNodes.getSurvivingClients())) {
        nestingValidator.validate(target);
        return action.apply(
            new PreparedRebalance(
                baseTopology, lostNodes, new Rebalancer(tracker, target, lostNodes)));
      } finally {
        tracker.clients.awaitReleases();
        nestingValidator.attachInnerStores();
      }
    } finally {
      rebalanceLock.unlock();
    }
  }

  /** Rebalances to the ring that {@code targetFunction} computes, without a rate limit. */
  public void rebalance(
      Function<Topology, ConsistentHash<?>> targetFunction, Collection<String> lostNodeNames) {
    var unused =
        withPreparedRebalance(
            new RebalanceRequest(targetFunction, tracker.clients.settings, null, lostNodeNames),
            prepared ->
                prepared
                    .rebalancer()
                    .run(
                        prepared.baseTopology(),
                        Double.POSITIVE_INFINITY,
                        (movedCount, expectedCount) -> {}));
  }

  private static void requireAllUp(ConsistentHash<?> ring) {
    for (Member member : ring.members()) {
      if (member.down()) {
        throw NodeUnavailableException.notServing(
                member.name(), "the new ring marks it down, and a rebalance needs every node", null)
            .withHints(
                RemediationHint.of("Remove \"down\" from the new ring"),
                new RemediationHint(
                    "Only if its data is permanently lost, omit the node and declare it lost",
                    Action.DECLARE_LOST,
                    member.name()));
      }
    }
  }

  /**
   * {@code expectedRing} may be the old ring of a migration that the caller repeats, or that a lost
   * node left unfinished. Addresses are not compared, because each is checked against its server.
   */
  private static void requireExpectedRing(
      ConsistentHash<?> expectedRing,
      Topology current,
      ConsistentHash<?> target,
      boolean declaresLostNodes) {
    List<String> differences = describeDifferences(current.newRing.ring, expectedRing);
    boolean resumesAfterLoss =
        declaresLostNodes && (current.isMigrating() || current.newRing.hasLostNodes());
    if (!differences.isEmpty()
        && !describeDifferences(current.newRing.ring, target).isEmpty()
        && !(resumesAfterLoss
            && describeDifferences(current.decodePreviousRing(), expectedRing).isEmpty())) {
      throw new StoreException(
              "the ring to rebalance from is not the store's "
                  + (current.isMigrating() ? "new" : "current")
                  + " ring. Differences from the store's ring: "
                  + String.join("; ", differences)
                  + ". Nothing was changed")
          .withHints(RemediationHint.of("Base both files on the store's ring", Action.PRINT_RING));
    }
  }

  private static List<String> describeDifferences(
      ConsistentHash<?> current, ConsistentHash<?> other) {
    return Changes.between(current, other).list().stream()
        .filter(change -> !IGNORED_CHANGE_KINDS.contains(change.kind()))
        .map(Changes.Change::text)
        .toList();
  }
}
