package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.printLine;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.servers.LocalRedis;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;

/**
 * Migrates a store from three servers to four under a {@link StoreWorkload}, while one server
 * crashes or fills up, and counts the keys that are lost. A loss is silent unless a command fails
 * with its cause: for a rollback, before any client has read an incorrect value. Arguments: {@code
 * durability-soak}, then an optional round count for each fault.
 */
public final class DurabilitySoak {
  private enum Fault {
    /** SIGKILL of a server that takes snapshots and forbids CONFIG, as a managed service does. */
    SNAPSHOT_RESTART("--save", "3600 1", "--rename-command", "CONFIG", ""),
    /** SIGKILL of a server with an append-only file, under the default {@code everysec}. */
    AOF_RESTART("--appendonly", "yes"),
    /** The added server becomes full, under each eviction policy in turn. */
    FULL_TARGET("--appendonly", "yes"),
    /** A server that has keys becomes full, under each eviction policy in turn. */
    FULL_SOURCE("--appendonly", "yes");

    @SuppressWarnings("ImmutableEnumChecker")
    private final String[] serverOptions;

    Fault(String... serverOptions) {
      this.serverOptions = serverOptions;
    }
  }

  private static final List<String> POLICIES =
      List.of(
          "noeviction",
          "volatile-lru",
          "volatile-lfu",
          "volatile-random",
          "volatile-ttl",
          "allkeys-lru",
          "allkeys-lfu",
          "allkeys-random");

  private final Random random;
  private final List<LocalRedis> servers;
  private final Path oldFile;
  private final Path newFile;
  private final StoreWorkload workload;
  private final Set<String> reportedLosses = new HashSet<>();
  private final Set<String> silentLosses = new HashSet<>();

  private DurabilitySoak(List<LocalRedis> servers, long seed) {
    this.servers = servers;
    random = new Random(seed);
    oldFile = writeRingFile(servers.subList(0, 3));
    newFile = writeRingFile(servers);
    workload = new StoreWorkload(oldFile);
  }

  public static void main(String[] args) {
    BenchmarkReports.disableLogging();
    int roundCount = args.length > 1 ? Integer.parseInt(args[1]) : 2 * POLICIES.size();
    printLine("| Fault | Rounds | Keys read | Errors | Lost and reported | Lost silently |");
    printLine("|---|--:|--:|--:|--:|--:|");
    long totalSilentCount = 0;
    for (Fault fault : Fault.values()) {
      long readCount = 0;
      long errorCount = 0;
      long reportedCount = 0;
      long silentCount = 0;
      for (int round = 0; round < roundCount; round++) {
        DurabilitySoak soak = runRound(fault, round);
        readCount += soak.workload.readCount.sum();
        errorCount += soak.workload.errorCount.sum();
        reportedCount += soak.reportedLosses.size();
        silentCount += soak.silentLosses.size();
      }
      printLine(
          "| %s | %d | %,d | %,d | %,d | %,d |",
          fault, roundCount, readCount, errorCount, reportedCount, silentCount);
      totalSilentCount += silentCount;
    }
    System.exit(totalSilentCount == 0 ? 0 : 1);
  }

  private static DurabilitySoak runRound(Fault fault, int round) {
    List<LocalRedis> servers =
        Stream.generate(() -> new LocalRedis(fault.serverOptions)).limit(4).toList();
    try {
      // Consecutive seeds would give Random nearly the same first numbers.
      DurabilitySoak soak = new DurabilitySoak(servers, round * 0x9E3779B97F4A7C15L);
      String policy = POLICIES.get(round % POLICIES.size());
      switch (fault) {
        case SNAPSHOT_RESTART -> soak.restartFromSnapshot(round % servers.size());
        case AOF_RESTART -> soak.restartFromAof(servers.get(round % servers.size()));
        case FULL_TARGET -> soak.fillServer(servers.get(3), policy);
        case FULL_SOURCE -> soak.fillServer(servers.get(0), policy);
      }
      return soak;
    } finally {
      servers.forEach(LocalRedis::close);
    }
  }

