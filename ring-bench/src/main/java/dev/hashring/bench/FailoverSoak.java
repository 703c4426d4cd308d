package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.FailoverDeployment.SHARD_COUNT;

import dev.hashring.bench.FailoverWorkload.Totals;
import dev.hashring.servers.LocalSentinelGroup;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/**
 * Fails primaries under load, by SIGKILL, SIGSTOP and partition, and counts the acknowledged writes
 * that are lost: in a store on Sentinels, and then in a Redis Cluster under the same faults. In
 * half of the rounds the replicas lag, and the store is in mid-migration.
 */
public final class FailoverSoak {
  private enum Fault {
    KILL,
    HANG,
    /** Clients still reach the primary, which every second time keeps one of its replicas. */
    PARTITION
  }

  private static final Duration REPLICATION_LAG = Duration.ofMillis(50);

  private FailoverSoak() {}

  /**
   * Takes the suite name, optionally the number of failovers, and optionally {@code store} or
   * {@code cluster} to run only one. Fails if the store has lost a write.
   */
  public static void main(String[] args) {
    BenchmarkReports.disableLogging();
    int roundCount = args.length > 1 ? Integer.parseInt(args[1]) : 50;
    String part = args.length > 2 ? args[2] : "";
    System.out.println(
        "| System | Fault | Failovers | Acknowledged writes | Lost | Locks granted twice | Stale reads | Failed calls |\n|---|---|--:|--:|--:|--:|--:|--:|");
    if (!part.equals("cluster")) {
      try (SentinelDeployment store = new SentinelDeployment()) {
        Totals totals = runRounds("Ring", store, roundCount);
        store.verifyStore();
        if (totals.lost() + totals.staleReads() > 0) {
          throw new IllegalStateException("the store is not linearizable: " + totals);
        }
      }
    }
    if (!part.equals("store")) {
      try (ClusterDeployment cluster = new ClusterDeployment()) {
        runRounds("Redis Cluster", cluster, roundCount);
      }
    }
  }

  private static Totals runRounds(String system, FailoverDeployment deployment, int roundCount) {
    Random random = new Random(25);
    Map<Fault, Totals> totalsByFault = new EnumMap<>(Fault.class);
    Map<Fault, Integer> roundCounts = new EnumMap<>(Fault.class);
    for (int round = 0; round < roundCount; round++) {
      Fault fault = Fault.values()[round % Fault.values().length];
      Totals totals = runRound(deployment, fault, round, random);
      System.err.println(system + ", round " + round + ", " + fault + ": " + totals);
      totalsByFault.merge(fault, totals, Totals::add);
      roundCounts.merge(fault, 1, Integer::sum);
    }
    totalsByFault.forEach(
        (fault, totals) ->
            printRow(
                system,
                fault.name().toLowerCase(Locale.ROOT),
                roundCounts.getOrDefault(fault, 0),
                totals));
    Totals sum = totalsByFault.values().stream().reduce(Totals.ZERO, Totals::add);
    printRow(system, "all", roundCount, sum);
    return sum;
  }

  private static Totals runRound(
      FailoverDeployment deployment, Fault fault, int round, Random random) {
    int shardIndex = random.nextInt(SHARD_COUNT);
    List<ProxiedServer> servers = deployment.getServers(shardIndex);
    boolean isMigrating = round % 2 == 1;
    CompletableFuture<?> migration =
        isMigrating
            ? deployment.startMigration(round % 4 == 1, shardIndex)
            : CompletableFuture.completedFuture(true);
    servers.forEach(
        server -> server.setReplicationLag(isMigrating ? REPLICATION_LAG : Duration.ZERO));
    FailoverWorkload workload = new FailoverWorkload(deployment, round + ":");
    sleepMillis(500 + random.nextInt(500));
    if (isMigrating && migration.isDone() && deployment instanceof SentinelDeployment) {
      throw new IllegalStateException("the migration ended before the fault: " + migration.join());
    }

    ProxiedServer primary = deployment.findPrimary(shardIndex);
    ProxiedServer replica = servers.get((servers.indexOf(primary) + 1) % servers.size());
    switch (fault) {
      case KILL -> primary.redis.kill();
      case HANG -> primary.redis.pause();
      case PARTITION ->
          deployment.isolateServers(round % 12 < 6 ? List.of(primary) : List.of(primary, replica));
    }
    if (fault != Fault.PARTITION) {
      // The bytes that the proxy delays stand for those that the primary has yet to send.
      primary.proxy.blockConnections(ProxiedServer.REPLICATION);
    }
    LocalSentinelGroup.waitUntil(
        "a replica is promoted", () -> deployment.findPrimary(shardIndex) != primary);
    sleepMillis(random.nextInt(1000));
    if (fault == Fault.KILL) {
      primary.redis.restart();
    } else if (fault == Fault.HANG) {
      primary.redis.resume();
    }
    deployment.isolateServers(List.of());
    deployment.waitUntilStable();
    servers.forEach(server -> server.setReplicationLag(Duration.ZERO));
    migration.join();
    deployment.revertMigration();
    sleepMillis(1000);
    return workload.stopAndVerify();
  }

  private static void printRow(String system, String fault, int roundCount, Totals totals) {
    printLine(
        "| %s | %s | %d | %,d | %,d | %,d | %,d | %,d |",
        system,
        fault,
        roundCount,
        totals.acknowledged(),
        totals.lost(),
        totals.doubleGrants(),
        totals.staleReads(),
        totals.failed());
  }

  private static void sleepMillis(int millis) {
    LockSupport.parkNanos(Duration.ofMillis(millis).toNanos());
  }
}
