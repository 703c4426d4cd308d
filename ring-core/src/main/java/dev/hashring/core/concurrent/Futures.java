package dev.hashring.core.concurrent;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;

/** Combines futures and waits for them. Timeouts use the system clock. */
public final class Futures {
  /** Enough for a server about as close as the first to respond, even on a loaded host. */
  private static final long MIN_GRACE_PERIOD_NANOS = Duration.ofMillis(100).toNanos();

  private Futures() {}

  /**
   * Waits until {@code future} completes, normally or not, or {@code timeout} elapses.
   *
   * @throws dev.hashring.api.StoreException if interrupted; the interrupt status stays set
   */
  public static void await(Future<?> future, Duration timeout) {
    try {
      future.get(timeout.toNanos(), NANOSECONDS);
    } catch (ExecutionException | TimeoutException e) {
      // A caller that needs the outcome inspects the future.
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw TaskRunner.createInterruptedException();
    }
  }

  /**
   * Waits for all {@code futures}, but not for an unresponsive server. Once one result is {@code
   * sufficient}, the others get a grace period: the time elapsed so far, and at least 100 ms.
   */
  public static <R> void awaitAllWithGracePeriod(
      List<CompletableFuture<R>> futures, Predicate<R> sufficient) {
    long startNanos = System.nanoTime();
    await(anyMatch(futures, sufficient), Duration.ofDays(1));
    long elapsedNanos = System.nanoTime() - startNanos;
    await(allOf(futures), Duration.ofNanos(Math.max(MIN_GRACE_PERIOD_NANOS, elapsedNanos)));
  }

  /**
   * Returns a future that completes with true as soon as one result matches {@code predicate}, or
   * with false once all {@code futures} have completed without a match.
   */
  public static <R> CompletableFuture<Boolean> anyMatch(
      List<CompletableFuture<R>> futures, Predicate<R> predicate) {
    CompletableFuture<Boolean> matched = new CompletableFuture<>();
    List<CompletableFuture<Boolean>> tests =
        futures.stream()
            .map(
                future ->
                    future.thenApply(value -> predicate.test(value) && matched.complete(true)))
            .toList();
    var unused = allOf(tests).handle((result, failure) -> matched.complete(false));
    return matched;
  }

  /** Returns the result of a completed {@code future}, or throws its failure unwrapped. */
  public static <R> R getResult(CompletableFuture<R> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      throw rethrow(requireNonNull(e.getCause()));
    }
  }

  /** Throws another thread's {@code failure} unchanged, even if it is checked. Never returns. */
  @SuppressWarnings("unchecked")
  public static <X extends Throwable> RuntimeException rethrow(Throwable failure) throws X {
    throw (X) failure;
  }

  static CompletableFuture<?> allOf(Collection<? extends CompletableFuture<?>> futures) {
    return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
  }
}
