package dev.hashring.core.concurrent;

import java.lang.System.Logger.Level;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Calls listeners serially and in order, outside the event source's lock. The source enqueues calls
 * while it holds its lock, and dispatches them after releasing it. Thread-safe.
 */
public final class ListenerCallQueue {
  private final Queue<Runnable> calls = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean dispatching = new AtomicBoolean();

  /** Enqueues {@code call}. Anything that it throws is logged. */
  public void enqueue(Runnable call) {
    calls.add(call);
  }

  /** Runs the queued calls, unless a dispatch is already in progress, which then runs them. */
  public void dispatch() {
    while (!calls.isEmpty() && dispatching.compareAndSet(false, true)) {
      try {
        for (Runnable call = calls.poll(); call != null; call = calls.poll()) {
          runAndLogFailure(call);
        }
      } finally {
        dispatching.set(false);
      }
    }
  }

  /** Runs {@code call} on the current thread, and logs anything that it throws. */
  public static void runAndLogFailure(Runnable call) {
    try {
      call.run();
    } catch (Throwable e) {
      System.getLogger(ListenerCallQueue.class.getPackageName())
          .log(Level.WARNING, "a listener or background task failed", e);
    }
  }
}
