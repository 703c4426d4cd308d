package dev.hashring.core.cache;

import static dev.hashring.core.cache.CacheContext.LOGGER;

import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.StoreException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * This process's opinion of one server. Thread-safe.
 *
 * <p>A server is <i>suspended</i> from a failed call until a successful poll, so that no call waits
 * for it twice. After about a second of that it is <i>ejected</i>. It is <i>reported</i> to the
 * other processes as failed if other servers responded throughout that second.
 */
final class ServerHealth {
  private static final long EJECTION_DELAY_NANOS = Duration.ofMillis(900).toNanos();

  /** With fewer rounds, a pause of this process would look like an outage. */
  private static final int MIN_FAILED_ROUNDS = 3;

  private static final long MIN_BACKOFF_NANOS = Duration.ofSeconds(1).toNanos();
  private static final long MAX_BACKOFF_NANOS = Duration.ofSeconds(8).toNanos();

  /** A server that fails again within this time of recovering is flapping. */
  private static final long FLAP_WINDOW_NANOS = Duration.ofSeconds(10).toNanos();

  private static final int MAX_LOGGED_REJECTIONS = 16;

  /** Consecutive rounds in which the server was failing. */
  private static final class FailureStreak {
    int roundCount;
    long startNanos;

    /** Records a round, and returns whether the streak is long enough to act on. */
    boolean recordRound(boolean isFailing, long nowNanos) {
      startNanos = roundCount == 0 ? nowNanos : startNanos;
      roundCount = isFailing ? Math.min(roundCount + 1, MIN_FAILED_ROUNDS) : 0;
      return roundCount == MIN_FAILED_ROUNDS && nowNanos - startNanos >= EJECTION_DELAY_NANOS;
    }
  }

  private final String description;
  private final CacheCounters counters;
  private volatile boolean suspended = true;
  private volatile boolean succeededSincePoll;
  private volatile String failureReason = "it has not responded";

  // Guarded by this.
  private final FailureStreak ejectionStreak = new FailureStreak();
  private final FailureStreak reportStreak = new FailureStreak();
  private final Set<String> loggedRejections = new HashSet<>();
  private boolean ejected;
  private boolean reported;
  private boolean closed;
  private long backoffNanos;
  private long lastFailureNanos;
  private @Nullable Long recoveryNanos;

  ServerHealth(String nodeName, CacheCounters counters) {
    description = "cache node \"" + nodeName + "\"";
    this.counters = counters;
  }

  /** Returns whether {@code failure} means that the server is unavailable, not that it rejects. */
  static boolean isOutage(RuntimeException failure) {
    return failure instanceof NodeUnavailableException
        || failure instanceof OutcomeUnknownException;
  }

  boolean isSuspended() {
    return suspended;
  }

  synchronized boolean isReportedAsFailed() {
    return reported;
  }

  /** Returns whether the server has just started failing, so that it is worth polling sooner. */
  synchronized boolean isSuspect() {
    return ejectionStreak.roundCount > 0 && !ejected;
  }

  void recordCallSuccess() {
    if (!succeededSincePoll) {
      succeededSincePoll = true;
    }
  }

  /** Suspends the server after an outage, and logs any other failure. Ignores an interrupt. */
  void recordCallFailure(RuntimeException failure) {
    counters.increment(CacheCounters.Event.FAILURE);
    if (Thread.currentThread().isInterrupted()) {
      return;
    }
    failureReason = describeFailure(failure);
    if (isOutage(failure)) {
      LOGGER.log(Level.DEBUG, () -> description + " failed a call: " + failureReason);
      suspended = true;
    } else {
      logOnce(failureReason);
    }
  }

  void recordRejectedValue(String reason) {
    counters.increment(CacheCounters.Event.FAILURE);
    logOnce(description + " rejected a value: " + reason);
  }

  /** Records the outcome of a poll, where a null {@code failure} is a success. */
  void recordPoll(@Nullable RuntimeException failure) {
    // A rejection while other calls succeed is not the server's fault: the local pool is full.
    if (failure == null || isOutage(failure) || !succeededSincePoll) {
      failureReason = failure == null ? failureReason : describeFailure(failure);
      suspended = failure != null;
    }
    succeededSincePoll = false;
  }

  /**
   * Records one round of polls.
   *
   * @param hasUnflushedKeys whether the last retry of the pending invalidations failed here
   * @param isConnected whether any server responded; if not, the fault is probably this host's
   */
  synchronized void recordRound(boolean hasUnflushedKeys, boolean isConnected, long nowNanos) {
    boolean isFailing = suspended || hasUnflushedKeys;
    lastFailureNanos = isFailing ? nowNanos : lastFailureNanos;
    if (ejectionStreak.recordRound(isFailing, nowNanos)) {
      eject();
    }
    if (reportStreak.recordRound(isFailing && isConnected, nowNanos)) {
      reportAsFailed(nowNanos);
    }
    if (ejected && !isFailing && (!reported || nowNanos - lastFailureNanos >= backoffNanos)) {
      recoveryNanos = reported ? Long.valueOf(nowNanos) : recoveryNanos;
      ejected = false;
      reported = false;
      loggedRejections.clear();
      LOGGER.log(Level.INFO, description + " is up again");
    }
  }

  /** Reports the server at once, and doubles the time until it is readmitted if it is flapping. */
  synchronized void reportAsFailed(long nowNanos) {
    if (!reported) {
      boolean isFlapping = recoveryNanos != null && nowNanos - recoveryNanos < FLAP_WINDOW_NANOS;
      backoffNanos =
          isFlapping
              ? Math.min(MAX_BACKOFF_NANOS, Math.max(MIN_BACKOFF_NANOS, 2 * backoffNanos))
              : 0;
      lastFailureNanos = nowNanos;
      reported = true;
      eject();
    }
  }

  synchronized void stopLogging() {
    closed = true;
  }

  private void eject() {
    if (!ejected && !closed) {
      counters.increment(CacheCounters.Event.EJECTION);
      LOGGER.log(Level.WARNING, description + " is down: " + failureReason);
    }
    ejected = true;
  }

  private synchronized void logOnce(String reason) {
    // Sizes and other numbers do not make a reason new.
    if (!closed
        && loggedRejections.size() < MAX_LOGGED_REJECTIONS
        && loggedRejections.add(reason.replaceAll("\\d+", ""))) {
      String message = reason.startsWith("node ") ? "cache " + reason : reason;
      LOGGER.log(
          Level.WARNING, message.startsWith(description) ? message : description + ": " + message);
    }
  }

  private static String describeFailure(RuntimeException failure) {
    if (failure instanceof NodeUnavailableException unavailable) {
      return unavailable.reason();
    } else if (failure instanceof OutcomeUnknownException unknown) {
      return unknown.reason();
    }
    return failure instanceof StoreException rejection
        ? rejection.getMessage()
        : failure.toString();
  }
}
