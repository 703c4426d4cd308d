package dev.hashring.core.store.request;

import dev.hashring.api.FencedNode;
import dev.hashring.api.PreparedCall;
import dev.hashring.api.Reply;
import dev.hashring.api.Reply.Status;
import dev.hashring.api.Request;
import dev.hashring.api.StoreException;
import dev.hashring.core.store.topology.Shard;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyTracker;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Sends fenced requests to one node. When it returns {@code FENCED}, the tracker has already
 * handled the cause, and the caller retries with the tracker's current topology.
 */
public final class RequestSender {
  private final TopologyTracker tracker;

  public RequestSender(TopologyTracker tracker) {
    this.tracker = tracker;
  }

  static <E> Map<Shard, List<E>> groupByShard(List<E> items, Function<E, Shard> classifier) {
    return items.stream()
        .collect(Collectors.groupingBy(classifier, LinkedHashMap::new, Collectors.toList()));
  }

  Reply send(Topology topology, Shard shard, Request request) {
    try {
      Reply reply = shard.client.callIfHealthy(shard.fence, request);
      if (reply == Status.FENCED) {
        tracker.synchronizeNode(topology, shard);
      }
      return reply;
    } catch (StoreException e) {
      tracker.throwUnlessSuperseded(topology, shard, e);
      return Status.FENCED;
    }
  }

  List<Reply> sendAll(
      Topology topology, Shard shard, List<? extends Request> requests, boolean requireImported) {
    return prepareAll(topology, shard, requests, requireImported).complete();
  }

  PreparedCall<List<Reply>> prepareAll(
      Topology topology, Shard shard, List<? extends Request> requests, boolean requireImported) {
    return shard
        .client
        .prepareIfHealthy(node -> node.prepareAll(shard.fence, requests, requireImported))
        .wrap(
            call -> {
              List<Reply> replies = Collections.nCopies(requests.size(), Status.FENCED);
              try {
                replies = call.complete();
                if (replies.contains(Status.FENCED)) {
                  tracker.synchronizeNode(topology, shard);
                }
              } catch (StoreException e) {
                tracker.throwUnlessSuperseded(topology, shard, e);
              }
              return replies;
            });
  }

  /** As {@link FencedNode#awaitDurable}; also false if {@code topology} has been superseded. */
  public boolean awaitDurable(Topology topology, Shard shard, String runId) {
    try {
      return shard.client.callIfHealthy(node -> node.awaitDurable(runId));
    } catch (StoreException e) {
      tracker.throwUnlessSuperseded(topology, shard, e);
      return false;
    }
  }

  /**
   * Resends requests until none is fenced or deferred, and returns their replies in order. Returns
   * empty if {@code topology} is superseded first.
   */
  public Optional<List<Reply>> sendUntilComplete(
      Topology topology, Shard shard, List<? extends Request> requests, boolean requireImported) {
    Reply[] replies = new Reply[requests.size()];
    List<Integer> pendingIndexes = IntStream.range(0, replies.length).boxed().toList();
    while (!pendingIndexes.isEmpty() && !tracker.isSuperseded(topology)) {
      List<Reply> attemptReplies =
          sendAll(
              topology,
              shard,
              pendingIndexes.stream().map(requests::get).toList(),
              requireImported);
      List<Integer> retryIndexes = new ArrayList<>();
      for (int i = 0; i < attemptReplies.size(); i++) {
        Reply reply = attemptReplies.get(i);
        replies[pendingIndexes.get(i)] = reply;
        if (reply == Status.FENCED || reply == Status.DEFERRED) {
          retryIndexes.add(pendingIndexes.get(i));
        }
      }
      pendingIndexes = retryIndexes;
    }
    return pendingIndexes.isEmpty() ? Optional.of(Arrays.asList(replies)) : Optional.empty();
  }
}
