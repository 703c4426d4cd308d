package dev.hashring.core.store.request;

import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.PreparedCall;
import dev.hashring.api.Reply;
import dev.hashring.api.Reply.Status;
import dev.hashring.api.Request;
import dev.hashring.api.StoreException;
import dev.hashring.api.internal.Batches;
import dev.hashring.core.migration.MigrationBatches;
import dev.hashring.core.store.topology.Shard;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyTracker;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The requests of one call, identified by index. Migrating keys are imported first. A node that
 * fails gets no further requests, so that the call waits for at most one of its timeouts.
 */
final class RequestBatch {
  private final TopologyTracker tracker;
  private final RequestSender sender;
  private final KeyImporter importer;
  private final List<? extends Request> requests;
  private final Reply[] replies;
  private final Map<String, StoreException> failuresByRoute =
      Collections.synchronizedMap(new LinkedHashMap<>());
  private final List<Integer> retryIndexes = Collections.synchronizedList(new ArrayList<>());

  RequestBatch(
      TopologyTracker tracker,
      RequestSender sender,
      KeyImporter importer,
      List<? extends Request> requests) {
    this.tracker = tracker;
    this.sender = sender;
    this.importer = importer;
    this.requests = requests;
    this.replies = new Reply[requests.size()];
  }

  List<Reply> execute() {
    List<Integer> pendingIndexes = IntStream.range(0, replies.length).boxed().toList();
    while (!pendingIndexes.isEmpty()) {
      Topology topology = tracker.requireServingTopology();
      Map<Shard, List<Integer>> indexesByOwner =
          RequestSender.groupByShard(pendingIndexes, i -> topology.newRing.findOwner(getKey(i)));
      if (topology.isShared() && indexesByOwner.size() > 1) {
        List<PreparedCall<?>> calls = new ArrayList<>();
        indexesByOwner.forEach(
            (owner, indexes) -> calls.add(prepareCall(topology, owner, indexes)));
        tracker.clients.taskRunner.completeAll(calls);
      } else {
        indexesByOwner.forEach((owner, indexes) -> sendToOwner(topology, owner, indexes));
      }
      pendingIndexes = List.copyOf(retryIndexes);
      retryIndexes.clear();
    }
    if (!failuresByRoute.isEmpty()) {
      throw createBatchException();
    }
    return Arrays.asList(replies);
  }

  /**
   * Returns a call that acts as {@link #sendToOwner}. One that is a single batch can be sent early.
   */
  private PreparedCall<?> prepareCall(Topology topology, Shard owner, List<Integer> indexes) {
    String route = formatRoute(owner);
    if (topology.isMigrating()
        || indexes.size() > MigrationBatches.MAX_KEYS
        || failuresByRoute.containsKey(route)) {
      return () -> {
        sendToOwner(topology, owner, indexes);
        return true;
      };
    }
    return sender
        .prepareAll(topology, owner, getRequests(indexes), /* requireImported= */ false)
        .wrap(
            call -> {
              runUnlessRouteFailed(route, () -> recordReplies(indexes, call.complete()));
              return true;
            });
  }

  private void sendToOwner(Topology topology, Shard owner, List<Integer> ownerIndexes) {
    Map<Shard, List<Integer>> indexesBySource =
        topology.isMigrating()
            ? RequestSender.groupByShard(ownerIndexes, i -> topology.oldRing.findOwner(getKey(i)))
            : Map.of(owner, ownerIndexes);
    indexesBySource.forEach(
        (source, indexes) ->
            Batches.forEach(
                indexes.iterator(),
                MigrationBatches.MAX_KEYS,
                batch ->
                    runUnlessRouteFailed(
                        formatRoute(owner), () -> sendBatch(topology, source, owner, batch))));
  }

  private void sendBatch(Topology topology, Shard source, Shard owner, List<Integer> indexes) {
    List<Reply> ownerReplies =
        sender.sendAll(topology, owner, getRequests(indexes), source != owner);
    List<Integer> unimportedIndexes = new ArrayList<>();
    for (int i = 0; i < indexes.size(); i++) {
      if (ownerReplies.get(i) == Status.UNSETTLED) {
        unimportedIndexes.add(indexes.get(i));
      } else {
        recordReply(indexes.get(i), ownerReplies.get(i));
      }
    }
    if (!unimportedIndexes.isEmpty()) {
      runUnlessRouteFailed(
          "from " + source.getName() + " to " + owner.getName(),
          () -> importOrReadFromSource(topology, source, owner, unimportedIndexes));
    }
  }

  /**
   * Only gets and writes import a key. If the owner rejects the import, a get reads from {@code
   * source}.
   */
  private void importOrReadFromSource(
      Topology topology, Shard source, Shard owner, List<Integer> unimportedIndexes) {
    Request first = requests.get(0);
    if (first.isWrite() || first instanceof Request.Get) {
      try {
        importer.importKeys(
            topology, source, unimportedIndexes.stream().map(this::getKey).toList());
        retryIndexes.addAll(unimportedIndexes);
        return;
      } catch (StoreException e) {
        if (first.isWrite() || e instanceof NodeUnavailableException) {
          throw e;
        }
      }
    }
    readFromSource(topology, source, owner, unimportedIndexes);
  }

  /**
   * A key on its old owner is immutable until the new owner has imported it. So the reply of {@code
   * source} is valid if {@code owner}, queried afterwards, has still not imported the key.
   */
  private void readFromSource(Topology topology, Shard source, Shard owner, List<Integer> indexes) {
    List<Reply> sourceReplies = sender.sendAll(topology, source, getRequests(indexes), false);
    List<Reply> ownerReplies = sender.sendAll(topology, owner, getRequests(indexes), true);
    for (int i = 0; i < indexes.size(); i++) {
      recordReply(
          indexes.get(i),
          ownerReplies.get(i) == Status.UNSETTLED ? sourceReplies.get(i) : ownerReplies.get(i));
    }
  }

  private void recordReplies(List<Integer> indexes, List<Reply> ownerReplies) {
    for (int i = 0; i < indexes.size(); i++) {
      recordReply(indexes.get(i), ownerReplies.get(i));
    }
  }

  private void recordReply(int index, Reply reply) {
    if (reply.isCarriedOut()) {
      replies[index] = reply;
    } else {
      retryIndexes.add(index);
    }
  }

  private void runUnlessRouteFailed(String route, Runnable action) {
    try {
      if (!failuresByRoute.containsKey(route)) {
        action.run();
      }
    } catch (StoreException e) {
      failuresByRoute.put(route, e);
    }
  }

  /** An unknown outcome takes precedence over other failures, because the caller must handle it. */
  private StoreException createBatchException() {
    Set<String> failedKeys = new LinkedHashSet<>();
    IntStream.range(0, replies.length)
        .filter(i -> replies[i] == null)
        .forEach(i -> failedKeys.add(getKey(i)));
    return Collections.max(
            failuresByRoute.values(),
            Comparator.comparing(OutcomeUnknownException.class::isInstance))
        .inBatch(failedKeys, RequestDispatcher.collectValues(requests, Arrays.asList(replies)));
  }

  private List<? extends Request> getRequests(List<Integer> indexes) {
    return indexes.stream().map(requests::get).toList();
  }

  private static String formatRoute(Shard owner) {
    return "to " + owner.getName();
  }

  private String getKey(int index) {
    return requests.get(index).key();
  }
}
