package dev.hashring.store.redis.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static redis.clients.jedis.Protocol.Command.AUTH;
import static redis.clients.jedis.Protocol.Command.HELLO;
import static redis.clients.jedis.Protocol.Command.INFO;
import static redis.clients.jedis.Protocol.Command.SELECT;

import dev.hashring.api.internal.transport.CallOutcome;
import dev.hashring.api.internal.transport.PipelinedCall;
import dev.hashring.api.internal.transport.ServerConnection;
import dev.hashring.api.internal.transport.TimeoutSocket;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisDataException;

/** Executes pipelines on one connection, provided that its server is a primary. */
final class PrimaryConnection implements ServerConnection<RedisRequest> {
  /**
   * Sent after reads, which a replica would serve without an error. Of the commands that report a
   * server's role, HELLO is the one that every ACL allows.
   */
  private static final List<RedisCommand> ROLE_QUERY = List.of(RedisCommand.of(HELLO));

  private static final byte[] ROLE = "role".getBytes(UTF_8);
  private static final byte[] REPLICA = "replica".getBytes(UTF_8);
  private static final Pattern RUN_ID = Pattern.compile("\nrun_id:(.*)");

  private final RedisConnection connection;
  private final TransportSettings settings;
  private final @Nullable ReplicationBarrier barrier;
  private final Consumer<String> runIdListener;

  /** The run id from the handshake, or the empty string if INFO reported none. */
  private String runId = "";

  /** Whether the server has accepted the commands of {@link #barrier}. */
  private boolean allowsBarrier;

  // What follows the calls of the current pipeline. A barrier also checks the role.
  private @Nullable ReplicationBarrier pipelineBarrier;
  private boolean queriesRole;

  /** {@code barrier} is null unless Sentinels name the server. */
  PrimaryConnection(
      RedisConnection connection,
      TransportSettings settings,
      @Nullable ReplicationBarrier barrier,
      Consumer<String> runIdListener) {
    this.connection = connection;
    this.settings = settings;
    this.barrier = barrier;
    this.runIdListener = runIdListener;
  }

  @Override
  public TimeoutSocket getSocket() {
    return connection.socket;
  }

  /** Authenticates, selects the database and reads the run id. */
  @Override
  public @Nullable CallOutcome performHandshake() throws IOException {
    List<RedisCommand> commands = new ArrayList<>();
    String user = settings.user();
    String password = settings.password();
    if (password != null) {
      RedisCommand auth = RedisCommand.of(AUTH);
      commands.add((user == null ? auth : auth.add(user)).add(password));
    }
    if (settings.database() != 0) {
      commands.add(RedisCommand.of(SELECT).add(settings.database()));
    }
    int infoIndex = commands.size();
    commands.add(RedisCommand.of(INFO).add("server"));
    commands.addAll(ROLE_QUERY);
    connection.writeCommands(commands);
    connection.flush();
    if (!connection.isNextReplyResp2()) {
      return new CallOutcome.ProtocolMismatch();
    }
    List<?> replies = connection.readReplies(commands.size(), () -> {});
    for (int i = 0; i < replies.size(); i++) {
      // INFO and HELLO may fail, with two exceptions. NOAUTH is reported now, because the server
      // would disconnect on a large request. A BUSY server does not report its run id.
      if (replies.get(i) instanceof JedisDataException error
          && (i < infoIndex || hasErrorCode(error, "NOAUTH") || hasErrorCode(error, "BUSY"))) {
        return new CallOutcome.HandshakeRejected(error);
      }
    }
    requirePrimary(replies.get(infoIndex + 1));
    if (replies.get(infoIndex) instanceof byte[] info) {
      Matcher field = RUN_ID.matcher(new String(info, UTF_8));
      runId = field.find() ? field.group(1) : "";
    }
    runIdListener.accept(runId);
    return null;
  }

