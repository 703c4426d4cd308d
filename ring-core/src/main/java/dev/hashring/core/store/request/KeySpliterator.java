package dev.hashring.core.store.request;

import dev.hashring.api.FencedNode;
import dev.hashring.api.Reply;
import dev.hashring.api.Reply.Status;
import dev.hashring.api.Request;
import dev.hashring.api.StoreException;
import dev.hashring.core.migration.MigrationBatches;
import dev.hashring.core.store.topology.Shard;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyTracker;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.Spliterators;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Lists a store's keys node by node, without migrating any.
 *
 * <p>During a migration it first lists the keys that have yet to be imported, on their old owners,
 * and then the keys that each node owns. A key only passes from the first group to the second, so
 * it cannot be missed. If the ring changes, the listing restarts, and skips the keys of the nodes
 * that it has completed.
 */
final class KeySpliterator extends Spliterators.AbstractSpliterator<String> {
  /** A sixteenth of the heap, at about 128 bytes a key. Further keys may be listed twice. */
  private static final long MAX_TRACKED_KEYS = Runtime.getRuntime().maxMemory() / 16 / 128;

  /** A scan of one node, for its {@code outbound} keys or for the keys that it owns. */
  private record NodeScan(Shard shard, boolean outbound) {}

  private final TopologyTracker tracker;
  private final RequestSender sender;
  private final Map<Topology, Set<Shard>> completedShards = new HashMap<>();
  private final Set<String> listedOnOldOwners = new HashSet<>();
  private final Deque<NodeScan> pendingScans = new ArrayDeque<>();
  private final Deque<String> bufferedKeys = new ArrayDeque<>();
  private Topology topology;
  private @Nullable Iterator<String> keyIterator;

  KeySpliterator(TopologyTracker tracker, RequestSender sender) {
    super(Long.MAX_VALUE, NONNULL);
    this.tracker = tracker;
    this.sender = sender;
    restart();
  }

  @Override
  public boolean tryAdvance(Consumer<? super String> action) {
    while (bufferedKeys.isEmpty() && !pendingScans.isEmpty()) {
      NodeScan scan = pendingScans.element();
      try {
        if (!fetchNextBatch(scan)) {
          restart();
        }
      } catch (StoreException e) {
        tracker.throwUnlessSuperseded(topology, scan.shard(), e);
        restart();
      }
    }
    if (bufferedKeys.isEmpty()) {
      return false;
    }
    action.accept(bufferedKeys.remove());
    return true;
  }

  private void restart() {
    topology = tracker.requireServingTopology();
    keyIterator = null;
    pendingScans.clear();
    if (topology.isMigrating()) {
      topology.oldRing.shards.forEach(shard -> pendingScans.add(new NodeScan(shard, true)));
    }
    topology.newRing.shards.forEach(shard -> pendingScans.add(new NodeScan(shard, false)));
  }

  /** Buffers the next batch of keys, and returns false if the listing must restart. */
  private boolean fetchNextBatch(NodeScan scan) {
    Shard shard = scan.shard();
    if (keyIterator == null) {
      if (!hasSameChangeId(shard)) {
        return false;
      }
      keyIterator = shard.client.getNode().keys().filter(key -> shouldList(key, scan)).iterator();
    }
    Iterator<String> keys = keyIterator;
    List<String> batch =
        shard.client.callIfHealthy(
            node -> MigrationBatches.takeNext(keys, MigrationBatches.MAX_KEYS));
    if (!batch.isEmpty()) {
      shard.client.runIgnoringHealth(FencedNode::checkNotRolledBack); // A scan carries no fence.
      return scan.outbound() ? bufferUnimportedKeys(batch) : bufferedKeys.addAll(batch);
    } else if (!hasSameChangeId(shard)) {
      return false;
    }
    keyIterator = null;
    if (!pendingScans.remove().outbound()) {
      completedShards.computeIfAbsent(topology, unused -> new HashSet<>()).add(shard);
    }
    return true;
  }

  private boolean shouldList(String key, NodeScan scan) {
    boolean isNewOwner = topology.newRing.findOwner(key) == scan.shard();
    return (scan.outbound()
            ? !isNewOwner && topology.oldRing.findOwner(key) == scan.shard()
            : isNewOwner)
        && !wasListed(key);
  }

  /** An imported key may have been removed since, so only its new owner can list it. */
  private boolean bufferUnimportedKeys(List<String> keys) {
    for (Map.Entry<Shard, List<String>> group :
        RequestSender.groupByShard(keys, topology.newRing::findOwner).entrySet()) {
      List<String> ownerKeys = group.getValue();
      List<Request.Measure> requests = ownerKeys.stream().map(Request.Measure::new).toList();
      Optional<List<Reply>> replies =
          sender.sendUntilComplete(topology, group.getKey(), requests, true);
      if (replies.isEmpty()) {
        return false;
      }
      for (int i = 0; i < ownerKeys.size(); i++) {
        if (replies.get().get(i) == Status.UNSETTLED) {
          bufferedKeys.add(ownerKeys.get(i));
          if (listedOnOldOwners.size() < MAX_TRACKED_KEYS) {
            listedOnOldOwners.add(ownerKeys.get(i));
          }
        }
      }
    }
    return true;
  }

  /**
   * The end of a migration removes no key from its new owner, so only another change id invalidates
   * a scan.
   */
  private boolean hasSameChangeId(Shard shard) {
    return tracker.synchronizeNode(topology, shard)
        || tracker.getTopology().changeId.equals(topology.changeId);
  }

  private boolean wasListed(String key) {
    for (Map.Entry<Topology, Set<Shard>> completed : completedShards.entrySet()) {
      if (completed.getKey() != topology
          && completed.getValue().contains(completed.getKey().newRing.findOwner(key))) {
        return true;
      }
    }
    return listedOnOldOwners.contains(key);
  }
}
