package dev.hashring.core.store.topology;

import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.FencedNode.State;
import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.store.client.NodeClient;
import dev.hashring.core.store.topology.TopologyRecord.Phase;
import dev.hashring.core.store.topology.TopologyRecord.RecordedRing;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A topology record with its rings built and its node clients resolved. Immutable. */
public final class Topology {
  /** Resolves a member to its client. */
  public interface ClientResolver {
    NodeClient resolveClient(Member member, @Nullable String passwordEnv);
  }

  public final long epoch;
  public final String changeId;

  /** The record as the nodes store it. */
  public final TopologyRecord record;

  /** The ring that keys migrate from. Outside a migration it is {@link #newRing}. */
  public final ShardRing oldRing;

  public final ShardRing newRing;

  /** The nodes that may hold keys, those of the new ring first. */
  public final List<Shard> shards;

  /** Whether every node of the new ring supports TTLs. */
  public final boolean canExpire;

  private final boolean migrating;
  private final String serializedRecord;
  private final RingCodec ringCodec;
  private final ClientResolver clientResolver;

  /** The record that the rings are built from. It may have more lost nodes than {@link #record}. */
  private final TopologyRecord effectiveRecord;

  Topology(
      long epoch,
      String changeId,
      TopologyRecord record,
      RingCodec ringCodec,
      ClientResolver clientResolver) {
    this(epoch, changeId, record, record, ringCodec, clientResolver);
  }

  private Topology(
      long epoch,
      String changeId,
      TopologyRecord record,
      TopologyRecord effectiveRecord,
      RingCodec ringCodec,
      ClientResolver clientResolver) {
    this.epoch = epoch;
    this.changeId = changeId;
    this.record = record;
    this.effectiveRecord = effectiveRecord;
    this.ringCodec = ringCodec;
    this.clientResolver = clientResolver;
    migrating = record.isMigrating();
    serializedRecord = record.serialize();
    Map<String, Shard> shardsById = new LinkedHashMap<>();
    newRing =
        buildShardRing(
            effectiveRecord.newRing(), shardsById); // First, so that the newer address wins.
    oldRing = migrating ? buildShardRing(effectiveRecord.oldRing(), shardsById) : newRing;
    shards = List.copyOf(shardsById.values());
    canExpire = newRing.shards.stream().allMatch(shard -> shard.client.canExpire());
  }

  private ShardRing buildShardRing(RecordedRing recordedRing, Map<String, Shard> shardsById) {
    ConsistentHash<Member> ring = ringCodec.decode(recordedRing);
    List<@Nullable Shard> memberShards = new ArrayList<>();
    RingCodec.indexById(recordedRing, ring.members())
        .forEach(
            (nodeId, member) ->
                memberShards.add(
                    recordedRing.lostIds().contains(nodeId)
                        ? null
                        : shardsById.computeIfAbsent(
                            nodeId, unused -> createShard(nodeId, member))));
    return new ShardRing(ring, memberShards.toArray(new Shard[0]));
  }

  private Shard createShard(String nodeId, Member member) {
    return createShard(
        nodeId, clientResolver.resolveClient(member, record.passwordEnvsById().get(nodeId)));
  }

  Shard createShard(String nodeId, NodeClient client) {
    return new Shard(
        new NodeIdentity(record.storeId(), nodeId, client.getName()), client, epoch, changeId);
  }

  /** Returns the topology of {@code proposedRecord} at the next epoch, with a new change id. */
  public Topology createProposal(TopologyRecord proposedRecord) {
    return new Topology(
        epoch + 1, NodeIdentity.generateId(), proposedRecord, ringCodec, clientResolver);
  }

  /** Returns the topology that ends this migration. Every migrator computes the same one. */
  public Topology toStable() {
    return new Topology(epoch + 1, changeId, record.toStable(), ringCodec, clientResolver);
  }

  /** Returns this topology with the clients that {@code resolver} provides. */
  public Topology withClientResolver(ClientResolver resolver) {
    return new Topology(epoch, changeId, record, effectiveRecord, ringCodec, resolver);
  }

  /** Returns a view that treats {@code lostIds} as lost. Its record and fences are unchanged. */
  public Topology withLostNodes(Set<String> lostIds) {
    return shards.stream().noneMatch(shard -> lostIds.contains(shard.identity.nodeId()))
        ? this
        : new Topology(
            epoch,
            changeId,
            record,
            effectiveRecord.withLostNodes(lostIds),
            ringCodec,
            (member, passwordEnv) -> findShard(member.name()).orElseThrow().client);
  }

  /** Returns the proposal that records this view's additional lost nodes, if it has any. */
  public Optional<Topology> createLossProposal() {
    return effectiveRecord.equals(record)
        ? Optional.empty()
        : Optional.of(createProposal(effectiveRecord));
  }

  public boolean isMigrating() {
    return migrating;
  }

  /** Returns the old ring of the latest migration. */
  public ConsistentHash<Member> decodePreviousRing() {
    return ringCodec.decode(record.oldRing());
  }

  /** Returns whether the nodes are servers that other processes use too. */
  public boolean isShared() {
    return shards.get(0).client.getPlainNode().isEmpty();
  }

  public Optional<Shard> findShard(String name) {
    return shards.stream().filter(shard -> shard.getName().equals(name)).findFirst();
  }

  public List<NodeClient> getClients() {
    return shards.stream().map(shard -> shard.client).toList();
  }

  /**
   * Returns the shards in the order in which they must receive this record: by node id, starting
   * with those of the previous record's new ring. The first is the coordinator node, which decides
   * between concurrent records. If it is lost, the next node replaces it, because that has every
   * record that a later node has.
   */
  List<Shard> computePublishOrder() {
    Set<Shard> previousShards =
        Set.copyOf(record.phase() == Phase.MOVING ? oldRing.shards : newRing.shards);
    return shards.stream()
        .sorted(
            Comparator.<Shard, Boolean>comparing(shard -> !previousShards.contains(shard))
                .thenComparing(shard -> shard.identity.nodeId()))
        .toList();
  }

  /**
   * Returns whether {@code nodeFence} is so old that it proves a rollback. Every node receives a
   * record before the next is proposed, so only an added node can be more than one epoch behind.
   */
  boolean isFenceTooOld(Shard shard, Fence nodeFence) {
    boolean isBeingAdded =
        migrating && !record.oldRing().nodeIds().contains(shard.identity.nodeId());
    return nodeFence.epoch() > 0 && nodeFence.epoch() < epoch - 1 && !isBeingAdded;
  }

  State createState(Shard shard) {
    return new State(shard.fence, serializedRecord);
  }
}
