package dev.hashring.core.store;

import static dev.hashring.core.store.RegisterHistory.modelConditionalWrite;
import static dev.hashring.core.store.RegisterHistory.modelIncrement;
import static dev.hashring.core.store.RegisterHistory.modelRead;
import static dev.hashring.core.store.RegisterHistory.modelWrite;
import static dev.hashring.core.store.SimulatedNetwork.toAddress;
import static dev.hashring.testing.store.Stores.toBytes;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.FencedNode;
import dev.hashring.api.Member;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.SettingException;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.core.store.RegisterHistory.Operation;
import dev.hashring.core.store.topology.NodeIdentity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * One seeded run of a store on four nodes. Three clients read and write, one lists the keys, and
 * two concurrent migrators rebalance; each has its own copy of the topology record. A dropped
 * message aborts a migration, as killing its process would. In a scenario with an outage, one node
 * is partitioned, an operator declares it lost, and it later returns with all of its data. In the
 * failover scenario, random primaries are deposed throughout the run.
 */
final class StoreSimulation {
  /** Whether a node fails, and how the operator repairs the store. */
  enum Scenario {
    NO_OUTAGE,
    REBALANCE_WITHOUT_FAILED_NODE,
    RESEED_ON_SPARE_SERVER,
    /** Replaces servers with in-memory replicas, so it cannot run on Redis. */
    FAILOVERS;

    boolean hasOutage() {
      return this != NO_OUTAGE && this != FAILOVERS;
    }
  }

  private static final String SPARE_SERVER = "spare";
  private static final String INITIAL_VALUE = "1";
  private static final List<String> NODE_NAMES = List.of("a", "b", "c", "d");
  private static final List<String> MUTABLE_KEYS = List.of("k0", "k1", "k2");

  static final List<String> SERVER_NAMES =
      Stream.concat(NODE_NAMES.stream(), Stream.of(SPARE_SERVER)).toList();
  static final List<String> READ_ONLY_KEYS = List.of("q0", "q1", "q2");
  static final List<String> ALL_KEYS =
      Stream.concat(MUTABLE_KEYS.stream(), READ_ONLY_KEYS.stream()).toList();

  final FailedNode failedNode;

  private final ActorScheduler scheduler;
  private final Random random;
  private final Map<String, FencedNode> servers;
  private final Map<String, SimulatedReplicaSet> replicaSets = new HashMap<>();
  private final Scenario scenario;
  private final Set<String> partitionedServers = new HashSet<>();
  private final Map<String, RegisterHistory> histories = new TreeMap<>();
  private final List<ConsistentHash<Member>> rings;
  private final Map<String, String> lastReadValues = new HashMap<>();
  private final Set<String> unlistedKeys = new TreeSet<>();

  StoreSimulation(
      long seed, Map<String, FencedNode> servers, Scenario scenario, InjectedFault fault) {
    this.scheduler = new ActorScheduler(seed);
    this.random = scheduler.random;
    this.servers = servers;
    this.scenario = scenario;
    rings = Stream.generate(() -> createRandomRing(NODE_NAMES)).limit(3).toList();
    failedNode = new FailedNode(pickRandom(NODE_NAMES), servers);
    servers.forEach((name, node) -> replicaSets.put(name, new SimulatedReplicaSet(node)));
    SimulatedNetwork.ENVIRONMENT.set(
        new SimulatedNetwork.Environment(
            scheduler,
            replicaSets,
            partitionedServers,
            failedNode::onInstall,
            this::maybeFailOver,
            new HashMap<>(),
            fault));
    ALL_KEYS.forEach(key -> histories.put(key, new RegisterHistory()));
    // Node ids determine the coordinator node, so they must derive from the seed.
    for (String server : SERVER_NAMES) {
      String nodeId = random.nextInt(1000) + server;
      String nodeName = server.equals(SPARE_SERVER) ? failedNode.name : server;
      String identity = new NodeIdentity("store", nodeId, nodeName).serialize();
      SimulatedReplicaSet replicaSet = replicaSets.get(server);
      replicaSet.getPrimary().execute(true, node -> node.enrol(identity));
      replicaSet.replicateLog(replicaSet.getPrimary(), 1);
    }
  }

