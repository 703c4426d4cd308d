package dev.hashring.store.redis;

import static redis.clients.jedis.Protocol.Command.COMMAND;

import dev.hashring.store.redis.transport.RedisCommand;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Determines whether a command is a write. A module's commands may be in no ACL category, so it
 * uses each command's flags. Thread-safe.
 */
final class CommandClassifier {
  /**
   * The commands without the write flag in Redis 7.0 and 8.8 and in Valkey 9.1. A container command
   * such as {@code config} stands for all of its subcommands.
   */
  static final Set<String> KNOWN_NON_WRITES =
      Set.of(LuaScript.readResource("non-write-commands.txt").split("\\s+"));

  private static final int FLAGS_INDEX = 2;

  private final RedisServerClient client;
  private final Map<String, Boolean> isWriteByName = new ConcurrentHashMap<>();

  CommandClassifier(RedisServerClient client) {
    this.client = client;
  }

  /** Where COMMAND is forbidden, every command that is not known counts as a write. */
  boolean isWrite(String name) {
    return isWriteByName.computeIfAbsent(name.toLowerCase(Locale.ROOT), this::queryIsWrite);
  }

  private boolean queryIsWrite(String name) {
    return !KNOWN_NON_WRITES.contains(name)
        && !KNOWN_NON_WRITES.contains(name.split("\\|", 2)[0])
        && client
            .readIfAllowed(RedisCommand.of(COMMAND).add("INFO").add(name))
            .map(descriptions -> (List<?>) RedisReplies.asList(descriptions).get(0))
            .map(description -> RedisReplies.asList(description.get(FLAGS_INDEX)))
            .map(flags -> flags.stream().map(RedisReplies::asString).anyMatch("write"::equals))
            .orElse(true);
  }
}
