package dev.hashring.core.store.topology;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.FencedNode.State;
import dev.hashring.api.Member;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.StoreException;
import dev.hashring.core.concurrent.Futures;
import dev.hashring.core.migration.RemediationHints;
import dev.hashring.core.store.client.NodeClient;
import dev.hashring.core.store.client.NodeClientRegistry;
import dev.hashring.core.store.topology.TopologyRecord.RecordedRing;
import dev.hashring.core.store.topology.TopologyTracker.Conflict;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Opens the store on a ring file's servers, and rejects a file whose servers conflict with each
 * other or with their topology record. It does not wait for an unresponsive server; if that
 * server's late response conflicts, the store stops serving.
 */
public final class StoreOpener {
  /**
   * Up to this epoch a store has had at most one migration, so its record lists every past member.
   */
  private static final int MAX_EPOCH_WITH_FULL_HISTORY = 3;

  /** The state of the server at one of the ring file's addresses. */
  private record Response(Member member, NodeClient client, State state, TopologyRecord record) {
    String describe() {
      return "\"" + member.name() + "\" at " + client.getAddress();
    }
  }

  private final NodeClientRegistry clients;
  private final List<Member> configuredMembers;

  /** Serialized records by epoch and change id, so that few servers need to send theirs. */
  private final Map<List<Object>, String> recordCache = new ConcurrentHashMap<>();

  private final Map<RecordedRing, Map<String, Member>> memberCache = new ConcurrentHashMap<>();

  private StoreOpener(NodeClientRegistry clients, List<Member> configuredMembers) {
    this.clients = clients;
    this.configuredMembers = configuredMembers;
  }

  /**
   * Opens the store.
   *
   * @param configuredMembers the ring file's members, whose clients are registered in {@code
   *     clients}
   */
  public static TopologyTracker open(
      NodeClientRegistry clients, RingCodec ringCodec, List<Member> configuredMembers) {
    return new StoreOpener(clients, configuredMembers).open(ringCodec);
  }

  private TopologyTracker open(RingCodec ringCodec) {
    List<CompletableFuture<Optional<Response>>> queries =
        configuredMembers.stream()
            .map(member -> clients.taskRunner.submit(() -> queryNode(member)))
            .toList();
    Futures.awaitAllWithGracePeriod(queries, Optional::isPresent);
    Response newest = findNewest(queries);
    Map<Member, CompletableFuture<?>> unknownMembers = findUnknownMembers(newest, queries);
    unknownMembers.values().forEach(response -> Futures.await(response, Duration.ofDays(1)));

    List<Response> responses = collectResponses(queries);
    responses.forEach(response -> requireSameStore(newest, response));
    unknownMembers.forEach(
        (member, response) -> {
          if (response.isCompletedExceptionally()) {
            throw createUnknownMemberException(member, newest);
          }
        });
    TopologyTracker tracker =
        new TopologyTracker(clients, ringCodec, configuredMembers, findNewest(queries).state());
    responses.forEach(response -> checkAddress(tracker, response));
    Consumer<Optional<Response>> checkIfLate =
        response ->
            response
                .filter(lateResponse -> !responses.contains(lateResponse))
                .ifPresent(lateResponse -> checkLateResponse(tracker, newest, lateResponse));
    var unused =
        CompletableFuture.allOf(
                queries.stream()
                    .map(response -> response.thenAccept(checkIfLate))
                    .toArray(CompletableFuture[]::new))
            .whenComplete((done, failure) -> tracker.releaseUnusedClients());
    return tracker.startPolling();
  }

  private Optional<Response> queryNode(Member member) {
    NodeClient client = clients.getOrOpen(member, null);
    return client
        .callIgnoringHealth(FencedNode::fence)
        .filter(fence -> fence.epoch() > 0)
        .flatMap(
            fence -> {
              String cachedRecord = recordCache.get(List.<Object>of(fence.epoch(), fence.change()));
              return cachedRecord == null
                  ? client.callIgnoringHealth(FencedNode::state)
                  : Optional.of(new State(fence, cachedRecord));
            })
        .map(
            state -> {
              Response response =
                  new Response(member, client, state, TopologyRecord.parse(state.record()));
              recordCache.put(
                  List.of(state.fence().epoch(), state.fence().change()), state.record());
              return response;
            });
  }

  private static List<Response> collectResponses(
      List<CompletableFuture<Optional<Response>>> queries) {
    return queries.stream()
        .filter(response -> response.isDone() && !response.isCompletedExceptionally())
        .flatMap(response -> response.join().stream())
        .toList();
  }

  private Response findNewest(List<CompletableFuture<Optional<Response>>> queries) {
    return collectResponses(queries).stream()
        .max(Comparator.comparingLong(response -> response.state().fence().epoch()))
        .orElseThrow(() -> createNoStoreException(queries));
  }

  private StoreException createNoStoreException(
      List<CompletableFuture<Optional<Response>>> queries) {
    for (int i = 0; i < queries.size(); i++) {
      try {
        var unused = Futures.getResult(queries.get(i));
      } catch (NodeUnavailableException e) {
        return RemediationHints.withStartOrCorrectAddressHint(configuredMembers.get(i).name(), e);
      }
    }
    return new StoreException("these nodes hold no topology record")
        .withHints(RemediationHint.of("Initialize a store on them", Action.INIT));
  }

