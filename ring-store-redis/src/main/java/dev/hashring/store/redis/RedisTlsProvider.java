package dev.hashring.store.redis;

import com.google.auto.service.AutoService;
import dev.hashring.api.Node;
import dev.hashring.api.NodeProvider;
import dev.hashring.api.Options;

/** Opens {@code rediss://[user@]host[:port][/database]}. */
@AutoService(NodeProvider.class)
public final class RedisTlsProvider implements NodeProvider {
  @Override
  public String scheme() {
    return "rediss";
  }

  @Override
  public Node open(String name, String address, Options settings) {
    return new RedisNode(name, new RedisSettings(address, settings));
  }
}
