package dev.hashring.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static redis.clients.jedis.Protocol.Command.DEL;
import static redis.clients.jedis.Protocol.Command.GET;
import static redis.clients.jedis.Protocol.Command.MGET;
import static redis.clients.jedis.Protocol.Command.SET;

import dev.hashring.api.CacheNode;
import dev.hashring.api.CacheNode.CompareAndSet;
import dev.hashring.api.CacheNode.Get;
import dev.hashring.api.CacheNode.Operation;
import dev.hashring.api.CacheNode.Put;
import dev.hashring.api.CacheNode.Result;
import dev.hashring.api.PreparedCall;
import dev.hashring.store.redis.transport.RedisCommand;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisNoScriptException;

/** Implements {@link CacheNode} with one Redis string for each entry. Thread-safe. */
final class CacheEntryClient {
  /** Ends an entry's key. It never occurs in UTF-8, so it ends no other key of a node. */
  private static final byte KEY_SUFFIX = (byte) 0xFD;

  private static final byte[] EMPTY = {};

  private final RedisServerClient client;
  private final byte[] prefix;

  CacheEntryClient(RedisServerClient client, String prefix) {
    this.client = client;
    this.prefix = prefix.getBytes(UTF_8);
  }

  /**
   * Prepares {@code operations} as one round trip, which a second follows for an uncached script.
   */
  PreparedCall<List<Result>> prepareBatch(List<? extends Operation> operations) {
    return hasWrites(operations)
        ? prepareCommands(operations, /* withSource= */ false)
        : prepareGets(operations);
  }

  private static boolean hasWrites(List<? extends Operation> operations) {
    for (Operation operation : operations) {
      if (!(operation instanceof Get)) {
        return true;
      }
    }
    return false;
  }

  /** Skips the role check: the cache validates what it reads, and its writes detect a replica. */
  private PreparedCall<List<Result>> prepareGets(List<? extends Operation> gets) {
    RedisCommand command = RedisCommand.of(MGET).allowOnReplica();
    gets.forEach(get -> command.add(encodeKey(get.key())));
    return client
        .prepareReads(null, List.of(command))
        .map(
            replies -> {
              List<Result> results = new ArrayList<>(gets.size());
              for (Object value : RedisReplies.asList(replies.get(0))) {
                results.add(Result.ofValue((byte[]) value));
              }
              return results;
            });
  }

  private PreparedCall<List<Result>> prepareCommands(
      List<? extends Operation> operations, boolean withSource) {
    List<RedisCommand> commands = new ArrayList<>(operations.size());
    operations.forEach(operation -> commands.add(createCommand(operation, withSource)));
    return client.prepareCall(
        /* isWrite= */ true, null, commands, replies -> decodeReplies(operations, replies));
  }

  /** Resends, with its source, each script that the server has not cached. */
  private List<Result> decodeReplies(List<? extends Operation> operations, List<?> replies) {
    List<Operation> uncached = new ArrayList<>();
    for (int i = 0; i < operations.size(); i++) {
      if (replies.get(i) instanceof JedisNoScriptException) {
        uncached.add(operations.get(i));
      }
    }
    Iterator<Result> resentResults =
        uncached.isEmpty()
            ? Collections.emptyIterator()
            : prepareCommands(uncached, /* withSource= */ true).complete().iterator();
    List<Result> results = new ArrayList<>(operations.size());
    for (int i = 0; i < operations.size(); i++) {
      results.add(
          replies.get(i) instanceof JedisNoScriptException
              ? resentResults.next()
              : toResult(operations.get(i), replies.get(i)));
    }
    return results;
  }

  private RedisCommand createCommand(Operation operation, boolean withSource) {
    byte[] key = encodeKey(operation.key());
    if (operation instanceof CompareAndSet conditional) {
      byte[] expected = conditional.expected();
      return expected == null
          ? createScript(key, conditional.put(), "absent", EMPTY, withSource)
          : createScript(key, conditional.put(), "present", expected, withSource);
    } else if (operation instanceof Put put) {
      // Only a script can write to a server that is full and does not evict.
      return put.isMetadata()
          ? createScript(key, put, "any", EMPTY, withSource)
          : RedisCommand.of(SET)
              .add(key)
              .add(PlainRedisNode.requireValidSize(put.value()))
              .add("PX")
              .add(put.ttlMillis());
    }
    return RedisCommand.of(operation instanceof Get ? GET : DEL).add(key);
  }

  private static RedisCommand createScript(
      byte[] key, Put put, String condition, byte[] expected, boolean withSource) {
    LuaScript script = put.isMetadata() ? LuaScript.PUT_METADATA_ENTRY : LuaScript.PUT_ENTRY;
    List<byte[]> arguments =
        List.of(
            PlainRedisNode.requireValidSize(put.value()),
            Long.toString(put.ttlMillis()).getBytes(UTF_8),
            condition.getBytes(UTF_8),
            expected);
    return withSource
        ? script.createEval(List.of(key), arguments)
        : script.createEvalSha(List.of(key), arguments);
  }

  private Result toResult(Operation operation, @Nullable Object reply) {
    if (reply instanceof JedisDataException error) {
      if (String.valueOf(error.getMessage()).startsWith("OOM")) {
        return Result.ofRejection("the server has reached its maxmemory, and evicts nothing");
      }
      throw client.errors.translateCacheErrorReply(error);
    } else if (operation instanceof Get) {
      return Result.ofValue((byte[]) reply);
    }
    return operation instanceof CompareAndSet && RedisReplies.asLong(reply) == 0
        ? Result.MISMATCH
        : Result.APPLIED;
  }

  private byte[] encodeKey(String key) {
    byte[] keyBytes = key.getBytes(UTF_8);
    byte[] storedKey = Arrays.copyOf(prefix, prefix.length + keyBytes.length + 1);
    System.arraycopy(keyBytes, 0, storedKey, prefix.length, keyBytes.length);
    storedKey[storedKey.length - 1] = KEY_SUFFIX;
    return storedKey;
  }
}
