package dev.hashring.core.cache;

import java.util.List;

/** A server of a cache without a prefix, which holds plain values. Thread-safe. */
final class RawServer extends CacheServer {
  RawServer(NodeSource source, CacheContext context) {
    super(source, context);
  }

  /** Reads two keys, because a Redis Cluster node rejects that. */
  @Override
  void checkServer() {
    node.getAll(List.of("ring-probe-1", "ring-probe-2"));
  }
}
