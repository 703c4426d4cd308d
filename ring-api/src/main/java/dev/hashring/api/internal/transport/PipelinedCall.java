package dev.hashring.api.internal.transport;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One attempt to execute a request, and its eventual outcome. Another thread may send it. */
public final class PipelinedCall<R extends ServerRequest> {
  /** Extends the timeout by 0.1 s per MB. */
  private static final int TIMEOUT_NANOS_PER_BYTE = 100;

  /** A pipeline of calls of this size takes no longer to send than a few round trips. */
  private static final int MAX_PIPELINED_BYTES = 16_384;

  /** A larger read is taken to have many keys. */
  private static final int MAX_SINGLE_READ_BYTES = 400;

  public final R request;

  final boolean isWrite;
  final boolean isBatchRead;

  /** Whether the call is small and fast enough to share a pipeline with other calls. */
  final boolean isPipelinable;

  /** How long the server may make no progress. */
  final long timeoutNanos;

  /** Whether the call has joined the queue or a pipeline. Only its caller uses this field. */
  boolean isSubmitted;

  private final AtomicBoolean claimed = new AtomicBoolean();
  private final AtomicReference<@Nullable CallOutcome> outcome = new AtomicReference<>();

  /** The thread that waits for the outcome, or null while the caller is busy with other servers. */
  private volatile @Nullable Thread waiter;

  /** Is published by the write of {@link #waiter}. */
  private long waitStartNanos;

  PipelinedCall(R request, int timeoutMillis) {
    this.request = request;
    isWrite = request.isWrite();
    isBatchRead = !isWrite && request.getRequestBytes() > MAX_SINGLE_READ_BYTES;
    isPipelinable =
        request.isFast()
            && request.getRequestBytes() <= MAX_PIPELINED_BYTES
            && request.getReplyBytes() == 0;
    timeoutNanos =
        TimeUnit.MILLISECONDS.toNanos(timeoutMillis)
            + (request.getRequestBytes() + request.getReplyBytes()) * TIMEOUT_NANOS_PER_BYTE;
  }

  /** Sets the outcome of each of {@code calls} that is not done. */
  public static void completeAll(List<? extends PipelinedCall<?>> calls, CallOutcome outcome) {
    calls.forEach(call -> call.complete(outcome));
  }

  /** Sets the outcome, unless the call is done. */
  public void complete(CallOutcome result) {
    outcome.compareAndSet(null, result);
  }

  /** Returns the outcome, or null if the call is not done. */
  @Nullable CallOutcome getOutcome() {
    return outcome.get();
  }

  boolean isDone() {
    return outcome.get() != null;
  }

  /** Acquires the exclusive right to send or cancel this call. Returns true for one thread only. */
  boolean tryClaim() {
    return claimed.compareAndSet(false, true);
  }

  boolean isClaimed() {
    return claimed.get();
  }

  /** Makes the current thread the waiter, and starts the call's timeout. */
  void startWaiting(long nowNanos) {
    waitStartNanos = nowNanos;
    waiter = Thread.currentThread();
  }

  boolean hasWaiter() {
    return waiter != null;
  }

  boolean isAwaitedByCurrentThread() {
    return waiter == Thread.currentThread();
  }

  long getRemainingNanos(long nowNanos) {
    return waiter == null ? timeoutNanos : waitStartNanos + timeoutNanos - nowNanos;
  }

  void unparkWaiter() {
    if (!isAwaitedByCurrentThread()) {
      LockSupport.unpark(waiter);
    }
  }
}
