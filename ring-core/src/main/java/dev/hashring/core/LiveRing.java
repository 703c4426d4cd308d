package dev.hashring.core;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.Member;
import dev.hashring.core.concurrent.ListenerCallQueue;
import dev.hashring.core.concurrent.Scheduler;
import dev.hashring.core.health.HealthMonitor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A mutable reference to a ring whose members are added, removed and health-checked. Thread-safe;
 * lookups take no lock.
 *
 * <p>Updates are atomic: one that throws changes nothing. An {@link AutoCloseable} value that this
 * ring opened is closed one {@linkplain #setGrace grace period} after its member is removed or
 * changes address.
 *
 * <p>A member whose {@linkplain #checkHealth health checks} or {@linkplain #reportFailure calls}
 * fail is marked down until it recovers. If no member would be left to take keys, none is marked
 * down, because the health check itself may be faulty.
 *
 * <p>{@linkplain #setSlowStart Slow start} affects {@code locate}, {@link #rampedRing} and {@link
 * #onRampedChange}. It never affects {@link #ring} and {@link #onChange}, which place data.
 *
 * @param <T> the type of value that a lookup returns
 */
public final class LiveRing<T> implements AutoCloseable {
  /** A health check of one member. */
  public interface Probe<T> {
    /**
     * Checks the member that has {@code value}, blocking until it responds. The check fails if this
     * throws or returns {@code false}, and succeeds on any other result.
     */
    @Nullable Object check(T value) throws Exception;
  }

  /** A listener's registration. */
  public interface Subscription extends AutoCloseable {
    /** Unregisters the listener, which is not notified of later changes. */
    @Override
    void close();
  }

  private final Function<? super Member, ? extends T> valueFactory;
  private final Scheduler scheduler;
  private final ResourceTracker resources;
  private final MemberHealthRegistry<T> healthRegistry;
  private final ListenerCallQueue listenerCalls = new ListenerCallQueue();
  private final Set<BiConsumer<ConsistentHash<T>, ConsistentHash<T>>> listeners =
      new CopyOnWriteArraySet<>();
  private final Set<BiConsumer<ConsistentHash<T>, ConsistentHash<T>>> rampedListeners =
      new CopyOnWriteArraySet<>();

  private final AtomicBoolean healthChangePending = new AtomicBoolean();

  /** Held for a whole update, so that a slow value factory blocks only other updates. */
  private final Object updateLock = new Object();

  /** Held briefly, to write the fields below. */
  private final Object lock = new Object();

  private final List<Runnable> closeActions = new ArrayList<>();
  private volatile boolean closed;

  /** The ring of the last update, before unhealthy members are marked down. */
  private volatile ConsistentHash<T> configuredRing;

  private volatile ConsistentHash<T> ring;
  private volatile ConsistentHash<T> rampedRing;
  private SlowStart slowStart;
  private Scheduler.@Nullable Task rampTimer;

  LiveRing(
      ConsistentHash<T> initialRing,
      Function<? super Member, ? extends T> valueFactory,
      Scheduler scheduler) {
    this.valueFactory = requireNonNull(valueFactory, "open");
    this.scheduler = scheduler;
    configuredRing = initialRing;
    ring = initialRing;
    rampedRing = initialRing;
    slowStart = SlowStart.of(Duration.ZERO, initialRing.placement());
    resources = new ResourceTracker(scheduler);
    healthRegistry = new MemberHealthRegistry<>(scheduler, this::publishHealthChange);
    healthRegistry.updateMembers(initialRing);
  }

  /**
   * Creates a live ring from {@code ring}, whose values the caller must close. Unless those values
   * are the members themselves, as in a ring read from a file, adding a member requires {@link
   * #update(Collection, Function)}.
   */
  public static <T> LiveRing<T> of(ConsistentHash<T> ring) {
    boolean valuesAreMembers = !ring.members().isEmpty() && ring.members().equals(ring.values());
    @SuppressWarnings("unchecked")
    Function<Member, T> valueFactory =
        member -> {
          if (!valuesAreMembers) {
            throw new IllegalStateException(
                "cannot create a value for the added member \""
                    + member
                    + "\"; use update(members, open), or of(ring, open)");
          }
          return (T) member;
        };
    return new LiveRing<>(ring, valueFactory, Scheduler.shared());
  }

  /**
   * Creates a live ring with the hash, circle and members of {@code ring}. Calls {@code open} for
   * each member now, and for each member added later. If {@code open} throws, the values already
   * opened are closed.
   */
  public static <T> LiveRing<T> of(
      ConsistentHash<Member> ring, Function<? super Member, ? extends T> open) {
    ConsistentHash<T> empty = ring.placement().ringOf(List.of()).map(open);
    LiveRing<T> live = new LiveRing<>(empty, open, Scheduler.shared());
    live.update(ring);
    return live;
  }

  /** As {@link #of(ConsistentHash, Function)}, with the default hash and circle. */
  public static <T> LiveRing<T> of(
      Collection<Member> members, Function<? super Member, ? extends T> open) {
    return of(
        ConsistentHash.<Member>builder().build().withMembers(members, member -> member), open);
  }

  /**
   * Returns an immutable snapshot, for replicas, batches and lookups that must be consistent. It
   * has the configured weights, also during {@linkplain #setSlowStart slow start}.
   */
  public ConsistentHash<T> ring() {
    return ring;
  }

  /**
   * Returns the snapshot that {@code locate} uses: {@link #ring}, with the reduced weights of the
   * members in {@linkplain #setSlowStart slow start}. Its shuffle shards have the same members as
   * those of {@link #ring}, with the reduced weights.
   */
  public ConsistentHash<T> rampedRing() {
    return rampedRing;
  }

  /** Returns the owner of {@code key} in {@link #rampedRing}. */
  public T locate(String key) {
    return rampedRing.locate(key);
  }

  /** Returns the owner of {@code key} in {@link #rampedRing}. */
  public T locate(byte[] key) {
    return rampedRing.locate(key);
  }

  /** Returns the owner of {@code key} in {@link #rampedRing}. */
  public T locate(long key) {
    return rampedRing.locate(key);
  }

  /** As {@link ConsistentHash#locate(String, Predicate)}, in {@link #rampedRing}. */
  public T locate(String key, Predicate<? super T> eligible) {
    return rampedRing.locate(key, eligible);
  }

  /** As {@link #update(Collection, Function)}, with the {@code open} function given at creation. */
  public void update(Collection<Member> members) {
    update(members, valueFactory);
  }

  /**
   * Replaces the members, as {@link ConsistentHash#withMembers} does. Retained members keep their
   * health state. Listeners are notified only if there are {@link Changes}.
   *
   * @throws IllegalStateException if this ring is closed
   */
  public void update(Collection<Member> members, Function<? super Member, ? extends T> open) {
    applyUpdate(open, (current, trackingFactory) -> current.withMembers(members, trackingFactory));
  }

  /** As {@link #update(Collection)}, and also switches to the hash and circle of {@code next}. */
  public void update(ConsistentHash<Member> next) {
    applyUpdate(
        valueFactory, (current, trackingFactory) -> current.withPlacementOf(next, trackingFactory));
  }

  /**
   * Registers {@code listener} for later changes of membership or health. It receives the rings
   * before and after each change. Listeners are called serially, in the order of the changes, once
   * lookups use the new ring. Anything that they throw is logged. An update calls them on its own
   * thread, unless an earlier change is still being dispatched.
   */
  public Subscription onChange(BiConsumer<ConsistentHash<T>, ConsistentHash<T>> listener) {
    listeners.add(requireNonNull(listener, "listener"));
    return () -> listeners.remove(listener);
  }

  /**
   * As {@link #onChange}, for {@link #rampedRing}: {@code listener} is also notified of each step
   * of slow start.
   */
  public Subscription onRampedChange(BiConsumer<ConsistentHash<T>, ConsistentHash<T>> listener) {
    rampedListeners.add(requireNonNull(listener, "listener"));
    return () -> rampedListeners.remove(listener);
  }

  /**
   * Runs {@code action} when this ring closes, or immediately if it is already closed.
   *
   * @param action typically stops the source of updates; anything that it throws is logged
   */
  public void onClose(Runnable action) {
    requireNonNull(action, "action");
    synchronized (lock) {
      if (!closed) {
        closeActions.add(action);
        return;
      }
    }
    ListenerCallQueue.runAndLogFailure(action);
  }

  /**
   * Sets the grace period: how long a value stays open for in-flight calls after its member is
   * removed. The default is 10 seconds.
   */
  public void setGrace(Duration grace) {
    if (grace.isNegative()) {
      throw new IllegalArgumentException("grace must not be negative, but is " + grace);
    }
    resources.setGracePeriod(grace);
  }

  /**
   * Ramps up each member that is later added, marked up, or given a weight after having 0. Its
   * weight rises from 5% to its configured value over {@code window}, in about 20 steps, each of
   * which moves keys only to ramping members. The current members, or the first ones of an empty
   * ring, do not ramp. Changing {@code window} ends the ramps in progress.
   *
   * @param window at most 1 day; zero, the default, disables slow start
   * @throws dev.hashring.api.SettingException if {@code window} is out of range, or the circle
   *     rejects fractional weights
   * @throws IllegalStateException if this ring is closed
   */
  public void setSlowStart(Duration window) {
    synchronized (lock) {
      requireOpen();
      if (!window.equals(slowStart.getWindow())) {
        slowStart = SlowStart.of(window, ring.placement());
        publish(ring);
      }
    }
    listenerCalls.dispatch();
  }

  /** As {@link #checkHealth(Probe, Duration, Duration)}, with a 1-second interval and timeout. */
  public void checkHealth(Probe<? super T> probe) {
    checkHealth(probe, Duration.ofSeconds(1), Duration.ofSeconds(1));
  }

  /**
   * Resets every member's health state, and runs {@code probe} on each member in the background,
   * once per {@code interval}.
   *
   * <p>Three consecutive failures mark a member down, and three consecutive successes mark it up.
   * After a failure, probes run at a quarter of {@code interval}. Each time that a member fails
   * soon after recovering, its ejection time doubles, up to 30 intervals.
   *
   * @param timeout how long a probe may run before it is interrupted and counts as failed; the
   *     member is not probed again until that probe returns, so set a timeout on its client too
   * @throws IllegalArgumentException unless both durations are between 1 ms and 1 day
   * @throws dev.hashring.api.SettingException if the circle does not allow members to be down
   * @throws IllegalStateException if this ring is closed
   */
  public void checkHealth(Probe<? super T> probe, Duration interval, Duration timeout) {
    synchronized (lock) {
      requireOpen();
      configuredRing.placement().requireFailover();
      healthRegistry.configureChecks(requireNonNull(probe, "probe"), interval, timeout);
      healthRegistry.updateMembers(configuredRing);
    }
    publishHealthChange();
  }

  /**
   * Reports a failed call for which a member is responsible. It counts as a failed probe. Without
   * {@link #checkHealth}, a member that is marked down is marked up again after 1 second, or after
   * up to 30 seconds if it keeps failing.
   *
   * @param value the result of a lookup; ignored if it is no longer in the ring
   */
  public void reportFailure(T value, Throwable cause) {
    requireNonNull(cause, "cause");
    healthRegistry.findMonitors(value).forEach(monitor -> monitor.recordFailure(cause));
  }

  /**
   * Reports a successful call, which resets the member's failure count. Cheap enough to call for
   * every request.
   */
  public void reportSuccess(T value) {
    healthRegistry.findMonitors(value).forEach(HealthMonitor::recordSuccess);
  }

  /**
   * Stops health checks, slow start and file watching, and closes every value that this ring
   * opened, with no grace period. A failure to close a value is logged. Lookups continue to use the
   * last ring.
   */
  @Override
  public void close() {
    synchronized (lock) {
      if (closed) {
        return;
      }
      closed = true;
      healthRegistry.stopMonitors();
      cancelRampTimer();
    }
    closeActions.forEach(ListenerCallQueue::runAndLogFailure);
    resources.closeAll();
  }

  @Override
  public String toString() {
    return "LiveRing[" + ring + "]";
  }

  /** Computes the next configured ring, calling {@code open} for each value that it needs. */
  private interface RingUpdate<T> {
    ConsistentHash<T> apply(ConsistentHash<T> current, Function<Member, T> open);
  }

  private void applyUpdate(Function<? super Member, ? extends T> open, RingUpdate<T> update) {
    synchronized (updateLock) {
      requireOpen();
      List<T> openedValues = new ArrayList<>();
      try {
        ConsistentHash<T> next =
            update.apply(
                configuredRing,
                member -> {
                  T value = open.apply(member);
                  openedValues.add(value);
                  return value;
                });
        synchronized (lock) {
          requireOpen();
          if (next != configuredRing) {
            publish(healthRegistry.markUnhealthyDown(next));
            healthRegistry.updateMembers(next);
            resources.update(next.values(), openedValues);
            configuredRing = next;
          }
        }
      } catch (RuntimeException | Error e) {
        resources.rollBack(openedValues, configuredRing.values());
        throw e;
      }
    }
    listenerCalls.dispatch();
  }

  private void publishHealthChange() {
    // Coalesces concurrent health changes: one thread waits for the lock and publishes them all.
    if (healthChangePending.getAndSet(true)) {
      return;
    }
    synchronized (lock) {
      healthChangePending.set(false);
      if (!closed) {
        publish(healthRegistry.markUnhealthyDown(configuredRing));
      }
    }
    // Listeners must not block a caller that reports a failure, or delay a member's next probe.
    scheduler.schedule(Duration.ZERO, listenerCalls::dispatch);
  }

  private void publishRampStep() {
    synchronized (lock) {
      if (!closed) {
        publish(ring);
      }
    }
    listenerCalls.dispatch();
  }

  private void publish(ConsistentHash<T> next) {
    SlowStart nextSlowStart = slowStart.update(next.members(), scheduler.nanoTime());
    ConsistentHash<T> nextRamped = nextSlowStart.apply(next);
    ConsistentHash<T> previous = ring;
    ConsistentHash<T> previousRamped = rampedRing;
    slowStart = nextSlowStart;
    rampedRing = nextRamped;
    ring = next;
    enqueueNotifications(listeners, previous, next);
    enqueueNotifications(rampedListeners, previousRamped, nextRamped);
    cancelRampTimer();
    slowStart
        .getStepDelay()
        .ifPresent(delay -> rampTimer = scheduler.schedule(delay, this::publishRampStep));
  }

  private void enqueueNotifications(
      Set<BiConsumer<ConsistentHash<T>, ConsistentHash<T>>> recipients,
      ConsistentHash<T> before,
      ConsistentHash<T> after) {
    if (!recipients.isEmpty() && !Changes.between(before, after).isEmpty()) {
      recipients.forEach(listener -> listenerCalls.enqueue(() -> listener.accept(before, after)));
    }
  }

  private void cancelRampTimer() {
    if (rampTimer != null) {
      rampTimer.cancel(false);
      rampTimer = null;
    }
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("the ring is closed");
    }
  }
}
