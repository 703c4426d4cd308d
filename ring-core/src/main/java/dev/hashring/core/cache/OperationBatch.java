package dev.hashring.core.cache;

import dev.hashring.api.CacheNode.CompareAndSet;
import dev.hashring.api.CacheNode.Get;
import dev.hashring.api.CacheNode.Operation;
import dev.hashring.api.CacheNode.Put;
import dev.hashring.api.CacheNode.Remove;
import dev.hashring.api.CacheNode.Result;
import dev.hashring.api.PreparedCall;
import dev.hashring.core.concurrent.TaskRunner;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Collects operations, and sends one request to each of their servers in parallel. Callbacks run on
 * the calling thread, after all replies. Not thread-safe.
 */
final class OperationBatch {
  /**
   * The outcome of one operation.
   *
   * @param generation the server's, or null if the operation failed
   */
  record Outcome(
      @Nullable ServerClient server,
      Result result,
      @Nullable Generation generation,
      boolean mayBeAppliedLater) {

    boolean isFailed() {
      return generation == null;
    }

    /** Returns whether {@code entry} is of the server's generation, and has not been cleared. */
    boolean isCurrent(String key, CacheEntry entry) {
      return generation != null && generation.isCurrent(key, entry.getStamp());
    }

    @Nullable CacheEntry parseEntry() {
      return CacheEntry.parse(result.value());
    }
  }

  private static final class PendingRequest {
    final Long serverId;
    final @Nullable ServerClient server;
    final List<Operation> operations = new ArrayList<>(2);
    final List<Consumer<Outcome>> callbacks = new ArrayList<>(1);
    ServerClient.Response response = ServerClient.Response.FAILED;

    PendingRequest(Long serverId, @Nullable ServerClient server) {
      this.serverId = serverId;
      this.server = server;
    }

    PreparedCall<?> prepare() {
      return server == null
          ? () -> response
          : server.prepare(serverId, operations).map(received -> response = received);
    }

    void runCallbacks() {
      for (int i = 0; i < callbacks.size(); i++) {
        Result result = response.generation() == null ? Result.MISMATCH : response.results().get(i);
        if (server != null && result.rejection() != null) {
          server.health.recordRejectedValue(result.rejection());
        }
        callbacks
            .get(i)
            .accept(
                new Outcome(server, result, response.generation(), response.mayBeAppliedLater()));
      }
    }
  }

  private final LogSynchronizer synchronizer;
  private final TaskRunner runner;

  /** The first server's request. Most calls have no other, and so need no map. */
  private @Nullable PendingRequest firstRequest;

  private @Nullable Map<Long, PendingRequest> allRequests;

  OperationBatch(LogSynchronizer synchronizer, TaskRunner runner) {
    this.synchronizer = synchronizer;
    this.runner = runner;
  }

  void addGet(Long serverId, String key, Consumer<Outcome> callback) {
    add(serverId, new Get(EntryStore.toEntryKey(key)), callback);
  }

  void addRemove(Long serverId, String key, Consumer<Outcome> callback) {
    add(serverId, new Remove(EntryStore.toEntryKey(key)), callback);
  }

  void addPut(
      Long serverId, String key, CacheEntry entry, long ttlMillis, Consumer<Outcome> callback) {
    add(serverId, createPut(key, entry, ttlMillis), callback);
  }

  void addCompareAndSet(
      Long serverId,
      String key,
      byte @Nullable [] expected,
      CacheEntry entry,
      long ttlMillis,
      Consumer<Outcome> callback) {
    add(serverId, new CompareAndSet(expected, createPut(key, entry, ttlMillis)), callback);
  }

  /** Sends the operations, and then those that their callbacks add, until none is left. */
  void execute() {
    for (PendingRequest first = firstRequest; first != null; first = firstRequest) {
      Map<Long, PendingRequest> all = allRequests;
      firstRequest = null;
      allRequests = null;
      if (all == null) {
        first.prepare().complete();
        first.runCallbacks();
      } else {
        runner.completeAll(all.values().stream().map(PendingRequest::prepare).toList());
        all.values().forEach(PendingRequest::runCallbacks);
      }
    }
  }

  private PendingRequest findOrCreateRequest(Long serverId) {
    if (firstRequest == null) {
      firstRequest = createRequest(serverId);
      return firstRequest;
    } else if (firstRequest.serverId.equals(serverId)) {
      return firstRequest;
    } else if (allRequests == null) {
      allRequests = new LinkedHashMap<>(Map.of(firstRequest.serverId, firstRequest));
    }
    return allRequests.computeIfAbsent(serverId, this::createRequest);
  }

  private PendingRequest createRequest(Long serverId) {
    return new PendingRequest(serverId, synchronizer.findServer(serverId));
  }

  private void add(Long serverId, Operation operation, Consumer<Outcome> callback) {
    PendingRequest request = findOrCreateRequest(serverId);
    request.operations.add(operation);
    request.callbacks.add(callback);
  }

  private static Put createPut(String key, CacheEntry entry, long ttlMillis) {
    return new Put(EntryStore.toEntryKey(key), entry.bytes, ttlMillis, /* isMetadata= */ false);
  }
}
