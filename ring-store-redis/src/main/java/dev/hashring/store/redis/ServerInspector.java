package dev.hashring.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static redis.clients.jedis.Protocol.Command.EXISTS;

import dev.hashring.api.FencedNode.Usage;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.StoreException;
import dev.hashring.store.redis.transport.RedisCommand;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads a server's identity and memory usage, and checks that it meets a store's requirements. */
final class ServerInspector {
  private static final int MIN_MAJOR_VERSION = 7;
  private static final int TOKEN_TTL_MILLIS = 10_000;

  /** Half of the lowest value that a server's request size limits can be set to. */
  static final int ALWAYS_ACCEPTED_BYTES = 512 << 10;

  static final int MAX_VALUE_BYTES = 512 << 20;

  /** A key's entries in the keyspace, expiry and imported-key tables, during a rehash. */
  private static final int KEY_OVERHEAD_BYTES = 200;

  /** Every command that a node sends, or runs in a script, with arguments for an ACL check. */
  private static final List<String> COMMANDS =
      List.of(
          "del KEY",
          "eval x 1 KEY",
          "evalsha x 1 KEY",
          "exists KEY",
          "get KEY",
          "incrby KEY 1",
          "info",
          "mget KEY",
          "mset KEY x",
          "pexpire KEY 1",
          "pexpiretime KEY",
          "sadd KEY x",
          "scan 0",
          "set KEY x",
          "smismember KEY x",
          "strlen KEY",
          "type KEY",
          "unlink KEY");

  /** The ACL rules that allow every command that a node needs. */
  static final String STORE_ACL_RULES = formatAclRules(COMMANDS);

  private final RedisServerClient client;
  private final RedisKeyCodec keyCodec;
  private final int database;

  ServerInspector(RedisServerClient client, RedisKeyCodec keyCodec, int database) {
    this.client = client;
    this.keyCodec = keyCodec;
    this.database = database;
  }

  static String formatAclRules(List<String> commands) {
    return Stream.concat(commands.stream(), Stream.of("select"))
        .map(command -> "+" + command.split(" ", 2)[0])
        .sorted()
        .collect(Collectors.joining(" "));
  }

  void checkServer() {
    checkStandalone();
    requireNoEviction(client.readInfo("memory", "stats"));
    checkCommands(COMMANDS, STORE_ACL_RULES);
  }

  /**
   * No check of free memory can prevent eviction: a server counts its clients' buffers against
   * {@code maxmemory}, and evicts before it runs a command.
   */
  void requireNoEviction(ServerInfo info) {
    String policy = info.getString("maxmemory_policy");
    if (!policy.equals("noeviction")) {
      long evictedKeyCount = info.getLong("evicted_keys");
      throw client.errors.createEvictionException(
          policy, evictedKeyCount == 0 ? "" : ", and has evicted " + evictedKeyCount + " keys");
    }
  }

  /** Requires a primary of a recent version, outside any cluster. */
  void checkStandalone() {
    ServerInfo info = client.readInfo();
    String version = info.getString("redis_version");
    if (!version.matches("\\d+\\..*")
        || Integer.parseInt(version.substring(0, version.indexOf('.'))) < MIN_MAJOR_VERSION) {
      throw client.errors.createException(
          "runs version " + version, "Upgrade it to " + MIN_MAJOR_VERSION + " or later");
    } else if (info.getString("role").equals("slave")) {
      throw client.errors.createReplicaException();
    } else if (info.isSet("cluster_enabled")) {
      throw client.errors.createException(
          "is part of a Redis Cluster, which does its own sharding",
          "Set its \"address\" to a standalone server");
    }
  }

  /** Requires that the server allows {@code commands}, in which KEY is a placeholder for a key. */
  void checkCommands(List<String> commands, String aclRules) {
    List<?> rejectedCommands =
        RedisReplies.asList(
            client.read(
                LuaScript.PERMISSIONS.createEval(
                    List.of(keyCodec.importedSetKey, keyCodec.encode("key")),
                    commands.stream().map(command -> command.getBytes(UTF_8)).toList())));
    if (!rejectedCommands.isEmpty()) {
      throw client.errors.createException(
          "would reject the commands "
              + rejectedCommands.stream().map(RedisReplies::asString).toList(),
          RemediationHint.of("Check that they are not renamed"),
          client.errors.createAclHint(aclRules));
    }
  }

  /** Sends a value of that size, since managed services often forbid reading limits by CONFIG. */
  void checkValueSize(long bytes) {
    if (bytes > MAX_VALUE_BYTES) {
      throw createValueTooLargeException(bytes, "Remove the values over 512 MB");
    } else if (bytes > ALWAYS_ACCEPTED_BYTES) {
      List<byte[]> value = List.of(new byte[(int) bytes]);
      checkRequestSize(
          bytes, () -> client.runScript(LuaScript.PERMISSIONS, false, List.of(), value));
    }
  }

