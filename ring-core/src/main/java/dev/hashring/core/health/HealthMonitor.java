package dev.hashring.core.health;

import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.core.concurrent.ListenerCallQueue;
import dev.hashring.core.concurrent.Scheduler;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Tracks whether one server is up. Thread-safe.
 *
 * <p>A server is initially up. Consecutive failures of calls or probes eject it, and consecutive
 * successful probes readmit it. Probes run in the background, one at a time, so an unresponsive
 * server blocks at most one thread.
 */
public final class HealthMonitor implements AutoCloseable {
  /** A health check of the server. */
  public interface Probe {
    /** Returns normally if the server is healthy, and throws otherwise. */
    void run() throws Exception;
  }

  /** Receives each transition, in order, on a thread that reported a failure or ran a probe. */
  public interface Listener {
    /** Called after {@link #isUp} has changed, with no lock held. It should not block. */
    void onHealthChange(boolean up);
  }

  private final String name;
  private final HealthPolicy policy;
  private final Probe probe;
  private final Listener listener;
  private final Scheduler scheduler;
  private final ListenerCallQueue listenerCalls = new ListenerCallQueue();

  // Written while holding the lock on this, and read without it.
  private volatile boolean up = true;
  private volatile boolean hasRecentFailure;
  private volatile boolean probeRequested;
  private volatile @Nullable Throwable lastCause;

  // Guarded by this.
  private int consecutiveFailures;
  private int consecutiveSuccesses;
  private long lastTransitionNanos;
  private long ejectionNanos;
  private boolean closed;
  private @Nullable ProbeAttempt attempt;

  private HealthMonitor(
      String name, HealthPolicy policy, Probe probe, Listener listener, Scheduler scheduler) {
    this.name = name;
    this.policy = policy;
    this.probe = probe;
    this.listener = listener;
    this.scheduler = scheduler;
    // Backdated so that the first ejection does not count as flapping.
    lastTransitionNanos = scheduler.nanoTime() - policy.maxEjectionTime().toNanos();
  }

  /**
   * Starts monitoring a server. If {@code policy} has no check interval, no probe runs until the
   * server fails or one is requested.
   *
   * @param name identifies the server in log messages, such as {@code node "a"}
   */
  public static HealthMonitor start(
      String name, HealthPolicy policy, Probe probe, Listener listener, Scheduler scheduler) {
    HealthMonitor monitor = new HealthMonitor(name, policy, probe, listener, scheduler);
    if (!policy.checkInterval().isZero()) {
      // Staggers the servers' checks across the interval, so that a few threads run them all.
      long initialDelayNanos =
          new SplittableRandom(name.hashCode()).nextLong(policy.checkInterval().toNanos());
      monitor.scheduleProbeWithin(Duration.ofNanos(initialDelayNanos));
    }
    return monitor;
  }

  /** Returns whether calls should go to the server. */
  public boolean isUp() {
    return up;
  }

  /** Returns the most recent failure of a call or probe, or null if there was none. */
  public @Nullable Throwable getLastFailure() {
    return lastCause;
  }

  /** Records a successful call. This resets the failure count, but does not readmit the server. */
  public void recordSuccess() {
    if (hasRecentFailure) {
      resetFailureCount();
    }
  }

  /** Records a failed call for which the server is responsible. */
  public void recordFailure(Throwable cause) {
    synchronized (this) {
      countFailure(cause);
    }
    listenerCalls.dispatch();
  }

  /**
   * Probes the server, whether up or down, until a probe that starts after this call succeeds. The
   * first probe starts immediately, unless the server is down or its last probe failed. Repeated
   * calls are cheap.
   */
  public void requestProbe() {
    if (!probeRequested) {
      synchronized (this) {
        probeRequested = true;
        if (up) {
          scheduleProbeWithin(Duration.ZERO);
        }
      }
    }
  }

  /** Readmits the server immediately. The caller must have verified it as a probe would. */
  public void readmit() {
    synchronized (this) {
      resetFailureCount();
      if (!up && !closed) {
        transitionToUp();
        if (attempt != null && !attempt.started) {
          cancelAttempt();
          scheduleNextProbe(true);
        }
      }
    }
    listenerCalls.dispatch();
  }

  /** Stops probing, interrupts a running probe without waiting, and freezes {@link #isUp}. */
  @Override
  public synchronized void close() {
    closed = true;
    cancelAttempt();
  }

  private synchronized void resetFailureCount() {
    consecutiveFailures = 0;
    hasRecentFailure = false;
  }

