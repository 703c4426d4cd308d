package dev.hashring.testing;

import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;

/** Polls for an asynchronous result on the calling thread, and fails the test after a timeout. */
public final class Awaits {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(5);

  private Awaits() {}

  /** Waits until {@code condition} returns true. */
  public static void waitUntil(Callable<Boolean> condition) {
    createFactory().until(condition);
  }

  /**
   * Waits until {@code assertion} passes. Any exception other than an assertion's fails at once.
   */
  public static void waitUntilAsserted(ThrowingRunnable assertion) {
    createFactory().untilAsserted(assertion);
  }

  /** As {@link #waitUntilAsserted(ThrowingRunnable)}, and also retries after {@code ignored}. */
  public static void waitUntilAsserted(
      Class<? extends Throwable> ignored, ThrowingRunnable assertion) {
    createFactory().ignoreExceptionsMatching(ignored::isInstance).untilAsserted(assertion);
  }

  private static ConditionFactory createFactory() {
    return Awaitility.await()
        .atMost(TIMEOUT)
        .pollDelay(Duration.ZERO)
        .pollInterval(POLL_INTERVAL)
        .pollInSameThread()
        .dontCatchUncaughtExceptions();
  }
}
