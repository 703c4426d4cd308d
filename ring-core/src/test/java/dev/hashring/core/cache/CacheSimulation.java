package dev.hashring.core.cache;

import dev.hashring.api.Member;
import dev.hashring.core.concurrent.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Runs several processes through one scenario, and then checks that they recover. The first server
 * is always listed and running, and only a process that reaches no server is cut off from it, so
 * any two processes that can work have a server in common.
 */
final class CacheSimulation {
  private static final int SERVER_COUNT = 4;
  private static final int FAULT_PHASE_MILLIS = 16_000;
  private static final int MIN_RECOVERY_MILLIS = 6000;
  private static final int MAX_RECOVERY_MILLIS = 30_000;

  private final HistoryChecker checker;
  private final Scenario scenario;
  private final SimulatedCluster cluster;
  private final Random random;
  private final Workload workload;
  private final Scheduler environment;
  private final List<SimulatedProcess> processes = new ArrayList<>();
  private List<Member> members;
  private List<Member> previousMembers;

  private CacheSimulation(Scenario scenario, long seed) {
    this.scenario = scenario;
    cluster = new SimulatedCluster(seed, SERVER_COUNT + 1);
    random = cluster.random;
    environment = cluster.scheduler.createGroup();
    checker = new HistoryChecker(cluster, scenario.hasFailures());
    boolean forgetsKeys =
        scenario.hasFailures() || scenario.events.contains(SimulationEvent.EVICT_ENTRY);
    workload = new Workload(cluster, checker, /* checksPutIfAbsent= */ !forgetsKeys);
    cluster.slowMessageProbability = cluster.pickRandom(List.of(0.1, 0.3));
    cluster.maxPendingBytes = cluster.pickRandom(List.of(500, 1 << 20, 1 << 20));
    cluster.settings.put("copies", cluster.pickRandom(List.of(1, 1, 2)));
    cluster.settings.put("warmupSeconds", cluster.pickRandom(List.of(1, 4, 60)));
    cluster.settings.put("timeoutMillis", cluster.pickRandom(List.of(250, 250, 250, 1500)));
    members = createRandomMembers();
    previousMembers = members;
  }

  static HistoryChecker run(Scenario scenario, long seed) {
    CacheSimulation simulation = new CacheSimulation(scenario, seed);
    simulation.cluster.scheduler.run(simulation::runPhases);
    return simulation.checker;
  }

  private void runPhases() {
    boolean startsWithDifferentRings = random.nextBoolean();
    for (int i = 0; i < scenario.processCount; i++) {
      processes.add(null);
      startProcess(i, startsWithDifferentRings ? createRandomMembers() : members);
    }
    int maxEventGapMillis = cluster.pickRandom(List.of(1000, 3000, 5000));
    while (cluster.getMillis() < FAULT_PHASE_MILLIS && checker.violations.isEmpty()) {
      cluster.sleepMillis(random.nextInt(maxEventGapMillis));
      injectEvent(cluster.pickRandom(scenario.events));
    }
    workload.isWriting = false;
    if (checker.violations.isEmpty()) {
      checkRecovery();
    }
  }

  /** Reads until the processes agree again, and then expects one's puts to be another's hits. */
  private void checkRecovery() {
    long startMillis = cluster.getMillis();
    int recoveredSeconds = 0;
    while (cluster.getMillis() - startMillis < MIN_RECOVERY_MILLIS || recoveredSeconds < 2) {
      if (cluster.getMillis() - startMillis > MAX_RECOVERY_MILLIS) {
        checker.violations.add(
            "no recovery: "
                + listRunningProcesses().stream().map(process -> process.cache.status()).toList());
        return;
      }
      for (SimulatedProcess process : listRunningProcesses()) {
        if (!process.members.equals(members)) {
          process.runLater(0, () -> process.changeRing(members));
        }
        process.runLater(0, () -> workload.readAllKeys(process));
      }
      cluster.sleepMillis(1000);
      recoveredSeconds = hasRecovered() ? recoveredSeconds + 1 : 0;
    }
    SimulatedProcess writer = processes.get(0);
    SimulatedProcess reader = processes.get(processes.size() - 1);
    Map<String, byte[]> values = new TreeMap<>();
    IntStream.range(0, 20).forEach(i -> values.put("final:" + i, new byte[0]));
    writer.runAndWait(() -> writer.cache.putAll(values));
    reader.runAndWait(
        () -> {
          if (reader.cache.getAll(values.keySet()).size() < values.size()) {
            checker.violations.add("puts are not readable after recovery");
          }
        });
  }

  private boolean hasRecovered() {
    List<SimulatedProcess> running = listRunningProcesses();
    return running.size() == processes.size()
        && cluster.getMillis() > cluster.lastFaultMillis
        && running.stream().allMatch(this::usesFinalRing);
  }

  private boolean usesFinalRing(SimulatedProcess process) {
    CacheStats stats = process.cache.stats();
    List<CacheStatus.Topology> topologies = process.cache.status().topologies();
    CacheStatus.Topology newest =
        topologies.isEmpty() ? null : topologies.get(topologies.size() - 1);
    return newest != null
        && process.members.equals(members)
        && newest.epoch() == stats.epoch()
        && newest.configuration().ring().equals(process.buildRing().fingerprint())
        && stats.owedRemovals() == 0
        && stats.nodes().values().stream().allMatch(CacheStats.NodeStats::up);
  }

  private List<SimulatedProcess> listRunningProcesses() {
    return processes.stream()
        .filter(process -> process.cache != null && !process.isStopping)
        .toList();
  }

