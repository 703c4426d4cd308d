package dev.hashring.core.store.rebalance;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.Member;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.Reply;
import dev.hashring.api.Request;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.analysis.Plan;
import dev.hashring.core.migration.MigrationBatches;
import dev.hashring.core.store.client.NodeClient;
import dev.hashring.core.store.request.RequestSender;
import dev.hashring.core.store.topology.Shard;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyTracker;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Checks that a migration can finish, because it cannot be aborted. It changes no key. */
public final class RebalancePreflight {
  public final Topology topology;

  /** The memory estimate for each node of the target ring, by name. */
  public final Map<String, MemoryEstimate> estimatesByNode = new LinkedHashMap<>();

  private final TopologyTracker tracker;
  private final TargetRing target;
  private final List<PlacementScan> scans = new ArrayList<>();

  /**
   * Checks every server, and publishes {@code topology} to the store's nodes.
   *
   * @param destination the ring that the keys migrate to next
   */
  private RebalancePreflight(
      TopologyTracker tracker,
      Topology topology,
      TargetRing target,
      ConsistentHash<Member> destination) {
    this.tracker = tracker;
    this.topology = topology;
    this.target = target;
    List<NodeClient> addedClients =
        target.getClients().stream()
            .filter(client -> topology.findShard(client.getName()).isEmpty())
            .toList();
    Map<NodeClient, Fence> addedFences = ServerChecks.readFences(addedClients);
    List<NodeClient> clients =
        Stream.concat(topology.getClients().stream(), addedClients.stream()).toList();
    ServerChecks.requireUsable(tracker.clients.taskRunner, clients);
    ServerChecks.requireEnrollable(addedClients, addedFences, topology.record.storeId());
    if (!tracker.publish(topology)) {
      throw createSupersededException();
    }
    ServerChecks.requireDurable(
        tracker.clients.taskRunner,
        clients,
        client -> addedClients.contains(client) || receivesKeys(client.getName(), destination));
    addedClients.forEach(ServerChecks::requireEmpty);
    if (topology.canExpire && !target.getClients().stream().allMatch(NodeClient::canExpire)) {
      topology.getClients().forEach(ServerChecks::requireNoExpiry);
    }
  }

  /**
   * Runs every check for a migration to {@code target}, and measures what each node would import. A
   * migration in progress is not rejected for lack of memory: it stops when a target is full, and
   * finishing it frees memory.
   */
  static RebalancePreflight checkForTarget(
      TopologyTracker tracker, Topology topology, TargetRing target) {
    RebalancePreflight preflight = new RebalancePreflight(tracker, topology, target, target.ring);
    target
        .getClients()
        .forEach(
            client -> preflight.estimatesByNode.put(client.getName(), new MemoryEstimate(client)));
    preflight.scanShards(preflight::scanAndMeasure);
    preflight.estimatesByNode.values().forEach(MemoryEstimate::readUsage);
    if (!topology.isMigrating()) {
      preflight.estimatesByNode.values().forEach(MemoryEstimate::requireCapacity);
    }
    return preflight;
  }

  /** Runs the checks for finishing the migration in progress, before one to {@code target}. */
  static RebalancePreflight checkForResume(
      TopologyTracker tracker, Topology topology, TargetRing target) {
    RebalancePreflight preflight =
        new RebalancePreflight(tracker, topology, target, topology.newRing.ring);
    preflight.scanShards(
        shard -> PlacementScan.scanShard(topology, shard, PlacementScan.Observer.NONE));
    return preflight;
  }

  public List<PlacementScan> getScans() {
    return scans;
  }

  long countOutboundKeys() {
    return scans.stream().mapToLong(PlacementScan::getOutboundCount).sum();
  }

  static StoreException createSupersededException() {
    return new StoreException("a concurrent rebalance changed the store during the check")
        .withHints(RemediationHint.of("Run the operation again"));
  }

  /** The keys of a lost node may migrate to any other node. */
  private boolean receivesKeys(String nodeName, ConsistentHash<Member> destination) {
    boolean hasLostNode = topology.oldRing.hasLostNodes() || topology.newRing.hasLostNodes();
    return hasLostNode
        ? destination.members().stream().anyMatch(member -> member.name().equals(nodeName))
        : Stream.of(topology.oldRing.ring, topology.newRing.ring)
            .distinct()
            .flatMap(source -> Plan.between(source, destination).moves().stream())
            .anyMatch(move -> move.to().equals(nodeName));
  }

  private void scanShards(Function<Shard, PlacementScan> scanner) {
    scans.addAll(
        tracker.clients.taskRunner.map(topology.shards, PlacementScan.MAX_THREADS, scanner));
    PlacementScan.requireNoViolations(scans);
  }

  private PlacementScan scanAndMeasure(Shard source) {
    return PlacementScan.scanShard(
        topology, source, keys -> measureOutboundKeys(source, keys), PlacementScan.Observer.NONE);
  }

  /** Adds the sizes of the outbound {@code keys} to the estimates, and returns their count. */
  private int measureOutboundKeys(Shard source, List<String> keys) {
    List<Member> owners = target.ring.locateAll(keys);
    List<Request.Measure> outboundRequests = new ArrayList<>();
    List<MemoryEstimate> estimates = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      String owner = owners.get(i).name();
      if (!owner.equals(source.getName())) {
        outboundRequests.add(new Request.Measure(keys.get(i)));
        estimates.add(requireNonNull(estimatesByNode.get(owner)));
      }
    }
    List<Reply> sizes = new ArrayList<>();
    for (Iterator<Request.Measure> remaining = outboundRequests.iterator(); remaining.hasNext(); ) {
      List<Request.Measure> batch =
          source.client.callIfHealthy(
              node -> MigrationBatches.takeNext(remaining, node.keysPerMoveCall()));
      sizes.addAll(
          new RequestSender(tracker)
              .sendUntilComplete(topology, source, batch, false)
              .orElseThrow(RebalancePreflight::createSupersededException));
    }
    for (int i = 0; i < sizes.size(); i++) {
      if (sizes.get(i) instanceof Reply.Size size) {
        estimates.get(i).addValue(outboundRequests.get(i).key(), size.bytes());
      }
    }
    return outboundRequests.size();
  }
}
