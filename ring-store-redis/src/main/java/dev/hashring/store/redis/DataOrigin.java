package dev.hashring.store.redis;

import dev.hashring.store.redis.transport.RedisCommand;
import java.util.Map;

/** Where a server's process got the data that it did not receive from clients. */
enum DataOrigin {
  /** It started empty. */
  NONE,
  /** It is a promoted replica. */
  REPLICATION,
  APPEND_ONLY_FILE,
  /** It loaded a snapshot, or INFO cannot rule that out. */
  SNAPSHOT;

  /** Returns the command whose reply {@link #of} needs. */
  static RedisCommand createInfoCommand() {
    return ServerInfo.createCommand("persistence", "stats", "commandstats", "replication");
  }

  /** Returns the replication offset at which the server was promoted, or -1 if it was not. */
  static long findPromotionOffset(ServerInfo info) {
    return Math.max(-1, info.getLong("second_repl_offset") - 1);
  }

  static DataOrigin of(ServerInfo info) {
    if (info.getLong("total_net_repl_input_bytes") > 0) {
      return REPLICATION;
    } else if (info.isSet("aof_enabled") && !mayHaveEnabledAofAfterStart(info)) {
      return APPEND_ONLY_FILE;
    }
    return info.getString("rdb_last_load_keys_loaded").equals("0") ? NONE : SNAPSHOT;
  }

  /**
   * A server that starts with the append-only file on loads nothing else. Turning it on later takes
   * both a CONFIG SET and a rewrite.
   */
  private static boolean mayHaveEnabledAofAfterStart(ServerInfo info) {
    Map<String, Long> callCounts = info.getCallCounts();
    boolean mayBeReconfigured =
        callCounts.isEmpty()
            || callCounts.containsKey("config|set")
            || callCounts.containsKey("config|resetstat");
    return mayBeReconfigured
        && (RedisPersistence.isRewritingAof(info)
            || info.getLong("aof_last_rewrite_time_sec") != -1);
  }
}
