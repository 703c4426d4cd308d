package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.printLine;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.Member;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * A client process of {@link RebalanceSoak}. It writes increasing values to its own keys and
 * verifies each read; the values of the other client's keys must never decrease. It reads commands
 * from standard input, and stops when that is closed.
 */
public final class RebalanceSoakClient {
  static final int COUNTER_COUNT = 50;

  private static final int KEY_COUNT = 3000;

  private final ConsistentHashNode store;
  private final int clientId;
  private final long[] lastWritten = new long[KEY_COUNT];
  private final long[] maxPeerValues = new long[KEY_COUNT];
  private final Queue<String> commands = new ConcurrentLinkedQueue<>();

  /** Matches the keys of a server that is about to be declared lost, which are not verified. */
  private Predicate<String> isExcluded = storeKey -> false;

  private boolean counting = true;
  private long incrementCount;
  private long putCount;
  private long failureCount;
  private long lostCount;
  private long staleCount;
  private long resurrectedCount;

  private RebalanceSoakClient(ConsistentHashNode store, int clientId) {
    this.store = store;
    this.clientId = clientId;
  }

  /** Takes the ring file and the client id, 0 or 1. */
  public static void main(String[] args) {
    BenchmarkReports.disableLogging();
    try (ConsistentHashNode store = ConsistentHashNode.open(RingConfig.read(Path.of(args[0])))) {
      System.exit(new RebalanceSoakClient(store, Integer.parseInt(args[1])).run() ? 0 : 1);
    }
  }

  private boolean run() {
    CompletableFuture<Void> inputReader =
        CompletableFuture.runAsync(
            () ->
                new BufferedReader(new InputStreamReader(System.in, UTF_8))
                    .lines()
                    .forEach(commands::add));
    Random random = new Random(clientId);
    while (!inputReader.isDone()) {
      Optional.ofNullable(commands.poll()).ifPresent(this::executeCommand);
      runIteration(random.nextInt(KEY_COUNT), random.nextInt(4) == 0 ? 0 : ++putCount);
      if (counting) {
        store.increment("counter:" + incrementCount++ % COUNTER_COUNT, 1);
      }
      LockSupport.parkNanos(100_000);
    }
    IntStream.range(0, KEY_COUNT).forEach(this::verifyKey);
    printLine(
        "client %d: %,d puts, %,d calls failed and were retried; %d lost, %d stale, %d resurrected",
        clientId, putCount, failureCount, lostCount, staleCount, resurrectedCount);
    return lostCount + staleCount + resurrectedCount == 0;
  }

  /** Executes {@code command}, and acknowledges it by printing the increment count. */
  private void executeCommand(String command) {
    String[] words = command.split(" ", -1);
    switch (words[0]) {
      case "stop-counting" -> counting = false;
      case "exclude" -> {
        ConsistentHash<Member> from = RingConfig.read(Path.of(words[2])).ring();
        ConsistentHash<Member> to = RingConfig.read(Path.of(words[3])).ring();
        isExcluded =
            storeKey ->
                from.locate(storeKey).name().equals(words[1])
                    || to.locate(storeKey).name().equals(words[1]);
      }
      case "rewrite" -> {
        IntStream.range(0, KEY_COUNT)
            .filter(keyIndex -> isExcluded.test(clientId + ":" + keyIndex))
            .forEach(keyIndex -> writeValue(keyIndex, lastWritten[keyIndex] == 0 ? 0 : ++putCount));
        IntStream.range(0, KEY_COUNT)
            .filter(keyIndex -> isExcluded.test((1 - clientId) + ":" + keyIndex))
            .forEach(keyIndex -> maxPeerValues[keyIndex] = 0);
        isExcluded = storeKey -> false;
      }
      default -> throw new IllegalArgumentException("unknown command: " + command);
    }
    System.out.println(incrementCount);
  }

  /**
   * Verifies and overwrites an own key, then reads the other client's. A {@code value} of 0 means
   * absent.
   */
  private void runIteration(int keyIndex, long value) {
    verifyKey(keyIndex);
    writeValue(keyIndex, value);
    long peerValue = readValue(1 - clientId, keyIndex);
    if (peerValue != 0
        && peerValue < maxPeerValues[keyIndex]
        && !isExcluded.test((1 - clientId) + ":" + keyIndex)) {
      staleCount++;
    }
    maxPeerValues[keyIndex] = Math.max(maxPeerValues[keyIndex], peerValue);
  }

  private void writeValue(int keyIndex, long value) {
    retryUntilSuccess(
        () -> {
          if (value == 0) {
            store.remove(clientId + ":" + keyIndex);
          } else {
            store.put(clientId + ":" + keyIndex, Long.toString(value).getBytes(UTF_8));
          }
          return value;
        });
    lastWritten[keyIndex] = value;
  }

  private void verifyKey(int keyIndex) {
    long value = readValue(clientId, keyIndex);
    if (!isExcluded.test(clientId + ":" + keyIndex)) {
      lostCount += value == 0 && lastWritten[keyIndex] != 0 ? 1 : 0;
      resurrectedCount += value != 0 && lastWritten[keyIndex] == 0 ? 1 : 0;
      staleCount +=
          value != 0 && lastWritten[keyIndex] != 0 && value != lastWritten[keyIndex] ? 1 : 0;
    }
  }

  private long readValue(int ownerId, int keyIndex) {
    return retryUntilSuccess(
        () -> {
          byte[] value = store.get(ownerId + ":" + keyIndex);
          return value == null ? 0 : Long.parseLong(new String(value, UTF_8));
        });
  }

  private long retryUntilSuccess(LongSupplier call) {
    while (true) {
      try {
        return call.getAsLong();
      } catch (NodeUnavailableException | OutcomeUnknownException e) {
        failureCount++;
        LockSupport.parkNanos(10_000_000);
      }
    }
  }
}