  /** Returns the keys that were lost, stale, resurrected, misplaced or missing from a listing. */
  Set<String> run() {
    SimulatedClient initializer = new SimulatedClient(rings.get(0), true);
    ALL_KEYS.forEach(key -> initializer.store.put(key, toBytes(INITIAL_VALUE)));
    for (int i = 0; i < 3; i++) {
      spawnClient(hasOutage() ? 24 : 14, this::runRandomOperation);
    }
    spawnClient(3, this::listKeys);
    spawnClient(4, this::rebalanceToRandomRing);
    spawnClient(4, this::rebalanceToRandomRing);
    if (hasOutage()) {
      scheduleOutage();
    }
    scheduler.runActors();
    partitionedServers.clear();
    return findInconsistentKeys();
  }

  /** Returns the start time, end time and result of each recorded operation. */
  List<String> formatOperations() {
    return histories.values().stream()
        .flatMap(history -> history.operations.stream())
        .map(
            operation ->
                operation.startTime() + "-" + operation.endTime() + ": " + operation.result())
        .toList();
  }

  private boolean hasOutage() {
    return scenario.hasOutage();
  }

  /** Sometimes deposes the server's primary, and delays the caller as a lagging replica does. */
  private void maybeFailOver(String server) {
    if (scenario != Scenario.FAILOVERS || !scheduler.isActorThread()) {
      return;
    }
    if (random.nextInt(replicaSets.get(server).hasUnreplicatedWrite() ? 6 : 60) == 0) {
      replicaSets.get(server).promoteReplica(random);
      servers.put(server, replicaSets.get(server).getPrimary().node);
    }
    scheduler.suspendActor(random.nextInt(3) == 0 ? random.nextInt(100) : 0);
  }

  /** Completes any migration, and then checks each key's history and location. */
  private Set<String> findInconsistentKeys() {
    // Opens the store through all servers, because every node of the first ring may have been
    // removed.
    Member spare = createMember(SPARE_SERVER);
    ConsistentHash<Member> allNodes =
        rings
            .get(0)
            .placement()
            .ringOf(NODE_NAMES.stream().map(StoreSimulation::createMember).toList());
    ConsistentHashNode store = new SimulatedClient(allNodes.with(spare, spare), false).store;
    ConsistentHash<Member> finalRing = store.admin().ring();
    for (String lostNode : store.admin().overview().lost()) {
      finalRing = finalRing.without(lostNode);
    }
    store.admin().rebalance(finalRing);

    Set<String> exemptKeys = failedNode.isDeclaredLost() ? failedNode.ownedKeys : Set.of();
    Set<String> inconsistentKeys = new TreeSet<>(unlistedKeys);
    inconsistentKeys.removeAll(exemptKeys);
    for (String key : ALL_KEYS) {
      String value = decodeValue(store.get(key));
      recordOperation(key, modelRead(), () -> value);
      List<String> actualAddresses =
          SERVER_NAMES.stream()
              .filter(server -> servers.get(server).has(key))
              .filter(server -> !(exemptKeys.contains(key) && server.equals(failedNode.name)))
              .map(SimulatedNetwork::toAddress)
              .toList();
      String ownerAddress = finalRing.locate(key).address();
      if (!(exemptKeys.contains(key) || histories.get(key).isLinearizable(INITIAL_VALUE))
          || (failedNode.survivingKeys.contains(key) && !value.equals(INITIAL_VALUE))
          || !(actualAddresses.isEmpty() || actualAddresses.equals(List.of(ownerAddress)))) {
        inconsistentKeys.add(key);
      }
    }
    return inconsistentKeys;
  }

  private void scheduleOutage() {
    SimulatedClient operator = new SimulatedClient(rings.get(0), false);
    int delayTicks = random.nextInt(1500);
    scheduler.spawnActor(
        () -> {
          scheduler.suspendActor(delayTicks);
          partitionedServers.add(failedNode.name);
          failedNode.markFailed();
          for (int attempt = 0; attempt < 6 && !tryRepair(operator); attempt++) {
            if (random.nextInt(8) == 0) {
              partitionedServers.clear(); // The node returns during the repair.
            }
          }
          partitionedServers.clear();
        });
  }

  private boolean tryRepair(SimulatedClient operator) {
    StoreAdmin admin = operator.store.admin();
    try {
      operator.runPendingTasks();
      if (scenario == Scenario.RESEED_ON_SPARE_SERVER) {
        admin.reseed(failedNode.name, toAddress(SPARE_SERVER));
      } else {
        List<String> otherNodes =
            NODE_NAMES.stream().filter(name -> !name.equals(failedNode.name)).toList();
        admin.to(createRandomRing(otherNodes)).lost(failedNode.name).run();
      }
      return true;
    } catch (StoreException | SettingException e) {
      return false;
    }
  }

