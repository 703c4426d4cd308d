package dev.hashring.store.redis;

import static redis.clients.jedis.Protocol.Command.GET;

import dev.hashring.api.TransferNode.Status;
import dev.hashring.store.redis.transport.RedisCommand;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Reads the counters that a reshard monitors. Writes are counted by command, including those within
 * scripts, because every snapshot resets INFO's count of changes. Thread-safe.
 */
final class WriteStatsReader {
  private static final Set<String> RESHARD_COMMANDS = Set.of("msetnx", "restore", "unlink");

  private final RedisServerClient client;
  private final RedisKeyCodec keyCodec;
  private final ServerInspector inspector;
  private final int database;
  private final CommandClassifier classifier;

  WriteStatsReader(
      RedisServerClient client, RedisKeyCodec keyCodec, ServerInspector inspector, int database) {
    this.client = client;
    this.keyCodec = keyCodec;
    this.inspector = inspector;
    this.database = database;
    classifier = new CommandClassifier(client);
  }

  Status readStatus() {
    List<?> replies =
        client.readAll(
            List.of(
                ServerInfo.createCommand("server", "memory", "stats", "keyspace", "commandstats"),
                RedisCommand.of(GET).add(keyCodec.checkpointKey)));
    ServerInfo info = ServerInfo.parse(replies.get(0));
    String checkpoint = RedisReplies.asString(replies.get(1));
    long writeCount = 0;
    long clientWriteCount = 0;
    for (Map.Entry<String, Long> calls : info.getCallCounts().entrySet()) {
      long count = classifier.isWrite(calls.getKey()) ? calls.getValue() : 0;
      writeCount += count;
      clientWriteCount += RESHARD_COMMANDS.contains(calls.getKey()) ? 0 : count;
    }
    int checkpointKeyCount = checkpoint.isEmpty() ? 0 : 1;
    long keyCount = info.getKeyspaceCount(database, "keys");
    // A hash expires with its last field. Redis and Valkey have different names for that count.
    long expiringKeyCount =
        info.getKeyspaceCount(database, "expires")
            + info.getKeyspaceCount(database, "subexpiry")
            + info.getKeyspaceCount(database, "keys_with_volatile_items");
    return new Status(
        info.getString("run_id"),
        inspector.parseUsage(info, checkpointKeyCount),
        !info.getString("maxmemory_policy").equals("noeviction"),
        keyCount - expiringKeyCount - checkpointKeyCount,
        writeCount,
        clientWriteCount,
        checkpoint,
        info.getLong("evicted_keys"),
        info.getTotalKeyCount() - keyCount);
  }
}
