package dev.hashring.core.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.CacheNode.Operation;
import dev.hashring.api.CacheNode.Put;
import dev.hashring.api.CacheNode.Remove;
import dev.hashring.api.Member;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Runs a scripted scenario on simulated servers, under several seeds. The script's own calls go on
 * while a process is paused; only the process's threads stop.
 */
abstract class AbstractScenarioTest {
  static final String KEY = "key";
  static final byte[] OLD = "old".getBytes(UTF_8);
  static final byte[] NEW = "new".getBytes(UTF_8);
  static final Predicate<Operation> IS_REMOVE = operation -> operation instanceof Remove;
  static final Predicate<Operation> IS_PUT =
      operation -> operation instanceof Put put && !put.isMetadata();

  private static final int SEED_COUNT = 6;

  @RegisterExtension final CapturedLog log = new CapturedLog();

  SimulatedCluster cluster;
  SimulatedServer serverA;

  /** A ring of two servers, of which the first has all keys. */
  List<Member> allOnA;

  List<Member> allOnB;

  /** The two processes of {@link #startProcesses}. */
  SimulatedProcess first;

  SimulatedProcess second;

  final void simulate(Runnable script) {
    for (int seed = 0; seed < SEED_COUNT; seed++) {
      cluster = new SimulatedCluster(seed, 4);
      serverA = cluster.servers.get(0);
      allOnA = cluster.createMembers(1, 0);
      allOnB = cluster.createMembers(0, 1);
      log.messages.clear();
      cluster.scheduler.run(script);
    }
  }

  /** Starts two processes whose polls are out of phase, and stores {@link #OLD}. */
  final void startProcesses(List<Member> members) {
    first = cluster.startProcess(members);
    cluster.sleepMillis(cluster.random.nextInt(500));
    second = cluster.startProcess(members);
    cluster.sleepMillis(600);
    first.cache.put(KEY, OLD);
  }

  /** Gives both processes {@code members}, and waits until both read from that ring. */
  final void switchRing(List<Member> members) {
    long epoch = first.cache.stats().epoch();
    first.changeRing(members);
    second.changeRing(members);
    advanceUntil(() -> first.cache.stats().epoch() > epoch && second.cache.stats().epoch() > epoch);
  }

  /**
   * Changes the ring of {@link #second}, and returns while that reads from the new ring and {@link
   * #first} still reads from the old one.
   */
  final void splitStages(List<Member> members) {
    long epoch = first.cache.stats().epoch();
    second.changeRing(members);
    cluster.sleepMillis(1500);
    first.pause(900);
    advanceUntil(() -> second.cache.stats().epoch() > epoch);
    assertEquals(epoch, first.cache.stats().epoch());
  }

  /** Advances the clock until {@code condition} holds, and returns the elapsed milliseconds. */
  final long advanceUntil(BooleanSupplier condition) {
    long startMillis = cluster.getMillis();
    while (!condition.getAsBoolean()) {
      assertTrue(cluster.getMillis() - startMillis < 30_000, "the condition never holds");
      cluster.sleepMillis(20);
    }
    return cluster.getMillis() - startMillis;
  }

  /** Asserts that, once the bound for failures has passed, {@code process} misses the key. */
  final void assertMissesAfterFiveSeconds(SimulatedProcess process) {
    cluster.sleepMillis(5000);
    assertNull(process.cache.get(KEY));
  }
}
