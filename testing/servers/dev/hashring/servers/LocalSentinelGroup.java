package dev.hashring.servers;

import static dev.hashring.servers.LocalServer.HOST;
import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisDataException;

/** Temporary Sentinels, and the shards that they monitor, each a primary with its replicas. */
public final class LocalSentinelGroup implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(90);

  private final List<LocalSentinel> sentinels;
  private final Map<String, List<LocalRedis>> serversByShard = new HashMap<>();

  /** Starts Sentinels that discover replicas and each other faster than Redis's defaults allow. */
  public LocalSentinelGroup(int sentinelCount) {
    sentinels = Stream.generate(LocalSentinel::new).limit(sentinelCount).toList();
    setTimers(Duration.ofMillis(500), Duration.ofMillis(100));
  }

  /** Sets how often the Sentinels send INFO and hello messages. Redis's defaults are 10 and 2 s. */
  public void setTimers(Duration infoPeriod, Duration helloPeriod) {
    for (LocalSentinel sentinel : sentinels) {
      sentinel.runCommand(
          "DEBUG", "INFO-PERIOD", infoPeriod.toMillis(), "PUBLISH-PERIOD", helloPeriod.toMillis());
    }
  }

  /** Starts a server that can be a primary or a replica, and has an append-only file. */
  public static LocalRedis startServer(String... options) {
    return new LocalRedis(
        Stream.concat(
                Stream.of(
                    "--appendonly",
                    "yes",
                    "--appendfsync",
                    "no",
                    "--repl-diskless-sync-delay",
                    "0"),
                Stream.of(options))
            .toArray(String[]::new));
  }

  /** Starts and monitors shards, and waits until each could fail over. */
  public void startShards(int replicaCount, Duration downAfter, String... names) {
    for (String name : names) {
      List<LocalRedis> servers = new ArrayList<>();
      serversByShard.put(name, servers);
      servers.add(startServer());
      int primaryPort = servers.get(0).port();
      while (servers.size() <= replicaCount) {
        LocalRedis replica = startServer();
        servers.add(replica);
        var unused = replica.call(jedis -> jedis.replicaof(HOST, primaryPort));
      }
      waitUntil(
          name + " has its replicas",
          () -> servers.get(0).readInfoField("connected_slaves") == replicaCount);
      monitorPrimary(name, primaryPort, downAfter);
    }
    for (String name : names) {
      waitUntilStable(name, replicaCount);
    }
  }

  /** Has every Sentinel monitor the primary on {@code port}, with a majority as the quorum. */
  public void monitorPrimary(String name, int port, Duration downAfter) {
    for (LocalSentinel sentinel : sentinels) {
      sentinel.runCommand("MONITOR", name, HOST, port, sentinels.size() / 2 + 1);
      sentinel.runCommand("SET", name, "failover-timeout", 3000);
    }
    setDownAfter(name, downAfter);
  }

  /** Sets how long a server of the shard must be unreachable until it counts as down. */
  public void setDownAfter(String name, Duration downAfter) {
    sentinels.forEach(
        sentinel ->
            sentinel.runCommand("SET", name, "down-after-milliseconds", downAfter.toMillis()));
  }

  /** Waits until all Sentinels know each other, one primary, and its synchronized replicas. */
  public void waitUntilStable(String name, int replicaCount) {
    waitUntil(
        name + " is stable",
        () -> {
          String primaryPort = Integer.toString(findPrimaryPort(name));
          return sentinels.stream()
              .allMatch(
                  sentinel ->
                      sentinel.call(jedis -> isStable(jedis, name, primaryPort, replicaCount)));
        });
  }

  /** Has the first Sentinel promote a replica, whether or not the primary is down. */
  public void forceFailover(String name) {
    int oldPort = findPrimaryPort(name);
    waitUntil(
        name + " has failed over",
        () -> {
          try {
            if (findPrimaryPort(name) != oldPort) {
              return true;
            }
            sentinels.get(0).runCommand("FAILOVER", name);
          } catch (JedisDataException e) {
            // The failover is in progress, or no replica is eligible yet.
          }
          return false;
        });
  }

  public List<LocalSentinel> getSentinels() {
    return sentinels;
  }

  /** Returns the shard's address for a ring file. */
  public String formatAddress(String name) {
    return sentinels.stream()
        .map(sentinel -> HOST + ":" + sentinel.port())
        .collect(Collectors.joining(",", "redis-sentinel://", "#" + name));
  }

  /** Returns a ring file's {@code nodes} field, with a node for each of the named shards. */
  public String formatNodes(String... names) {
    return Stream.of(names)
        .map(name -> "{\"name\": \"" + name + "\", \"address\": \"" + formatAddress(name) + "\"}")
        .collect(Collectors.joining(", ", "\"nodes\": [", "]"));
  }

  /** Returns the port of the primary that the first Sentinel names. */
  public int findPrimaryPort(String name) {
    return Integer.parseInt(
        sentinels.get(0).call(jedis -> jedis.sentinelGetMasterAddrByName(name)).get(1));
  }

  /** Returns the current primary of a shard from {@link #startShards}. */
  public LocalRedis findPrimary(String name) {
    int port = findPrimaryPort(name);
    return getServers(name).stream()
        .filter(server -> server.port() == port)
        .findFirst()
        .orElseThrow();
  }

  /**
   * Returns the servers of a shard from {@link #startShards}, with its first primary at index 0.
   */
  public List<LocalRedis> getServers(String name) {
    return requireNonNull(serversByShard.get(name));
  }

  @Override
  public void close() {
    sentinels.forEach(LocalSentinel::close);
    serversByShard.values().forEach(servers -> servers.forEach(LocalRedis::close));
  }

  /** Polls {@code condition}, and throws if it is still false after a timeout. */
  public static void waitUntil(String description, BooleanSupplier condition) {
    long deadlineNanos = System.nanoTime() + TIMEOUT.toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadlineNanos > 0) {
        throw new IllegalStateException("timed out waiting until " + description);
      }
      LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
    }
  }

  private boolean isStable(Jedis sentinel, String name, String primaryPort, int replicaCount) {
    Map<String, String> primary = sentinel.sentinelMaster(name);
    return primaryPort.equals(primary.get("port"))
        && "master".equals(primary.get("flags"))
        && Integer.toString(sentinels.size() - 1).equals(primary.get("num-other-sentinels"))
        && sentinel.sentinelReplicas(name).stream()
                .filter(replica -> "slave".equals(replica.get("flags")))
                .filter(replica -> "slave".equals(replica.get("role-reported")))
                .filter(replica -> "ok".equals(replica.get("master-link-status")))
                .filter(replica -> primaryPort.equals(replica.get("master-port")))
                .count()
            == replicaCount;
  }
}
