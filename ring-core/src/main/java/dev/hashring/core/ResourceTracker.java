package dev.hashring.core;

import dev.hashring.core.concurrent.Scheduler;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/**
 * Closes each value that a {@link LiveRing} opened, once no member has used it for the grace
 * period. Values are compared by identity, because members may share one. Thread-safe.
 */
final class ResourceTracker {
  private final Scheduler scheduler;
  private final Set<Object> inUse = toIdentitySet(List.of());
  private final IdentityHashMap<Object, PendingClose> pendingCloses = new IdentityHashMap<>();
  private Duration gracePeriod = Duration.ofSeconds(10);

  ResourceTracker(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  synchronized void setGracePeriod(Duration gracePeriod) {
    this.gracePeriod = gracePeriod;
  }

  /**
   * Takes ownership of {@code openedValues}, and starts the grace period of each owned value that
   * is not in {@code ringValues}.
   */
  synchronized void update(List<?> ringValues, List<?> openedValues) {
    for (Object value : openedValues) {
      PendingClose pendingClose = pendingCloses.remove(value);
      if (pendingClose != null) {
        pendingClose.timer.cancel(false);
      }
      if (value instanceof AutoCloseable) {
        inUse.add(value);
      }
    }
    Set<Object> retained = toIdentitySet(ringValues);
    for (Object value : List.copyOf(inUse)) {
      if (!retained.contains(value)) {
        inUse.remove(value);
        pendingCloses.put(value, new PendingClose(value));
      }
    }
  }

  /**
   * Closes the {@code openedValues} of a failed update, except those in {@code ringValues} or in a
   * grace period.
   */
  void rollBack(List<?> openedValues, List<?> ringValues) {
    Set<Object> unused = toIdentitySet(openedValues);
    ringValues.forEach(unused::remove);
    synchronized (this) {
      pendingCloses.keySet().forEach(unused::remove);
    }
    unused.forEach(ResourceTracker::closeAndLogFailure);
  }

  void closeAll() {
    List<Object> values = new ArrayList<>();
    synchronized (this) {
      values.addAll(inUse);
      values.addAll(pendingCloses.keySet());
      pendingCloses.values().forEach(pendingClose -> pendingClose.timer.cancel(false));
      inUse.clear();
      pendingCloses.clear();
    }
    values.forEach(ResourceTracker::closeAndLogFailure);
  }

  /** The scheduled close of one value. */
  private final class PendingClose {
    final Scheduler.Task timer;

    PendingClose(Object value) {
      timer = scheduler.schedule(gracePeriod, () -> closeIfStillPending(value));
    }

    private void closeIfStillPending(Object value) {
      synchronized (ResourceTracker.this) {
        if (!pendingCloses.remove(value, this)) {
          return;
        }
      }
      closeAndLogFailure(value);
    }
  }

  private static void closeAndLogFailure(Object value) {
    try {
      if (value instanceof AutoCloseable closeable) {
        closeable.close();
      }
    } catch (Exception e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      System.getLogger(LiveRing.class.getName())
          .log(
              Level.WARNING,
              "failed to close a member's value of type " + value.getClass().getName(),
              e);
    }
  }

  private static Set<Object> toIdentitySet(Collection<?> values) {
    Set<Object> set = Collections.newSetFromMap(new IdentityHashMap<>());
    set.addAll(values);
    return set;
  }
}
