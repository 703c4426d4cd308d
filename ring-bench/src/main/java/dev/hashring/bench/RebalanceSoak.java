package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.Processes.createJavaCommand;
import static dev.hashring.bench.Processes.createRingCommand;
import static dev.hashring.bench.Processes.runAndMeasureSeconds;
import static dev.hashring.bench.Processes.startProcess;
import static dev.hashring.bench.Processes.writeTempFile;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalRedis;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;

/**
 * Rebalances a store repeatedly under two client processes, kills the migrator each time, and
 * counts incorrect reads. During the first ten rebalances the clients also increment counters. In
 * each later one a server hangs, restarts from its append-only file, or is declared lost and then
 * resumes. Arguments: {@code soak}, then an optional rebalance count.
 */
public final class RebalanceSoak {
  private static final int FAULT_FREE_REBALANCE_COUNT = 10;

  private record ClientProcess(Process process, PrintWriter commands, BufferedReader responses) {}

  private final Random random = new Random(1);
  private final List<LocalRedis> servers =
      Stream.generate(() -> new LocalRedis("--appendonly", "yes", "--appendfsync", "no"))
          .limit(5)
          .toList();
  private final List<ClientProcess> clients = new ArrayList<>();
  private final Map<String, Integer> eventCounts = new TreeMap<>();

  /** A member of every ring, so that the clients' ring file can always reach the store. */
  private final LocalRedis seedServer = servers.get(0);

  private Path currentRingFile = writeRingFile(buildRing(List.of(0, 1, 2), "slots"));

