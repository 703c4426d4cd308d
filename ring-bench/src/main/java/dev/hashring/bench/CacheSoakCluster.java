package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.formatString;
import static dev.hashring.bench.BenchmarkReports.waitUntil;
import static dev.hashring.bench.Processes.createCommand;
import static dev.hashring.bench.Processes.createJavaCommand;
import static dev.hashring.bench.Processes.runAndMeasureSeconds;
import static dev.hashring.bench.Processes.startProcess;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.bench.SharedHistory.Counter;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The servers and client processes of one soak. Each client has a slot, which keeps its proxies and
 * its ring when the process is replaced. Replacements are started ahead as spares, since a JVM
 * takes longer to start than a fault lasts. Only {@link #logEvent} is thread-safe.
 */
final class CacheSoakCluster implements AutoCloseable {
  static final int SLOT_COUNT = 4;
  static final int SERVER_COUNT = 5;
  static final List<Integer> INITIAL_WEIGHTS = List.of(1, 1, 1, 1);

  private static final Duration PROCESS_TIMEOUT = Duration.ofSeconds(60);

  private record ClientProcess(int id, Process process, List<Integer> weights) {}

  final CacheServerSet serverSet;
  final SharedHistory history;
  final StalenessChecker checker;

  /** By slot and then by server; empty if the clients connect directly. */
  final List<List<PartitionProxy>> proxies;

  private final CacheClientType clientType;
  private final String settings;
  private final Path historyFile = Processes.writeTempFile(Stream.empty());
  private final ClientProcess[] slots = new ClientProcess[SLOT_COUNT];
  private final List<Process> startedProcesses = new ArrayList<>();
  private final List<String> events = new ArrayList<>();
  private final CacheServerSet warmupServer;
  private final StallMonitor stallMonitor;
  private int usedProcessCount;

  /** Starts the servers. {@code settings} is the ring file's {@code cache} field. */
  CacheSoakCluster(
      CacheServerType serverType, CacheClientType clientType, String settings, boolean usesProxies)
      throws IOException {
    this.clientType = clientType;
    this.settings = settings;
    history = new SharedHistory(historyFile);
    checker = new StalenessChecker(history);
    serverSet = new CacheServerSet(serverType, SERVER_COUNT);
    warmupServer = new CacheServerSet(serverType, 1);
    stallMonitor =
        new StallMonitor(
            () -> serverType.readUsage(warmupServer.servers.get(0)), checker::recordHostStall);
    proxies = Stream.generate(serverSet::startProxies).limit(usesProxies ? SLOT_COUNT : 0).toList();
  }

  /** Starts all clients at once, on empty servers. */
  void startClients() {
    IntStream.range(0, SLOT_COUNT).forEach(slot -> startSpareProcess());
    IntStream.range(0, SLOT_COUNT).forEach(slot -> startClient(slot, INITIAL_WEIGHTS));
    Stream.of(slots).forEach(this::waitUntilServing);
  }

  /** Starts a process with {@code weights}, and then stops the slot's previous one. */
  void deployClient(int slot, List<Integer> weights) {
    ClientProcess previous = slots[slot];
    waitUntilServing(startClient(slot, weights));
    stopClient(previous);
  }

  /** Sends SIGKILL, and starts a replacement. */
  void killClient(int slot) {
    ClientProcess client = slots[slot];
    client.process.toHandle().destroyForcibly();
    checker.recordInterruption(client.id);
    logEvent("killed process " + client.id);
    waitUntilServing(startClient(slot, client.weights));
  }

  void pauseClient(int slot, Duration duration) {
    ClientProcess client = slots[slot];
    history.addToCounter(client.id, Counter.PAUSE_SEQUENCE, 1);
    sendSignal(client, "STOP");
    checker.recordInterruption(client.id);
    logEvent("paused process " + client.id + " for " + duration.toMillis() + " ms");
    BenchmarkReports.sleep(duration);
    sendSignal(client, "CONT");
    history.addToCounter(client.id, Counter.PAUSE_SEQUENCE, 1);
  }

  /** Returns whether every client has been stable at some time after {@code sinceNanos}. */
  boolean areClientsStable(long sinceNanos) {
    return Stream.of(slots)
        .allMatch(client -> history.getCounter(client.id, Counter.STABLE_NANOS) > sinceNanos);
  }

  void stopClients() {
    Stream.of(slots).forEach(this::stopClient);
  }

  synchronized void logEvent(String event) {
    events.add(formatString("%8.3f s: %s", checker.toElapsedSeconds(System.nanoTime()), event));
  }

  synchronized List<String> listEvents() {
    return List.copyOf(events);
  }

  @Override
  public void close() {
    startedProcesses.forEach(Process::destroyForcibly);
    serverSet.close();
    stallMonitor.close();
    warmupServer.close();
  }

  /** Gives the oldest spare process its ring, and starts another spare. */
  private ClientProcess startClient(int slot, List<Integer> weights) {
    List<String> addresses =
        proxies.isEmpty()
            ? serverSet.addresses
            : proxies.get(slot).stream().map(PartitionProxy::getAddress).toList();
    int processId = usedProcessCount++;
    ClientProcess client = new ClientProcess(processId, startedProcesses.get(processId), weights);
    PrintStream input = new PrintStream(client.process.getOutputStream(), true, UTF_8);
    input.println(CacheServerSet.formatRingFile(settings, addresses, weights));
    logEvent("started process " + processId + " in slot " + slot + " with the weights " + weights);
    slots[slot] = client;
    if (!proxies.isEmpty()) {
      startSpareProcess();
    }
    return client;
  }

  private void startSpareProcess() {
    int processId = startedProcesses.size();
    String warmupRing =
        CacheServerSet.formatRingFile(
            "\"prefix\": \"process" + processId + ":\"", warmupServer.addresses, List.of(1));
    startedProcesses.add(
        startProcess(
            createJavaCommand(
                "-Xmx128m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Dverbose=" + Boolean.getBoolean("verbose"),
                CacheSoakClient.class.getName(),
                processId,
                historyFile,
                clientType,
                warmupRing)));
  }

  private void waitUntilServing(ClientProcess client) {
    waitForClient(
        client,
        "completes a call",
        () -> history.getCounter(client.id, Counter.CALLS) > 0 || !client.process.isAlive());
    if (!client.process.isAlive()) {
      throw new IllegalStateException("process " + client.id + " exited while starting");
    }
  }

  private void stopClient(ClientProcess client) {
    logEvent("stopping process " + client.id);
    try {
      client.process.getOutputStream().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    waitForClient(client, "exits", () -> !client.process.isAlive());
    if (client.process.exitValue() != 0) {
      history.addToCounter(client.id, Counter.ERRORS, 1);
    }
  }

  /** On a timeout, prints the faults so far and the client's threads. */
  private void waitForClient(ClientProcess client, String description, BooleanSupplier condition) {
    try {
      waitUntil("process " + client.id + " " + description, PROCESS_TIMEOUT, condition);
    } catch (IllegalStateException e) {
      listEvents().forEach(System.err::println);
      String jstack = Path.of(Processes.JAVA_EXECUTABLE).resolveSibling("jstack").toString();
      runAndMeasureSeconds(createCommand(jstack, client.process.pid()).inheritIO());
      throw e;
    }
  }

  private static void sendSignal(ClientProcess client, String signal) {
    runAndMeasureSeconds(createCommand("sh", "-c", "kill -" + signal + " " + client.process.pid()));
  }
}
