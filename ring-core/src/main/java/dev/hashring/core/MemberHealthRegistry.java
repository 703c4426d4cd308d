package dev.hashring.core;

import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.core.concurrent.Scheduler;
import dev.hashring.core.health.HealthMonitor;
import dev.hashring.core.health.HealthPolicy;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Holds a {@link HealthMonitor} for each member of a {@link LiveRing}. Every method except {@link
 * #findMonitors} requires the lock of that ring.
 */
final class MemberHealthRegistry<T> {
  private static final int FAILURE_THRESHOLD = 3;
  private static final int SUCCESS_THRESHOLD = 3;
  private static final int RETRIES_PER_INTERVAL = 4;
  private static final int MAX_EJECTION_INTERVALS = 30;

  private final Scheduler scheduler;
  private final Runnable onChange;
  private Map<String, MonitorEntry> byName = new HashMap<>();
  private volatile IdentityHashMap<T, List<HealthMonitor>> byValue = new IdentityHashMap<>();
  private boolean allUnhealthy;
  private boolean rejectionLogged;

  // The default probe always succeeds, so an ejected member is readmitted after a delay.
  private LiveRing.Probe<? super T> probe = value -> true;
  private HealthPolicy policy =
      HealthPolicy.of(FAILURE_THRESHOLD, 1, Duration.ofSeconds(1))
          .withMaxEjectionTime(Duration.ofSeconds(MAX_EJECTION_INTERVALS));

  private record MonitorEntry(@Nullable String address, HealthMonitor monitor) {}

  MemberHealthRegistry(Scheduler scheduler, Runnable onChange) {
    this.scheduler = scheduler;
    this.onChange = onChange;
  }

  /** Stops all monitors. Those that {@link #updateMembers} starts later use {@code probe}. */
  void configureChecks(LiveRing.Probe<? super T> probe, Duration interval, Duration timeout) {
    requireInRange("interval", interval);
    requireInRange("timeout", timeout);
    stopMonitors();
    this.probe = probe;
    policy =
        HealthPolicy.of(
                FAILURE_THRESHOLD, SUCCESS_THRESHOLD, interval.dividedBy(RETRIES_PER_INTERVAL))
            .withCheckInterval(interval)
            .withProbeTimeout(timeout)
            .withMaxEjectionTime(interval.multipliedBy(MAX_EJECTION_INTERVALS));
  }

  /**
   * Monitors exactly the members of {@code ring} that are up. Retained members keep their state.
   */
  void updateMembers(ConsistentHash<T> ring) {
    Map<String, MonitorEntry> nextByName = new HashMap<>();
    IdentityHashMap<T, List<HealthMonitor>> nextByValue = new IdentityHashMap<>();
    for (int i = 0; i < ring.members().size(); i++) {
      Member member = ring.members().get(i);
      T value = ring.getValue(i);
      if (!member.down()) {
        MonitorEntry existing = findEntry(member);
        byName.remove(member.name(), existing);
        MonitorEntry entry = existing != null ? existing : startMonitor(member, value);
        nextByName.put(member.name(), entry);
        nextByValue.computeIfAbsent(value, unused -> new ArrayList<>(1)).add(entry.monitor());
      }
    }
    byName.values().forEach(removed -> removed.monitor().close());
    byName = nextByName;
    byValue = nextByValue;
  }

  /**
   * Returns {@code ring} with its unhealthy members marked down. Returns it unchanged if no member
   * would be left to take keys, or if its circle rejects members that are down.
   */
  ConsistentHash<T> markUnhealthyDown(ConsistentHash<T> ring) {
    List<Member> marked =
        ring.members().stream()
            .map(member -> isUnhealthy(member) ? member.withDown(true) : member)
            .toList();
    boolean allHealthy = marked.equals(ring.members());
    boolean wereAllUnhealthy = allUnhealthy;
    allUnhealthy = !allHealthy && marked.stream().noneMatch(Member::takesKeys);
    if (allUnhealthy && !wereAllUnhealthy) {
      System.getLogger(LiveRing.class.getName())
          .log(
              Level.WARNING,
              "all members are unhealthy, so keys are routed as if all were healthy");
    }
    if (allHealthy || allUnhealthy) {
      return ring;
    }
    try {
      return ring.withUpdatedMembers(marked);
    } catch (SettingException e) {
      // Checking allowsDown() is not enough: a plugin may also throw while it builds the circle.
      if (!rejectionLogged) {
        rejectionLogged = true;
        System.getLogger(LiveRing.class.getName())
            .log(
                Level.WARNING,
                "cannot mark unhealthy members down, so they keep their keys: " + e.getMessage());
      }
      return ring;
    }
  }

  /** Returns the monitors of the members with {@code value}, by identity or else by equality. */
  List<HealthMonitor> findMonitors(T value) {
    IdentityHashMap<T, List<HealthMonitor>> snapshot = byValue;
    List<HealthMonitor> identical = snapshot.get(value);
    return identical != null
        ? identical
        : snapshot.entrySet().stream()
            .filter(entry -> value.equals(entry.getKey()))
            .flatMap(entry -> entry.getValue().stream())
            .toList();
  }

  void stopMonitors() {
    byName.values().forEach(entry -> entry.monitor().close());
    byName.clear();
    byValue = new IdentityHashMap<>();
  }

  private MonitorEntry startMonitor(Member member, T value) {
    LiveRing.Probe<? super T> currentProbe = probe;
    HealthMonitor.Probe healthCheck =
        () -> {
          if (Boolean.FALSE.equals(currentProbe.check(value))) {
            throw new IllegalStateException("the probe returned false");
          }
        };
    String name = "member \"" + member.name() + "\"";
    return new MonitorEntry(
        member.address(),
        HealthMonitor.start(name, policy, healthCheck, up -> onChange.run(), scheduler));
  }

  private @Nullable MonitorEntry findEntry(Member member) {
    MonitorEntry entry = byName.get(member.name());
    return entry != null && Objects.equals(entry.address(), member.address()) ? entry : null;
  }

  private boolean isUnhealthy(Member member) {
    MonitorEntry entry = findEntry(member);
    return entry != null && !entry.monitor().isUp();
  }

  private static void requireInRange(String name, Duration duration) {
    if (duration.compareTo(Duration.ofMillis(1)) < 0
        || duration.compareTo(Duration.ofDays(1)) > 0) {
      throw new IllegalArgumentException(
          name + " must be between 1 ms and 1 day, but is " + duration);
    }
  }
}
