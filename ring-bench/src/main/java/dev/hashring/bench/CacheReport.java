package dev.hashring.bench;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Prints the tables of the suite {@code cache}. Each takes at most about two minutes. */
public final class CacheReport {
  /** The value of every key. */
  static final byte[] VALUE = new byte[100];

  static final List<String> KEYS = BenchmarkKeys.createSequential("user:", 10_000);

  private CacheReport() {}

  /** Takes the suite name, and the names of the tables to print; by default all. */
  public static void main(String[] args) {
    BenchmarkReports.disableLogging();
    Map<String, Runnable> tables = new LinkedHashMap<>();
    tables.put("redis", CacheThroughputReport::reportRedis);
    tables.put("memcached", CacheThroughputReport::reportMemcached);
    tables.put("fan-out", FanOutReport::reportFanOut);
    tables.put("round-trips", CacheTrafficReport::reportRoundTrips);
    tables.put("resize", CacheLoadReport::reportResizing);
    tables.put("stampede", CacheLoadReport::reportStampede);
    tables.put("clear", CacheThroughputReport::reportClear);
    tables.put("restart", CacheOutageReport::reportRestart);
    tables.put("hung", CacheOutageReport::reportHungServer);
    tables.put("memory", CacheOutageReport::reportMemory);
    tables.put("idle", CacheTrafficReport::reportIdleCommands);
    tables.put("background", CacheTrafficReport::reportBackgroundLoad);
    List<String> names = List.of(args).subList(1, args.length);
    if (!tables.keySet().containsAll(names)) {
      System.err.println("unknown table in " + names + "; expected any of " + tables.keySet());
      System.exit(2);
    }
    tables.forEach(
        (name, table) -> {
          if (names.isEmpty() || names.contains(name)) {
            table.run();
            System.out.println();
          }
        });
  }
}
