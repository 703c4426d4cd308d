package dev.hashring.core.store.rebalance;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.StoreException;
import dev.hashring.core.Changes;
import dev.hashring.core.store.client.NodeClient;
import dev.hashring.core.store.client.NodeClientRegistry;
import dev.hashring.core.store.topology.NodeIdentity;
import dev.hashring.core.store.topology.RingCodec;
import dev.hashring.core.store.topology.StoreOpener;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyRecord;
import dev.hashring.core.store.topology.TopologyRecord.Phase;
import dev.hashring.core.store.topology.TopologyRecord.RecordedRing;
import dev.hashring.core.store.topology.TopologyTracker;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/** Initializes a store on nodes whose existing keys are all on their owners. */
public final class StoreInitializer {
  private final NodeClientRegistry clients;
  private final TargetRing target;

  public StoreInitializer(NodeClientRegistry clients, TargetRing target) {
    this.clients = clients;
    this.target = target;
  }

  /** Initializes the store, or finishes an earlier attempt. */
  public TopologyTracker initializeStore() {
    RingCodec ringCodec = new RingCodec(clients.settings.getPlugins());
    String serializedRing = ringCodec.encode(target.ring, target.isShared());
    Map<NodeClient, Fence> fences = ServerChecks.readFences(target.getClients());
    TopologyTracker tracker;
    if (hasRecord(fences)) {
      target.registerClients();
      tracker = StoreOpener.open(clients, ringCodec, target.ring.members());
    } else {
      String storeId = checkServers(fences);
      requireKeysOnOwners();
      TopologyRecord firstRecord = enrolNodes(storeId, serializedRing);
      target.registerClients();
      tracker = TopologyTracker.initialize(clients, ringCodec, target.ring.members(), firstRecord);
    }
    tracker.refresh();
    Topology topology = tracker.requireServingTopology();
    Changes changes = Changes.between(topology.newRing.ring, target.ring);
    if (!changes.isEmpty()) {
      throw new StoreException(
              "these nodes already hold a store, and the file differs from its ring: " + changes)
          .withHints(
              RemediationHint.of(
                  "Rebalance to change the store, or print its ring", Action.PRINT_RING));
    }
    tracker.publish(topology);
    return tracker;
  }

  /**
   * Runs the checks of {@link #initializeStore} and changes nothing. Misplaced keys go to {@code
   * observer}, and cause no exception.
   */
  public List<PlacementScan> dryRun(PlacementScan.Observer observer) {
    Map<NodeClient, Fence> fences = ServerChecks.readFences(target.getClients());
    if (hasRecord(fences)) {
      throw new StoreException("these nodes already hold a store")
          .withHints(RemediationHint.of("Verify it", Action.VERIFY));
    }
    checkServers(fences);
    return scanNodes(observer);
  }

  private static boolean hasRecord(Map<NodeClient, Fence> fences) {
    return fences.values().stream().anyMatch(fence -> fence.epoch() > 0);
  }

  /** Returns the id to propose for the store: that of an earlier attempt, or a new one. */
  private String checkServers(Map<NodeClient, Fence> fences) {
    ServerChecks.requireUsable(clients.taskRunner, target.getClients());
    ServerChecks.requireDurable(clients.taskRunner, target.getClients(), client -> true);
    String storeId =
        fences.values().stream()
            .findFirst()
            .map(fence -> NodeIdentity.of(fence).storeId())
            .orElseGet(NodeIdentity::generateId);
    ServerChecks.requireEnrollable(target.getClients(), fences, storeId);
    return storeId;
  }

  private List<PlacementScan> scanNodes(PlacementScan.Observer observer) {
    return clients.taskRunner.map(
        target.getClients(),
        PlacementScan.MAX_THREADS,
        client -> PlacementScan.scanUnenrolledNode(client, this::findOwnerName, observer));
  }

  private void requireKeysOnOwners() {
    String prefix = clients.settings.getPrefix();
    AtomicBoolean placedWithPrefix = new AtomicBoolean(!prefix.isEmpty());
    List<PlacementScan> scans =
        scanNodes(
            (nodeName, key, violation, reason) -> {
              if (violation != PlacementScan.Violation.WRONG_OWNER
                  || !findOwnerName(prefix + new String(key, UTF_8)).equals(nodeName)) {
                placedWithPrefix.set(false);
              }
            });
    PlacementScan.requireNoViolations(
        scans,
        placedWithPrefix.get()
            ? List.of(
                RemediationHint.of(
                    "Placement excludes the prefix, but these keys were placed with it. Remove \"prefix\" from the ring file, and use whole keys"))
            : List.of(
                RemediationHint.of("Correct the ring file, or give the store another \"prefix\""),
                RemediationHint.of("List them all", Action.INIT_DRY_RUN)));
  }

  private String findOwnerName(String key) {
    return target.ring.locate(key).name();
  }

  /** Concurrent initializations all enrol the lowest name first, and so agree on the store's id. */
  private TopologyRecord enrolNodes(String proposedStoreId, String serializedRing) {
    NodeClient firstClient =
        Collections.min(target.getClients(), Comparator.comparing(NodeClient::getName));
    String storeId = NodeIdentity.enrol(firstClient, proposedStoreId).storeId();
    List<String> nodeIds =
        target.getClients().stream()
            .map(
                client ->
                    NodeIdentity.enrol(client, storeId).requireMatch(storeId, client).nodeId())
            .toList();
    RecordedRing recordedRing = new RecordedRing(serializedRing, nodeIds);
    return new TopologyRecord(
        storeId, Phase.STABLE, recordedRing, recordedRing, target.collectPasswordEnvs(nodeIds));
  }
}
