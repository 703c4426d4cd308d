package dev.hashring.core.store.topology;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.Member;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.StoreException;
import dev.hashring.core.concurrent.Futures;
import dev.hashring.core.concurrent.TaskRunner;
import dev.hashring.core.store.client.NodeClient;
import java.io.InterruptedIOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Polls for a newer topology record in the background: after a failure, because the node may have
 * been removed, and every second, because a server that was declared lost cannot report that when
 * it returns.
 */
public final class TopologyPoller {
  /** The interval between a client's scheduled polls. */
  public static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

  /** Every member has each completed change, so a few suffice even if some are lost. */
  private static final int POLLED_NODE_COUNT = 3;

  /** How long a call that failed immediately waits for the first response of another node. */
  private static final Duration FAILURE_POLL_TIMEOUT = Duration.ofMillis(200);

  private final TopologyTracker tracker;
  private final TaskRunner taskRunner;
  private final List<Member> configuredMembers;
  private final AtomicInteger rotationOffset = new AtomicInteger();
  private final AtomicReference<CompletableFuture<Boolean>> latestPoll =
      new AtomicReference<>(CompletableFuture.completedFuture(true));

  TopologyPoller(TopologyTracker tracker, List<Member> configuredMembers) {
    this.tracker = tracker;
    this.taskRunner = tracker.clients.taskRunner;
    this.configuredMembers = configuredMembers;
  }

  /**
   * The timer references this poller weakly, so that an unclosed store can be garbage-collected.
   */
  void schedulePoll() {
    WeakReference<TopologyPoller> weakPoller = new WeakReference<>(this);
    taskRunner
        .scheduler()
        .schedule(
            POLL_INTERVAL,
            () ->
                Optional.ofNullable(weakPoller.get()).ifPresent(TopologyPoller::runScheduledPoll));
  }

  /**
   * Starts a poll. After a refused connection or an error reply, the caller waits for it, which
   * takes one round trip and often lets a retry succeed. It does not wait after a timeout, or if
   * the node is known to be down.
   */
  void pollAfterFailure(NodeClient failedClient, StoreException failure) {
    if (failedClient.isUp() && !Thread.currentThread().isInterrupted()) {
      CompletableFuture<Boolean> poll = startPoll(failedClient);
      if (!(failure instanceof OutcomeUnknownException)
          && !(failure.getCause() instanceof InterruptedIOException)) {
        Futures.await(poll, FAILURE_POLL_TIMEOUT);
      }
    }
  }

  /**
   * Queries every healthy node, and every known address if none responds. Throws if a record is
   * unusable.
   */
  void pollAllNodes() {
    Topology topology = tracker.getTopology();
    if (topology.isShared()
        && !awaitResponses(
            queryNodes(topology.getClients().stream().filter(NodeClient::isUp).toList()))) {
      awaitResponses(queryAllKnownAddresses());
    }
  }

  private void runScheduledPoll() {
    if (!tracker.clients.isClosed()) {
      schedulePoll();
      var unused = startPoll(null);
    }
  }

  /** Starts a poll, or returns the one in progress. */
  private CompletableFuture<Boolean> startPoll(@Nullable NodeClient excludedClient) {
    CompletableFuture<Boolean> previousPoll = requireNonNull(latestPoll.get());
    CompletableFuture<Boolean> poll = new CompletableFuture<>();
    if (!previousPoll.isDone() || !latestPoll.compareAndSet(previousPoll, poll)) {
      return requireNonNull(latestPoll.get());
    }
    List<NodeClient> candidates =
        tracker.getTopology().newRing.shards.stream()
            .map(shard -> shard.client)
            .filter(client -> client.isUp() && client != excludedClient)
            .collect(Collectors.toCollection(ArrayList::new));
    Collections.rotate(candidates, rotationOffset.getAndAdd(POLLED_NODE_COUNT));
    var unused =
        anyResponded(
                queryNodes(candidates.subList(0, Math.min(candidates.size(), POLLED_NODE_COUNT))))
            .thenCompose(
                responded ->
                    responded
                        ? CompletableFuture.completedFuture(true)
                        : anyResponded(queryAllKnownAddresses()))
            .handle((responded, failure) -> poll.complete(true));
    return poll;
  }

  private List<CompletableFuture<Boolean>> queryAllKnownAddresses() {
    Topology topology = tracker.getTopology();
    List<CompletableFuture<Boolean>> responses =
        new ArrayList<>(
            queryNodes(
                topology.getClients().stream().filter(client -> !client.isMarkedDown()).toList()));
    Set<String> addresses =
        topology.getClients().stream().map(NodeClient::getAddress).collect(Collectors.toSet());
    configuredMembers.stream()
        .filter(member -> !addresses.contains(NodeClient.getAddress(member)))
        .forEach(
            member ->
                responses.add(
                    taskRunner.submit(
                        () -> tracker.clients.withTemporaryClient(member, null, this::queryNode))));
    return responses;
  }

  private List<CompletableFuture<Boolean>> queryNodes(List<NodeClient> clients) {
    return clients.stream().map(client -> taskRunner.submit(() -> queryNode(client))).toList();
  }

  /** Returns whether the node responded with a record of this store. */
  private boolean queryNode(NodeClient client) {
    Optional<Fence> nodeFence;
    try {
      nodeFence = client.callIgnoringHealth(FencedNode::fence).filter(tracker::belongsToStore);
    } catch (StoreException e) {
      return false;
    }
    try {
      nodeFence.ifPresent(fence -> tracker.fetchRecordIfNewer(client, fence));
      return nodeFence.isPresent();
    } catch (NodeUnavailableException e) {
      return false;
    }
  }

  private static CompletableFuture<Boolean> anyResponded(
      List<CompletableFuture<Boolean>> responses) {
    return Futures.anyMatch(responses, responded -> responded);
  }

  private static boolean awaitResponses(List<CompletableFuture<Boolean>> responses) {
    Futures.awaitAllWithGracePeriod(responses, responded -> responded);
    return responses.stream()
        .filter(CompletableFuture::isDone)
        .map(Futures::getResult)
        .reduce(false, Boolean::logicalOr);
  }
}
