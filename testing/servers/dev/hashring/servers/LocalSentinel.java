package dev.hashring.servers;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;

/** A temporary Redis Sentinel, which runs {@link LocalRedis#PROGRAM}. */
public final class LocalSentinel extends LocalServer {
  /** Starts a Sentinel with additional command-line {@code options}. It monitors nothing yet. */
  public LocalSentinel(String... options) {
    super(
        "redis-sentinel",
        "Sentinel ID is",
        (port, directory) -> buildCommand(port, directory, options));
  }

  /** Applies {@code action} to a new connection to the Sentinel. */
  public <R> R call(Function<Jedis, R> action) {
    try (Jedis jedis = new Jedis(HOST, port(), 60_000)) {
      return action.apply(jedis);
    }
  }

  /** Runs {@code SENTINEL} with {@code arguments}. */
  public void runCommand(Object... arguments) {
    String[] strings = Stream.of(arguments).map(Object::toString).toArray(String[]::new);
    var unused = call(jedis -> jedis.sendCommand(Protocol.Command.SENTINEL, strings));
  }

  /** A Sentinel needs a configuration file, in which it keeps its state across restarts. */
  private static List<String> buildCommand(int port, Path directory, String... options) {
    Path file = directory.resolve("sentinel.conf");
    try {
      Files.writeString(file, "", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Stream.concat(
            Stream.of(
                LocalRedis.PROGRAM,
                file,
                "--sentinel",
                "--bind",
                HOST,
                "--port",
                port,
                "--dir",
                directory),
            Stream.of(options))
        .map(Object::toString)
        .toList();
  }
}