  /** Runs {@code send}, which sends a value of size {@code bytes}, and reports a size rejection. */
  void checkRequestSize(long bytes, Runnable send) {
    try {
      send.run();
    } catch (StoreException e) {
      // The server replies with an error and disconnects, often before the whole value is sent.
      boolean disconnected =
          e instanceof NodeUnavailableException
              && !(e.getCause() instanceof SocketTimeoutException);
      if (bytes > ALWAYS_ACCEPTED_BYTES
          && (disconnected || RedisErrors.getErrorReply(e).contains("Protocol error"))) {
        throw createValueTooLargeException(
            bytes, "To allow it, raise its proto-max-bulk-len and client-query-buffer-limit");
      }
      throw e;
    }
  }

  private StoreException createValueTooLargeException(long bytes, String instruction) {
    return client.errors.createException(
        "cannot accept a value of " + bytes + " bytes", instruction);
  }

  /** A proxy may omit the run id from INFO. A token stored on the server then identifies it. */
  String readStorageId() {
    String processId = client.readInfo("server").getString("run_id");
    if (processId.isEmpty()) {
      List<byte[]> arguments =
          Stream.of(UUID.randomUUID(), TOKEN_TTL_MILLIS)
              .map(argument -> argument.toString().getBytes(UTF_8))
              .toList();
      processId =
          RedisReplies.asString(
              client.runScript(LuaScript.TOKEN, false, List.of(keyCodec.tokenKey), arguments));
    }
    return formatStorageId(processId);
  }

  String formatStorageId(String processId) {
    return processId + "/" + database + "/" + keyCodec.prefix;
  }

  Optional<String> findEnclosingStore() {
    List<String> shorterPrefixes =
        IntStream.range(0, keyCodec.prefix.length())
            .mapToObj(length -> keyCodec.prefix.substring(0, length))
            .toList();
    try {
      List<?> replies =
          client.readAll(
              shorterPrefixes.stream()
                  .map(prefix -> RedisCommand.of(EXISTS).add(RedisKeyCodec.createFenceKey(prefix)))
                  .toList());
      return IntStream.range(0, shorterPrefixes.size())
          .filter(i -> RedisReplies.asLong(replies.get(i)) > 0)
          .mapToObj(i -> describeStore(shorterPrefixes.get(i)))
          .findFirst();
    } catch (StoreException e) {
      if (RedisErrors.getErrorReply(e).startsWith("NOPERM")) {
        return Optional.empty(); // This user is confined to its own prefix.
      }
      throw e;
    }
  }

  static String describeStore(String prefix) {
    return prefix.isEmpty() ? "a store without a prefix" : "a store under \"" + prefix + "\"";
  }

  Usage readUsage() {
    List<?> replies =
        client.readAll(
            List.of(
                ServerInfo.createCommand("memory", "keyspace"),
                RedisCommand.of(EXISTS)
                    .addAll(
                        List.of(
                            keyCodec.fenceKey,
                            keyCodec.recordKey,
                            keyCodec.importedSetKey,
                            keyCodec.runIdKey,
                            keyCodec.acceptedRunIdKey))));
    return parseUsage(ServerInfo.parse(replies.get(0)), RedisReplies.asLong(replies.get(1)));
  }

  /** Parses the memory and keyspace sections of {@code info}. */
  Usage parseUsage(ServerInfo info, long metadataKeyCount) {
    long maxMemoryBytes = info.getLong("maxmemory");
    return new Usage(
        OptionalLong.of(Math.max(0, info.getKeyspaceCount(database, "keys") - metadataKeyCount)),
        OptionalLong.of(info.getLong("used_memory") - info.getLong("mem_not_counted_for_evict")),
        maxMemoryBytes == 0 ? OptionalLong.empty() : OptionalLong.of(maxMemoryBytes));
  }

  /** The key is stored twice: with its value, and in the imported-key set. */
  long estimateImportBytes(String key, long valueBytes) {
    return KEY_OVERHEAD_BYTES
        + 2 * estimateAllocation(keyCodec.encode(key).length)
        + estimateAllocation(valueBytes);
  }

  /**
   * A string has up to ten bytes of overhead, and jemalloc has four size classes per power of two,
   * at least 16 bytes apart.
   */
  private static long estimateAllocation(long stringBytes) {
    long bytes = stringBytes + 10;
    long step = Math.max(16, Long.highestOneBit(bytes) / 4);
    return (bytes + step - 1) / step * step;
  }
}
