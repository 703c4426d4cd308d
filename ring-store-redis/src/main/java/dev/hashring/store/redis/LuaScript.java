package dev.hashring.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static redis.clients.jedis.Protocol.Command.EVAL;
import static redis.clients.jedis.Protocol.Command.EVALSHA;

import dev.hashring.store.redis.transport.RedisCommand;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;

/** A Lua script from this package's resources. */
final class LuaScript {
  static final LuaScript MEASURE = new LuaScript("no-writes", "guard", "measure");
  static final LuaScript EXPIRY = new LuaScript("no-writes", "guard", "expiry");
  static final LuaScript FETCH = new LuaScript("no-writes", "guard", "fetch");
  static final LuaScript PUT = new LuaScript("", "guard", "put");
  static final LuaScript PUT_ONE = new LuaScript("", "put-one");
  static final LuaScript REMOVE = new LuaScript("allow-oom", "guard", "remove");
  static final LuaScript PUT_IF = new LuaScript("", "guard", "put-if");
  static final LuaScript REMOVE_IF = new LuaScript("allow-oom", "guard", "remove-if");
  static final LuaScript INCREMENT = new LuaScript("", "guard", "increment");
  static final LuaScript TOUCH = new LuaScript("allow-oom", "guard", "touch");
  static final LuaScript IMPORT = new LuaScript("", "guard", "import");
  static final LuaScript INSTALL = new LuaScript("allow-oom", "install");
  static final LuaScript ENROL = new LuaScript("allow-oom", "enrol");
  static final LuaScript REPLACE_RUN_ID = new LuaScript("allow-oom", "replace-run-id");
  static final LuaScript CHECKPOINT = new LuaScript("allow-oom", "checkpoint");
  static final LuaScript PUT_ENTRY = new LuaScript("", "entry-put");
  static final LuaScript PUT_METADATA_ENTRY = new LuaScript("allow-oom", "entry-put");
  static final LuaScript TOKEN = new LuaScript("allow-oom", "token");

  /** Lacks the no-writes flag, so that a server that rejects writes rejects it. */
  static final LuaScript PERMISSIONS = new LuaScript("allow-oom", "permissions");

  private final byte[] source;
  private final byte[] digest;

  /**
   * Concatenates {@code fileNames}. Because the script declares {@code flags}, a full or read-only
   * server rejects it before it starts, and not after some of its writes.
   */
  private LuaScript(String flags, String... fileNames) {
    source =
        Arrays.stream(fileNames)
            .map(fileName -> readResource(fileName + ".lua"))
            .collect(Collectors.joining("", "#!lua flags=" + flags + "\n", ""))
            .getBytes(UTF_8);
    try {
      digest =
          HexFormat.of()
              .formatHex(MessageDigest.getInstance("SHA-1").digest(source))
              .getBytes(UTF_8);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns the command that runs this script if the server has cached it. */
  RedisCommand createEvalSha(List<byte[]> keys, List<byte[]> arguments) {
    return RedisCommand.of(EVALSHA).add(digest).add(keys.size()).addAll(keys).addAll(arguments);
  }

  /** Returns the command that sends this script and runs it. */
  RedisCommand createEval(List<byte[]> keys, List<byte[]> arguments) {
    return RedisCommand.of(EVAL).add(source).add(keys.size()).addAll(keys).addAll(arguments);
  }

  static String readResource(String name) {
    try (InputStream in = requireNonNull(LuaScript.class.getResourceAsStream(name))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
