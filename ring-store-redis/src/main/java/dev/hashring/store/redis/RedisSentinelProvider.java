package dev.hashring.store.redis;

import com.google.auto.service.AutoService;
import dev.hashring.api.Node;
import dev.hashring.api.NodeProvider;
import dev.hashring.api.Options;

/** Opens {@code redis-sentinel://[user@]host[:port],...[/database]#name}. */
@AutoService(NodeProvider.class)
public final class RedisSentinelProvider implements NodeProvider {
  @Override
  public String scheme() {
    return "redis-sentinel";
  }

  @Override
  public Node open(String name, String address, Options settings) {
    return new RedisNode(name, new RedisSettings(address, settings));
  }
}
