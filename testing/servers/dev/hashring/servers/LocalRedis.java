package dev.hashring.servers;

import static java.util.Objects.requireNonNullElse;

import java.util.function.Function;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;

/**
 * A temporary Redis server for examples, tests and benchmarks. The environment variable {@code
 * REDIS_SERVER} overrides the default program, {@code redis-server}.
 */
public final class LocalRedis extends LocalServer {
  public static final String PROGRAM =
      requireNonNullElse(System.getenv("REDIS_SERVER"), "redis-server");

  /** Starts a server with additional command-line {@code options}, and waits until it is ready. */
  public LocalRedis(String... options) {
    super(
        "redis",
        "Ready to accept connections",
        (port, directory) ->
            Stream.concat(
                    Stream.of(
                        PROGRAM, "--bind", HOST, "--port", port, "--save", "", "--dir", directory),
                    Stream.of(options))
                .map(Object::toString)
                .toList());
  }

  /** Returns a numeric field of INFO. */
  public long readInfoField(String field) {
    return Long.parseLong(call(Jedis::info).replaceFirst("(?s).*\n" + field + ":(\\d+).*", "$1"));
  }

  /** Applies {@code action} to a new connection to the server, bypassing Ring. */
  public <R> R call(Function<Jedis, R> action) {
    try (Jedis jedis = new Jedis(HOST, port(), 60_000)) {
      return action.apply(jedis);
    }
  }
}