  private RebalanceSoak() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    RebalanceSoak soak = new RebalanceSoak();
    try {
      soak.run(args.length > 1 ? Integer.parseInt(args[1]) : 100);
    } finally {
      soak.clients.forEach(client -> client.process().destroyForcibly());
      soak.servers.forEach(LocalRedis::close);
    }
  }

  private void run(int rebalanceCount) throws IOException, InterruptedException {
    ConsistentHashNode.init(RingConfig.read(currentRingFile)).close();
    clients.addAll(List.of(startClient(0), startClient(1)));
    for (int rebalanceIndex = 0; rebalanceIndex < rebalanceCount; rebalanceIndex++) {
      if (rebalanceIndex == FAULT_FREE_REBALANCE_COUNT) {
        verifyCounters();
      }
      runRebalance(rebalanceIndex);
    }
    System.out.println(rebalanceCount + " rebalances: " + eventCounts);
    for (ClientProcess client : clients) {
      client.commands().close();
      client.responses().lines().forEach(System.out::println);
      if (client.process().waitFor() != 0) {
        throw new IllegalStateException(
            "a client exited with status " + client.process().exitValue());
      }
    }
    runAndMeasureSeconds(
        createRingCommand("store", "verify", "-c", currentRingFile)
            .redirectOutput(ProcessBuilder.Redirect.INHERIT));
  }

  /** Alternates between two circles, so that each rebalance migrates most keys. */
  private void runRebalance(int rebalanceIndex) throws IOException, InterruptedException {
    int lostIndex = 1 + rebalanceIndex % 4;
    List<Integer> serverIndexes =
        IntStream.range(0, servers.size())
            .filter(i -> i == 0 || i == lostIndex || random.nextBoolean())
            .boxed()
            .toList();
    ConsistentHash<Integer> ring =
        buildRing(serverIndexes, rebalanceIndex % 2 == 0 ? "ring" : "slots");
    Path targetFile = writeRingFile(ring);
    boolean losesServer = rebalanceIndex >= FAULT_FREE_REBALANCE_COUNT && rebalanceIndex % 5 == 0;
    if (losesServer) {
      broadcastCommand("exclude n" + lostIndex + " " + currentRingFile + " " + targetFile);
    }
    Process migrator =
        startProcess(
            createRebalanceCommand(targetFile, "--rate", 2000)
                .redirectError(ProcessBuilder.Redirect.DISCARD));
    while (migrator.isAlive() && !isMigrating()) {
      Thread.sleep(10);
    }
    Thread.sleep(random.nextInt(300));
    if (losesServer) {
      servers.get(lostIndex).pause();
    } else if (rebalanceIndex >= FAULT_FREE_REBALANCE_COUNT) {
      injectOutage(servers.get(serverIndexes.get(random.nextInt(serverIndexes.size()))));
    }
    migrator.destroyForcibly().waitFor();
    eventCounts.merge("migrators killed mid-migration", isMigrating() ? 1 : 0, Integer::sum);
    if (losesServer) {
      targetFile = writeRingFile(ring.without("n" + lostIndex));
      declareLost(lostIndex, targetFile);
    } else {
      runAndMeasureSeconds(createRebalanceCommand(targetFile));
    }
    currentRingFile = targetFile;
  }

  private void injectOutage(LocalRedis server) throws InterruptedException {
    if (random.nextBoolean()) {
      server.pause();
      Thread.sleep(random.nextInt(1500));
      server.resume();
      eventCounts.merge("hangs", 1, Integer::sum);
    } else {
      server.restart();
      eventCounts.merge("restarts", 1, Integer::sum);
    }
  }

  /** Declares a server lost, resumes it with all its data, and then flushes it for reuse. */
  private void declareLost(int lostIndex, Path targetFile)
      throws IOException, InterruptedException {
    runAndMeasureSeconds(createRebalanceCommand(targetFile, "--lost", "n" + lostIndex));
    servers.get(lostIndex).resume();
    broadcastCommand("rewrite");
    Thread.sleep(500);
    servers.get(lostIndex).call(Jedis::flushAll);
    eventCounts.merge("lost servers", 1, Integer::sum);
  }

  private void verifyCounters() throws IOException {
    long expectedTotal = broadcastCommand("stop-counting");
    try (ConsistentHashNode store = ConsistentHashNode.open(RingConfig.read(currentRingFile))) {
      long actualTotal =
          IntStream.range(0, RebalanceSoakClient.COUNTER_COUNT)
              .mapToLong(i -> store.increment("counter:" + i, 0))
              .sum();
      printLine("%,d increments were made, and %,d counted", expectedTotal, actualTotal);
      if (expectedTotal != actualTotal) {
        throw new IllegalStateException(
            "expected a counter total of " + expectedTotal + ", found " + actualTotal);
      }
    }
  }

  /** Sends {@code command} to every client, and returns their total increment count. */
  private long broadcastCommand(String command) throws IOException {
    long incrementCount = 0;
    for (ClientProcess client : clients) {
      client.commands().println(command);
      incrementCount += Long.parseLong(client.responses().readLine());
    }
    return incrementCount;
  }

  private ClientProcess startClient(int clientId) throws IOException {

    Process process =
        createJavaCommand(RebalanceSoakClient.class.getName(), currentRingFile, clientId)
            .redirectOutput(ProcessBuilder.Redirect.PIPE)
            .start();
    return new ClientProcess(
        process, new PrintWriter(process.outputWriter(UTF_8), true), process.inputReader(UTF_8));
  }

  private ProcessBuilder createRebalanceCommand(Path targetFile, Object... extraArguments) {
    return createRingCommand(
        Stream.concat(
                Stream.of("store", "rebalance", "-c", currentRingFile, "--to", targetFile),
                Stream.of(extraArguments))
            .toArray());
  }

  private boolean isMigrating() {
    return seedServer.call(jedis -> jedis.get("__ring__:record")).contains("\nMOVING\n");
  }

  private ConsistentHash<Integer> buildRing(List<Integer> serverIndexes, String circle) {
    RingBuilder<Integer> ring = ConsistentHash.<Integer>builder().circle(circle);
    for (int i : serverIndexes) {
      Member member = Member.named("n" + i).withAddress(servers.get(i).address());
      ring.add(member.withWeight(1 + random.nextInt(3)), i);
    }
    return ring.build();
  }

  private static Path writeRingFile(ConsistentHash<?> ring) {
    String json = RingConfig.toJson(ring);
    return writeTempFile(Stream.of("{\"store\": {\"timeoutMillis\": 700}, " + json.substring(1)));
  }
}
