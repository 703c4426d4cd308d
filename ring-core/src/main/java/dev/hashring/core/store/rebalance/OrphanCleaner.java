package dev.hashring.core.store.rebalance;

import dev.hashring.api.Reply;
import dev.hashring.api.Request;
import dev.hashring.core.store.request.RequestSender;
import dev.hashring.core.store.topology.Shard;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyTracker;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/**
 * Deletes orphaned keys: values on a node that owns them in neither ring of the topology, which no
 * client can read. Deletions are fenced, so a concurrent migration cannot make them hit live keys.
 */
public final class OrphanCleaner {
  private final TopologyTracker tracker;
  private final Topology topology;
  private final RequestSender sender;

  public OrphanCleaner(TopologyTracker tracker, Topology topology) {
    this.tracker = tracker;
    this.topology = topology;
    this.sender = new RequestSender(tracker);
  }

  /**
   * Returns the number of deleted keys. It deletes none while any node fails, because an orphaned
   * key may then be the last copy of a value.
   */
  public long deleteOrphanedKeys() {
    topology.shards.forEach(shard -> PlacementScan.checkHealth(tracker, topology, shard));
    return tracker
        .clients
        .taskRunner
        .map(topology.shards, PlacementScan.MAX_THREADS, this::deleteFrom)
        .stream()
        .mapToLong(Long::longValue)
        .sum();
  }

  private long deleteFrom(Shard shard) {
    LongAdder deletedCount = new LongAdder();
    Iterator<String> keys = shard.client.getNode().auditKeys((key, reason) -> {}).iterator();
    PlacementScan.forEachBatch(
        shard.client, keys, batch -> deletedCount.add(deleteOrphanedKeysOfBatch(shard, batch)));
    return deletedCount.sum();
  }

  private int deleteOrphanedKeysOfBatch(Shard shard, List<String> batch) {
    List<Request.Remove> removals =
        topology
            .oldRing
            .filterNotOwnedBy(shard, topology.newRing.filterNotOwnedBy(shard, batch))
            .stream()
            .map(Request.Remove::new)
            .toList();
    List<Reply> replies =
        sender
            .sendUntilComplete(topology, shard, removals, false)
            .orElseThrow(RebalancePreflight::createSupersededException);
    return Collections.frequency(replies, Reply.Status.DONE);
  }
}
