package dev.hashring.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.hashring.servers.LocalMemcached;
import dev.hashring.servers.LocalRedis;
import dev.hashring.servers.LocalServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.regex.Pattern;
import redis.clients.jedis.Jedis;

/** The servers that the cache suites run on. */
enum CacheServerType {
  REDIS("Redis", "\\*\\d+\r\n\\$"),
  MEMCACHED("memcached", "(?m)^(gets?|set|add|cas|delete|stats)\\b");

  /**
   * A server's own statistics.
   *
   * @param commands memcached counts each key of a multi-key get
   * @param bytes received and sent
   */
  record Usage(double commands, double bytes, double cpuSeconds) {}

  final String label;
  private final Pattern commandStart;

  CacheServerType(String label, String commandStart) {
    this.label = label;
    this.commandStart = Pattern.compile(commandStart);
  }

  LocalServer startServer() {
    return this == REDIS ? new LocalRedis() : new LocalMemcached("-m", "256");
  }

  /** Counts the commands in {@code requests}, which are bytes on the wire as Latin-1. */
  long countCommands(String requests) {
    return commandStart.matcher(requests).results().count();
  }

  Usage readUsage(LocalServer server) {
    if (server instanceof LocalRedis redis) {
      String info = redis.call(Jedis::info);
      return new Usage(
          sumFields(info, "total_commands_processed"),
          sumFields(info, "total_net_input_bytes|total_net_output_bytes"),
          sumFields(info, "used_cpu_sys|used_cpu_user"));
    }
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
      socket.getOutputStream().write("stats\r\nquit\r\n".getBytes(ISO_8859_1));
      String stats = new String(socket.getInputStream().readAllBytes(), ISO_8859_1);
      return new Usage(
          sumFields(stats, "cmd_get|cmd_set"),
          sumFields(stats, "bytes_read|bytes_written"),
          sumFields(stats, "rusage_user|rusage_system"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static double sumFields(String statistics, String nameRegex) {
    return Pattern.compile("\\b(?:" + nameRegex + ")[: ]([\\d.]+)")
        .matcher(statistics)
        .results()
        .mapToDouble(match -> Double.parseDouble(match.group(1)))
        .sum();
  }
}
