package dev.hashring.store.redis.transport;

import org.jspecify.annotations.Nullable;

/**
 * The address, credentials and limits of a {@link RedisTransport}.
 *
 * @param host the server's host; unused if Sentinels name the server, as is {@code port}
 * @param user the ACL user, or null for the default user
 * @param password the password, or null to send no AUTH
 * @param timeoutMillis how long the server may make no progress on a small call
 * @param poolSize the maximum number of connections in use
 */
public record TransportSettings(
    String host,
    int port,
    boolean tls,
    int database,
    @Nullable String user,
    @Nullable String password,
    int timeoutMillis,
    int poolSize) {
  /** Returns {@code host:port}, and never the password. */
  @Override
  public String toString() {
    return host + ":" + port;
  }
}
