package dev.hashring.testing;

import static org.junit.jupiter.api.Assertions.assertNull;

import dev.hashring.servers.LocalRedis;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A JUnit extension that starts Redis servers on demand, and stops them after each test. */
public final class RedisServers implements AfterEachCallback {
  private static final Set<String> INSTALLED_PROGRAMS = ConcurrentHashMap.newKeySet();

  private final List<LocalRedis> servers = new ArrayList<>();

  /** Calls {@link #requireInstalled(String)} for the Redis server program. */
  public static void requireInstalled() {
    requireInstalled(LocalRedis.PROGRAM);
  }

  /** If {@code program} is not installed, skips the test with a notice, or fails it in CI. */
  public static void requireInstalled(String program) {
    try {
      if (!INSTALLED_PROGRAMS.contains(program)) {
        new ProcessBuilder(program, "--version").start().onExit().join();
        INSTALLED_PROGRAMS.add(program);
      }
    } catch (IOException e) {
      String notice = program + " is not installed";
      assertNull(System.getenv("CI"), notice);
      System.err.println("SKIPPING a test: " + notice);
      Assumptions.abort(notice);
    }
  }

  public LocalRedis start(String... options) {
    requireInstalled();
    servers.add(new LocalRedis(options));
    return servers.get(servers.size() - 1);
  }

  /** Starts a server that writes to its append-only file (AOF) before it acknowledges a write. */
  public LocalRedis startWithAof() {
    return start("--appendonly", "yes", "--appendfsync", "no");
  }

  /** Starts a server with Redis's default persistence: snapshots and no AOF. */
  public LocalRedis startWithSnapshots(String... options) {
    return start(
        Stream.concat(Stream.of("--save", "3600 1 300 100 60 10000"), Stream.of(options))
            .toArray(String[]::new));
  }

  public List<LocalRedis> start(int serverCount) {
    return Stream.generate(this::start).limit(serverCount).toList();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    servers.forEach(LocalRedis::close);
    servers.clear();
  }
}
