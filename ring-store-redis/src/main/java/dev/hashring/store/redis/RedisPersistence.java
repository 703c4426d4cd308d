package dev.hashring.store.redis;

import static redis.clients.jedis.Protocol.Command.BGSAVE;
import static redis.clients.jedis.Protocol.Command.CONFIG;

import dev.hashring.store.redis.transport.RedisCommand;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** Determines how a server persists its data, and waits until it has. Thread-safe. */
final class RedisPersistence {
  private static final long AOF_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long FORK_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private final RedisServerClient client;

  /** Whether the append-only file was complete when INFO last showed it to be on. */
  private volatile boolean isAofComplete;

  RedisPersistence(RedisServerClient client) {
    this.client = client;
  }

  static boolean isRewritingAof(ServerInfo info) {
    return info.isSet("aof_rewrite_in_progress") || info.isSet("aof_rewrite_scheduled");
  }

  /** Rejects a server that is known to persist by snapshots alone. */
  void checkDurability() {
    isAofComplete = false;
    if (isSnapshotOnly()) {
      throw client.errors.createSnapshotOnlyException();
    }
  }

  /** Returns whether the server is known to take snapshots, and to keep no append-only file. */
  boolean isSnapshotOnly() {
    return !client.readInfo("persistence").isSet("aof_enabled") && hasSavePoints().orElse(false);
  }

  /** As {@link #flushAof(Supplier)}, on whichever process answers. */
  void flushAof() {
    flushAof(() -> client.readInfo("persistence"));
  }

  /**
   * Waits until every acknowledged write has reached the append-only file, if that is on.
   *
   * <p>A server usually writes to the file before it replies. Under {@code appendfsync everysec} it
   * postpones that for up to two seconds while an fsync is in progress, and a file that was just
   * turned on does not count until its first rewrite has finished.
   *
   * @param infoReader reads the persistence section of INFO
   */
  void flushAof(Supplier<ServerInfo> infoReader) {
    long baseSize = -1;
    long flushedSize = 0;
    while (true) {
      ServerInfo info = infoReader.get();
      if (!info.isSet("aof_enabled")) {
        isAofComplete = false;
        return;
      }
      boolean isComplete = isAofComplete || !isRewritingAof(info);
      if (info.getString(isComplete ? "aof_last_write_status" : "aof_last_bgrewrite_status")
          .equals("err")) {
        throw client.errors.createException(
            "cannot write its append-only file; its log has the cause");
      }
      long size = info.getLong("aof_current_size");
      long bufferedBytes = info.getLong("aof_buffer_length");
      if (!isComplete || info.getLong("aof_base_size") != baseSize) {
        baseSize = isComplete ? info.getLong("aof_base_size") : -1; // A rewrite resets the sizes.
        flushedSize = size + bufferedBytes;
      }
      if (isComplete && (bufferedBytes == 0 || size >= flushedSize)) {
        isAofComplete = true;
        return;
      }
      LockSupport.parkNanos(isComplete ? AOF_POLL_NANOS : FORK_POLL_NANOS);
    }
  }

  /**
   * Waits until a restart would keep all present keys. A server that has never had a snapshot, and
   * is configured to take none, is left without one.
   *
   * @return false if the server may persist by snapshots, and forbids BGSAVE
   */
  boolean save() {
    ServerInfo info = client.readInfo("persistence");
    if (info.isSet("aof_enabled")) {
      flushAof();
      return true;
    }
    boolean hasSnapshot = info.getLong("rdb_saves") + info.getLong("rdb_last_load_keys_loaded") > 0;
    return (!hasSnapshot && !hasSavePoints().orElse(true)) || takeSnapshot();
  }

  /** A snapshot that is already in progress lacks the latest writes, so it does not count. */
  private boolean takeSnapshot() {
    ServerInfo before;
    boolean started;
    do {
      before = awaitNoFork();
      started = client.readIfAllowed(RedisCommand.of(BGSAVE)).isPresent();
      // BGSAVE is also rejected if another snapshot or rewrite has started in between.
    } while (!started
        && client.readInfo("stats").getLong("total_forks") != before.getLong("total_forks"));
    if (awaitNoFork().getString("rdb_last_bgsave_status").equals("err")) {
      throw client.errors.createException("could not save a snapshot; its log has the cause");
    }
    return started;
  }

  private ServerInfo awaitNoFork() {
    while (true) {
      ServerInfo info = client.readInfo("persistence", "stats");
      if (!info.isSet("rdb_bgsave_in_progress")
          && !info.isSet("aof_rewrite_in_progress")
          && !info.isSet("module_fork_in_progress")) {
        return info;
      }
      LockSupport.parkNanos(FORK_POLL_NANOS);
    }
  }

  /** Returns whether the server takes snapshots automatically, or empty if CONFIG is forbidden. */
  private Optional<Boolean> hasSavePoints() {
    return client
        .readIfAllowed(RedisCommand.of(CONFIG).add("GET").add("save"))
        .map(RedisReplies::asList)
        .filter(setting -> setting.size() == 2)
        .map(setting -> !RedisReplies.asString(setting.get(1)).isEmpty());
  }
}
