package dev.hashring.store.redis.transport;

import dev.hashring.store.redis.transport.SentinelException.Reason;
import dev.hashring.store.redis.transport.SentinelPoller.Subscription;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Tracks one primary through all of its Sentinels, including those that the configured ones list.
 * It starts polling at the first call, and only that call waits for a Sentinel. Thread-safe.
 */
final class SentinelMonitor implements AutoCloseable {
  /** How long the first call waits for a majority, once one Sentinel has responded. */
  private static final long MAJORITY_TIMEOUT_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  /** The maximum age of a report while calls are made. */
  private static final long MAX_REPORT_AGE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final System.Logger LOGGER = System.getLogger("dev.hashring.store.redis");

  private final SentinelSettings settings;
  private final boolean tls;
  private final Runnable switchListener;

  /** Replaced under this object's lock. */
  private volatile Map<ServerAddress, Subscription> subscriptions = Map.of();

  private volatile @Nullable SentinelView view;

  /** Whether enough Sentinels have responded for calls to use {@link #view}. */
  private volatile boolean isReady;

  // Guarded by this object's lock.
  private long firstReportNanos;
  private boolean closed;

  /** {@code switchListener} runs whenever the primary has changed. */
  SentinelMonitor(SentinelSettings settings, boolean tls, Runnable switchListener) {
    this.settings = settings;
    this.tls = tls;
    this.switchListener = switchListener;
  }

  /** Returns the current view, or null if no Sentinel has ever responded. */
  @Nullable SentinelView getView() {
    return view;
  }

  /** Returns whether the Sentinels have named a primary other than {@code server}. */
  boolean isDeposed(ServerAddress server) {
    SentinelView current = view;
    return current != null && !current.primary().equals(server);
  }

  /**
   * Returns the current view, and waits for the first one.
   *
   * @throws SentinelException if no Sentinel names the primary within {@code timeoutNanos}
   */
  SentinelView awaitView(long timeoutNanos) throws IOException {
    SentinelView current = view;
    return current != null && isReady ? current : awaitFirstView(timeoutNanos);
  }

