package dev.hashring.core.cache;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.CacheNode.Operation;
import dev.hashring.api.Member;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.core.ConsistentHash;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Hangs, restarts and partitions. */
class FailureScenarioTest extends AbstractScenarioTest {
  @Test
  @FailsWithout(Safeguard.FAILED_SERVER_IS_REVOKED)
  void serverThatOneProcessCannotReachGoesDownOnceForAll() {
    simulate(
        () -> {
          cluster.settings.put("warmupSeconds", 2);
          startProcesses(allOnA);
          first.unreachableServers.add(serverA);
          first.cache.remove(KEY);
          assertMissesAfterFiveSeconds(second);
          cluster.sleepMillis(23_000);
          // A delayed renewal of the failure report would extend it, so the network drains first.
          refuseConnections(first, serverA);
          first.unreachableServers.clear();
          cluster.sleepMillis(2000);
          assertEquals(2, second.cache.stats().epoch());
          first.redirections.clear();
          assertTrue(advanceUntil(() -> second.cache.stats().nodes().get("a").up()) < 5000);
          assertNull(second.cache.get(KEY));
        });
  }

  @Test
  void serverThatRejectsWritesGoesDown() {
    simulate(
        () -> {
          startProcesses(allOnA);
          serverA.rejectsWrites = true;
          first.cache.remove(KEY);
          assertMissesAfterFiveSeconds(second);
        });
  }

  @Test
  void returningServerWarmsUpFromItsFallback() {
    simulate(
        () -> {
          startProcesses(cluster.createMembers(1000, 1));
          serverA.isStopped = true;
          advanceUntil(() -> first.cache.stats().epoch() == 2);
          first.cache.put(KEY, NEW);
          serverA.restart(/* loadsSnapshot= */ false);
          serverA.isStopped = false;
          assertTrue(advanceUntil(() -> second.cache.stats().nodes().get("a").up()) < 5000);
          assertArrayEquals(NEW, second.cache.get(KEY));
          assertEquals(1, second.cache.stats().warmupCopies());
        });
  }

  @Test
  void briefOutageKeepsValuesThatWereNotWritten() {
    simulate(
        () -> {
          startProcesses(allOnA);
          first.cache.put("written", OLD);
          serverA.isStopped = true;
          first.cache.remove("written");
          cluster.sleepMillis(400);
          serverA.isStopped = false;
          cluster.sleepMillis(2000);
          assertEquals(Set.of(KEY), second.cache.getAll(List.of(KEY, "written")).keySet());
          assertEquals(0, first.cache.stats().ejections());
        });
  }

  @Test
  void putSurvivesOnSecondReplicaWhileFirstFails() {
    simulate(
        () -> {
          cluster.settings.put("copies", 2);
          startProcesses(cluster.createMembers(1000, 1));
          serverA.isHung = true;
          first.cache.put(KEY, NEW);
          for (int i = 0; i < 20; i++) {
            assertArrayEquals(NEW, first.cache.get(KEY));
            assertArrayEquals(NEW, second.cache.get(KEY));
            serverA.isHung = i < 10;
            cluster.sleepMillis(500);
          }
        });
  }

  @Test
  @FailsWithout(Safeguard.RUN_ID)
  void ignoresSnapshotLoadedWhileNoProcessRuns() {
    simulate(
        () -> {
          first = cluster.startProcess(allOnA);
          first.cache.put(KEY, OLD);
          serverA.saveSnapshot();
          first.cache.remove(KEY);
          first.closeCache();
          serverA.restart(/* loadsSnapshot= */ true);
          second = cluster.startProcess(allOnA);
          assertNull(second.cache.get(KEY));
          assertMissesAfterFiveSeconds(second);
        });
  }

  @Test
  @FailsWithout(Safeguard.SERVER_ID)
  void writeThatReachesAnotherServerIsRetried() {
    simulate(
        () -> {
          startProcesses(allOnA);
          first.redirections.put(serverA, cluster.servers.get(1));
          first.cache.remove(KEY);
          first.redirections.clear();
          assertMissesAfterFiveSeconds(second);
        });
  }

  @Test
  @FailsWithout(Safeguard.PENDING_KEY_MISSES)
  void writerMissesKeyUntilItsInvalidationIsFlushed() {
    simulate(
        () -> {
          startProcesses(allOnA);
          serverA.isStopped = true;
          first.cache.remove(KEY);
          serverA.isStopped = false;
          first.interceptRequest(IS_REMOVE, request -> assertNull(first.cache.get(KEY)));
          advanceUntil(() -> first.cache.stats().owedRemovals() == 0);
        });
  }

  @Test
  @FailsWithout(Safeguard.OWN_WRITE_DETACHES_LOAD)
  void sharesLoadDuringOutageOnlyUntilOwnWrite() {
    simulate(
        () -> {
          startProcesses(allOnA);
          serverA.isStopped = true;
          Function<String, byte[]> slowLoader =
              key -> {
                cluster.sleepMillis(300);
                return OLD;
              };
          first.runLater(0, () -> first.cache.get(KEY, slowLoader));
          first.runLater(10, () -> first.cache.get(KEY, slowLoader));
          cluster.sleepMillis(100);
          first.cache.remove(KEY);
          assertArrayEquals(NEW, first.cache.get(KEY, key -> NEW));
          assertEquals(2, first.cache.stats().loads());
        });
  }

