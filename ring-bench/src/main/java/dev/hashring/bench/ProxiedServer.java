package dev.hashring.bench;

import dev.hashring.servers.LocalRedis;
import dev.hashring.servers.LocalSentinelGroup;
import java.time.Duration;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A Redis server that clients, replicas and Sentinels all reach through a proxy. */
final class ProxiedServer implements AutoCloseable {
  /** Matches the signature of a replica's connection to its primary. */
  static final Predicate<String> REPLICATION = signature -> signature.contains("listening-port");

  final PartitionProxy proxy = new PartitionProxy();
  final LocalRedis redis;

  /** {@code optionsFactory} returns more command-line options, given the proxy's port. */
  ProxiedServer(IntFunction<Stream<?>> optionsFactory) {
    redis =
        LocalSentinelGroup.startServer(
            Stream.concat(
                    Stream.of("--replica-announce-port", getPort()),
                    optionsFactory.apply(getPort()))
                .map(Object::toString)
                .toArray(String[]::new));
    proxy.setTargetPort(redis.port());
  }

  /** Returns the port that other processes know this server by. */
  int getPort() {
    return proxy.getPort();
  }

  /** Returns whether {@code signature} is that of this server's connection to its primary. */
  boolean isOwnReplicationLink(String signature) {
    return REPLICATION.test(signature) && signature.contains("\r\n" + getPort() + "\r\n");
  }

  void setReplicationLag(Duration lag) {
    proxy.delayConnections(REPLICATION, lag);
  }

  @Override
  public void close() {
    proxy.close();
    redis.close();
  }
}