  private void startProcess(int index, List<Member> ring) {
    SimulatedProcess process = new SimulatedProcess(cluster, ring);
    processes.set(index, process);
    process.runLater(
        0,
        () -> {
          process.openCache();
          workload.startThreads(process, scenario == Scenario.SOLE_PROCESS ? 4 : 2);
          if (scenario == Scenario.SHORT_LIVED_PROCESSES) {
            cluster.sleepMillis(100 + random.nextInt(600));
            if (workload.isWriting) {
              restartProcess(process);
            }
          }
        });
  }

  private void restartProcess(SimulatedProcess process) {
    process.isStopping = true;
    process.runLater(
        0,
        () -> {
          process.closeCache();
          startProcess(processes.indexOf(process), members);
        });
  }

  private void injectEvent(SimulationEvent event) {
    List<SimulatedProcess> running = listRunningProcesses();
    if (running.isEmpty()) {
      return;
    }
    SimulatedProcess process = cluster.pickRandom(running);
    SimulatedServer server = cluster.servers.get(1 + random.nextInt(SERVER_COUNT - 1));
    SimulatedServer spare = cluster.servers.get(SERVER_COUNT);
    int durationMillis = 100 + random.nextInt(random.nextBoolean() ? 900 : 8000);
    switch (event) {
      case EVICT_ENTRY -> server.evictKey(/* isMetadata= */ false);
      case EVICT_METADATA -> cluster.pickRandom(cluster.servers).evictKey(/* isMetadata= */ true);
      case REWEIGHT -> rollOut(createRandomMembers());
      case ROLL_BACK -> rollOut(previousMembers);
      case ADD_OR_REMOVE_SERVER -> rollOut(toggleMember(server));
      case READDRESS -> rollOut(readdressMember(server, spare));
      case PAUSE -> process.pauseAtNextMessageMillis = durationMillis;
      case RESTART_PROCESS -> restartProcess(process);
      case KILL_PROCESS -> {
        process.kill();
        startProcess(processes.indexOf(process), members);
      }
      case RUN_TOOL -> runTool(server);
      case REDIRECT -> {
        process.redirections.put(server, spare);
        runAfter(durationMillis, () -> process.redirections.remove(server));
      }
      case HANG -> {
        server.isHung = true;
        runAfter(durationMillis, () -> server.isHung = false);
      }
      case CRASH -> crashServer(server);
      case REJECT_WRITES -> {
        server.rejectsWrites = true;
        runAfter(durationMillis, () -> server.rejectsWrites = false);
      }
      case LOSE_REPLIES -> {
        server.lostReplyProbability = 0.2;
        runAfter(durationMillis, () -> server.lostReplyProbability = 0);
      }
      case PARTITION -> partition(process, List.of(server), durationMillis);
      case ISOLATE -> {
        process.excusedUntilMillis =
            Math.max(process.excusedUntilMillis, cluster.getMillis() + durationMillis);
        partition(process, cluster.servers, durationMillis);
      }
    }
  }

  private void partition(
      SimulatedProcess process, List<SimulatedServer> servers, int durationMillis) {
    process.unreachableServers.addAll(servers);
    runAfter(durationMillis, () -> servers.forEach(process.unreachableServers::remove));
  }

  private void crashServer(SimulatedServer server) {
    server.saveSnapshot();
    int uptimeMillis = random.nextInt(2000);
    runAfter(uptimeMillis, () -> server.isStopped = true);
    runAfter(
        uptimeMillis + 1 + random.nextInt(random.nextBoolean() ? 10 : 3000),
        () -> {
          server.restart(/* loadsSnapshot= */ random.nextBoolean());
          server.isStopped = false;
        });
  }

  /** Removes every key through a short-lived process that may not reach {@code server}. */
  private void runTool(SimulatedServer server) {
    SimulatedProcess tool = new SimulatedProcess(cluster, members);
    if (random.nextBoolean()) {
      tool.unreachableServers.add(server);
    }
    tool.runLater(
        0,
        () -> {
          tool.openCache(/* isMember= */ false);
          if (!tool.cache.status().topologies().isEmpty()) {
            checker.recordWrite(tool, Workload.KEYS, write -> tool.cache.removeAll(Workload.KEYS));
          }
          tool.closeCache();
        });
  }

  /** Gives each process the ring {@code next}, at different moments. */
  private void rollOut(List<Member> next) {
    previousMembers = members;
    members = next;
    int maxDelayMillis = cluster.pickRandom(List.of(1, 300, 3000));
    for (SimulatedProcess process : listRunningProcesses()) {
      process.runLater(random.nextInt(maxDelayMillis), () -> process.changeRing(members));
    }
  }

  private List<Member> createRandomMembers() {
    int[] weights = random.ints(SERVER_COUNT, 0, 3).toArray();
    weights[random.nextInt(SERVER_COUNT)] = 1;
    return cluster.createMembers(weights);
  }

  private List<Member> toggleMember(SimulatedServer server) {
    List<Member> next = new ArrayList<>(members);
    if (!next.removeIf(member -> member.name().equals(server.name))) {
      next.add(cluster.createMember(server.name, server));
    }
    next.set(0, next.get(0).withWeight(1));
    return next;
  }

  private List<Member> readdressMember(SimulatedServer server, SimulatedServer spare) {
    List<Member> next = new ArrayList<>(members);
    String spareAddress = cluster.createMember(server.name, spare).address();
    String ownAddress = cluster.createMember(server.name, server).address();
    next.replaceAll(
        member ->
            member.name().equals(server.name)
                ? member.withAddress(
                    spareAddress.equals(member.address()) ? ownAddress : spareAddress)
                : member);
    return next;
  }

  private void runAfter(int delayMillis, Runnable task) {
    cluster.lastFaultMillis = Math.max(cluster.lastFaultMillis, cluster.getMillis() + delayMillis);
    environment.schedule(Duration.ofMillis(delayMillis), task);
  }
}
