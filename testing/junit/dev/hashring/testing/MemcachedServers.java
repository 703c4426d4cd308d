package dev.hashring.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.servers.LocalMemcached;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A JUnit extension that starts memcached servers on demand, and stops them after each test. */
public final class MemcachedServers implements AfterEachCallback {
  private final List<LocalMemcached> servers = new ArrayList<>();

  /** Starts a server. If memcached is not installed, skips the test, or fails it in CI. */
  public LocalMemcached start(String... options) {
    RedisServers.requireInstalled(LocalMemcached.PROGRAM);
    servers.add(new LocalMemcached(options));
    return servers.get(servers.size() - 1);
  }

  /** Sends {@code commands} on a new connection, bypassing Ring, and returns all replies. */
  public static String sendCommands(LocalMemcached server, String commands) {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
      socket.getOutputStream().write((commands + "\r\nquit\r\n").getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void afterEach(ExtensionContext context) {
    servers.forEach(LocalMemcached::close);
    servers.clear();
  }
}
