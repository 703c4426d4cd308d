package dev.hashring.core.store;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Usage;
import dev.hashring.api.Member;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.store.client.NodeClient;
import dev.hashring.core.store.rebalance.PlacementScan;
import dev.hashring.core.store.rebalance.RebalancePreflight;
import dev.hashring.core.store.topology.Shard;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyTracker;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Converts internal scan and preflight results to the store's public reports. */
final class StoreReports {
  /** An overview takes a few short commands per node, so many nodes can be queried in parallel. */
  private static final int MAX_THREADS = 64;

  private StoreReports() {}

  static StoreReport of(long epoch, boolean migrating, List<PlacementScan> scans) {
    return new StoreReport(epoch, migrating, toNodeReports(scans), List.of(), 0);
  }

  static StoreReport of(RebalancePreflight preflight, double lostShare) {
    List<StoreReport.Room> headroom = new ArrayList<>();
    preflight.estimatesByNode.forEach(
        (name, estimate) ->
            headroom.add(
                new StoreReport.Room(
                    name, estimate.computeRequiredBytes(), estimate.computeFreeBytes())));
    Topology topology = preflight.topology;
    return new StoreReport(
        topology.epoch,
        topology.isMigrating(),
        toNodeReports(preflight.getScans()),
        headroom,
        lostShare);
  }

  static StoreOverview createOverview(TopologyTracker tracker, Topology topology) {
    ConsistentHash<Member> ring = topology.newRing.ring;
    Set<String> shardNames =
        topology.newRing.shards.stream().map(Shard::getName).collect(Collectors.toSet());
    return new StoreOverview(
        topology.epoch,
        topology.isMigrating(),
        ring,
        ring.members().stream()
            .map(Member::name)
            .filter(name -> !shardNames.contains(name))
            .toList(),
        tracker.clients.taskRunner.map(
            topology.shards, MAX_THREADS, shard -> createNodeOverview(tracker, topology, shard)));
  }

  /** Applies {@code query} to each node, and returns the results that are present by node name. */
  static <R> Map<String, R> queryNodes(
      TopologyTracker tracker, Function<NodeClient, Optional<R>> query) {
    List<NodeClient> clients = tracker.requireServingTopology().getClients();
    List<Optional<R>> results = tracker.clients.taskRunner.map(clients, MAX_THREADS, query);
    Map<String, R> resultsByName = new LinkedHashMap<>();
    for (int i = 0; i < results.size(); i++) {
      String name = clients.get(i).getName();
      results.get(i).ifPresent(result -> resultsByName.put(name, result));
    }
    return resultsByName;
  }

  static Optional<StoreException> findDurabilityError(NodeClient client) {
    try {
      return client.callIfHealthy(
          node -> {
            node.checkDurability();
            return Optional.empty();
          });
    } catch (NodeUnavailableException e) {
      return Optional.empty();
    } catch (StoreException e) {
      return Optional.of(e);
    }
  }

  /** Returns an observer that calls {@code action} from one thread at a time. */
  static PlacementScan.Observer createObserver(Consumer<MisplacedKey> action) {
    Object lock = new Object();
    return (nodeName, key, violation, reason) -> {
      synchronized (lock) {
        action.accept(new MisplacedKey(nodeName, key, reason));
      }
    };
  }

  private static StoreOverview.NodeOverview createNodeOverview(
      TopologyTracker tracker, Topology topology, Shard shard) {
    Usage usage = Usage.UNKNOWN;
    StoreException error = null;
    try {
      usage = shard.client.callIgnoringHealth(FencedNode::usage);
      PlacementScan.checkHealth(tracker, topology, shard);
    } catch (StoreException e) {
      error = e;
    }
    return new StoreOverview.NodeOverview(shard.getName(), shard.client.getAddress(), usage, error);
  }

  private static List<NodeReport> toNodeReports(List<PlacementScan> scans) {
    return scans.stream()
        .map(
            scan ->
                new NodeReport(
                    scan.nodeName,
                    scan.getKeyCount(),
                    scan.getOutboundCount(),
                    scan.getViolationCount(),
                    scan.getExampleKeys(),
                    scan.getError()))
        .toList();
  }
}
