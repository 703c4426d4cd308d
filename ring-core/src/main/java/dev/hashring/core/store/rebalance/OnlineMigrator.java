package dev.hashring.core.store.rebalance;

import dev.hashring.api.Request;
import dev.hashring.core.concurrent.Futures;
import dev.hashring.core.migration.MigrationBatches;
import dev.hashring.core.migration.MigrationThrottle;
import dev.hashring.core.store.request.KeyImporter;
import dev.hashring.core.store.request.RequestSender;
import dev.hashring.core.store.topology.Shard;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyTracker;
import java.time.Duration;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/**
 * Runs an accepted migration: drains each old owner of its outbound keys, then publishes the stable
 * record.
 */
final class OnlineMigrator {
  /**
   * The removed nodes have just been drained, so they respond within this time unless they hang.
   */
  private static final Duration REMOVED_NODE_NOTIFY_TIMEOUT = Duration.ofMillis(500);

  private final TopologyTracker tracker;
  private final Topology topology;
  private final MigrationThrottle throttle;
  private final RequestSender sender;
  private final KeyImporter importer;

  OnlineMigrator(TopologyTracker tracker, Topology topology, MigrationThrottle throttle) {
    this.tracker = tracker;
    this.topology = topology;
    this.throttle = throttle;
    this.sender = new RequestSender(tracker);
    this.importer = KeyImporter.forMigrator(tracker);
  }

  /** Migrates the keys. Returns early if another migrator's record supersedes the topology. */
  void run() {
    if (!tracker.publish(topology)) {
      return;
    }
    throttle.recordProgress(0);
    if (!tracker
        .clients
        .taskRunner
        .map(topology.oldRing.shards, PlacementScan.MAX_THREADS, this::drainDurably)
        .contains(false)) {
      Topology stable = topology.toStable();
      if (tracker.propose(stable) && tracker.publish(stable)) {
        Futures.await(tracker.notifyRemovedNodes(stable), REMOVED_NODE_NOTIFY_TIMEOUT);
      }
    }
  }

  /** A source that restarts may have lost its latest deletions, so it is drained again. */
  private boolean drainDurably(Shard source) {
    while (true) {
      String runId = source.client.getNode().serverRun();
      if (!drain(source)) {
        return false;
      } else if (sender.awaitDurable(topology, source, runId)) {
        return true;
      }
    }
  }

  private boolean drain(Shard source) {
    AtomicBoolean foundMisplacedKey = new AtomicBoolean();
    Iterator<String> allKeys = source.client.getNode().keys().iterator();
    Iterator<String> outboundKeys =
        Stream.generate(() -> MigrationBatches.takeNext(allKeys, MigrationBatches.MAX_KEYS))
            .takeWhile(keys -> !keys.isEmpty())
            .flatMap(keys -> selectOutboundKeys(source, keys, foundMisplacedKey).stream())
            .iterator();
    while (true) {
      List<String> keys =
          source.client.callIfHealthy(
              node ->
                  MigrationBatches.takeNext(
                      outboundKeys, Math.min(node.keysPerMoveCall(), throttle.getBatchSize())));
      if (keys.isEmpty()) {
        break;
      }
      throttle.acquire(keys.size());
      List<Request.Remove> removals = keys.stream().map(Request.Remove::new).toList();
      if (!importer.importKeys(topology, source, keys)
          || sender.sendUntilComplete(topology, source, removals, false).isEmpty()) {
        return false;
      }
      throttle.recordProgress(keys.size());
    }
    // A scan is not fenced. The node was at this epoch before the scan, and epochs never decrease,
    // so if it is still at this epoch, the whole scan ran in it.
    if (!tracker.synchronizeNode(topology, source)) {
      return false;
    }
    if (foundMisplacedKey.get()) {
      PlacementScan.requireNoViolations(
          List.of(PlacementScan.scanShard(topology, source, PlacementScan.Observer.NONE)));
    }
    return true;
  }

  private List<String> selectOutboundKeys(
      Shard source, List<String> keys, AtomicBoolean foundMisplacedKey) {
    List<String> outboundKeys = topology.newRing.filterNotOwnedBy(source, keys);
    if (outboundKeys.removeAll(
        new HashSet<>(topology.oldRing.filterNotOwnedBy(source, outboundKeys)))) {
      foundMisplacedKey.set(true);
    }
    return outboundKeys;
  }
}
