package dev.hashring.core.concurrent;

import dev.hashring.api.PreparedCall;
import dev.hashring.api.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs tasks in the background or in parallel, typically one for each node. Thread-safe.
 *
 * @param executor runs tasks without delay; a task that blocks must delay no other
 * @param scheduler runs delayed tasks, and blocks callers until their tasks complete
 */
public record TaskRunner(Executor executor, Scheduler scheduler) {
  /** The runner that uses the threads of {@link Scheduler#shared}. */
  public static final TaskRunner SHARED = of(Scheduler.shared());

  static final int MAX_HELPER_THREADS = 256;

  /** Limits the threads that help callers of {@link #forEach}, across the process. */
  private static final Semaphore HELPER_PERMITS = new Semaphore(MAX_HELPER_THREADS);

  /** Limits those of {@link #completeAll}, which needs few, since most calls are already sent. */
  private static final Semaphore CALL_HELPER_PERMITS =
      new Semaphore(Math.max(8, 4 * Runtime.getRuntime().availableProcessors()));

  /** Returns a runner that runs every task on {@code scheduler}. */
  public static TaskRunner of(Scheduler scheduler) {
    return new TaskRunner(task -> scheduler.schedule(Duration.ZERO, task), scheduler);
  }

  /** Starts {@code task} in the background. */
  public <R> CompletableFuture<R> submit(Supplier<R> task) {
    return CompletableFuture.supplyAsync(task, executor);
  }

  /**
   * Starts {@code task} for each item, and waits uninterruptibly until all have completed or {@code
   * timeout} has elapsed. Tasks that are incomplete by then keep running.
   */
  public <E, R> Map<E, CompletableFuture<R>> invokeAll(
      Collection<E> items, Function<E, R> task, Duration timeout) {
    Map<E, CompletableFuture<R>> futures = new LinkedHashMap<>();
    items.forEach(item -> futures.put(item, submit(() -> task.apply(item))));
    CountDownLatch done = new CountDownLatch(1);
    var unused =
        Futures.allOf(futures.values()).whenComplete((result, failure) -> done.countDown());
    Scheduler.Task timer = scheduler.schedule(timeout, done::countDown);
    awaitUninterruptibly(done);
    timer.cancel(false);
    return futures;
  }

  /**
   * Applies {@code task} to the items on at most {@code maxThreads} threads, and returns the
   * results in item order. The first failure, or an interrupt of the caller, interrupts the running
   * tasks and skips the rest. The failure is thrown once every task has stopped.
   *
   * @throws StoreException if the caller is interrupted; its interrupt status stays set
   */
  public <E, R> List<R> map(List<E> items, int maxThreads, Function<E, R> task) {
    SortedMap<Integer, R> results = new ConcurrentSkipListMap<>();
    ParallelRun run =
        new ParallelRun(
            items.size(),
            i -> results.put(i, task.apply(items.get(i))),
            /* cancelOnFailure= */ true);
    for (int i = 0; i < Math.min(maxThreads, items.size()); i++) {
      executor.execute(run);
    }
    if (awaitDeferringInterrupt(run.remainingItems, run::cancel)) {
      throw createInterruptedException();
    }
    run.throwIfFailed();
    return List.copyOf(results.values());
  }

  /**
   * Applies {@code action} to every item in parallel, even if some fail or the caller is
   * interrupted, and then throws the first failure. The calling thread processes items too, and all
   * of them if {@value #MAX_HELPER_THREADS} threads are already helping other callers.
   */
  public <E> void forEach(Collection<E> items, Consumer<E> action) {
    if (items.size() <= 1) {
      items.forEach(action);
      return;
    }
    List<E> list = List.copyOf(items);
    ParallelRun run =
        new ParallelRun(list.size(), i -> action.accept(list.get(i)), /* cancelOnFailure= */ false);
    startHelpers(run, list.size() - 1, HELPER_PERMITS);
    run.run();
    awaitUninterruptibly(run.remainingItems);
    run.throwIfFailed();
  }

  /**
   * Completes all {@code calls} in parallel, even if some fail, and then throws the first failure.
   * Only those that cannot be sent at once use other threads, to which an interrupt is passed on.
   */
  public void completeAll(List<? extends PreparedCall<?>> calls) {
    List<PreparedCall<?>> sentCalls = new ArrayList<>(calls.size());
    List<PreparedCall<?>> unsentCalls = new ArrayList<>();
    calls.forEach(call -> (call.trySend() ? sentCalls : unsentCalls).add(call));
    ParallelRun sentRun = createRun(sentCalls);
    ParallelRun unsentRun = createRun(unsentCalls);
    try {
      startHelpers(unsentRun, unsentCalls.size() - 1, CALL_HELPER_PERMITS);
    } finally {
      // The timeout of an unsent call has yet to start, so those come first.
      unsentRun.run();
      sentRun.run();
      awaitDeferringInterrupt(unsentRun.remainingItems, unsentRun::interruptThreads);
    }
    unsentRun.throwIfFailed();
    sentRun.throwIfFailed();
  }

  /** Blocks for {@code duration} on the scheduler's clock, preserving the interrupt status. */
  public void sleepUninterruptibly(Duration duration) {
    CountDownLatch elapsed = new CountDownLatch(1);
    scheduler.schedule(duration, elapsed::countDown);
    awaitUninterruptibly(elapsed);
  }

  /** Blocks until {@code latch} reaches zero, preserving the interrupt status. */
  public void awaitUninterruptibly(CountDownLatch latch) {
    awaitDeferringInterrupt(latch, () -> {});
  }

  /** Throws a {@link StoreException} if the current thread's interrupt status is set. */
  public static void requireNotInterrupted() {
    if (Thread.currentThread().isInterrupted()) {
      throw createInterruptedException();
    }
  }

  /** Creates the exception that a store operation throws when its caller is interrupted. */
  public static StoreException createInterruptedException() {
    return new StoreException("the caller was interrupted; repeating the call is safe");
  }

  private static ParallelRun createRun(List<PreparedCall<?>> calls) {
    return new ParallelRun(
        calls.size(), i -> calls.get(i).complete(), /* cancelOnFailure= */ false);
  }

  /** Runs {@code run} on up to {@code maxCount} other threads, each of which holds a permit. */
  private void startHelpers(ParallelRun run, int maxCount, Semaphore permits) {
    for (int i = 0; i < maxCount && permits.tryAcquire(); i++) {
      try {
        executor.execute(
            () -> {
              run.run(); // Never throws.
              permits.release();
            });
      } catch (RuntimeException | Error e) {
        permits.release();
        throw e;
      }
    }
  }

  /** Returns whether the wait was interrupted, in which case the interrupt status is set again. */
  private boolean awaitDeferringInterrupt(CountDownLatch latch, Runnable onInterrupt) {
    boolean interrupted = false;
    while (latch.getCount() > 0) {
      try {
        scheduler.await(latch);
      } catch (InterruptedException e) {
        interrupted = true;
        onInterrupt.run();
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return interrupted;
  }
}