  @Override
  public boolean acceptCalls(List<PipelinedCall<RedisRequest>> calls) throws IOException {
    boolean isExpectedProcess = true;
    pipelineBarrier = null;
    queriesRole = false;
    for (PipelinedCall<RedisRequest> call : calls) {
      isExpectedProcess &= call.request.acceptsRunId(runId);
      pipelineBarrier = call.request.isReplicated ? barrier : pipelineBarrier;
      queriesRole |= call.request.needsRoleCheck;
    }
    if (!isExpectedProcess) {
      for (PipelinedCall<RedisRequest> call : calls) {
        call.complete(
            call.request.acceptsRunId(runId)
                ? new CallOutcome.Cancelled()
                : new CallOutcome.RunIdMismatch());
      }
      return false;
    } else if (pipelineBarrier != null && !allowsBarrier) {
      JedisDataException error = pipelineBarrier.checkPermissions(connection);
      if (error != null) {
        PipelinedCall.completeAll(calls, new CallOutcome.HandshakeRejected(error));
        return false;
      }
      allowsBarrier = true;
    }
    return true;
  }

  @Override
  public void sendRequests(List<PipelinedCall<RedisRequest>> calls) throws IOException {
    for (PipelinedCall<RedisRequest> call : calls) {
      connection.writeCommands(call.request.commands);
    }
    if (pipelineBarrier != null) {
      pipelineBarrier.writeCommands(connection);
    } else if (queriesRole) {
      connection.writeCommands(ROLE_QUERY);
    }
    connection.flush();
  }

  /** With a barrier, the calls succeed only once it has passed. */
  @Override
  public void receiveReplies(
      List<PipelinedCall<RedisRequest>> calls, long timeoutNanos, Runnable onLargeReply)
      throws IOException {
    RedisConnection.LargeReplyListener listener =
        () -> {
          onLargeReply.run();
          // Closing the connection before a barrier would leave the writes' outcome unknown.
          if (calls.size() > 1 && (pipelineBarrier == null || !calls.get(0).request.isWrite())) {
            throw new LargeReplyException();
          }
        };
    List<List<?>> repliesByCall = new ArrayList<>(calls.size());
    boolean isReadOnly = false;
    for (PipelinedCall<RedisRequest> call : calls) {
      List<?> replies = connection.readReplies(call.request.commands.size(), listener);
      repliesByCall.add(replies);
      if (call.request.isWrite() && hasErrorCode(replies.get(0), "READONLY")) {
        isReadOnly = true;
        call.complete(new CallOutcome.NotApplied(new ReplicaException(), true));
      } else if (call.request.isWrite() && (pipelineBarrier == null || isUncachedScript(replies))) {
        call.complete(new CallOutcome.Replied(replies));
      }
    }
    if (isReadOnly) {
      throw new ReplicaException();
    } else if (pipelineBarrier != null) {
      pipelineBarrier.awaitReplication(connection, timeoutNanos);
    } else if (queriesRole) {
      requirePrimary(connection.readReplies(1, listener).get(0));
    }
    for (int i = 0; i < calls.size(); i++) {
      calls.get(i).complete(new CallOutcome.Replied(repliesByCall.get(i)));
    }
  }

  /** Accepts an error reply: a proxy that rejects HELLO is responsible for finding the primary. */
  private static void requirePrimary(@Nullable Object helloReply) throws ReplicaException {
    if (helloReply instanceof List<?> fields) {
      for (int i = 0; i + 1 < fields.size(); i += 2) {
        if (isEqual(fields.get(i), ROLE) && isEqual(fields.get(i + 1), REPLICA)) {
          throw new ReplicaException();
        }
      }
    }
  }

  /** Such a call has had no effect, so it needs no barrier. */
  private static boolean isUncachedScript(List<?> replies) {
    return replies.size() == 1 && hasErrorCode(replies.get(0), "NOSCRIPT");
  }

  private static boolean isEqual(@Nullable Object reply, byte[] expected) {
    return reply instanceof byte[] bytes && Arrays.equals(bytes, expected);
  }

  private static boolean hasErrorCode(@Nullable Object reply, String code) {
    return reply instanceof JedisDataException error
        && String.valueOf(error.getMessage()).startsWith(code);
  }
}
