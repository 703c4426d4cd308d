import org.jspecify.annotations.NullMarked;

/**
 * Provides the stores for addresses of the schemes {@code redis} and {@code rediss}, and their
 * {@code -sentinel} forms.
 */
@NullMarked
module dev.hashring.store.redis {
  requires dev.hashring.api;
  requires org.apache.commons.pool2;
  requires redis.clients.jedis;
  requires static com.google.auto.service;

  // Jedis is an automatic module, so nothing else would bring in the modules that it needs.
  requires com.google.gson;
  requires org.json;
  requires org.slf4j;

  provides dev.hashring.api.NodeProvider with
      dev.hashring.store.redis.RedisProvider,
      dev.hashring.store.redis.RedisTlsProvider,
      dev.hashring.store.redis.RedisSentinelProvider,
      dev.hashring.store.redis.RedisSentinelTlsProvider;
}
