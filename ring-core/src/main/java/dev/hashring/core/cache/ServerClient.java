package dev.hashring.core.cache;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.CacheNode.Operation;
import dev.hashring.api.CacheNode.Result;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.PreparedCall;
import dev.hashring.core.cache.Generation.KeyRange;
import dev.hashring.core.cache.VersionedRecord.Snapshot;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Sends operations to one server, and validates each reply against the server's generation. No
 * method throws because of the server. Thread-safe.
 */
final class ServerClient extends CacheServer {
  /** Each failed attempt means that another clear succeeded. */
  private static final int MAX_CLEAR_ATTEMPTS = 1000;

  /**
   * The outcome of a request.
   *
   * @param generation as of the request, or null if it failed or reached another server
   * @param mayBeAppliedLater whether a write of a failed request may still arrive
   */
  record Response(
      List<Result> results, @Nullable Generation generation, boolean mayBeAppliedLater) {
    static final Response FAILED = new Response(List.of(), null, false);
  }

  final ServerLogClient logClient;

  private final EntryStore store;
  private final VersionedRecord<Generation> generationRecord;
  private final Runnable requestPoll;
  private final boolean mayInitialize;

  /** The server id of the last poll, or 0 if none has found one. */
  private volatile long serverId;

  /**
   * Opens a client.
   *
   * @param mayInitialize whether the first check creates the server's records
   * @param requestPoll is called when the server fails, changes or recovers
   */
  ServerClient(
      NodeSource source, CacheContext context, boolean mayInitialize, Runnable requestPoll) {
    super(source, context);
    this.mayInitialize = mayInitialize;
    this.requestPoll = requestPoll;
    store = EntryStore.of(node, source.suppliedNode() == null ? "" : context.settings().prefix());
    generationRecord =
        new VersionedRecord<>(
            store, "generation", Generation::write, Generation::read, context.random());
    logClient = new ServerLogClient(store, generationRecord, node::serverRun, context);
  }

  long getServerId() {
    return serverId;
  }

  /** Returns the stamp for a new entry, as of the last reply. */
  long getStamp() {
    Generation generation = generationRecord.getLatest().value();
    return generation == null ? 0 : generation.stamp();
  }

  @Override
  void checkServer() {
    pollLog(TopologyLog.EMPTY, null, /* isMember= */ true);
  }

  /**
   * Runs one poll, as the action of {@link #runPoll}.
   *
   * @param isMember false for a server that has left the ring, whose address may have been reused
   * @return the server's copy, or null if it has none
   */
  @Nullable LogRecordBody pollLog(
      TopologyLog log, @Nullable ConfigurationReport report, boolean isMember) {
    logClient.renewReport(report, health.isSuspended());
    LogRecordBody copy = logClient.mergeLog(log, mayInitialize && isMember);
    Generation generation = generationRecord.getLatest().value();
    serverId = isValid(generation) ? requireNonNull(generation).serverId() : 0;
    if (health.isSuspended() && report != null) {
      requestPoll.run(); // No round waits for the poll in which a server recovers.
    }
    return copy;
  }

  /** Appends a read of the generation's version to {@code operations}, and prepares them. */
  PreparedCall<Response> prepare(long expectedId, List<Operation> operations) {
    if (health.isSuspended()) {
      return () -> Response.FAILED;
    }
    operations.add(generationRecord.versionQuery);
    try {
      return store.prepare(operations).wrap(call -> completeCall(call, expectedId));
    } catch (RuntimeException e) {
      recordFailure(e);
      return () -> Response.FAILED;
    }
  }

  private Response completeCall(PreparedCall<List<Result>> call, long expectedId) {
    try {
      List<Result> results = call.complete();
      Generation generation =
          generationRecord.resolveVersion(results.get(results.size() - 1).value()).value();
      health.recordCallSuccess();
      return isExpectedServer(generation, expectedId)
          ? new Response(results, generation, false)
          : Response.FAILED;
    } catch (RuntimeException e) {
      recordFailure(e);
      return new Response(List.of(), null, e instanceof OutcomeUnknownException);
    }
  }

  /** Records {@code ranges} as cleared in the generation, and returns whether that succeeded. */
  boolean clearKeys(long expectedId, List<KeyRange> ranges) {
    try {
      Snapshot<Generation> snapshot = generationRecord.getLatest();
      for (int attempt = 0; attempt < MAX_CLEAR_ATTEMPTS && !health.isSuspended(); attempt++) {
        Generation generation = snapshot.value();
        if (!isExpectedServer(generation, expectedId)) {
          return false;
        } else if (generationRecord.replaceBody(
            snapshot, requireNonNull(generation).withCleared(ranges))) {
          return true;
        }
        snapshot = generationRecord.readBody(null);
      }
    } catch (RuntimeException e) {
      recordFailure(e);
    }
    return false;
  }

  private boolean isValid(@Nullable Generation generation) {
    return generation != null && generation.belongsToRun(node.serverRun());
  }

  private boolean isExpectedServer(@Nullable Generation generation, long expectedId) {
    if (isValid(generation) && requireNonNull(generation).serverId() == expectedId) {
      return true;
    }
    requestPoll.run();
    return false;
  }

  private void recordFailure(RuntimeException failure) {
    health.recordCallFailure(failure);
    if (health.isSuspended()) {
      requestPoll.run();
    }
  }
}
