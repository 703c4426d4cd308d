package dev.hashring.core.cache;

import dev.hashring.api.CacheNode;
import dev.hashring.api.CacheNode.CompareAndSet;
import dev.hashring.api.CacheNode.Get;
import dev.hashring.api.CacheNode.Operation;
import dev.hashring.api.CacheNode.Put;
import dev.hashring.api.CacheNode.Remove;
import dev.hashring.api.CacheNode.Result;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.StoreException;
import dev.hashring.core.concurrent.Scheduler;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A cache server with injectable faults, and the network that leads to it. */
final class SimulatedServer {
  @SuppressWarnings("ArrayRecordComponent")
  private record Item(byte[] value, long expiryNanos) {}

  final String name;

  /** While set, requests time out, and many are executed after it is cleared. */
  boolean isHung;

  /** While set, connections are refused. */
  boolean isStopped;

  boolean rejectsWrites;
  double lostReplyProbability;
  long requestCount;

  private final SimulatedScheduler scheduler;
  private final Scheduler network;
  private final Random random;
  private Map<String, Item> items = new TreeMap<>();
  private Map<String, Item> snapshot = Map.of();
  private int runNumber;

  SimulatedServer(String name, SimulatedScheduler scheduler, Random random) {
    this.name = name;
    this.scheduler = scheduler;
    this.random = random;
    network = scheduler.createGroup();
  }

  void saveSnapshot() {
    snapshot = new TreeMap<>(items);
  }

  void restart(boolean loadsSnapshot) {
    items = new TreeMap<>(loadsSnapshot ? snapshot : Map.of());
    runNumber++;
  }

  /** Evicts a random one of the cache's records, or else of its entries. */
  void evictKey(boolean isMetadata) {
    List<String> keys =
        items.keySet().stream().filter(key -> key.contains("__ring__:") == isMetadata).toList();
    if (!keys.isEmpty()) {
      items.remove(keys.get(random.nextInt(keys.size())));
    }
  }

  /** Returns a client of whichever server {@code resolver} gives, or of none for null. */
  static CacheNode connect(
      String nodeName, Supplier<SimulatedServer> resolver, SimulatedProcess process) {
    return new Connection(nodeName, resolver, process);
  }

  /** Executes in any order, as a proxy in front of several servers may. */
  List<Result> executeOperations(List<? extends Operation> operations) {
    requestCount++;
    Result[] results = new Result[operations.size()];
    boolean isReversed = random.nextBoolean();
    for (int i = 0; i < results.length; i++) {
      int index = isReversed ? results.length - 1 - i : i;
      results[index] = executeOperation(operations.get(index));
    }
    return List.of(results);
  }

  private Result executeOperation(Operation operation) {
    Item item = items.get(operation.key());
    byte[] value = item == null || item.expiryNanos <= scheduler.getNanos() ? null : item.value;
    if (operation instanceof Get) {
      return Result.ofValue(value);
    } else if (operation instanceof Remove) {
      items.remove(operation.key());
      return Result.APPLIED;
    } else if (operation instanceof CompareAndSet swap && !matchesExpected(value, swap)) {
      return Result.MISMATCH;
    }
    Put put = operation instanceof CompareAndSet swap ? swap.put() : (Put) operation;
    // As on memcached, a short TTL is rounded up to seconds, and ends on a tick of its clock.
    long expirySeconds = scheduler.getNanos() / 1_000_000_000 + (put.ttlMillis() + 999) / 1000;
    items.put(put.key(), new Item(put.value(), expirySeconds * 1_000_000_000));
    return Result.APPLIED;
  }

  private static boolean matchesExpected(byte[] value, CompareAndSet swap) {
    return Arrays.equals(value, swap.expected()) || (!swap.put().isMetadata() && ignoresLeases());
  }

  /** Is replaced to show that fills need their compare-and-set. */
  private static boolean ignoresLeases() {
    return false;
  }

  private void executeLater(List<? extends Operation> operations) {
    int sentRunNumber = runNumber;
    network.schedule(
        Duration.ofMillis(random.nextInt(2000)),
        () -> {
          while (isHung) {
            scheduler.sleepMillis(100 + random.nextInt(500));
          }
          if (runNumber == sentRunNumber && !isStopped) {
            executeOperations(operations);
          }
        });
  }

  private static final class Connection implements CacheNode {
    private final String nodeName;
    private final Supplier<SimulatedServer> resolver;
    private final SimulatedProcess process;
    private String runId = "";

    Connection(String nodeName, Supplier<SimulatedServer> resolver, SimulatedProcess process) {
      this.nodeName = nodeName;
      this.resolver = resolver;
      this.process = process;
    }

    @Override
    public List<Result> execute(List<? extends Operation> operations) {
      boolean isWrite = !operations.stream().allMatch(Get.class::isInstance);
      process.delayRequest(operations);
      SimulatedServer server = resolver.get();
      if (server.isStopped || (isWrite && server.rejectsWrites)) {
        throw new NodeUnavailableException(nodeName, "rejected", null);
      } else if (server.isHung || process.unreachableServers.contains(server)) {
        if (isWrite && server.random.nextBoolean()) {
          server.executeLater(operations);
        }
        throw awaitTimeout(isWrite);
      }
      String replyRunId = server.name + server.runNumber;
      List<Result> results = server.executeOperations(operations);
      if (server.lostReplyProbability > 0
          && server.random.nextDouble() < server.lostReplyProbability) {
        throw awaitTimeout(isWrite);
      }
      runId = replyRunId;
      process.delayMessage();
      return results;
    }

    private StoreException awaitTimeout(boolean isWrite) {
      process.sleepForTimeout();
      return isWrite
          ? new OutcomeUnknownException(nodeName, "timed out", null)
          : new NodeUnavailableException(nodeName, "timed out", null);
    }

    @Override
    public String serverRun() {
      return runId;
    }

    @Override
    public String name() {
      return nodeName;
    }

    @Override
    public boolean canExpire() {
      return true;
    }

    @Override
    public void put(String key, byte[] value) {
      throw new UnsupportedOperationException();
    }

    @Override
    public byte[] get(String key) {
      throw new UnsupportedOperationException();
    }

    @Override
    public boolean remove(String key) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Stream<String> keys() {
      throw new AssertionError("the cache must not scan");
    }
  }
}
