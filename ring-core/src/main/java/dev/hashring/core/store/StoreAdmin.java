package dev.hashring.core.store;

import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.api.ReplicationStatus;
import dev.hashring.api.SettingException;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.client.NodeClient;
import dev.hashring.core.store.rebalance.LostNodes;
import dev.hashring.core.store.rebalance.NodeReseeder;
import dev.hashring.core.store.rebalance.OrphanCleaner;
import dev.hashring.core.store.rebalance.PlacementScan;
import dev.hashring.core.store.rebalance.RebalanceCoordinator;
import dev.hashring.core.store.topology.Shard;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyTracker;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Rebalances, inspects and repairs a sharded store while it is in use. Thread-safe.
 *
 * <p>A rebalance blocks until its keys have migrated. It first rejects, with nothing changed,
 * whatever could lose data or prevent the migration from finishing: it throws a {@link
 * SettingException} for the ring, or a {@link StoreException} for a server. If it fails later,
 * every key stays readable, and the next rebalance first finishes the migration. A removed node is
 * closed, unless it is itself a store.
 */
public final class StoreAdmin {
  private final TopologyTracker tracker;
  private final RebalanceCoordinator rebalanceCoordinator;
  private final List<Member> configuredMembers;

  /** {@code configuredMembers} are those of the ring file that the store was opened with. */
  StoreAdmin(
      TopologyTracker tracker,
      RebalanceCoordinator rebalanceCoordinator,
      List<Member> configuredMembers) {
    this.tracker = tracker;
    this.rebalanceCoordinator = rebalanceCoordinator;
    this.configuredMembers = configuredMembers;
  }

  /** Reads the store's current ring from the nodes; during a migration, the new ring. */
  public ConsistentHash<Member> ring() {
    return tracker.refresh().newRing.ring;
  }

  /** Returns the name of the environment variable with a node's own password, if it has one. */
  public Optional<String> passwordEnv(String nodeName) {
    Topology topology = tracker.getTopology();
    return tracker
        .clients
        .settings
        .findPasswordEnv(nodeName)
        .or(
            () ->
                topology
                    .findShard(nodeName)
                    .map(shard -> topology.record.passwordEnvsById().get(shard.identity.nodeId())));
  }

  /**
   * Returns a builder for a rebalance to {@code target}, which may differ in its nodes, weights,
   * addresses, hash or circle.
   *
   * @param target its members are matched with the store's by name; an added member needs an
   *     address, or a {@link Node} as its value
   */
  public Rebalance to(ConsistentHash<?> target) {
    return new Rebalance(rebalanceCoordinator, target, tracker.clients.settings);
  }

  /** As {@link #to(ConsistentHash)}, for a ring file, whose nodes may have their own passwords. */
  public Rebalance to(RingConfig target) {
    return new Rebalance(
        rebalanceCoordinator, target.ring(), tracker.clients.settings.withPasswordsOf(target));
  }

  /** Runs {@link #to(ConsistentHash)} without options, and returns the number of migrated keys. */
  public long rebalance(ConsistentHash<?> target) {
    return to(target).run().movedKeys();
  }

  /** As {@link #rebalance(ConsistentHash)}, with a rate limit and a progress listener. */
  public long rebalance(ConsistentHash<?> target, double keysPerSecond, MoveListener listener) {
    return to(target).rate(keysPerSecond).listener(listener).run().movedKeys();
  }

  /** Runs every check of a rebalance, and counts the keys that it would migrate. Migrates none. */
  public StoreReport dryRun(ConsistentHash<?> target) {
    return to(target).dryRun();
  }

  /** Queries each node's health and memory usage, without a key scan. */
  public StoreOverview overview() {
    return StoreReports.createOverview(tracker, refreshTopology());
  }

  /**
   * Returns the primary and the replicas of each node that fails over, by node name and in ring
   * order. It omits the other nodes, and any node whose primary is unknown.
   */
  public Map<String, ReplicationStatus> readReplicationStatus() {
    return StoreReports.queryNodes(tracker, NodeClient::readReplicationStatus);
  }

  /**
   * Returns the nodes that a crash would roll back, such as Redis servers that persist by snapshots
   * alone, with the reason and its fix. They serve, but no migration may move keys to them. The map
   * is by node name and in ring order, and omits unavailable nodes.
   */
  public Map<String, StoreException> findNonDurableNodes() {
    return StoreReports.queryNodes(tracker, StoreReports::findDurabilityError);
  }

  /**
   * Scans every node, and counts its keys and its misplaced keys. A node's failure is returned in
   * the report, not thrown.
   */
  public StoreReport status() {
    return status(misplacedKey -> {});
  }

