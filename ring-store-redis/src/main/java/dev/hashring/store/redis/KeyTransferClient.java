package dev.hashring.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static redis.clients.jedis.Protocol.Command.DUMP;
import static redis.clients.jedis.Protocol.Command.MEMORY;
import static redis.clients.jedis.Protocol.Command.PEXPIRETIME;
import static redis.clients.jedis.Protocol.Command.RESTORE;
import static redis.clients.jedis.Protocol.Command.TYPE;

import dev.hashring.api.RemediationHint;
import dev.hashring.api.StoreException;
import dev.hashring.api.TransferNode.Dump;
import dev.hashring.api.TransferNode.Entry;
import dev.hashring.store.redis.transport.RedisCommand;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;

/**
 * Transfers keys of any type with DUMP and RESTORE. Unlike MIGRATE, these need no route, password
 * or certificate between the servers, and preserve an expiry time to the millisecond.
 */
final class KeyTransferClient {
  /** Every command that a reshard sends, or runs in a script, with arguments for an ACL check. */
  private static final List<String> COMMANDS =
      List.of(
          "dump KEY",
          "eval x 1 KEY",
          "evalsha x 1 KEY",
          "exists KEY",
          "get KEY",
          "info",
          "memory usage KEY",
          "msetnx KEY x",
          "pexpiretime KEY",
          "restore KEY 0 x",
          "scan 0",
          "type KEY",
          "unlink KEY");

  /** A reshard uses these if they are allowed; managed services forbid them. */
  private static final List<String> OPTIONAL_COMMANDS =
      List.of("bgsave", "command|info", "config|get");

  private static final String ACL_RULES =
      ServerInspector.formatAclRules(
          Stream.concat(COMMANDS.stream(), OPTIONAL_COMMANDS.stream()).toList());

  /** The reply of PEXPIRETIME for a key that does not exist. */
  private static final long NO_SUCH_KEY = -2;

  /** With this expiry time, RESTORE parses the whole payload and then discards it. */
  private static final long PAST_DEADLINE = 1;

  private final RedisServerClient client;
  private final RedisKeyCodec keyCodec;
  private final ServerInspector inspector;
  private final RedisPersistence persistence;

  KeyTransferClient(
      RedisServerClient client,
      RedisKeyCodec keyCodec,
      ServerInspector inspector,
      RedisPersistence persistence) {
    this.client = client;
    this.keyCodec = keyCodec;
    this.inspector = inspector;
    this.persistence = persistence;
  }

  void checkServer() {
    try {
      inspector.checkStandalone();
      inspector.checkCommands(COMMANDS, ACL_RULES);
      if (persistence.isSnapshotOnly()) {
        inspector.checkCommands(List.of("bgsave"), ACL_RULES);
      }
    } catch (StoreException e) {
      // The default hint for a user who may not run these checks allows only a store's commands.
      throw RedisErrors.isAclDenial(RedisErrors.getErrorReply(e))
          ? e.withHints(client.errors.createAclHint(ACL_RULES))
          : e;
    }
    inspector
        .findEnclosingStore()
        .ifPresent(
            store -> {
              throw createStoreConflictException(store);
            });
  }

  Stream<byte[]> scanKeys() {
    return KeyScanSpliterator.scanKeys(client, keyCodec.createPrefixPattern(""))
        .filter(this::isUserKey)
        .map(keyCodec::stripPrefix);
  }

