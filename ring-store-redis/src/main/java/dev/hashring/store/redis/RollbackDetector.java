package dev.hashring.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static redis.clients.jedis.Protocol.Command.GET;
import static redis.clients.jedis.Protocol.Command.MGET;
import static redis.clients.jedis.Protocol.Command.SET;

import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.PreparedCall;
import dev.hashring.api.StoreException;
import dev.hashring.store.redis.RedisServerClient.RunIdMismatchException;
import dev.hashring.store.redis.transport.RedisCommand;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a store's requests from a server that has restarted from a snapshot, or that Sentinel has
 * promoted without the latest writes. Thread-safe.
 *
 * <p>The node records, among its data, the run id of its server. A process with another run id has
 * loaded that data from somewhere, and INFO reports the origin. Each process is verified once, and
 * requests are sent only on connections to the verified process, so they cost nothing extra.
 */
final class RollbackDetector {
  /** Replaces the run id, so that a later restart from an append-only file does not hide it. */
  private static final String ROLLED_BACK = "rolled-back";

  private static final int MAX_ATTEMPTS = 5;

  private final RedisServerClient client;
  private final RedisKeyCodec keyCodec;
  private volatile @Nullable String verifiedRunId;

  RollbackDetector(RedisServerClient client, RedisKeyCodec keyCodec) {
    this.client = client;
    this.keyCodec = keyCodec;
  }

  /**
   * Calls {@code operation} with the run id that its commands must expect, and again after a
   * restart.
   *
   * @throws NodeUnavailableException if the node was rolled back
   */
  <R> R callIfVerified(Function<String, R> operation) {
    return retryAfterRestart(
        () -> {
          String runId = verifiedRunId;
          return operation.apply(runId != null ? runId : verify());
        });
  }

  /** As {@link #callIfVerified}. The call can be sent early only to a verified process. */
  <R> PreparedCall<R> prepareIfVerified(Function<String, PreparedCall<R>> operation) {
    String runId = verifiedRunId;
    PreparedCall<R> verifyingCall = () -> callIfVerified(id -> operation.apply(id).complete());
    if (runId == null) {
      return verifyingCall;
    }
    return operation
        .apply(runId)
        .wrap(
            call -> {
              try {
                return call.complete();
              } catch (RunIdMismatchException e) {
                verifiedRunId = null;
                return verifyingCall.complete();
              }
            });
  }

  /** Verifies the process of the latest handshake. */
  void checkNotRolledBack() {
    if (!client.transport.getRunId().equals(verifiedRunId)) {
      verifiedRunId = null;
      var unused = callIfVerified(runId -> runId);
    }
  }

  /** Calls {@code operation} with the run id of the current process, verified or not. */
  <R> R callUnverified(Function<String, R> operation) {
    return retryAfterRestart(() -> operation.apply(client.transport.getRunId()));
  }

  /** Records that an operator accepts whichever writes the process with {@code runId} lacks. */
  void recordAcceptance(String runId) {
    if (client.transport.usesSentinels()) {
      client.readAll(
          runId, List.of(RedisCommand.of(SET).add(keyCodec.acceptedRunIdKey).add(runId)));
    }
  }

  /**
   * Called whenever a node with Sentinels is polled. A client that knows of lost writes marks the
   * node even if it makes no call, and the other clients then see that mark.
   */
  void observeRecordedRunId(String recordedRunId) {
    if (recordedRunId.equals(ROLLED_BACK)) {
      verifiedRunId = null;
    } else if (client.transport.findMissedOffset().isPresent()) {
      verifiedRunId = null;
      try {
        checkNotRolledBack();
      } catch (NodeUnavailableException e) {
        if (!e.isRolledBack()) {
          throw e;
        }
      }
    }
  }

  private <R> R retryAfterRestart(Supplier<R> operation) {
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      try {
        return operation.get();
      } catch (RunIdMismatchException e) {
        verifiedRunId = null; // The handshake has found another process.
      }
    }
    throw client.errors.createUnstableRunIdException();
  }

  private String verify() {
    String runId = client.transport.getRunId();
    RedisCommand read = RedisCommand.of(MGET).add(keyCodec.fenceKey).add(keyCodec.runIdKey);
    List<?> values = RedisReplies.asList(client.readAll(runId, List.of(read)).get(0));
    if (values.get(0) == null) {
      return runId; // The node is not enrolled, so every request is fenced off.
    }
    String recorded = RedisReplies.asString(values.get(1));
    while (!runId.isEmpty() && !recorded.equals(runId) && !recorded.equals(ROLLED_BACK)) {
      // A node that an earlier release set up has no run id yet.
      boolean rolledBack = !recorded.isEmpty() && mayLackWrites(readOriginInfo(runId));
      recorded = replaceRunId(runId, recorded, rolledBack ? ROLLED_BACK : runId);
    }
    if (recorded.equals(runId) && wasPromotedBeforeMissedOffset(runId)) {
      recorded = replaceRunId(runId, recorded, ROLLED_BACK);
    }
    if (recorded.equals(ROLLED_BACK)) {
      throw client.errors.createRollbackException();
    }
    client.transport.clearMissedOffset();
    verifiedRunId = runId;
    return runId;
  }

  /** A replica that restarted, and was promoted before it synchronized, lacks what it missed. */
  private boolean mayLackWrites(ServerInfo info) {
    DataOrigin origin = DataOrigin.of(info);
    return origin == DataOrigin.SNAPSHOT
        || (origin == DataOrigin.APPEND_ONLY_FILE
            && client.transport.usesSentinels()
            && DataOrigin.findPromotionOffset(info) >= 0);
  }

  /** Only clients that called the node while a replica was down know that it may lack writes. */
  private boolean wasPromotedBeforeMissedOffset(String runId) {
    OptionalLong missedOffset = client.transport.findMissedOffset();
    if (missedOffset.isEmpty()
        || DataOrigin.findPromotionOffset(readOriginInfo(runId)) >= missedOffset.getAsLong()) {
      return false;
    }
    RedisCommand readAccepted = RedisCommand.of(GET).add(keyCodec.acceptedRunIdKey);
    return !RedisReplies.asString(client.readAll(runId, List.of(readAccepted)).get(0))
        .equals(runId);
  }

  private ServerInfo readOriginInfo(String runId) {
    return ServerInfo.parse(client.readAll(runId, List.of(DataOrigin.createInfoCommand())).get(0));
  }

  /** Returns the value that is then recorded, or {@code next} if the server rejects writes. */
  private String replaceRunId(String runId, String expected, String next) {
    List<byte[]> arguments = List.of(expected.getBytes(UTF_8), next.getBytes(UTF_8));
    try {
      return RedisReplies.asString(
          client.runScript(
              runId, LuaScript.REPLACE_RUN_ID, false, List.of(keyCodec.runIdKey), arguments));
    } catch (NodeUnavailableException e) {
      throw e;
    } catch (StoreException e) {
      return next; // A read-only user or a full disk must not fail reads, or hide a rollback.
    }
  }
}
