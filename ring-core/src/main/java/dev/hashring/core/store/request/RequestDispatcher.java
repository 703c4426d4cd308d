package dev.hashring.core.store.request;

import dev.hashring.api.FencedNode;
import dev.hashring.api.Reply;
import dev.hashring.api.Request;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyTracker;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Sends requests to their keys' owners. Thread-safe. */
public final class RequestDispatcher {
  private final TopologyTracker tracker;
  private final RequestSender sender;
  private final KeyImporter importer;

  public RequestDispatcher(TopologyTracker tracker) {
    this.tracker = tracker;
    this.sender = new RequestSender(tracker);
    this.importer = KeyImporter.forClients(tracker);
  }

  /** Sends {@code request} until it has been executed, and returns its reply. */
  public Reply dispatch(Request request) {
    Topology topology = tracker.requireServingTopology();
    if (!topology.isMigrating()) {
      Reply reply = sender.send(topology, topology.newRing.findOwner(request.key()), request);
      if (reply.isCarriedOut()) {
        return reply;
      }
    }
    return dispatchAll(List.of(request)).get(0);
  }

  /**
   * Executes requests of one type. If a node fails, the other nodes' requests are still executed,
   * and the exception holds the partial result.
   */
  public List<Reply> dispatchAll(List<? extends Request> requests) {
    Topology topology = tracker.requireServingTopology();
    if (!requests.isEmpty()) {
      FencedNode anyNode = topology.shards.get(0).client.getNode();
      requests.forEach(request -> anyNode.checkKey(request.key()));
    }
    return new RequestBatch(tracker, sender, importer, requests).execute();
  }

  /** Returns the values in the {@code replies} to gets, by key and in request order. */
  public static Map<String, byte[]> collectValues(
      List<? extends Request> requests, List<? extends @Nullable Reply> replies) {
    Map<String, byte[]> values = new LinkedHashMap<>();
    for (int i = 0; i < replies.size(); i++) {
      if (replies.get(i) instanceof Reply.Value value) {
        values.put(requests.get(i).key(), value.bytes());
      }
    }
    return values;
  }

  public Stream<String> streamKeys() {
    return StreamSupport.stream(new KeySpliterator(tracker, sender), false);
  }
}
