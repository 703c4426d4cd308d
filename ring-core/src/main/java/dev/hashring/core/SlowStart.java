package dev.hashring.core;

import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The state of slow start at one instant, for load-balancer adapters; applications call {@link
 * LiveRing#setSlowStart}. Immutable, and without a clock or a timer: call {@link #update} when the
 * members change and after each {@link #getStepDelay}, and route by the result of {@link #apply}.
 *
 * <p>A member <i>ramps</i> when its name starts to {@linkplain Member#takesKeys take keys}: its
 * weight rises linearly over the window, from 5% to its configured value. The first members to take
 * keys do not ramp. If every available member of a ring is ramping, their weights are scaled so
 * that the earliest has its configured weight.
 */
public final class SlowStart {
  private static final String SETTING = "slowStart";
  private static final double INITIAL_FRACTION = 0.05;
  private static final double MIN_WEIGHT = 1e-100;
  private static final int STEPS_PER_WINDOW = 20;
  private static final Duration MAX_WINDOW = Duration.ofDays(1);

  private final long windowNanos;
  private final long updateNanos;

  /** The names that took keys at the last update. */
  private final Set<String> availableNames;

  /** Whether any member has taken keys, so that later members are not the first. */
  private final boolean started;

  /** For each ramping member, the time at which its ramp started. */
  private final Map<String, Long> startNanosByName;

  private SlowStart(
      long windowNanos,
      long updateNanos,
      Set<String> availableNames,
      boolean started,
      Map<String, Long> startNanosByName) {
    this.windowNanos = windowNanos;
    this.updateNanos = updateNanos;
    this.availableNames = availableNames;
    this.started = started;
    this.startNanosByName = startNanosByName;
  }

  /**
   * Returns the state before the first members, for rings with {@code placement}.
   *
   * @param window the duration of a ramp; zero disables slow start
   * @throws SettingException for {@code slowStart}, if {@code window} is negative or longer than 1
   *     day, or if it is positive and the circle rejects fractional weights
   */
  public static SlowStart of(Duration window, Placement placement) {
    if (window.isNegative() || window.compareTo(MAX_WINDOW) > 0) {
      throw new SettingException(
          SETTING, "the slow start window must be between 0 and 1 day, but is " + window);
    }
    if (!window.isZero() && !placement.acceptsWeight(INITIAL_FRACTION)) {
      throw new SettingException(
          SETTING,
          "slow start needs fractional weights, which the circle \""
              + placement.circle()
              + "\" rejects; \"slots\" accepts them, but places keys differently");
    }
    return new SlowStart(window.toNanos(), 0, Set.of(), false, Map.of());
  }

  /** Returns the duration of a ramp, which is zero if slow start is disabled. */
  public Duration getWindow() {
    return Duration.ofNanos(windowNanos);
  }

  /**
   * Returns the state at {@code nowNanos}, when the members are {@code members}.
   *
   * @param nowNanos as from {@link System#nanoTime}, and not before that of the previous update
   */
  public SlowStart update(List<Member> members, long nowNanos) {
    if (windowNanos == 0) {
      return this;
    }
    Set<String> names = new HashSet<>(2 * members.size());
    Map<String, Long> startTimes = new HashMap<>();
    for (Member member : members) {
      if (member.takesKeys()) {
        String name = member.name();
        names.add(name);
        Long startNanos = startNanosByName.get(name);
        if (started && !availableNames.contains(name)) {
          startTimes.put(name, nowNanos);
        } else if (startNanos != null && nowNanos - startNanos < windowNanos) {
          startTimes.put(name, startNanos);
        }
      }
    }
    return new SlowStart(windowNanos, nowNanos, names, started || !names.isEmpty(), startTimes);
  }

  /** Returns the time from the last update to the next one, or empty if no member is ramping. */
  public Optional<Duration> getStepDelay() {
    return startNanosByName.values().stream()
        .map(startNanos -> windowNanos - (updateNanos - startNanos))
        .min(Long::compare)
        .map(remaining -> Duration.ofNanos(Math.min(remaining, windowNanos / STEPS_PER_WINDOW)));
  }

  /**
   * Returns {@code ring} with the ramping members' weights reduced, and with its values and the
   * membership of its shuffle shards unchanged. If the circle rejects those weights, logs a warning
   * and returns {@code ring}.
   *
   * @param ring has the configured weights; its members may be a subset of the last update's
   */
  public <T> ConsistentHash<T> apply(ConsistentHash<T> ring) {
    if (startNanosByName.isEmpty()) {
      return ring;
    }
    double maxFraction =
        ring.members().stream()
            .filter(Member::takesKeys)
            .mapToDouble(this::computeFraction)
            .max()
            .orElse(1);
    try {
      return ring.withRampedMembers(
          ring.members().stream()
              .map(member -> scaleWeight(member, computeFraction(member) / maxFraction))
              .toList());
    } catch (SettingException e) {
      System.getLogger(SlowStart.class.getName())
          .log(
              Level.WARNING,
              "skipping slow start, because the circle rejects its weights: " + e.getMessage());
      return ring;
    }
  }

  private double computeFraction(Member member) {
    Long startNanos = startNanosByName.get(member.name());
    return startNanos == null
        ? 1
        : INITIAL_FRACTION + (1 - INITIAL_FRACTION) * (updateNanos - startNanos) / windowNanos;
  }

  private static Member scaleWeight(Member member, double factor) {
    return member.takesKeys() && factor < 1
        ? member.withWeight(Math.max(MIN_WEIGHT, member.weight() * factor))
        : member;
  }
}
