package dev.hashring.core.cache;

import static java.util.stream.Collectors.toMap;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.hashring.api.CacheNode.CompareAndSet;
import dev.hashring.api.CacheNode.Operation;
import dev.hashring.api.CacheNode.Put;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Ring changes while every server works. */
class RingChangeScenarioTest extends AbstractScenarioTest {
  @Test
  @FailsWithout({Safeguard.CONTINUITY, Safeguard.HISTORY_COMPACTION})
  void rollbackDoesNotReviveReplacedValue() {
    simulate(
        () -> {
          cluster.settings.put("warmupSeconds", 0);
          startProcesses(allOnA);
          first.cache.put("read early", OLD);
          switchRing(allOnB);
          cluster.sleepMillis(5000);
          second.cache.removeAll(List.of(KEY, "read early"));
          switchRing(allOnA);
          assertNull(first.cache.get("read early"));
          assertMissesAfterFiveSeconds(first);
        });
  }

  @Test
  void rollingDeploymentAddsServerLastAndKeepsEveryValue() {
    simulate(
        () -> {
          startProcesses(cluster.createMembers(1, 1, 1));
          Map<String, byte[]> values =
              IntStream.range(0, 200).boxed().collect(toMap(i -> "k" + i, i -> OLD));
          first.cache.putAll(values);
          first.closeCache();
          first = cluster.startProcess(cluster.createMembers(1, 1, 1, 1));
          cluster.sleepMillis(10_000);
          assertEquals(1, first.cache.stats().epoch());
          second.closeCache();
          second = cluster.startProcess(first.members);
          advanceUntil(() -> second.cache.stats().nodes().get("d").up());
          assertEquals(values.keySet(), second.cache.getAll(values.keySet()).keySet());
          long movedCount =
              values.keySet().stream()
                  .map(second.buildRing()::locate)
                  .filter(owner -> owner.name().equals("d"))
                  .count();
          assertEquals(movedCount, second.cache.stats().warmupCopies());
        });
  }

  @Test
  void watchedRemovalAndReaddressingKeepValues() {
    simulate(
        () -> {
          startProcesses(cluster.createMembers(1));
          switchRing(cluster.createMembers(-1, 1));
          assertArrayEquals(OLD, second.cache.get(KEY));
          switchRing(List.of(cluster.createMember("b", cluster.servers.get(2))));
          assertArrayEquals(OLD, first.cache.get(KEY));
          assertEquals(1, first.cache.stats().warmupCopies());
        });
  }

  @Test
  void warnsOnceWhenAnotherConfigurationBlocksChange() {
    simulate(
        () -> {
          startProcesses(cluster.createMembers(1));
          first.changeRing(cluster.createMembers(1, 1));
          cluster.sleepMillis(59_000);
          assertEquals(List.of(), log.messages);
          cluster.sleepMillis(65_000);
          assertEquals(1, log.messages.size());
          assertEquals(
              1,
              log.countMessages(second.buildRing().fingerprint() + " with the usable nodes [a];"));
          assertEquals(2, second.cache.status().configurations().size());
        });
  }

  @Test
  @FailsWithout({Safeguard.STAGE_DELAY, Safeguard.SHARED_LOG_IS_NOT_EXCLUSIVE})
  void newRingIsNotReadBeforeEveryProcessInvalidatesInIt() {
    simulate(
        () -> {
          startProcesses(allOnA);
          first.pause(1000);
          second.changeRing(allOnB);
          assertArrayEquals(OLD, second.cache.get(KEY));
          first.cache.remove(KEY);
          assertNull(second.cache.get(KEY));
        });
  }

  @Test
  @FailsWithout(Safeguard.STAGE_STORED_BEFORE_USE)
  void newProcessEndsExclusiveUseBeforeItsFirstCall() {
    simulate(
        () -> {
          first = cluster.startProcess(allOnA);
          first.cache.put(KEY, OLD);
          SimulatedProcess tool = new SimulatedProcess(cluster, allOnA);
          tool.openCache(/* isMember= */ false);
          first.changeRing(allOnB);
          assertArrayEquals(OLD, first.cache.get(KEY));
          tool.cache.remove(KEY);
          assertNull(first.cache.get(KEY));
        });
  }