  /**
   * Returns the queries of the configured members that have certainly never been in this store. If
   * one is unreachable, it may be the last node of another store that the file was written for.
   */
  private Map<Member, CompletableFuture<?>> findUnknownMembers(
      Response newest, List<CompletableFuture<Optional<Response>>> queries) {
    Map<Member, CompletableFuture<?>> unknownMembers = new LinkedHashMap<>();
    if (newest.state().fence().epoch() <= MAX_EPOCH_WITH_FULL_HISTORY) {
      Set<String> knownNames =
          Stream.of(newest.record().oldRing(), newest.record().newRing())
              .flatMap(recordedRing -> getMembersById(recordedRing).values().stream())
              .map(Member::name)
              .collect(Collectors.toSet());
      for (int i = 0; i < configuredMembers.size(); i++) {
        if (!knownNames.contains(configuredMembers.get(i).name())
            && !configuredMembers.get(i).down()) {
          unknownMembers.put(configuredMembers.get(i), queries.get(i));
        }
      }
    }
    return unknownMembers;
  }

  private static StoreException createUnknownMemberException(Member member, Response newest) {
    return new StoreException(
            "\""
                + member.name()
                + "\" at "
                + NodeClient.getAddress(member)
                + " cannot be queried, and was never in the store of "
                + newest.describe()
                + ", so the ring file may describe another store")
        .withHints(
            RemediationHint.of("Start it, or mark it \"down\" if this is the intended store"));
  }

  private static void requireSameStore(Response first, Response second) {
    if (!first.record().storeId().equals(second.record().storeId())) {
      throw new StoreException(
              first.describe() + " and " + second.describe() + " belong to different stores")
          .withHints(
              RemediationHint.of("Keep only one store's servers in the ring file's \"nodes\""));
    }
  }

  private void checkLateResponse(TopologyTracker tracker, Response first, Response lateResponse) {
    try {
      requireSameStore(first, lateResponse);
      checkAddress(tracker, lateResponse);
      tracker.applyIfNewer(lateResponse.state());
    } catch (StoreException e) {
      if (!(e instanceof NodeUnavailableException)) {
        tracker.recordConflict(new Conflict(e, ring -> false));
      }
    }
  }

  /**
   * Checks a server whose own record has it at another address. That address is an alias, or the
   * server is a copy, or it has moved, or it is a deposed primary, which is ignored.
   */
  private void checkAddress(TopologyTracker tracker, Response response) {
    NodeIdentity identity = NodeIdentity.of(response.state().fence());
    String address = response.client().getAddress();
    List<Member> recordedMembers =
        Stream.of(response.record().newRing(), response.record().oldRing())
            .flatMap(
                recordedRing ->
                    Stream.ofNullable(getMembersById(recordedRing).get(identity.nodeId())))
            .toList();
    if (recordedMembers.isEmpty()
        || recordedMembers.stream()
            .anyMatch(member -> NodeClient.getAddress(member).equals(address))) {
      return;
    }
    String mismatch =
        "the ring file has "
            + response.describe()
            + ", but that server's topology record has it at "
            + NodeClient.getAddress(recordedMembers.get(0));
    Optional<String> recordedStorageId = findStorageIdAt(recordedMembers.get(0), response);
    if (recordedStorageId.isPresent()) {
      String storageId =
          clients.withTemporaryClient(response.member(), null, StoreOpener::readStorageId);
      if (!recordedStorageId.get().equals(storageId)
          && !isReplicaOf(tracker, identity, storageId)) {
        throw new StoreException(mismatch + ", where another server has the same identity")
            .withHints(
                RemediationHint.of(
                    "To use the copies as the store, stop the originals and record the new addresses",
                    Action.READDRESS));
      }
    } else if (tracker.getTopology().shards.stream()
        .anyMatch(
            shard ->
                shard.identity.equals(identity) && !shard.client.getAddress().equals(address))) {
      tracker.recordConflict(
          new Conflict(
              new StoreException(mismatch + ", where it does not respond")
                  .withHints(
                      RemediationHint.of(
                          "If it has moved, record the new address", Action.READDRESS)),
              ring ->
                  ring.members().stream()
                      .anyMatch(
                          member ->
                              member.name().equals(identity.name())
                                  && NodeClient.getAddress(member).equals(address))));
    }
  }

  /**
   * Returns the storage id at the address of {@code recordedMember}, if the same node responds
   * there.
   */
  private Optional<String> findStorageIdAt(Member recordedMember, Response response) {
    Fence fence = response.state().fence();
    try {
      return clients.withTemporaryClient(
          recordedMember,
          response.record().passwordEnvsById().get(NodeIdentity.of(fence).nodeId()),
          client ->
              client
                  .callIgnoringHealth(FencedNode::fence)
                  .filter(nodeFence -> nodeFence.identity().equals(fence.identity()))
                  .map(nodeFence -> readStorageId(client)));
    } catch (StoreException e) {
      return Optional.empty();
    }
  }

  /** Returns whether {@code storageId} is among the replicas of the node with {@code identity}. */
  private static boolean isReplicaOf(
      TopologyTracker tracker, NodeIdentity identity, String storageId) {
    return tracker.getTopology().shards.stream()
        .filter(shard -> shard.identity.equals(identity))
        .flatMap(shard -> shard.client.readReplicationStatus().stream())
        .flatMap(status -> status.replicas().stream())
        .anyMatch(replica -> replica.storageId().equals(storageId));
  }

  private static String readStorageId(NodeClient client) {
    return client.callIgnoringHealth(FencedNode::storageId);
  }

  private Map<String, Member> getMembersById(RecordedRing recordedRing) {
    return memberCache.computeIfAbsent(recordedRing, RingCodec::parseMembersById);
  }
}
