package dev.hashring.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static redis.clients.jedis.Protocol.Command.GET;
import static redis.clients.jedis.Protocol.Command.MGET;
import static redis.clients.jedis.Protocol.Command.SMISMEMBER;

import dev.hashring.api.PreparedCall;
import dev.hashring.api.Reply;
import dev.hashring.api.Reply.Status;
import dev.hashring.api.Request;
import dev.hashring.store.redis.EvictionGuard.Check;
import dev.hashring.store.redis.transport.RedisCommand;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Executes fenced requests as commands and scripts, and decodes the results to {@link Reply}s. */
final class FencedRequestExecutor {
  /** Only a batch of one request may exceed this size. */
  private static final int MAX_BATCH_BYTES = ServerInspector.ALWAYS_ACCEPTED_BYTES;

  private static final byte[] MOVED = "moved".getBytes(UTF_8);

  /** The statuses for the codes -1, -2 and so on, which {@code guard.lua} defines. */
  private static final List<Status> STATUS_CODES =
      List.of(
          Status.DONE,
          Status.ABSENT,
          Status.UNSETTLED,
          Status.DEFERRED,
          Status.MISMATCH,
          Status.OVERFLOW);

  private final RedisServerClient client;
  private final RedisKeyCodec keyCodec;
  private final EvictionGuard evictionGuard = new EvictionGuard();

  FencedRequestExecutor(RedisServerClient client, RedisKeyCodec keyCodec) {
    this.client = client;
    this.keyCodec = keyCodec;
  }

  /** Sends one request to the process with {@code runId}. */
  Reply executeOne(String runId, byte[] fence, Request request, boolean moved) {
    List<Request> requests = List.of(request);
    if (moved
        || !(request instanceof Request.Put put)
        || put.millisToLive() != 0
        || evictionGuard.findDueCheck(requests) != Check.NONE) {
      return prepareBatch(runId, fence, requests, moved).complete().get(0);
    }
    // The most common write has a dedicated script without loops.
    Object result =
        client.runScript(
            runId,
            LuaScript.PUT_ONE,
            true,
            List.of(keyCodec.fenceKey, keyCodec.encode(put.key())),
            List.of(fence, PlainRedisNode.requireValidSize(put.value())));
    return result == null ? Status.FENCED : Status.DONE;
  }

  /** Sends as many {@code requests}, all of one type, as fit in one batch, and defers the rest. */
  PreparedCall<List<Reply>> prepareBatch(
      String runId, byte[] fence, List<? extends Request> requests, boolean moved) {
    boolean isGet = requests.get(0) instanceof Request.Get;
    List<byte[]> keys = new ArrayList<>(requests.size());
    List<ScriptRequest> scriptRequests = new ArrayList<>();
    long bytes = 0;
    for (Request request : requests) {
      byte[] key = keyCodec.encode(request.key());
      bytes += key.length;
      ScriptRequest encoded = isGet ? null : ScriptRequest.of(request);
      bytes += encoded == null ? 0 : encoded.countArgumentBytes();
      if (!keys.isEmpty()
          && (bytes > MAX_BATCH_BYTES || keys.size() == PlainRedisNode.MAX_BATCH_SIZE)) {
        break;
      }
      keys.add(key);
      if (encoded != null) {
        scriptRequests.add(encoded);
      }
    }
    PreparedCall<List<Reply>> call =
        isGet
            ? prepareGets(runId, fence, keys, moved)
            : prepareScript(
                runId,
                fence,
                keys,
                scriptRequests,
                requests.get(0).isWrite(),
                moved,
                evictionGuard.findDueCheck(requests.subList(0, keys.size())));
    return call.map(
        replies -> {
          Status remainingStatus = replies.isEmpty() ? Status.FENCED : Status.DEFERRED;
          while (replies.size() < requests.size()) {
            replies.add(remainingStatus);
          }
          return replies;
        });
  }