  @Test
  @FailsWithout(Safeguard.LATE_PUT_IS_REVOKED)
  void putThatArrivesAfterItsRetryIsInvalid() {
    simulate(
        () -> {
          startProcesses(allOnA);
          List<Operation> delayedRequest = new ArrayList<>();
          first.interceptRequest(
              IS_PUT,
              request -> {
                delayedRequest.addAll(request);
                throw new OutcomeUnknownException("a", "timed out", null);
              });
          first.cache.put(KEY, OLD);
          advanceUntil(() -> first.cache.stats().owedRemovals() == 0);
          second.cache.remove(KEY);
          serverA.executeOperations(delayedRequest);
          assertNull(second.cache.get(KEY));
          assertEquals(1, first.cache.stats().epoch());
        });
  }

  @Test
  void closingWriterMarksUnreachableServerDown() {
    simulate(
        () -> {
          startProcesses(allOnA);
          serverA.isHung = true;
          first.cache.remove(KEY);
          first.closeCache();
          serverA.isHung = false;
          assertEquals(0, first.cache.stats().owedRemovals());
          assertMissesAfterFiveSeconds(second);
        });
  }

  @Test
  @FailsWithout(Safeguard.COPY_FROM_REVOKED_SERVER)
  void writerThatClosesDuringWarmupOutwaitsCopiesFromUnreachableServer() {
    simulate(
        () -> {
          startProcesses(allOnA);
          switchRing(allOnB);
          refuseConnections(first, serverA);
          first.cache.remove(KEY);
          second.pause(900);
          first.runLater(0, first::closeCache);
          cluster.sleepMillis(500);
          assertArrayEquals(OLD, second.cache.get(KEY));
          assertMissesAfterFiveSeconds(second);
        });
  }

  @Test
  @FailsWithout(Safeguard.ROUND_NEEDS_RESPONSE)
  void isolatedProcessAdvancesNoTopology() {
    simulate(
        () -> {
          cluster.settings.put("warmupSeconds", 0);
          startProcesses(allOnA);
          first.unreachableServers.addAll(cluster.servers);
          first.changeRing(allOnB);
          cluster.sleepMillis(8000);
          first.unreachableServers.clear();
          second.pause(1000);
          cluster.sleepMillis(800);
          first.cache.put(KEY, OLD);
          second.cache.remove(KEY);
          assertMissesAfterFiveSeconds(first);
          assertEquals(
              List.of(), first.cache.status().topologies().get(0).configuration().downNodes());
        });
  }

  @Test
  void hungServerWithLongTimeoutDelaysNoOtherServersCalls() {
    simulate(
        () -> {
          cluster.settings.put("timeoutMillis", 1500);
          startProcesses(allOnA);
          cluster.servers.get(1).isHung = true;
          for (int i = 0; i < 100; i++) {
            long startMillis = cluster.getMillis();
            assertArrayEquals(OLD, first.cache.get(KEY));
            assertEquals(startMillis, cluster.getMillis());
            cluster.sleepMillis(100);
          }
        });
  }

  @Test
  void fullQueueMarksOnlyFailedServerDown() {
    simulate(
        () -> {
          cluster.maxPendingBytes = 2000;
          startProcesses(cluster.createMembers(1000, 1));
          cluster.servers.get(1).isStopped = true;
          ConsistentHash<Member> ring = first.buildRing();
          List<String> keys =
              IntStream.range(0, 30_000)
                  .mapToObj(i -> "k" + i)
                  .filter(key -> ring.locate(key).name().equals("b"))
                  .toList();
          first.cache.removeAll(keys);
          assertTrue(keys.size() > 15);
          assertEquals(0, first.cache.stats().owedRemovals());
          assertArrayEquals(OLD, first.cache.get(KEY));
        });
  }

  @Test
  void queueThatOverflowsInIsolationClearsEverythingLater() {
    simulate(
        () -> {
          cluster.maxPendingBytes = 2000;
          startProcesses(allOnA);
          first.unreachableServers.addAll(cluster.servers);
          first.cache.remove(KEY);
          IntStream.range(0, 1000).forEach(i -> first.cache.remove("k" + i));
          assertTrue(first.cache.stats().owedRemovals() < 15);
          first.unreachableServers.clear();
          assertMissesAfterFiveSeconds(second);
        });
  }

  /** Unlike a partition, this delivers no request late. */
  private void refuseConnections(SimulatedProcess process, SimulatedServer server) {
    SimulatedServer stopped = cluster.servers.get(cluster.servers.size() - 1);
    stopped.isStopped = true;
    process.redirections.put(server, stopped);
  }
}