  /** The snapshot and the crash each fall within the migration or after it. */
  private void restartFromSnapshot(int index) {
    String node = "n" + index;
    Process migrator = startMigration();
    sleepUpTo(1000);
    servers.get(index).call(Jedis::save);
    sleepUpTo(2000);
    servers.get(index).restart();
    sleepUpTo(1000);
    migrator.onExit().join();
    silentLosses.addAll(workload.stop());
    silentLosses.addAll(workload.readWithNewClient());
    boolean isReported = !runCommand("verify");

    requireSuccess("accept-rollback", node);
    requireSuccess("verify", "--delete-strays");
    finishMigration();
    ConsistentHash<Member> oldRing = RingConfig.read(oldFile).ring();
    ConsistentHash<Member> newRing = RingConfig.read(newFile).ring();
    for (String key : workload.readWithNewClient()) {
      boolean wasOnNode =
          oldRing.locate(key).name().equals(node) || newRing.locate(key).name().equals(node);
      (isReported && wasOnNode ? reportedLosses : silentLosses).add(key);
    }
  }

  private void restartFromAof(LocalRedis server) {
    Process migrator = startMigration();
    sleepUpTo(1500);
    server.restart();
    migrator.onExit().join();
    finishMigration();
    silentLosses.addAll(workload.stop());
    silentLosses.addAll(workload.readWithNewClient());
  }

  /** A server evicts the keys that it already has whatever Ring does, so Ring must report that. */
  private void fillServer(LocalRedis server, String policy) {
    Process migrator = startMigration();
    sleepUpTo(500);
    long limit = server.readInfoField("used_memory") + 100_000;
    server.call(
        jedis ->
            jedis.configSet(Map.of("maxmemory-policy", policy, "maxmemory", Long.toString(limit))));
    sleepUpTo(1000);
    migrator.onExit().join();
    Set<String> lostKeys = new HashSet<>(workload.stop());
    boolean isReported = !runCommand("status") && server.readInfoField("evicted_keys") > 0;

    server.call(
        jedis -> jedis.configSet(Map.of("maxmemory-policy", "noeviction", "maxmemory", "0")));
    if (policy.startsWith("allkeys") && !runCommand("status")) {
      repairEvictedMetadata(server);
    }
    finishMigration();
    lostKeys.addAll(workload.readWithNewClient());
    (isReported ? reportedLosses : silentLosses).addAll(lostKeys);
  }

  /** An {@code allkeys} policy also evicts Ring's own keys, after which the node fails. */
  private void repairEvictedMetadata(LocalRedis server) {
    server.call(Jedis::flushAll);
    requireSuccess("reseed", "n" + servers.indexOf(server));
  }

  /** Returns once the migration, which takes about two seconds, has been decided. */
  private Process startMigration() {
    Process migrator =
        Processes.startProcess(createCommand("rebalance", "--to", newFile, "--rate", 800));
    while (migrator.isAlive()
        && !servers.get(3).<Boolean>call(jedis -> jedis.exists("__ring__:record"))) {
      sleepUpTo(10);
    }
    workload.start();
    return migrator;
  }

  private void finishMigration() {
    requireSuccess("rebalance", "--to", newFile);
    requireSuccess("verify");
  }

  private boolean runCommand(Object... args) {
    return Processes.startProcess(createCommand(args)).onExit().join().exitValue() == 0;
  }

  private void requireSuccess(Object... args) {
    Processes.runAndMeasureSeconds(
        createCommand(args).redirectError(ProcessBuilder.Redirect.INHERIT));
  }

  private ProcessBuilder createCommand(Object... args) {
    Stream<Object> start = Stream.of("store", args[0], "-c", oldFile);
    return Processes.createRingCommand(Stream.concat(start, Stream.of(args).skip(1)).toArray())
        .redirectError(ProcessBuilder.Redirect.DISCARD);
  }

  private void sleepUpTo(int maxMillis) {
    LockSupport.parkNanos(Duration.ofMillis(random.nextInt(maxMillis)).toNanos());
  }

  private static Path writeRingFile(List<LocalRedis> servers) {
    return Processes.writeTempFile(Stream.of("{" + LocalRedis.formatNodes(servers) + "}"));
  }
}
