package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.Processes.createRingCommand;
import static dev.hashring.bench.Processes.runAndMeasureSeconds;
import static dev.hashring.bench.Processes.startProcess;

import dev.hashring.core.ConsistentHash;
import dev.hashring.servers.LocalRedis;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * Benchmarks {@code ring reshard} from three servers to four, in a 64 MB heap. Arguments: {@code
 * reshard}, then optionally one of {@code race}, {@code heap}, {@code hash} and {@code kill}, and
 * its count. Runs all four parts by default.
 */
public final class ReshardCommandReport {
  private static final int KILL_RUN_KEY_COUNT = 20_000;

  private ReshardCommandReport() {}

  public static void main(String[] args) {
    List<String> parts =
        args.length > 1 ? List.of(args[1]) : List.of("race", "heap", "hash", "kill");
    runAndMeasureSeconds(createRingCommand("--version")); // Creates the CDS archive.
    for (String part : parts) {
      switch (part) {
        case "race" -> compareWithRedisCluster(parseCount(args, 1_000_000));
        case "heap" -> reshardMixedTypes(parseCount(args, 10_000_000));
        case "hash" ->
            withCluster(cluster -> reshardLargeHash(cluster, parseCount(args, 1_000_000)));
        case "kill" -> withCluster(cluster -> killAtRandomTimes(cluster, parseCount(args, 100)));
        default ->
            throw new IllegalArgumentException(
                "unknown part \"" + part + "\"; expected race, heap, hash or kill");
      }
    }
  }

  private static void compareWithRedisCluster(int keyCount) {
    double ringSeconds = reshardMixedTypes(keyCount);
    // 10 is redis-cli's default pipeline size.
    for (int pipelineSize : new int[] {10, 1000}) {
      double clusterSeconds =
          MigrationReport.measureRedisClusterSeconds(
              keyCount, MixedTypeCluster::writeKey, pipelineSize);
      printLine(
          "redis-cli --cluster rebalance --cluster-pipeline %d: %.2f s; Ring takes %.2f of that",
          pipelineSize, clusterSeconds, ringSeconds / clusterSeconds);
    }
  }

  private static double reshardMixedTypes(int keyCount) {
    return withCluster(
        cluster -> {
          cluster.populate(keyCount);
          double seconds =
              runAndMeasureSeconds(
                  createRingCommand("reshard", cluster.threeNodeFile(), cluster.fourNodeFile()));
          cluster.verifyPlacement(keyCount, cluster.fourNodeFile());
          printLine("ring reshard of %,d mixed keys: %.2f s", keyCount, seconds);
          return seconds;
        });
  }

  private static double reshardLargeHash(MixedTypeCluster cluster, int fieldCount) {
    LocalRedis addedServer = cluster.servers().get(3);
    ConsistentHash<LocalRedis> grown = cluster.readRing(cluster.fourNodeFile());
    String key =
        Stream.iterate("hash", k -> k + "!")
            .filter(k -> grown.locate(k) == addedServer)
            .findFirst()
            .orElseThrow();
    String fillScript =
        "for i = 1, ARGV[1] do redis.call('HSET', KEYS[1], 'field:' .. i, 'value:' .. i) end";
    cluster
        .readRing(cluster.threeNodeFile())
        .locate(key)
        .call(jedis -> jedis.eval(fillScript, 1, key, "" + fieldCount));
    double seconds =
        runAndMeasureSeconds(
            createRingCommand("reshard", cluster.threeNodeFile(), cluster.fourNodeFile()));
    if (addedServer.call(jedis -> jedis.hlen(key)) != fieldCount) {
      throw new IllegalStateException(
          "expected a hash with " + fieldCount + " fields on the added server");
    }
    printLine("ring reshard of a hash with %,d fields: %.2f s", fieldCount, seconds);
    return seconds;
  }

  /**
   * Kills each run at a random delay after its first checkpoint, then resumes it. The first run is
   * not killed; its duration bounds the delay.
   */
  private static double killAtRandomTimes(MixedTypeCluster cluster, int killCount) {
    cluster.populate(KILL_RUN_KEY_COUNT);
    Random random = new Random(1);
    List<Path> files = List.of(cluster.threeNodeFile(), cluster.fourNodeFile());
    int killedCount = 0;
    int unfinishedCount = 0;
    long windowNanos = 0;
    for (int round = 0; killedCount < killCount; round++) {
      ProcessBuilder reshard =
          createRingCommand("reshard", files.get(round % 2), files.get(1 - round % 2));
      Process process = startProcess(reshard);
      while (process.isAlive() && countCheckpoints(cluster) == 0) {
        LockSupport.parkNanos(500_000);
      }
      long checkpointNanos = System.nanoTime();
      if (round > 0) {
        LockSupport.parkNanos(random.nextLong(windowNanos));
        process.destroyForcibly();
      }
      int exitStatus = process.onExit().join().exitValue();
      windowNanos = round == 0 ? System.nanoTime() - checkpointNanos : windowNanos;
      killedCount += exitStatus == 0 ? 0 : 1;
      unfinishedCount += countCheckpoints(cluster) == 0 ? 0 : 1;
      runAndMeasureSeconds(reshard);
      cluster.verifyPlacement(KILL_RUN_KEY_COUNT, files.get(1 - round % 2));
    }
    printLine(
        "%d reshards killed, %d of them unfinished: each ended with every key once, on its owner",
        killedCount, unfinishedCount);
    return killedCount;
  }

  private static long countCheckpoints(MixedTypeCluster cluster) {
    return cluster.servers().stream()
        .filter(server -> server.call(jedis -> jedis.exists("__ring__:reshard")))
        .count();
  }

  private static double withCluster(ToDoubleFunction<MixedTypeCluster> task) {
    return MigrationReport.withServers(
        List.of(), servers -> task.applyAsDouble(new MixedTypeCluster(servers)));
  }

  private static int parseCount(String[] args, int defaultCount) {
    return args.length > 2 ? Integer.parseInt(args[2]) : defaultCount;
  }
}