  @Test
  @FailsWithout(Safeguard.EXCLUSIVE_OWNER_EXPIRES_VIEW)
  void soleProcessSwitchesAtOnceAndRepeatsWriteInFlight() {
    simulate(
        () -> {
          first = cluster.startProcess(allOnA);
          first.cache.put(KEY, OLD);
          first.interceptRequest(
              IS_REMOVE,
              request -> {
                first.changeRing(allOnB);
                assertArrayEquals(OLD, first.cache.get(KEY));
              });
          first.cache.remove(KEY);
          assertEquals(1, first.cache.stats().warmupCopies());
          assertNull(first.cache.get(KEY));
        });
  }

  @Test
  @FailsWithout({Safeguard.LOG_LEASE, Safeguard.LOG_LEASE_BY_WALL_CLOCK})
  void pausedProcessSynchronizesBeforeItsNextCall() {
    simulate(
        () -> {
          cluster.settings.put("warmupSeconds", 0);
          startProcesses(allOnA);
          first.pause(8000);
          second.changeRing(allOnB);
          cluster.sleepMillis(7000);
          boolean isVirtualMachineSuspended = cluster.random.nextBoolean();
          first.threads.suspendedNanos = isVirtualMachineSuspended ? 7_000_000_000L : 0;
          second.cache.remove(KEY);
          assertNull(first.cache.get(KEY));
        });
  }

  @Test
  @FailsWithout(Safeguard.FRESH_AFTER_WRITE)
  void writeThatIsPausedThroughRingChangeIsRepeated() {
    simulate(
        () -> {
          startProcesses(allOnA);
          first.pauseBeforeRequest(IS_REMOVE, 3000);
          first.runLater(0, () -> first.cache.remove(KEY));
          cluster.sleepMillis(1);
          second.changeRing(allOnB);
          cluster.sleepMillis(2000);
          assertArrayEquals(OLD, second.cache.get(KEY));
          cluster.sleepMillis(1010);
          assertNull(second.cache.get(KEY));
        });
  }

  @Test
  @FailsWithout(Safeguard.FRESH_BEFORE_COPY)
  void copyThatIsPausedPastWarmupIsDropped() {
    simulate(
        () -> {
          cluster.settings.put("warmupSeconds", 2);
          startProcesses(allOnA);
          switchRing(allOnB);
          first.pauseBeforeRequest(operation -> operation instanceof CompareAndSet, 6000);
          first.runLater(0, () -> first.cache.get(KEY));
          cluster.sleepMillis(5000);
          second.cache.remove(KEY);
          assertMissesAfterFiveSeconds(second);
        });
  }

  @Test
  void slowRemovalOvertakesCopiesWhenKeyMovesAndReturns() {
    simulate(
        () -> {
          startProcesses(allOnA);
          switchRing(allOnB);
          assertArrayEquals(OLD, first.cache.get(KEY));
          cluster.sleepMillis(2000);
          splitStages(allOnA);
          removeWithReadsBetweenSteps();
          second.cache.remove(KEY);
          assertNull(first.cache.get(KEY));
          assertNull(second.cache.get(KEY));
        });
  }

  @Test
  @FailsWithout(Safeguard.PUT_REMOVES_INACTIVE_REPLICAS)
  void concurrentPutsAtDifferentStagesAgree() {
    simulate(
        () -> {
          startProcesses(allOnA);
          splitStages(allOnB);
          first.interceptRequest(IS_PUT, request -> second.cache.put(KEY, NEW));
          first.cache.put(KEY, OLD);
          assertArrayEquals(first.cache.get(KEY), second.cache.get(KEY));
        });
  }

