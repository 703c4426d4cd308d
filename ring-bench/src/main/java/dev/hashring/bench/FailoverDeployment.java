package dev.hashring.bench;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Three shards of three servers, and their client, as {@link FailoverSoak} uses them. */
interface FailoverDeployment extends AutoCloseable {
  int SHARD_COUNT = 3;
  int REPLICA_COUNT = 2;

  /** How long a server is unreachable before it counts as down. */
  Duration DOWN_AFTER = Duration.ofSeconds(1);

  /** Returns a shard's servers. */
  List<ProxiedServer> getServers(int shardIndex);

  /** Returns the primary that the Sentinels, or the shard's other servers, have elected. */
  ProxiedServer findPrimary(int shardIndex);

  /** Blocks the election's traffic between {@code minority} and all others; none if it is empty. */
  void isolateServers(List<ProxiedServer> minority);

  /** Waits until every shard has one primary and all of its replicas. */
  void waitUntilStable();

  /** Starts a migration, if this system has them, and returns once keys are migrating. */
  default CompletableFuture<?> startMigration(boolean drainsShard, int shardIndex) {
    return CompletableFuture.completedFuture(true);
  }

  /** Migrates the keys back, so that every shard has its share again. */
  default void revertMigration() {}

  /** Stores {@code value} unless {@code key} has one, and returns whether it did. */
  boolean putIfAbsent(String key, String value);

  long incrementCounter(String key);

  @Nullable String getValue(String key);

  void removeKey(String key);

  @Override
  void close();
}
