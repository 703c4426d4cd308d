package dev.hashring.core;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.concurrent.ManualScheduler;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LiveRingTest {
  private final IOException failure = new IOException("connection refused");

  private final ManualScheduler scheduler = new ManualScheduler();
  private final List<String> closedNames = new ArrayList<>();
  private final List<String> notifications = new ArrayList<>();
  private final Set<String> failingNames = new HashSet<>();

  private final class Pool implements AutoCloseable {
    final String name;

    Pool(Member member) {
      name = member.name();
      if (name.equals("unopenable")) {
        throw new IllegalStateException("cannot open");
      }
    }

    String ping() throws IOException {
      if (failingNames.contains(name)) {
        throw failure;
      }
      return "PONG";
    }

    @Override
    public void close() throws IOException {
      closedNames.add(name);
      ping();
    }
  }

  private static List<Member> createMembers(String... names) {
    return Arrays.stream(names).map(Member::named).toList();
  }

  private LiveRing<Pool> createLiveRing(Function<Member, Pool> open, String... names) {
    ConsistentHash<Pool> empty = ConsistentHash.<Pool>builder().circle("ring").build();
    LiveRing<Pool> live = new LiveRing<>(empty, open, scheduler);
    live.update(createMembers(names));
    live.onChange((before, after) -> notifications.add(Changes.between(before, after).toString()));
    return live;
  }

  private LiveRing<Pool> createLiveRing(String... names) {
    return createLiveRing(Pool::new, names);
  }

  private static List<String> getDownNames(LiveRing<?> live) {
    return live.ring().members().stream().filter(Member::down).map(Member::name).toList();
  }

  private <T> void reportFailures(LiveRing<T> live, T value, int failureCount) {
    IntStream.range(0, failureCount).forEach(i -> live.reportFailure(value, failure));
  }

  @Test
  void closesValueAfterGracePeriodWhenMemberIsRemovedOrChangesAddress() {
    LiveRing<Pool> live = createLiveRing("a", "b", "c");
    Pool a = live.ring().values().get(0);
    live.update(List.of(Member.named("a").withWeight(2), Member.named("b").withAddress("new")));
    assertSame(a, live.ring().values().get(0));
    scheduler.advanceMillis(9_999);
    assertEquals(List.of(), closedNames);
    scheduler.advanceMillis(1);
    assertEquals(List.of("b", "c"), closedNames.stream().sorted().toList());
  }

  @Test
  void closeReleasesEachValueOnceAndCancelsTasksDespiteFailures() {
    LiveRing<Pool> live = createLiveRing("a", "b", "c");
    live.checkHealth(Pool::ping);
    live.onClose(() -> closedNames.add("watch"));
    live.update(createMembers("a", "b"));
    failingNames.add("a");
    live.close();
    live.close();
    live.onClose(() -> closedNames.add("late"));
    assertEquals(List.of("a", "b", "c", "late", "watch"), closedNames.stream().sorted().toList());
    scheduler.advanceMillis(0);
    assertTrue(scheduler.isIdle());
    assertThrows(IllegalStateException.class, () -> live.update(createMembers("d")));
  }

  @Test
  void failedUpdateKeepsRingAndClosesOpenedValues() {
    LiveRing<Pool> live = createLiveRing("a");
    ConsistentHash<Pool> before = live.ring();
    assertThrows(IllegalStateException.class, () -> live.update(createMembers("b", "unopenable")));
    scheduler.advanceMillis(60_000);
    assertSame(before, live.ring());
    assertEquals(List.of("b"), closedNames);
    assertEquals(List.of(), notifications);
  }

  @Test
  void closesSharedValueOnlyWhenNoMemberUsesIt() {
    Pool shared = new Pool(Member.named("shared"));
    LiveRing<Pool> live = createLiveRing(member -> shared, "a", "b");
    live.setGrace(Duration.ofSeconds(1));
    live.update(createMembers("a"));
    scheduler.advanceMillis(5_000);
    live.update(createMembers());
    scheduler.advanceMillis(999);
    live.update(createMembers("c"));
    scheduler.advanceMillis(5_000);
    assertEquals(List.of(), closedNames);
    live.update(createMembers());
    scheduler.advanceMillis(1_000);
    assertEquals(List.of("shared"), closedNames);
  }

  @Test
  void doesNotCloseCallerOwnedValues() {
    Pool callerOwned = new Pool(Member.named("caller-owned"));
    try (LiveRing<Pool> live =
        LiveRing.of(ConsistentHash.<Pool>builder().add("a", callerOwned).build())) {
      Exception error =
          assertThrows(IllegalStateException.class, () -> live.update(createMembers("a", "b")));
      assertTrue(error.getMessage().contains("update(members, open)"));
      live.update(createMembers("b"), Pool::new);
    }
    assertEquals(List.of("b"), closedNames);
  }

  @Test
  void addsMembersWithoutFactoryWhenValuesAreMembers() {
    Member a = Member.named("a");
    try (LiveRing<Member> live = LiveRing.of(ConsistentHash.<Member>builder().add(a, a).build())) {
      live.update(createMembers("b"));
      assertEquals(Member.named("b"), live.locate("key"));
    }
  }

  @Test
  void updateWithAnotherCircleRetainsValues() {
    LiveRing<Pool> live = createLiveRing("a", "b");
    List<Pool> pools = live.ring().values();
    ConsistentHash<String> slots = Rings.of("slots", createMembers("a", "b"));
    live.update(slots.map(Member::named));
    assertEquals(pools, live.ring().values());
    Rings.createKeys(100).forEach(key -> assertEquals(slots.locate(key), live.locate(key).name));
    assertEquals(List.of("the circle changes from ring to slots"), notifications);
  }

  @Test
  void notifiesChangesInOrderDespiteReentrantThrowingListener() {
    LiveRing<Pool> live = createLiveRing("a");
    LiveRing.Subscription reentrantListener =
        live.onChange(
            (before, after) -> {
              live.update(createMembers("a", "c"));
              throw new AssertionError("expected by the test");
            });
    List<Integer> sizes = new ArrayList<>();
    live.onChange((before, after) -> sizes.add(before.members().size()));
    live.update(createMembers("a", "b", "c"));
    reentrantListener.close();
    live.update(createMembers("c", "a"));
    live.update(createMembers("c"));
    assertEquals(List.of("b joins; c joins", "b leaves", "a leaves"), notifications);
    assertEquals(List.of(1, 3, 2), sizes);
  }

  @Test
  void updateWithSameMembersKeepsRingInstance() {
    LiveRing<Pool> live = createLiveRing("a", "b");
    reportFailures(live, live.locate("key"), 3);
    ConsistentHash<Pool> before = live.ring();
    live.update(createMembers("a", "b"));
    assertSame(before, live.ring());
  }

  @Test
  void probeReturningFalseMarksMemberDown() {
    LiveRing<Pool> live = createLiveRing("a", "b");
    live.checkHealth(pool -> !pool.name.equals("a"));
    scheduler.advanceMillis(1_500);
    assertEquals(List.of("a"), getDownNames(live));
  }

  @Test
  void healthChecksMarkMemberDownAndUpAcrossUpdates() {
    LiveRing<Pool> live = createLiveRing("a", "b");
    live.checkHealth(Pool::ping);
    failingNames.add("a");
    scheduler.advanceMillis(1_500);
    live.update(createMembers("a", "b", "c"));
    assertEquals(List.of("a"), getDownNames(live));
    failingNames.clear();
    scheduler.advanceMillis(750);
    assertEquals(List.of("a goes down", "c joins", "a comes up"), notifications);
  }

  @Test
  void addressChangeResetsHealthAndConfiguredDownMemberStaysDown() {
    LiveRing<Pool> live = createLiveRing("a", "b", "c");
    live.checkHealth(Pool::ping);
    failingNames.add("a");
    scheduler.advanceMillis(1_500);
    failingNames.clear();
    live.update(
        List.of(
            Member.named("a").withAddress("new"),
            Member.named("b").withDown(true),
            Member.named("c")));
    assertEquals(List.of("b"), getDownNames(live));
    scheduler.advanceMillis(60_000);
    assertEquals(List.of("b"), getDownNames(live));
  }

  @Test
  void marksNoMemberDownWhenAllAreUnhealthy() {
    LiveRing<Pool> live = createLiveRing("a", "b", "c");
    live.checkHealth(Pool::ping);
    failingNames.addAll(List.of("a", "b", "c"));
    scheduler.advanceMillis(1_500);
    assertEquals(List.of(), getDownNames(live));
    failingNames.remove("b");
    scheduler.advanceMillis(750);
    assertEquals(List.of("a", "c"), getDownNames(live));
    live.update(createMembers("a", "c"));
    assertEquals(List.of(), getDownNames(live));
  }

  @Test
  void keepsUnhealthyMemberUpWhenOthersHaveZeroWeight() {
    LiveRing<Pool> live = createLiveRing();
    live.update(List.of(Member.named("a"), Member.named("drained").withWeight(0)));
    reportFailures(live, live.locate("key"), 3);
    assertEquals("a", live.locate("key").name);
  }

  @Test
  void reportedFailuresEjectMemberWithExponentialBackoff() {
    LiveRing<Pool> live = createLiveRing("a", "b");
    Pool a = live.ring().values().get(0);
    reportFailures(live, a, 2);
    live.reportSuccess(a);
    reportFailures(live, a, 2);
    reportFailures(live, new Pool(Member.named("unknown")), 3);
    assertEquals(List.of(), getDownNames(live));
    for (int ejectionMillis : new int[] {1_000, 2_000, 4_000}) {
      reportFailures(live, a, 3);
      scheduler.advanceMillis(ejectionMillis - 1);
      assertEquals(List.of("a"), getDownNames(live));
      scheduler.advanceMillis(1);
      assertEquals(List.of(), getDownNames(live));
    }
  }

  @Test
  void rejectsOutOfRangeDurations() {
    LiveRing<Pool> live = createLiveRing("a");
    Duration oneSecond = Duration.ofSeconds(1);
    assertThrows(IllegalArgumentException.class, () -> live.setGrace(oneSecond.negated()));
    assertThrows(
        IllegalArgumentException.class,
        () -> live.checkHealth(Pool::ping, Duration.ZERO, oneSecond));
  }

  @Test
  void blockedValueFactoryDoesNotBlockHealthChangesOrClose() throws Exception {
    CountDownLatch opening = new CountDownLatch(1);
    Semaphore proceed = new Semaphore(0);
    LiveRing<Pool> live = LiveRing.of(createMembers("a", "b"), Pool::new);
    Function<Member, Pool> blockingFactory =
        member -> {
          opening.countDown();
          proceed.acquireUninterruptibly();
          return new Pool(member);
        };
    CompletableFuture<?> update =
        CompletableFuture.runAsync(() -> live.update(createMembers("c"), blockingFactory));
    assertTrue(opening.await(30, SECONDS));
    reportFailures(live, live.ring().values().get(0), 3);
    assertEquals(List.of("a"), getDownNames(live));
    live.close();
    proceed.release();
    assertTrue(update.handle((done, e) -> e.getCause()).join() instanceof IllegalStateException);
    assertEquals(List.of("a", "b", "c"), closedNames.stream().sorted().toList());
  }

  @Test
  void notificationsAreContiguousUnderConcurrentUpdatesAndFailures() throws Exception {
    ConsistentHash<Member> initialRing =
        Rings.of("ring", Rings.createMembers(3)).map(Member::named);
    AtomicReference<ConsistentHash<String>> lastRing = new AtomicReference<>();
    List<String> discontinuities = new ArrayList<>();
    CountDownLatch done = new CountDownLatch(1);
    try (LiveRing<String> live = LiveRing.of(initialRing, Member::name)) {
      lastRing.set(live.ring());
      live.onChange(
          (before, after) -> {
            discontinuities.addAll(Changes.between(lastRing.getAndSet(after), before).lines());
            if (after.members().equals(createMembers("end"))) {
              done.countDown();
            }
          });
      IntStream.range(0, 4)
          .parallel()
          .forEach(
              seed -> {
                Random random = new Random(seed);
                for (int step = 0; step < 40; step++) {
                  live.update(Rings.createMembers(2 + random.nextInt(6)));
                  live.reportFailure(live.locate(step), failure);
                  assertFalse(live.locate("key").isEmpty());
                }
              });
      live.update(createMembers("end"));
      assertTrue(done.await(30, SECONDS));
    }
    assertEquals(List.of(), discontinuities);
  }
}