  /**
   * One MGET reads the fence with the values, several times faster than a script. The imported-key
   * set is read between two reads of the fence, which never returns to an earlier value.
   */
  private PreparedCall<List<Reply>> prepareGets(
      String runId, byte[] fence, List<byte[]> keys, boolean moved) {
    RedisCommand mget = RedisCommand.of(MGET).add(keyCodec.fenceKey).addAll(keys);
    return client
        .prepareReads(
            runId,
            moved
                ? List.of(
                    RedisCommand.of(GET).add(keyCodec.fenceKey),
                    RedisCommand.of(SMISMEMBER)
                        .add(keyCodec.importedSetKey)
                        .add(keyCodec.importedSetKey)
                        .addAll(keys),
                    mget)
                : List.of(mget))
        .map(results -> decodeGets(results, fence, moved));
  }

  /** Returns a new list, which is empty if the fence differs. */
  private List<Reply> decodeGets(List<?> results, byte[] fence, boolean moved) {
    List<?> values = RedisReplies.asList(results.get(results.size() - 1));
    List<Reply> replies = new ArrayList<>(values.size());
    if (!Arrays.equals((byte[]) values.get(0), fence)
        || (moved && !Arrays.equals((byte[]) results.get(0), fence))) {
      return replies;
    }
    List<?> membership = moved ? RedisReplies.asList(results.get(1)) : List.of();
    if (moved && RedisReplies.asLong(membership.get(0)) == 0) {
      throw client.errors.createMissingImportedKeySetException();
    }
    for (int i = 1; i < values.size(); i++) {
      if (moved && RedisReplies.asLong(membership.get(i)) == 0) {
        replies.add(Status.UNSETTLED);
      } else {
        replies.add(values.get(i) instanceof byte[] value ? new Reply.Value(value) : Status.ABSENT);
      }
    }
    return replies;
  }

  /** The result is a new list, which is empty if the fence differs. */
  private PreparedCall<List<Reply>> prepareScript(
      String runId,
      byte[] fence,
      List<byte[]> requestKeys,
      List<ScriptRequest> requests,
      boolean isWrite,
      boolean moved,
      Check evictionCheck) {
    LuaScript script = requests.get(0).script();
    List<byte[]> keys = new ArrayList<>(List.of(keyCodec.fenceKey, keyCodec.importedSetKey));
    keys.addAll(requestKeys);
    List<byte[]> arguments =
        new ArrayList<>(List.of(fence, moved || script == LuaScript.IMPORT ? MOVED : new byte[0]));
    if (script == LuaScript.FETCH) {
      arguments.add(Integer.toString(MAX_BATCH_BYTES).getBytes(UTF_8));
    }
    long replyBytes = 0;
    for (ScriptRequest request : requests) {
      arguments.addAll(request.arguments());
      replyBytes = Math.max(replyBytes, request.replyBytes());
    }
    arguments.add(evictionCheck.toArgument());
    return client
        .prepareScript(runId, script, isWrite, keys, arguments, replyBytes)
        .map(
            scriptReplies -> {
              List<Reply> replies = new ArrayList<>(requests.size());
              if (scriptReplies.get(0) instanceof List<?> results) {
                evictionGuard.recordPassed(evictionCheck);
                for (int i = 0; i < results.size(); i += script == LuaScript.FETCH ? 2 : 1) {
                  replies.add(decodeReply(script, results, i));
                }
              }
              return replies;
            });
  }

  private static Reply decodeReply(LuaScript script, List<?> results, int index) {
    if (results.get(index) instanceof byte[] value) {
      return script == LuaScript.FETCH
          ? new Reply.Copy(value, Math.max(0, RedisReplies.asLong(results.get(index + 1))))
          : new Reply.Value(value);
    }
    long number = RedisReplies.asLong(results.get(index));
    if (number < 0) {
      return STATUS_CODES.get((int) -number - 1);
    }
    return script == LuaScript.EXPIRY ? new Reply.Deadline(number) : new Reply.Size(number);
  }
}
