package dev.hashring.core.store.rebalance;

import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.api.SettingException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.store.client.NodeClient;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyTracker;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks that nested stores place keys independently. An inner ring that is correlated with an
 * outer one receives only the keys that the outer ring selected, and assigns them all to one node.
 */
public final class NestedStoreValidator {
  private final TopologyTracker tracker;
  private final Function<Node, Optional<NestedStoreValidator>> validatorLookup;
  private volatile @Nullable NestedStoreValidator outer;

  /** {@code validatorLookup} returns the validator of a node that is itself a store. */
  public NestedStoreValidator(
      TopologyTracker tracker, Function<Node, Optional<NestedStoreValidator>> validatorLookup) {
    this.tracker = tracker;
    this.validatorLookup = validatorLookup;
  }

  /** Rejects {@code target} if it is correlated with the ring of an outer or an inner store. */
  public void validate(TargetRing target) {
    List<ConsistentHash<Member>> outerRings = new ArrayList<>();
    for (NestedStoreValidator level = outer; level != null; level = level.outer) {
      outerRings.add(level.tracker.getTopology().newRing.ring);
    }
    validate(outerRings, target.ring, target.getClients());
  }

  /** Registers this store as the outer store of each node that is itself a store. */
  public void attachInnerStores() {
    findInnerValidators(tracker.getTopology().getClients()).forEach(nested -> nested.outer = this);
  }

  /** Clears the outer store, from which this store has been removed. */
  public void detachFromOuterStore() {
    outer = null;
  }

  private void validate(
      List<ConsistentHash<Member>> outerRings,
      ConsistentHash<Member> ring,
      List<NodeClient> clients) {
    outerRings.forEach(outerRing -> requireIndependent(outerRing, ring));
    List<ConsistentHash<Member>> enclosingRings =
        Stream.concat(outerRings.stream(), Stream.of(ring)).toList();
    for (NestedStoreValidator nested : findInnerValidators(clients)) {
      if (nested == this) {
        throw new SettingException("nodes", "a store cannot be a node of itself");
      }
      Topology topology = nested.tracker.getTopology();
      validate(enclosingRings, topology.newRing.ring, topology.getClients());
    }
  }

  private List<NestedStoreValidator> findInnerValidators(List<NodeClient> clients) {
    return clients.stream()
        .flatMap(client -> client.getPlainNode().flatMap(validatorLookup).stream())
        .toList();
  }

  private static void requireIndependent(
      ConsistentHash<Member> outerRing, ConsistentHash<Member> innerRing) {
    Set<String> outerNames =
        outerRing.members().stream().map(Member::name).collect(Collectors.toSet());
    boolean sameHashAndCircle =
        outerRing.placement().sharesPositionsWith(innerRing.placement())
            && outerRing.circle().getClass() == innerRing.circle().getClass();
    boolean correlatedMembers =
        innerRing.circle().arcs().isEmpty()
            || innerRing.members().stream().map(Member::name).anyMatch(outerNames::contains);
    if (sameHashAndCircle
        && correlatedMembers
        && outerNames.size() > 1
        && innerRing.members().size() > 1) {
      throw new SettingException(
          "nodes",
          "a nested store would repeat the outer store's placement and fill its nodes unevenly; give it other node names, another hash or another circle");
    }
  }
}