  /**
   * As {@link #status()}, and passes each misplaced key to {@code action}, from one thread at a
   * time. A concurrent rebalance restarts the scan, and may have caused false reports before that.
   */
  public StoreReport status(Consumer<MisplacedKey> action) {
    while (true) {
      Topology topology = refreshTopology();
      List<PlacementScan> scans =
          PlacementScan.scanAllShards(tracker, topology, StoreReports.createObserver(action));
      StoreReport report = StoreReports.of(topology.epoch, topology.isMigrating(), scans);
      if (report.isSound() || tracker.refresh() == topology) {
        return report;
      }
    }
  }

  /**
   * Replaces a node that lost its data with an empty server. The node's keys are absent afterwards;
   * keys that were migrating to it may have older values.
   *
   * <p>The server must be at the node's recorded address; stop every migrator first. If that
   * address is unreachable and this client's ring file has another for the node, that one is used,
   * as by {@link #reseed(String, String)}.
   *
   * @throws StoreException if the server is not empty, or the store has no node called {@code name}
   */
  public void reseed(String name) {
    Topology topology = refreshTopology();
    Optional<Shard> recordedShard = topology.findShard(name);
    Optional<String> newAddress =
        findReaddressedMember(name, recordedShard).map(NodeClient::getAddress);
    if (newAddress.isPresent() && recordedShard.filter(NodeReseeder::isReachable).isEmpty()) {
      reseed(name, newAddress.get());
    } else {
      NodeReseeder.reseedInPlace(
          tracker,
          topology,
          recordedShard.orElseThrow(() -> LostNodes.createUnknownNodeException(name)));
    }
  }

  /**
   * Replaces a node whose server is permanently lost with an empty server at {@code address}. This
   * is a rebalance with that node {@linkplain Rebalance#lost declared lost}, so it needs all other
   * nodes, and finishes any migration in progress.
   */
  public void reseed(String name, String address) {
    rebalanceCoordinator.rebalance(
        topology -> {
          ConsistentHash<Member> ring = topology.newRing.ring;
          return ring.members().stream()
              .filter(member -> member.name().equals(name))
              .map(member -> member.withAddress(address))
              .map(member -> ring.with(member, member))
              .findFirst()
              .orElse(ring); // The node is already being removed.
        },
        List.of(name));
    tracker.clients.setDown(name, false);
  }

  /**
   * Lets a node serve again after a rollback, such as a restart from a snapshot. Its keys keep
   * their values from the snapshot, so later writes and removals are undone, and keys that migrated
   * there later are absent. Keys that have since migrated away are {@linkplain #deleteStrays
   * orphaned}.
   *
   * <p>If the node's recorded address is unreachable and this client's ring file has another, this
   * applies to the server at that address, which a rebalance to that file then records.
   *
   * @return false, with nothing changed, if the node was not rolled back
   * @throws StoreException if the store has no node called {@code name}, or its server is
   *     unreachable
   */
  public boolean acceptRollback(String name) {
    Topology topology = tracker.refresh();
    Shard shard =
        topology.findShard(name).orElseThrow(() -> LostNodes.createUnknownNodeException(name));
    Optional<Member> readdressed = findReaddressedMember(name, Optional.of(shard));
    if (readdressed.isPresent() && !NodeReseeder.isReachable(shard)) {
      return tracker.clients.withTemporaryClient(
          readdressed.get(),
          null,
          client -> tracker.acceptRollback(topology, shard.withClient(client)));
    }
    return tracker.acceptRollback(topology, shard);
  }

  /**
   * Deletes the orphaned keys, or strays: values on nodes that do not own them, which no client can
   * read. It keeps everything else, including keys of other types and keys that have yet to
   * migrate.
   *
   * @return the number of deleted keys
   * @throws StoreException if a node is unavailable or was rolled back; nothing is then deleted
   */
  public long deleteStrays() {
    return new OrphanCleaner(tracker, refreshTopology()).deleteOrphanedKeys();
  }

  /**
   * Marks a node down or up, for this client only. Calls for the keys of a down node fail fast;
   * they never go to a fallback node, whose values could be stale.
   *
   * @throws IllegalArgumentException if the store has no node called {@code name}
   */
  public void setDown(String name, boolean down) {
    if (tracker.getTopology().findShard(name).isEmpty()
        && tracker.refresh().findShard(name).isEmpty()) {
      throw new IllegalArgumentException("the store has no node named \"" + name + "\"");
    }
    tracker.clients.setDown(name, down);
  }

  /** Returns the ring file's member called {@code name}, unless its address is the recorded one. */
  private Optional<Member> findReaddressedMember(String name, Optional<Shard> recordedShard) {
    return configuredMembers.stream()
        .filter(member -> member.name().equals(name))
        .filter(
            member ->
                recordedShard
                    .filter(
                        shard -> shard.client.getAddress().equals(NodeClient.getAddress(member)))
                    .isEmpty())
        .findFirst();
  }

  private Topology refreshTopology() {
    tracker.refresh();
    return tracker.requireServingTopology();
  }
}
