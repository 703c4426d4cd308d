package dev.hashring.core.concurrent;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** One parallel loop over item indexes. Each thread that runs it claims the next free index. */
final class ParallelRun implements Runnable {
  /** Reaches zero when every item has completed, failed or been skipped. */
  final CountDownLatch remainingItems;

  private final int itemCount;
  private final IntConsumer action;
  private final boolean cancelOnFailure;

  // Guarded by this.
  private final Set<Thread> activeThreads = new HashSet<>();
  private int nextIndex;
  private @Nullable Throwable firstFailure;

  ParallelRun(int itemCount, IntConsumer action, boolean cancelOnFailure) {
    this.itemCount = itemCount;
    this.action = action;
    this.cancelOnFailure = cancelOnFailure;
    remainingItems = new CountDownLatch(itemCount);
  }

  @Override
  public void run() {
    for (int index = claimNextIndex(); index >= 0; index = claimNextIndex()) {
      try {
        action.accept(index);
      } catch (Throwable e) {
        recordFailure(e);
      } finally {
        remainingItems.countDown();
      }
    }
  }

  /** Skips unclaimed items, and interrupts the running ones. */
  synchronized void cancel() {
    for (; nextIndex < itemCount; nextIndex++) {
      remainingItems.countDown();
    }
    interruptThreads();
  }

  /** Interrupts each running item at most once, so that it can clean up. */
  synchronized void interruptThreads() {
    activeThreads.forEach(Thread::interrupt);
    activeThreads.clear();
  }

  synchronized void throwIfFailed() {
    if (firstFailure != null) {
      throw Futures.rethrow(firstFailure);
    }
  }

  /** Returns the next item's index, or -1 if none is left. */
  private synchronized int claimNextIndex() {
    if (nextIndex == itemCount) {
      activeThreads.remove(Thread.currentThread());
      return -1;
    }
    activeThreads.add(Thread.currentThread());
    return nextIndex++;
  }

  private synchronized void recordFailure(Throwable failure) {
    activeThreads.remove(Thread.currentThread());
    if (firstFailure == null) {
      firstFailure = failure;
      if (cancelOnFailure) {
        cancel();
      }
    }
  }
}
