package dev.hashring.store.redis;

import dev.hashring.api.PreparedCall;
import dev.hashring.api.internal.transport.CallOutcome;
import dev.hashring.store.redis.transport.RedisCommand;
import dev.hashring.store.redis.transport.RedisTransport;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisNoScriptException;

/**
 * Runs commands and scripts on a node's server, and converts transport failures and error replies
 * to {@code StoreException}s. Thread-safe.
 */
final class RedisServerClient {
  /** A call was not sent, because the server's run id is not the expected one. */
  static final class RunIdMismatchException extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  final RedisTransport transport;
  final RedisErrors errors;
  final AdaptiveBatchSizer batchSizer;

  private final boolean isReplicated;

  RedisServerClient(String nodeName, RedisSettings settings) {
    transport = new RedisTransport(settings.transport, settings.sentinel);
    errors = new RedisErrors(nodeName, settings, transport::getAddress);
    batchSizer = new AdaptiveBatchSizer(this);
    isReplicated = false;
  }

  private RedisServerClient(RedisServerClient unreplicated) {
    transport = unreplicated.transport;
    errors = unreplicated.errors;
    batchSizer = unreplicated.batchSizer;
    isReplicated = true;
  }

  /**
   * Returns a client on the same connections whose calls succeed only once no failover can undo
   * what they have written or read. Without Sentinels it behaves as this one.
   */
  RedisServerClient withReplication() {
    return new RedisServerClient(this);
  }

  /** Sends a command that is safe to retry. */
  @Nullable Object read(RedisCommand command) {
    return readAll(List.of(command)).get(0);
  }

  /** Sends commands that are safe to retry, in one round trip to one server process. */
  List<?> readAll(List<RedisCommand> commands) {
    return readAll(null, commands);
  }

  /** As {@link #readAll(List)}, or throws a {@link RunIdMismatchException}. */
  List<?> readAll(@Nullable String expectedRunId, List<RedisCommand> commands) {
    return prepareReads(expectedRunId, commands).complete();
  }

  /** Returns a call whose result is that of {@link #readAll(String, List)}. */
  PreparedCall<List<?>> prepareReads(@Nullable String expectedRunId, List<RedisCommand> commands) {
    return prepareCall(false, expectedRunId, commands, this::requireNoError);
  }

  /** As {@link #read}, but returns empty if the command is disabled or denied to this user. */
  Optional<Object> readIfAllowed(RedisCommand command) {
    Object reply = sendCommands(false, null, List.of(command)).get(0);
    return reply instanceof JedisDataException error && RedisErrors.isForbidden(error)
        ? Optional.empty()
        : Optional.ofNullable(requireNoError(Collections.singletonList(reply)).get(0));
  }

  /** Reads the given sections of INFO, or the default sections if none is given. */
  ServerInfo readInfo(String... sections) {
    return ServerInfo.parse(read(ServerInfo.createCommand(sections)));
  }

  /** Sends a command that must not be executed twice. */
  @Nullable Object write(RedisCommand command) {
    return writeAll(List.of(command)).get(0);
  }

  List<?> writeAll(List<RedisCommand> commands) {
    return requireNoError(sendCommands(true, null, commands));
  }

  /** Runs a script that has a small reply, on any server process. */
  @Nullable Object runScript(
      LuaScript script, boolean isWrite, List<byte[]> keys, List<byte[]> arguments) {
    return runScript(null, script, isWrite, keys, arguments);
  }

  /** Completes a call of {@link #prepareScript} that has a small reply, and returns that reply. */
  @Nullable Object runScript(
      @Nullable String expectedRunId,
      LuaScript script,
      boolean isWrite,
      List<byte[]> keys,
      List<byte[]> arguments) {
    return prepareScript(expectedRunId, script, isWrite, keys, arguments, 0).complete().get(0);
  }

  /**
   * Returns a call that runs a script, and sends its source if the server has not cached it. It has
   * one reply, or throws a {@link RunIdMismatchException} if {@code expectedRunId} is neither null
   * nor the server's run id.
   *
   * @param replyBytes the approximate maximum size of the reply, or 0 if it is small
   */
  PreparedCall<List<?>> prepareScript(
      @Nullable String expectedRunId,
      LuaScript script,
      boolean isWrite,
      List<byte[]> keys,
      List<byte[]> arguments,
      long replyBytes) {
    return prepareCall(
        isWrite,
        expectedRunId,
        List.of(script.createEvalSha(keys, arguments).expectReplyBytes(replyBytes)),
        replies -> {
          if (!(replies.get(0) instanceof JedisNoScriptException)) {
            return requireNoError(replies);
          }
          RedisCommand eval = script.createEval(keys, arguments).expectReplyBytes(replyBytes);
          return requireNoError(sendCommands(isWrite, expectedRunId, List.of(eval)));
        });
  }

  /**
   * Returns a call that applies {@code decoder} to the replies, in which each error reply is a
   * {@link JedisDataException}.
   */
  <R> PreparedCall<R> prepareCall(
      boolean isWrite,
      @Nullable String expectedRunId,
      List<RedisCommand> commands,
      Function<List<?>, R> decoder) {
    return transport
        .prepareCall(isWrite, isReplicated, expectedRunId, commands)
        .map(outcome -> decoder.apply(extractReplies(outcome)));
  }

  private List<?> requireNoError(List<?> replies) {
    for (Object reply : replies) {
      if (reply instanceof JedisDataException error) {
        throw errors.translateErrorReply(error);
      }
    }
    return replies;
  }

  private List<?> sendCommands(
      boolean isWrite, @Nullable String expectedRunId, List<RedisCommand> commands) {
    return prepareCall(isWrite, expectedRunId, commands, Function.identity()).complete();
  }

  private List<?> extractReplies(CallOutcome outcome) {
    if (outcome instanceof CallOutcome.Replied replied) {
      return replied.replies();
    } else if (outcome instanceof CallOutcome.RunIdMismatch) {
      throw new RunIdMismatchException();
    }
    throw errors.translateFailure(outcome);
  }
}