  private void spawnClient(int iterationCount, Consumer<ConsistentHashNode> action) {
    SimulatedClient client = new SimulatedClient(rings.get(0), false);
    scheduler.spawnActor(
        () -> {
          for (int i = 0; i < iterationCount; i++) {
            try {
              client.runPendingTasks();
              action.accept(client.store);
            } catch (StoreException expected) {
              // The history omits a failed operation, unless it is a write with an unknown outcome.
            }
          }
        });
  }

  private void runRandomOperation(ConsistentHashNode store) {
    String key = pickRandom(MUTABLE_KEYS);
    scheduler.suspendActor(hasOutage() ? random.nextInt(200) : 0);
    String newValue = scheduler.advanceClock() + "000";
    String expectedValue = lastReadValues.getOrDefault(key, INITIAL_VALUE);
    switch (random.nextInt(11)) {
      case 0 ->
          recordOperation(
              key,
              modelConditionalWrite(value -> !value.isEmpty(), value -> ""),
              () -> store.remove(key));
      case 1, 2 ->
          recordOperation(
              key,
              modelWrite(newValue),
              () -> {
                store.put(key, toBytes(newValue));
                return true;
              });
      case 3 ->
          recordOperation(
              key,
              modelConditionalWrite(String::isEmpty, value -> newValue),
              () -> store.putIfAbsent(key, toBytes(newValue)));
      case 4 ->
          recordOperation(
              key,
              modelConditionalWrite(expectedValue::equals, value -> newValue),
              () -> store.compareAndSet(key, toBytes(expectedValue), toBytes(newValue)));
      case 5 ->
          recordOperation(
              key,
              modelConditionalWrite(expectedValue::equals, value -> ""),
              () -> store.compareAndRemove(key, toBytes(expectedValue)));
      case 6 -> recordOperation(key, modelIncrement(), () -> store.increment(key, 1));
      case 7 ->
          recordOperation(
              key,
              modelConditionalWrite(value -> !value.isEmpty(), value -> value),
              () -> store.touch(key, Duration.ofHours(1)));
      case 8 -> recordRead(key, () -> store.getAll(MUTABLE_KEYS).get(key));
      default -> recordRead(key, () -> store.get(key));
    }
  }

  private void recordOperation(String key, RegisterHistory.Model model, Supplier<Object> call) {
    List<Operation> operations = histories.get(key).operations;
    long startTime = scheduler.advanceClock();
    try {
      operations.add(new Operation(model, call.get(), startTime, scheduler.advanceClock()));
    } catch (OutcomeUnknownException e) {
      operations.add(new Operation(model, null, startTime, RegisterHistory.PENDING));
    }
  }

  /** Records {@code read}, and saves its value so that some later conditional writes succeed. */
  private void recordRead(String key, Supplier<byte[]> read) {
    recordOperation(
        key,
        modelRead(),
        () -> {
          byte[] value = read.get();
          if (value != null) {
            lastReadValues.put(key, decodeValue(value));
          }
          return decodeValue(value);
        });
  }

  private void listKeys(ConsistentHashNode store) {
    scheduler.suspendActor(random.nextInt(400));
    List<String> listedKeys = store.keys().toList();
    READ_ONLY_KEYS.stream().filter(key -> !listedKeys.contains(key)).forEach(unlistedKeys::add);
  }

  private void rebalanceToRandomRing(ConsistentHashNode store) {
    store.admin().rebalance(pickRandom(rings));
  }

  /** The random point label reassigns every key, so keys also migrate between retained nodes. */
  private ConsistentHash<Member> createRandomRing(List<String> candidateNames) {
    RingBuilder<Member> builder =
        ConsistentHash.<Member>builder()
            .circle("ring")
            .option("points", 4)
            .option("label", "{name}{index}" + random.nextInt(50));
    List<String> names = new ArrayList<>(candidateNames);
    Collections.shuffle(names, random);
    names.stream()
        .limit((hasOutage() ? 2 : 1) + random.nextInt(3))
        .map(StoreSimulation::createMember)
        .forEach(member -> builder.add(member, member));
    return builder.build();
  }

  private <T> T pickRandom(List<T> elements) {
    return elements.get(random.nextInt(elements.size()));
  }

  private static Member createMember(String name) {
    return Member.named(name).withAddress(toAddress(name));
  }

  /** Returns an empty string for a null {@code value}, as {@link RegisterHistory.Model} expects. */
  private static String decodeValue(byte[] value) {
    return value == null ? "" : new String(value, UTF_8);
  }
}
