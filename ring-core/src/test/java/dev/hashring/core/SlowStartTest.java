package dev.hashring.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.core.concurrent.ManualScheduler;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests slow start through a {@link LiveRing} on a fake clock. */
class SlowStartTest {
  private static final Duration WINDOW = Duration.ofSeconds(60);
  private static final List<String> KEYS = Rings.createKeys(4000);

  private final ManualScheduler scheduler = new ManualScheduler();
  private final LiveRing<Member> live = createLiveRing("slots");

  @Test
  void weightRisesLinearlyToConfiguredValue() {
    live.update(List.of(Member.named("a"), Member.named("d").withWeight(2)));
    assertEquals(0.1, getRampedWeight("d"), 1e-9);
    scheduler.advanceMillis(30_000);
    assertEquals(1.05, getRampedWeight("d"), 1e-9);
    scheduler.advanceMillis(29_999);
    assertEquals(1.905, getRampedWeight("d"), 1e-9);
    scheduler.advanceMillis(1);
    assertSame(live.ring(), live.rampedRing());
    assertTrue(scheduler.isIdle());
  }

  @ParameterizedTest
  @ValueSource(strings = {"slots", "ring"})
  void keysMoveOnlyToRampingMembers(String circle) {
    LiveRing<Member> ramping = createLiveRing(circle);
    List<Member> owners = locateKeys(ramping);
    ramping.update(createMembers("a", "b", "c", "d"));
    // 0.05 / 3.05 of the keys, instead of 1,000.
    assertEquals(66, Collections.frequency(locateKeys(ramping), Member.named("d")), 60);
    for (int second = 0; second <= 80; second++) {
      if (second == 20) {
        ramping.update(createMembers("a", "b", "c", "d", "e"));
      }
      List<Member> next = locateKeys(ramping);
      Set<String> rampingNames = second <= 62 ? Set.of("d", "e") : Set.of("e");
      for (int i = 0; i < KEYS.size(); i++) {
        assertTrue(next.get(i).equals(owners.get(i)) || rampingNames.contains(next.get(i).name()));
      }
      owners = next;
      scheduler.advanceMillis(1000);
    }
    assertEquals(ramping.ring().locateAll(KEYS), owners);
  }

  @Test
  void ringAndItsListenersNeverSeeRampedWeights() {
    List<ConsistentHash<Member>> rings = new ArrayList<>();
    List<ConsistentHash<Member>> rampedRings = new ArrayList<>();
    live.onChange((before, after) -> rings.add(after));
    live.onRampedChange((before, after) -> rampedRings.add(after));
    List<Member> members = createMembers("a", "b", "c", "d");
    live.update(members);
    assertEquals(members, live.ring().members());
    assertEquals(
        Rings.of("slots", members).locateAll(KEYS), live.ring().map(Member::name).locateAll(KEYS));
    scheduler.advanceMillis(60_000);
    assertEquals(List.of(live.ring()), rings);
    assertEquals(21, rampedRings.size());
    assertSame(live.ring(), rampedRings.get(20));
  }

  @Test
  void recoveredMemberRampsAndCanFailAgain() {
    for (int outage = 0; outage < 2; outage++) {
      Member value = live.locate("k", member -> member.name().equals("a"));
      for (int i = 0; i < 3; i++) {
        live.reportFailure(value, new IOException("connection refused"));
      }
      assertTrue(live.rampedRing().members().get(0).down());
      while (live.ring().members().get(0).down()) {
        scheduler.advanceMillis(100);
      }
      assertEquals(0.05, getRampedWeight("a"), 1e-9);
      scheduler.advanceMillis(10_000);
    }
  }

  @Test
  void undrainedMemberRampsButChangedMemberDoesNot() {
    live.update(live.ring().withWeight("a", 0));
    live.update(
        List.of(
            Member.named("a"),
            Member.named("b").withWeight(3),
            Member.named("c").withAddress("10.0.0.9")));
    assertEquals(
        List.of(0.05, 3.0, 1.0), live.rampedRing().members().stream().map(Member::weight).toList());
  }

  @Test
  void clusterThatIsReplacedAtOnceHasConfiguredWeights() {
    live.update(createMembers("x", "y"));
    assertEquals(createMembers("x", "y"), live.rampedRing().members());
    scheduler.advanceMillis(30_000);
    live.update(createMembers("x", "y", "z"));
    assertEquals(0.05 / 0.525, getRampedWeight("z"), 1e-9);
  }

  @Test
  void rampDoesNotChangeShardMembership() {
    live.update(createMembers("a", "b", "c", "d"));
    ConsistentHash<String> ramped = live.rampedRing().map(Member::name);
    for (String tenant : KEYS.subList(0, 200)) {
      ConsistentHash<String> shard = ramped.selectShuffleShard(tenant, 2);
      assertEquals(
          live.ring().selectShuffleShard(tenant, 2).map(Member::name).values(), shard.values());
      assertTrue(ramped.members().containsAll(shard.members()));
    }
  }

  @Test
  void isDisabledByDefaultAndByZeroWindow() {
    LiveRing<Member> plain = LiveRing.of(createMembers("a"), member -> member);
    plain.update(createMembers("a", "b"));
    assertSame(plain.ring(), plain.rampedRing());

    live.update(createMembers("a", "d"));
    live.setSlowStart(WINDOW);
    assertEquals(0.05, getRampedWeight("d"), 1e-9);
    live.setSlowStart(Duration.ZERO);
    assertSame(live.ring(), live.rampedRing());
    assertTrue(scheduler.isIdle());
  }

  @Test
  void closeCancelsTimer() {
    live.update(createMembers("a", "d"));
    live.close();
    assertTrue(scheduler.isIdle());
  }

  @Test
  void usesConfiguredWeightsIfCircleRejectsRampedWeights() {
    LiveRing<Member> points = createLiveRing("ring");
    points.update(List.of(Member.named("a").withWeight(0.001), Member.named("d").withWeight(0.01)));
    assertSame(points.ring(), points.rampedRing());
  }

  @Test
  void rampsMemberOfMinimumWeight() {
    live.update(List.of(Member.named("a"), Member.named("d").withWeight(1e-100)));
    assertEquals(1e-100, getRampedWeight("d"));
  }

  @ParameterizedTest
  @ValueSource(longs = {-1, 86_401, Long.MAX_VALUE})
  void rejectsWindowOutOfRange(long seconds) {
    assertEquals(
        "slowStart",
        assertThrows(SettingException.class, () -> live.setSlowStart(Duration.ofSeconds(seconds)))
            .setting());
  }

  /** Also asserts that the first members start no ramp. */
  private LiveRing<Member> createLiveRing(String circle) {
    ConsistentHash<Member> empty = ConsistentHash.<Member>builder().circle(circle).build();
    LiveRing<Member> created = new LiveRing<>(empty, member -> member, scheduler);
    created.setSlowStart(WINDOW);
    created.update(createMembers("a", "b", "c"));
    assertTrue(scheduler.isIdle());
    return created;
  }

  private double getRampedWeight(String name) {
    return live.rampedRing().members().stream()
        .filter(member -> member.name().equals(name))
        .findFirst()
        .orElseThrow()
        .weight();
  }

  private static List<Member> locateKeys(LiveRing<Member> ring) {
    return KEYS.stream().map(ring::locate).toList();
  }

  private static List<Member> createMembers(String... names) {
    return Stream.of(names).map(Member::named).toList();
  }
}