  /** Measures every element, since a sample can miss a single very large one. */
  List<Entry> measureKeys(List<byte[]> keys) {
    List<RedisCommand> commands = new ArrayList<>();
    for (byte[] key : keys) {
      byte[] storedKey = keyCodec.addPrefix(key);
      commands.add(RedisCommand.of(TYPE).add(storedKey));
      commands.add(RedisCommand.of(MEMORY).add("USAGE").add(storedKey).add("SAMPLES").add(0));
    }
    List<?> replies = client.readAll(commands);
    List<Entry> entries = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      if (replies.get(2 * i + 1) instanceof Long bytes) {
        entries.add(
            new Entry(keys.get(i), RedisReplies.asString(replies.get(2 * i)).intern(), bytes));
      }
    }
    return entries;
  }

  List<Dump> dumpKeys(List<Entry> entries) {
    List<RedisCommand> commands = new ArrayList<>();
    for (Entry entry : entries) {
      byte[] storedKey = keyCodec.addPrefix(entry.key());
      commands.add(RedisCommand.of(DUMP).add(storedKey).expectReplyBytes(entry.bytes()));
      commands.add(RedisCommand.of(PEXPIRETIME).add(storedKey));
    }
    List<?> replies = client.readAll(commands);
    List<Dump> dumps = new ArrayList<>();
    for (int i = 0; i < entries.size(); i++) {
      long deadline = RedisReplies.asLong(replies.get(2 * i + 1));
      if (replies.get(2 * i) instanceof byte[] payload && deadline != NO_SUCH_KEY) {
        dumps.add(new Dump(entries.get(i), payload, Math.max(0, deadline)));
      }
    }
    return dumps;
  }

  void checkRestore(Dump dump) {
    try {
      inspector.checkRequestSize(
          dump.payload().length,
          () -> client.read(createRestore(keyCodec.trialKey, PAST_DEADLINE, dump)));
    } catch (StoreException e) {
      String reply = RedisErrors.getErrorReply(e);
      if (reply.contains("payload version") || reply.contains("Bad data format")) {
        throw client.errors.createException(
            "cannot parse the DUMP payload",
            "Run the same server software there, in the same or a later version and with the same modules");
      }
      throw e;
    }
  }

  void restoreKeys(List<Dump> dumps) {
    if (!dumps.isEmpty()) {
      client.writeAll(
          dumps.stream()
              .map(
                  dump ->
                      createRestore(keyCodec.addPrefix(dump.entry().key()), dump.deadline(), dump)
                          .add("REPLACE"))
              .toList());
    }
  }

  /**
   * Deletes {@code keys} and sets the checkpoint to {@code next}, if it equals {@code expected}.
   *
   * @return the number of deleted keys, or empty if the checkpoint differs
   */
  OptionalInt updateIfCheckpointMatches(String expected, String next, List<byte[]> keys) {
    List<byte[]> storedKeys = new ArrayList<>(List.of(keyCodec.checkpointKey));
    keys.forEach(key -> storedKeys.add(keyCodec.addPrefix(key)));
    List<byte[]> checkpoints = List.of(expected.getBytes(UTF_8), next.getBytes(UTF_8));
    long deletedCount =
        RedisReplies.asLong(client.runScript(LuaScript.CHECKPOINT, true, storedKeys, checkpoints));
    return deletedCount < 0 ? OptionalInt.empty() : OptionalInt.of((int) deletedCount);
  }

  /** The timeout scales with the value's size in memory, however small its payload is. */
  private static RedisCommand createRestore(byte[] storedKey, long deadline, Dump dump) {
    return RedisCommand.of(RESTORE)
        .add(storedKey)
        .add(deadline)
        .add(dump.payload())
        .add("ABSTTL")
        .expectReplyBytes(dump.entry().bytes());
  }

  private boolean isUserKey(byte[] storedKey) {
    if (RedisKeyCodec.isFenceKey(storedKey)) {
      throw createStoreConflictException(
          ServerInspector.describeStore(RedisKeyCodec.extractPrefix(storedKey)));
    }
    return !Arrays.equals(storedKey, keyCodec.checkpointKey)
        && !Arrays.equals(storedKey, keyCodec.tokenKey);
  }

  private StoreException createStoreConflictException(String store) {
    return client.errors.createException(
        "belongs to " + store + ", which is migrated online instead of resharded",
        RemediationHint.of("If that is the wrong server, correct its \"address\""),
        RemediationHint.of("Otherwise rebalance the store", RemediationHint.Action.REBALANCE));
  }
}
