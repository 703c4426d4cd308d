package dev.hashring.spring.loadbalancer;

import dev.hashring.api.Member;
import dev.hashring.core.SlowStart;
import java.time.Duration;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * One service's slow start, which requests advance instead of a timer. Thread-safe; only a step or
 * a change of members takes a lock.
 */
final class InstanceRamp {
  /** {@code stepDelayNanos} is the time from {@code updateNanos} to the next step. */
  private record State(
      SlowStart slowStart, List<Member> members, long updateNanos, long stepDelayNanos) {
    boolean isStepDue(long nowNanos) {
      return nowNanos - updateNanos >= stepDelayNanos;
    }
  }

  private final LongSupplier nanoClock;
  private final boolean enabled;
  private volatile State state;

  InstanceRamp(SlowStart initialSlowStart, LongSupplier nanoClock) {
    this.nanoClock = nanoClock;
    enabled = !initialSlowStart.getWindow().isZero();
    state = new State(initialSlowStart, List.of(), nanoClock.getAsLong(), Long.MAX_VALUE);
  }

  boolean isEnabled() {
    return enabled;
  }

  /** Returns the members of the last {@link #updateMembers}. */
  List<Member> getMembers() {
    return state.members;
  }

  /** Starts the ramp of each of the service's {@code members} that has joined or returned. */
  void updateMembers(List<Member> members) {
    if (!members.equals(state.members)) {
      updateState(members);
    }
  }

  /** Returns the current state, which is the same object until a step or a change of members. */
  SlowStart advanceTo(long nowNanos) {
    if (state.isStepDue(nowNanos)) {
      synchronized (this) {
        if (state.isStepDue(nowNanos)) {
          updateState(state.members);
        }
      }
    }
    return state.slowStart;
  }

  private synchronized void updateState(List<Member> members) {
    long nowNanos = nanoClock.getAsLong();
    SlowStart next = state.slowStart.update(members, nowNanos);
    long delayNanos = next.getStepDelay().map(Duration::toNanos).orElse(Long.MAX_VALUE);
    state = new State(next, members, nowNanos, delayNanos);
  }
}
