package dev.hashring.core.store.rebalance;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.FencedNode;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.Request;
import dev.hashring.api.StoreException;
import dev.hashring.core.migration.MigrationBatches;
import dev.hashring.core.migration.Quoting;
import dev.hashring.core.store.client.NodeClient;
import dev.hashring.core.store.request.RequestSender;
import dev.hashring.core.store.topology.Shard;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyTracker;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A scan of one node, which counts its keys and finds those that a migration could not handle. */
public final class PlacementScan {
  /** Why a key must not be on its node. */
  public enum Violation {
    /** It is a string value that another node owns. */
    WRONG_OWNER,
    /** It is not a value of this store, as when it has another type or is not UTF-8. */
    UNSUPPORTED_KEY
  }

  /** Receives each misplaced or non-string key, from several threads concurrently. */
  public interface Observer {
    Observer NONE = (nodeName, key, violation, reason) -> {};

    /** {@code reason} is a phrase to print after the key, such as "is not UTF-8". */
    void onViolation(String nodeName, byte[] key, Violation violation, String reason);
  }

  /** The maximum number of nodes that are scanned or drained in parallel. */
  static final int MAX_THREADS = 4;

  private static final int MAX_EXAMPLES = 10;
  private static final int MAX_EXAMPLES_IN_ERROR = 3;

  public final String nodeName;

  private final Observer observer;
  private final List<String> exampleKeys = new ArrayList<>();
  private final List<String> exampleDescriptions = new ArrayList<>();
  private long keyCount;
  private long outboundCount;
  private long violationCount;
  private @Nullable StoreException error;

  private PlacementScan(String nodeName, Observer observer) {
    this.nodeName = nodeName;
    this.observer = observer;
  }

  /**
   * Scans a node that is not yet in a store.
   *
   * @param ownerLookup returns the name of a key's owner
   */
  static PlacementScan scanUnenrolledNode(
      NodeClient client, UnaryOperator<String> ownerLookup, Observer observer) {
    PlacementScan scan = new PlacementScan(client.getName(), observer);
    scan.scanKeys(
        client,
        keys ->
            keys.stream()
                .filter(key -> !ownerLookup.apply(key).equals(client.getName()))
                .forEach(key -> scan.recordMisplacedKey(key, ownerLookup.apply(key))));
    return scan;
  }

  /** Scans a store's node, and counts the keys that have yet to migrate from it. */
  static PlacementScan scanShard(Topology topology, Shard shard, Observer observer) {
    PlacementScan scan = new PlacementScan(shard.getName(), observer);
    scan.scanKeys(
        shard.client,
        keys -> scan.outboundCount += scan.removeMisplacedKeys(topology, shard, keys));
    return scan;
  }

  /**
   * Scans a store's node.
   *
   * @param outboundCounter receives each batch of correctly placed keys, and returns how many of
   *     them will migrate
   */
  static PlacementScan scanShard(
      Topology topology,
      Shard shard,
      ToIntFunction<List<String>> outboundCounter,
      Observer observer) {
    PlacementScan scan = new PlacementScan(shard.getName(), observer);
    scan.scanKeys(
        shard.client,
        keys -> {
          scan.removeMisplacedKeys(topology, shard, keys);
          scan.outboundCount += outboundCounter.applyAsInt(keys);
        });
    return scan;
  }

  /** Scans every node of a store. A node's failure is returned in its scan, not thrown. */
  public static List<PlacementScan> scanAllShards(
      TopologyTracker tracker, Topology topology, Observer observer) {
    return tracker.clients.taskRunner.map(
        topology.shards,
        MAX_THREADS,
        shard -> {
          try {
            checkHealth(tracker, topology, shard);
            return scanShard(topology, shard, observer);
          } catch (StoreException e) {
            PlacementScan failedScan = new PlacementScan(shard.getName(), observer);
            failedScan.error = e;
            return failedScan;
          }
        });
  }