  @Test
  @FailsWithout(Safeguard.CONDITIONAL_PUT_VERIFIES_CLAIMS)
  void putIfAbsentHasOneWinnerAtDifferentStages() {
    simulate(
        () -> {
          startProcesses(allOnA);
          splitStages(allOnB);
          cluster.slowMessageProbability = 0.3;
          List<String> wonKeys = new ArrayList<>();
          List<String> keys = IntStream.range(100, 200).mapToObj(i -> "k" + i).toList();
          for (String key : keys) {
            for (SimulatedProcess process : List.of(first, second)) {
              second.runLater(
                  0,
                  () -> {
                    if (process.cache.putIfAbsent(key, NEW)) {
                      wonKeys.add(key);
                    }
                  });
            }
          }
          cluster.sleepMillis(3000);
          assertEquals(keys, wonKeys.stream().sorted().toList());
        });
  }

  @Test
  @FailsWithout({Safeguard.CONTESTED_FIRST_TOPOLOGY, Safeguard.CONCURRENT_PROPOSALS_GET_SUCCESSOR})
  void processesThatStartTogetherWithDifferentRingsAgree() {
    simulate(
        () -> {
          boolean isSwapped = cluster.random.nextBoolean();
          first = new SimulatedProcess(cluster, isSwapped ? allOnB : allOnA);
          first.pauseBeforeRequest(RingChangeScenarioTest::writesTopology, 100);
          first.runLater(0, first::openCache);
          cluster.sleepMillis(1);
          second = cluster.startProcess(isSwapped ? allOnA : allOnB);
          advanceUntil(() -> first.cache != null);
          first.cache.put(KEY, OLD);
          second.cache.remove(KEY);
          assertNull(first.cache.get(KEY));
          assertFalse(first.cache.putIfAbsent("once", OLD) && first.cache.putIfAbsent("once", NEW));
          cluster.sleepMillis(5000);
          first.cache.put(KEY, NEW);
          assertArrayEquals(NEW, second.cache.get(KEY));
        });
  }

  @Test
  @FailsWithout(Safeguard.VERSION_REPAIR)
  void topologyOfProcessKilledWhileStoringItReachesEveryProcess() {
    simulate(
        () -> {
          startProcesses(cluster.createMembers(1));
          first.pauseBeforeRequest(
              operation -> operation instanceof Put && operation.key().endsWith("log-version"),
              60_000);
          first.runLater(0, () -> first.changeRing(List.of(cluster.createMember("z", serverA))));
          cluster.sleepMillis(1);
          cluster.startProcess(second.members);
          cluster.sleepMillis(1000);
          assertEquals(2, second.cache.status().topologies().size());
        });
  }

  @Test
  @FailsWithout(Safeguard.TIMERS_OUTLIVE_PROCESSES)
  void ringChangeCompletesWhenEveryProcessIsShortLived() {
    simulate(
        () -> {
          startProcesses(allOnA);
          first.closeCache();
          second.closeCache();
          for (int run = 0; run < 9; run++) {
            cluster.sleepMillis(60_000);
            first = cluster.startProcess(allOnB);
            assertArrayEquals(OLD, first.cache.get(KEY));
            cluster.sleepMillis(200);
            first.closeCache();
          }
          assertEquals(2, first.cache.stats().epoch());
        });
  }

  /** Makes both processes read, and so copy, before each step of the next removal. */
  private void removeWithReadsBetweenSteps() {
    second.interceptRequest(
        IS_REMOVE,
        request -> {
          first.cache.get(KEY);
          second.cache.get(KEY);
          first.cache.get(KEY);
          removeWithReadsBetweenSteps();
        });
  }

  private static boolean writesTopology(Operation operation) {
    return operation instanceof CompareAndSet swap
        && swap.key().endsWith(":log")
        && !RecordCodec.decode(swap.put().value(), LogRecordBody::read).log().entries().isEmpty();
  }
}