  /** As {@link #getView}, but first waits briefly for the Sentinels that are yet to be polled. */
  synchronized @Nullable SentinelView awaitAllReports() {
    long deadlineNanos = System.nanoTime() + MAJORITY_TIMEOUT_NANOS;
    try {
      while (!hasPolledAll() && deadlineNanos - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadlineNanos - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return view;
  }

  /**
   * Requests reports in place of the old ones.
   *
   * @param renewsLease whether a report is old once half of its lease has passed
   */
  void refreshReports(boolean renewsLease) {
    long nowNanos = System.nanoTime();
    for (Subscription subscription : subscriptions.values()) {
      SentinelReport report = subscription.getReport();
      if (report != null
          && nowNanos - report.requestNanos()
              > (renewsLease ? report.leaseNanos() / 2 : MAX_REPORT_AGE_NANOS)) {
        subscription.requestReport();
      }
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    subscribeTo(Set.of());
    notifyAll();
  }

  private synchronized SentinelView awaitFirstView(long timeoutNanos) throws IOException {
    if (subscriptions.isEmpty() && !closed) {
      subscribeTo(new LinkedHashSet<>(settings.sentinels()));
    }
    long deadlineNanos = System.nanoTime() + timeoutNanos;
    while (!closed) {
      SentinelView current = view;
      long remainingNanos = deadlineNanos - System.nanoTime();
      if (current != null) {
        remainingNanos =
            Math.min(remainingNanos, firstReportNanos + MAJORITY_TIMEOUT_NANOS - System.nanoTime());
      }
      if (current != null && (remainingNanos <= 0 || hasPolledAll() || current.hasMajority())) {
        isReady = true;
        return current;
      } else if (subscriptions.values().stream().allMatch(SentinelMonitor::hasFailedFast)
          || remainingNanos <= 0) {
        throw createNoPrimaryException();
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, remainingNanos);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException();
      }
    }
    throw new IllegalStateException("the Redis connection pool is closed");
  }

  private boolean hasPolledAll() {
    return subscriptions.values().stream()
        .allMatch(each -> each.getReport() != null || each.getFailure() != null);
  }

  /** A Sentinel that has only timed out may still respond within the call's own timeout. */
  private static boolean hasFailedFast(Subscription subscription) {
    SentinelException failure = subscription.getFailure();
    return failure != null && !(failure.getCause() instanceof SocketTimeoutException);
  }

  /** Has the reason of the most specific failure, and lists each Sentinel's. */
  private SentinelException createNoPrimaryException() {
    List<SentinelException> failures =
        subscriptions.entrySet().stream()
            .map(
                entry ->
                    Objects.requireNonNullElseGet(
                        entry.getValue().getFailure(),
                        () ->
                            new SentinelException(
                                Reason.UNREACHABLE, entry.getKey() + " timed out", null)))
            .toList();
    SentinelException mostSpecific =
        Collections.max(failures, Comparator.comparing(SentinelException::getReason));
    return new SentinelException(
        mostSpecific.getReason(),
        failures.stream()
            .map(SentinelException::getMessage)
            .collect(Collectors.joining("; ", "no Sentinel names its primary: ", "")),
        mostSpecific.getCause());
  }

  private synchronized void updateView() {
    Map<String, SentinelReport> liveReportsById = new HashMap<>();
    Map<String, SentinelReport> allReportsById = new HashMap<>();
    Set<String> configuredIds = new HashSet<>();
    subscriptions.forEach(
        (sentinel, subscription) -> {
          SentinelReport report = subscription.getReport();
          if (report != null) {
            allReportsById.put(report.sentinelId(), report);
            if (subscription.getFailure() == null) {
              liveReportsById.put(report.sentinelId(), report);
              if (settings.sentinels().contains(sentinel)) {
                configuredIds.add(report.sentinelId());
              }
            }
          }
        });
    notifyAll();
    SentinelView previous = view;
    if (closed || (previous == null && liveReportsById.isEmpty())) {
      return;
    }
    SentinelView next =
        SentinelView.combine(previous, liveReportsById.values(), allReportsById.values());
    view = next;
    if (previous == null) {
      firstReportNanos = System.nanoTime();
    } else if (isReady && !previous.primary().equals(next.primary())) {
      switchListener.run();
      subscriptions.values().forEach(Subscription::requestReport);
      LOGGER.log(
          System.Logger.Level.INFO,
          () -> "the primary of \"" + settings.primaryName() + "\" is now " + next.primary());
    }
    if (!liveReportsById.isEmpty()) {
      subscribeTo(listSentinels(liveReportsById, configuredIds));
    }
  }

  /** Returns the configured Sentinels, the others that respond, and all that any of them lists. */
  private Set<ServerAddress> listSentinels(
      Map<String, SentinelReport> liveReportsById, Set<String> configuredIds) {
    Set<ServerAddress> sentinels = new LinkedHashSet<>(settings.sentinels());
    subscriptions.forEach(
        (sentinel, subscription) -> {
          SentinelReport report = subscription.getReport();
          if (report != null
              && subscription.getFailure() == null
              && !configuredIds.contains(report.sentinelId())) {
            sentinels.add(sentinel);
          }
        });
    for (SentinelReport report : liveReportsById.values()) {
      report
          .peersById()
          .forEach(
              (id, peer) -> {
                if (!configuredIds.contains(id)) {
                  sentinels.add(peer);
                }
              });
    }
    return sentinels;
  }

  private void subscribeTo(Set<ServerAddress> sentinels) {
    if (sentinels.equals(subscriptions.keySet())) {
      return;
    }
    Map<ServerAddress, Subscription> obsolete = new HashMap<>(subscriptions);
    Map<ServerAddress, Subscription> next = new LinkedHashMap<>();
    for (ServerAddress sentinel : sentinels) {
      next.put(
          sentinel,
          Objects.requireNonNullElseGet(
              obsolete.remove(sentinel),
              () -> SentinelPoller.subscribe(sentinel, tls, settings, this::updateView)));
    }
    subscriptions = next;
    obsolete.values().forEach(Subscription::close);
  }
}