  /** Throws if a node cannot serve its keys, or could lose them. It scans nothing. */
  public static void checkHealth(TopologyTracker tracker, Topology topology, Shard shard) {
    var unusedFence =
        shard.client.callIgnoringHealth(FencedNode::fence); // Readmits a server that has returned.
    tracker.synchronizeNode(topology, shard);
    shard.client.runIgnoringHealth(FencedNode::checkServer);
    if (topology.isMigrating()) {
      // A request for a migrating key fails if the imported-key set is missing.
      var unused =
          new RequestSender(tracker)
              .sendUntilComplete(topology, shard, List.of(new Request.Measure("")), true);
    }
  }

  /** Throws an exception with {@code hints} if any scan found a misplaced or non-string key. */
  static void requireNoViolations(List<PlacementScan> scans, List<RemediationHint> hints) {
    String violations =
        scans.stream()
            .filter(scan -> scan.violationCount > 0)
            .map(PlacementScan::describeViolations)
            .collect(Collectors.joining(", "));
    if (!violations.isEmpty()) {
      throw new StoreException("found " + violations + "; no key was deleted").withHints(hints);
    }
  }

  static void requireNoViolations(List<PlacementScan> scans) {
    requireNoViolations(scans, List.of(RemediationHint.of("List them all", Action.VERIFY)));
  }

  public long getKeyCount() {
    return keyCount;
  }

  public long getOutboundCount() {
    return outboundCount;
  }

  public long getViolationCount() {
    return violationCount;
  }

  /** Returns the first few misplaced keys. */
  public List<String> getExampleKeys() {
    return exampleKeys;
  }

  /** Returns why the node could not be scanned, or null. */
  public @Nullable StoreException getError() {
    return error;
  }

  private String describeViolations() {
    return violationCount
        + " misplaced or non-string "
        + (violationCount == 1 ? "key" : "keys")
        + " on node \""
        + nodeName
        + "\" ("
        + String.join("; ", exampleDescriptions)
        + (violationCount > exampleDescriptions.size() ? "; ...)" : ")");
  }

  private void scanKeys(NodeClient client, Consumer<List<String>> batchAction) {
    Iterator<String> allKeys =
        client
            .getNode()
            .auditKeys((key, reason) -> recordViolation(key, Violation.UNSUPPORTED_KEY, reason))
            .iterator();
    forEachBatch(
        client,
        allKeys,
        batch -> {
          keyCount += batch.size();
          batchAction.accept(batch);
        });
  }

  /** Passes a scan's {@code keys} to {@code action} in batches, tracking the node's health. */
  static void forEachBatch(
      NodeClient client, Iterator<String> keys, Consumer<List<String>> action) {
    while (client.callIfHealthy(unused -> keys.hasNext())) {
      action.accept(
          client.callIfHealthy(
              unused -> MigrationBatches.takeNext(keys, MigrationBatches.MAX_KEYS)));
    }
  }

  /**
   * Records the misplaced keys of {@code batch} and removes them from it. Returns how many of the
   * others have yet to migrate.
   */
  private int removeMisplacedKeys(Topology topology, Shard shard, List<String> batch) {
    List<String> ownedElsewhere = topology.newRing.filterNotOwnedBy(shard, batch);
    List<String> misplacedKeys = topology.oldRing.filterNotOwnedBy(shard, ownedElsewhere);
    misplacedKeys.forEach(
        key -> recordMisplacedKey(key, topology.newRing.findOwner(key).getName()));
    if (!misplacedKeys.isEmpty()) {
      batch.removeAll(new HashSet<>(misplacedKeys));
    }
    return ownedElsewhere.size() - misplacedKeys.size();
  }

  private void recordMisplacedKey(String key, String ownerName) {
    recordViolation(
        key.getBytes(UTF_8),
        Violation.WRONG_OWNER,
        "is misplaced, since the ring puts it on \"" + ownerName + "\"");
  }

  private void recordViolation(byte[] key, Violation violation, String reason) {
    if (violationCount < MAX_EXAMPLES) {
      exampleKeys.add(new String(key, UTF_8));
    }
    if (violationCount++ < MAX_EXAMPLES_IN_ERROR) {
      exampleDescriptions.add(Quoting.quoteKey(key) + " " + reason);
    }
    observer.onViolation(nodeName, key, violation, reason);
  }
}
