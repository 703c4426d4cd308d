package dev.hashring.core.health;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.core.concurrent.ManualScheduler;
import dev.hashring.core.concurrent.Scheduler;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class HealthMonitorTest {
  private static final HealthPolicy POLICY = HealthPolicy.of(2, 1, Duration.ofMillis(100));
  private final IOException failure = new IOException("connection refused");

  private final ManualScheduler scheduler = new ManualScheduler();
  private final List<Boolean> transitions = new ArrayList<>();
  private Runnable duringProbe = () -> {};
  private boolean probeSucceeds = true;
  private int probeCount;

  private HealthMonitor startMonitor(HealthPolicy policy) {
    HealthMonitor.Probe probe =
        () -> {
          probeCount++;
          duringProbe.run();
          if (!probeSucceeds) {
            throw failure;
          }
        };
    return HealthMonitor.start("a", policy, probe, transitions::add, scheduler);
  }

  private void ejectServer(HealthMonitor monitor) {
    monitor.recordFailure(failure);
    monitor.recordFailure(failure);
  }

  @Test
  void ejectsOnlyAfterConsecutiveFailures() {
    HealthMonitor monitor = startMonitor(POLICY);
    monitor.recordFailure(failure);
    monitor.recordSuccess();
    monitor.recordFailure(failure);
    assertTrue(monitor.isUp() && scheduler.isIdle());
    monitor.recordFailure(failure);
    monitor.recordSuccess();
    assertFalse(monitor.isUp());
    assertSame(failure, monitor.getLastFailure());
    assertEquals(List.of(false), transitions);
  }

  @Test
  void readmitsOnlyAfterConsecutiveSuccessfulProbes() {
    HealthMonitor monitor = startMonitor(HealthPolicy.of(2, 2, Duration.ofMillis(100)));
    ejectServer(monitor);
    for (boolean outcome : new boolean[] {false, true, false, true}) {
      probeSucceeds = outcome;
      scheduler.advanceMillis(100);
      assertFalse(monitor.isUp());
    }
    scheduler.advanceMillis(100);
    monitor.recordFailure(failure);
    assertEquals(List.of(false, true), transitions);
    assertEquals(5, probeCount);
    assertTrue(scheduler.isIdle());
  }

  @Test
  void readmitMarksServerUpAndCancelsProbe() {
    HealthMonitor monitor = startMonitor(POLICY);
    ejectServer(monitor);
    monitor.readmit();
    monitor.readmit();
    assertEquals(List.of(false, true), transitions);
    assertTrue(scheduler.isIdle());
  }

  @Test
  void periodicChecksDetectUnreportedFailure() {
    HealthMonitor monitor = startMonitor(POLICY.withCheckInterval(Duration.ofSeconds(1)));
    scheduler.advanceMillis(10_000);
    assertEquals(10, probeCount);
    probeSucceeds = false;
    scheduler.advanceMillis(1_101);
    assertFalse(monitor.isUp());
    monitor.close();
    assertTrue(scheduler.isIdle());
  }

  @Test
  void requestProbeRetriesUntilLaterProbeSucceeds() {
    HealthMonitor monitor = startMonitor(HealthPolicy.of(9, 1, Duration.ofMillis(100)));
    probeSucceeds = false;
    monitor.requestProbe();
    scheduler.advanceMillis(0);
    monitor.requestProbe();
    scheduler.advanceMillis(99);
    assertEquals(1, probeCount);
    probeSucceeds = true;
    duringProbe =
        () -> {
          duringProbe = () -> {};
          monitor.requestProbe();
        };
    scheduler.advanceMillis(1);
    assertEquals(3, probeCount);
    assertTrue(scheduler.isIdle());
  }

  @Test
  void ejectionTimeDoublesUpToMaxAndResetsAfterStableUptime() {
    HealthMonitor monitor = startMonitor(POLICY.withMaxEjectionTime(Duration.ofSeconds(1)));
    List<Integer> ejectionMillis = new ArrayList<>();
    for (int uptimeMillis : new int[] {0, 0, 0, 0, 0, 999, 1_000}) {
      scheduler.advanceMillis(uptimeMillis);
      ejectServer(monitor);
      int millis = 0;
      for (; !monitor.isUp(); millis += 100) {
        scheduler.advanceMillis(100);
      }
      ejectionMillis.add(millis);
    }
    assertEquals(List.of(100, 200, 400, 800, 1_000, 1_000, 100), ejectionMillis);
  }

  @Test
  void probeTimeoutEjectsAndLateResultIsIgnored() {
    HealthMonitor monitor = startMonitor(POLICY.withProbeTimeout(Duration.ofSeconds(1)));
    duringProbe = () -> scheduler.advanceMillis(60_000);
    monitor.requestProbe();
    scheduler.advanceMillis(0);
    assertEquals(1, probeCount);
    assertFalse(monitor.isUp());
    assertInstanceOf(TimeoutException.class, monitor.getLastFailure());
    duringProbe = () -> {};
    scheduler.advanceMillis(100);
    assertTrue(monitor.isUp());
  }

  @Test
  void listenerExceptionDoesNotStopMonitoring() {
    HealthMonitor.Listener throwingListener =
        up -> {
          transitions.add(up);
          throw new AssertionError("expected by the test");
        };
    ejectServer(HealthMonitor.start("a", POLICY, () -> {}, throwingListener, scheduler));
    scheduler.advanceMillis(100);
    assertEquals(List.of(false, true), transitions);
  }

  @Test
  void blockedProbeUsesOneThreadAndDoesNotDelayOtherMonitors() throws InterruptedException {
    HealthPolicy policy =
        HealthPolicy.of(2, 1, Duration.ofMillis(1))
            .withCheckInterval(Duration.ofMillis(1))
            .withProbeTimeout(Duration.ofMillis(20));
    Semaphore unblock = new Semaphore(0);
    AtomicInteger blockedProbeCount = new AtomicInteger();
    CountDownLatch ejected = new CountDownLatch(1);
    CountDownLatch otherProbes = new CountDownLatch(20);
    HealthMonitor.Probe blockingProbe =
        () -> {
          blockedProbeCount.incrementAndGet();
          unblock.acquireUninterruptibly();
        };
    try (HealthMonitor a =
            HealthMonitor.start(
                "a", policy, blockingProbe, up -> ejected.countDown(), Scheduler.shared());
        HealthMonitor b =
            HealthMonitor.start(
                "b", policy, otherProbes::countDown, up -> {}, Scheduler.shared())) {
      b.requestProbe();
      assertTrue(ejected.await(30, SECONDS) && otherProbes.await(30, SECONDS));
      assertFalse(a.isUp());
      assertEquals(1, blockedProbeCount.get());
    } finally {
      unblock.release();
    }
  }
}
