package dev.hashring.store.redis.transport;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a {@link RedisTransport} finds its primary, and waits for the primary's replicas.
 *
 * @param sentinels the Sentinels to query first; they list any others
 * @param primaryName the name under which they monitor the primary
 * @param password the Sentinels' own password, or null to send them no AUTH
 * @param minReplicas the minimum number of replicas that must acknowledge a replicated call
 * @param barrierChannel the channel to which each replicated pipeline publishes an empty message
 */
public record SentinelSettings(
    List<ServerAddress> sentinels,
    String primaryName,
    @Nullable String password,
    int minReplicas,
    String barrierChannel) {
  /** Returns the primary's name, and never the password. */
  @Override
  public String toString() {
    return primaryName;
  }
}
