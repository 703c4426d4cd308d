package dev.hashring.store.redis;

import static dev.hashring.store.redis.PlainRedisNode.requireValidSize;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.Reply;
import dev.hashring.api.Request;
import java.util.List;

/**
 * A request, encoded for its script.
 *
 * @param arguments the arguments of this request, without those that a batch shares
 * @param replyBytes the maximum size of the reply, or 0 if it is always small
 */
record ScriptRequest(LuaScript script, List<byte[]> arguments, long replyBytes) {
  private static final byte[] EMPTY = {};

  private ScriptRequest(LuaScript script, byte[]... arguments) {
    this(script, List.of(arguments), 0);
  }

  /** Encodes any request except a get, which needs no script. */
  static ScriptRequest of(Request request) {
    if (request instanceof Request.Put put) {
      return new ScriptRequest(
          LuaScript.PUT, requireValidSize(put.value()), encodeArgument(put.millisToLive()));
    } else if (request instanceof Request.Remove) {
      return new ScriptRequest(LuaScript.REMOVE);
    } else if (request instanceof Request.Fetch fetch) {
      long maxBytes = Math.min(fetch.mostBytes(), ServerInspector.MAX_VALUE_BYTES);
      return new ScriptRequest(
          LuaScript.FETCH, List.of(encodeArgument(fetch.mostBytes())), maxBytes);
    } else if (request instanceof Request.Adopt importRequest) {
      Reply.Copy copy = importRequest.copy();
      return copy == null
          ? new ScriptRequest(LuaScript.IMPORT, EMPTY, encodeArgument(-1))
          : new ScriptRequest(LuaScript.IMPORT, copy.bytes(), encodeArgument(copy.deadline()));
    } else if (request instanceof Request.PutIf put) {
      return new ScriptRequest(
          LuaScript.PUT_IF,
          encodeArgument(put.expected() == null ? "absent" : "present"),
          requireValidSize(requireNonNullElse(put.expected(), EMPTY)),
          requireValidSize(put.value()),
          encodeArgument(put.millisToLive()));
    } else if (request instanceof Request.RemoveIf remove) {
      return new ScriptRequest(LuaScript.REMOVE_IF, requireValidSize(remove.expected()));
    } else if (request instanceof Request.Increment increment) {
      return new ScriptRequest(
          LuaScript.INCREMENT,
          encodeArgument(increment.amount()),
          encodeArgument(increment.millisToLive()));
    } else if (request instanceof Request.Touch touch) {
      return new ScriptRequest(LuaScript.TOUCH, encodeArgument(touch.millisToLive()));
    }
    return new ScriptRequest(
        request instanceof Request.Expiry ? LuaScript.EXPIRY : LuaScript.MEASURE);
  }

  long countArgumentBytes() {
    long bytes = 0;
    for (byte[] argument : arguments) {
      bytes += argument.length;
    }
    return bytes;
  }

  private static byte[] encodeArgument(Object argument) {
    return argument.toString().getBytes(UTF_8);
  }
}