  private void countFailure(Throwable cause) {
    lastCause = cause;
    if (closed || !up) {
      return;
    }
    hasRecentFailure = true;
    if (++consecutiveFailures >= policy.failureThreshold()) {
      long maxEjectionNanos = policy.maxEjectionTime().toNanos();
      boolean flapping = scheduler.nanoTime() - lastTransitionNanos < maxEjectionNanos;
      long baseEjectionNanos = policy.retryInterval().toNanos() * policy.successThreshold();
      ejectionNanos =
          flapping ? Math.min(2 * Math.max(ejectionNanos, baseEjectionNanos), maxEjectionNanos) : 0;
      transitionTo(false, Level.WARNING, name + " is down: " + describeFailure(cause));
      scheduleProbeWithin(policy.retryInterval());
    }
  }

  private static String describeFailure(Throwable cause) {
    if (cause instanceof NodeUnavailableException unavailable) {
      return unavailable.reason();
    } else if (cause instanceof OutcomeUnknownException outcomeUnknown) {
      return outcomeUnknown.reason();
    }
    return requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
  }

  private void countProbeSuccess() {
    resetFailureCount();
    if (!up
        && ++consecutiveSuccesses >= policy.successThreshold()
        && scheduler.nanoTime() - lastTransitionNanos >= ejectionNanos) {
      transitionToUp();
    }
  }

  private void transitionToUp() {
    transitionTo(true, Level.INFO, name + " is up again");
  }

  private void transitionTo(boolean nowUp, Level level, String message) {
    up = nowUp;
    consecutiveSuccesses = 0;
    lastTransitionNanos = scheduler.nanoTime();
    listenerCalls.enqueue(() -> listener.onHealthChange(nowUp));
    listenerCalls.enqueue(
        () -> System.getLogger(HealthMonitor.class.getPackageName()).log(level, message));
  }

  private void scheduleNextProbe(boolean lastProbeSucceeded) {
    if (!up || !lastProbeSucceeded) {
      scheduleProbeWithin(policy.retryInterval());
    } else if (probeRequested) {
      scheduleProbeWithin(Duration.ZERO);
    } else if (!policy.checkInterval().isZero()) {
      scheduleProbeWithin(policy.checkInterval());
    }
  }

  /** Schedules a probe after {@code delay}, unless one is running or due sooner. */
  private synchronized void scheduleProbeWithin(Duration delay) {
    long dueNanos = scheduler.nanoTime() + delay.toNanos();
    if (!closed && (attempt == null || (!attempt.started && dueNanos - attempt.dueNanos < 0))) {
      cancelAttempt();
      attempt = new ProbeAttempt(dueNanos, delay);
    }
  }

  private void cancelAttempt() {
    if (attempt != null) {
      attempt.task.cancel(attempt.started);
      attempt.cancelTimeout();
      attempt = null;
    }
  }

  /** One execution of the probe. Its fields are guarded by the enclosing monitor. */
  private final class ProbeAttempt {
    final long dueNanos;
    final Scheduler.Task task;
    Scheduler.@Nullable Task timeoutTask;
    boolean started;
    boolean requested;
    boolean timedOut;

    ProbeAttempt(long dueNanos, Duration delay) {
      this.dueNanos = dueNanos;
      task = scheduler.schedule(delay, this::run);
    }

    private void run() {
      if (!tryStart()) {
        return;
      }
      Throwable failure = null;
      try {
        probe.run();
      } catch (Throwable e) {
        failure = e;
      }
      if (recordOutcome(failure)) {
        listenerCalls.dispatch();
      }
    }

    private boolean tryStart() {
      synchronized (HealthMonitor.this) {
        if (attempt != this) {
          return false;
        }
        started = true;
        requested = probeRequested;
        probeRequested = false;
        scheduleTimeout();
        return true;
      }
    }

    /** Also schedules the next probe. Returns false if this one was cancelled or timed out. */
    private boolean recordOutcome(@Nullable Throwable failure) {
      synchronized (HealthMonitor.this) {
        if (attempt != this) {
          return false;
        }
        attempt = null;
        cancelTimeout();
        boolean successful = failure == null && !timedOut;
        if (successful) {
          countProbeSuccess();
        } else {
          consecutiveSuccesses = 0;
          probeRequested = probeRequested || requested;
          if (failure != null && !timedOut) {
            countFailure(failure);
          }
        }
        scheduleNextProbe(successful);
        return !timedOut;
      }
    }

    /** Counts one failure for each timeout that elapses, until the server is ejected. */
    private void handleTimeout() {
      synchronized (HealthMonitor.this) {
        if (attempt != this) {
          return;
        }
        timedOut = true;
        task.cancel(true);
        countFailure(
            new TimeoutException(
                "probe timed out after " + policy.probeTimeout().toMillis() + " ms"));
        if (up) {
          scheduleTimeout();
        }
      }
      listenerCalls.dispatch();
    }

    private void scheduleTimeout() {
      if (!policy.probeTimeout().isZero()) {
        timeoutTask = scheduler.schedule(policy.probeTimeout(), this::handleTimeout);
      }
    }

    void cancelTimeout() {
      if (timeoutTask != null) {
        timeoutTask.cancel(false);
      }
    }
  }
}
