package dev.hashring.examples;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.Member;
import dev.hashring.core.Changes;
import dev.hashring.core.LiveRing;
import dev.hashring.core.config.RingConfig;
import dev.hashring.servers.LocalRedis;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.util.JedisURIHelper;

/**
 * Adds items to a shopping cart, a Redis set, with plain Jedis while its server hangs and recovers.
 * No call fails, but the fallback node starts with an empty cart and the owner recovers with a
 * stale one: routing redirects calls and does not migrate data.
 */
public final class Failover {
  private static final Duration TIMEOUT = Duration.ofMillis(250);
  private static final String KEY = "cart:ada";

  private Failover() {}

  public static void main(String[] args) throws InterruptedException {
    try (LocalRedis a = new LocalRedis();
        LocalRedis b = new LocalRedis();
        LocalRedis c = new LocalRedis()) {
      List<LocalRedis> servers = List.of(a, b, c);
      RingConfig config = RingConfig.parse("{" + LocalRedis.formatNodes(servers) + "}");
      LocalRedis owner = servers.get(config.members().indexOf(config.ring().locate(KEY)));

      try (LiveRing<RedisClient> live = LiveRing.of(config.ring(), Failover::createClient)) {
        BlockingQueue<Changes> changes = new LinkedBlockingQueue<>();
        live.onChange((before, after) -> changes.add(Changes.between(before, after)));
        live.checkHealth(RedisClient::ping, Duration.ofMillis(100), TIMEOUT);

        System.out.println("all servers are up: " + addToCart(live, "apples"));
        owner.pause();
        System.out.println("the owner hangs: " + addToCart(live, "bread"));
        System.out.println(changes.take() + ": " + addToCart(live, "cheese"));
        owner.resume();
        System.out.println(changes.take() + ": " + addToCart(live, "dates"));
      }
    }
  }

  private static RedisClient createClient(Member member) {
    return RedisClient.builder()
        .hostAndPort(JedisURIHelper.getHostAndPort(URI.create(requireNonNull(member.address()))))
        .clientConfig(
            DefaultJedisClientConfig.builder().timeoutMillis((int) TIMEOUT.toMillis()).build())
        .build();
  }

  /** Adds {@code item} and returns the whole cart. */
  private static Set<String> addToCart(LiveRing<RedisClient> live, String item) {
    callWithFallback(live, KEY, redis -> redis.sadd(KEY, item));
    return callWithFallback(live, KEY, redis -> new TreeSet<>(redis.smembers(KEY)));
  }

  /**
   * Runs {@code operation} on the server of {@code key}, and retries once on a fallback node.
   * {@code operation} must be idempotent.
   */
  private static <R> R callWithFallback(
      LiveRing<RedisClient> live, String key, Function<RedisClient, R> operation) {
    RedisClient primary = live.locate(key);
    try {
      R result = operation.apply(primary);
      live.reportSuccess(primary);
      return result;
    } catch (JedisConnectionException e) {
      live.reportFailure(primary, e);
      return operation.apply(live.locate(key, other -> !other.equals(primary)));
    }
  }
}
