package dev.hashring.api.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.PreparedCall;
import dev.hashring.api.internal.AdaptiveSpinWait;
import java.net.SocketTimeoutException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Sends requests to one server, and combines the small requests of many threads into pipelines,
 * without a thread of its own. Thread-safe.
 *
 * <p>The number of pipelines in flight is limited by permits. A caller that gets no permit enqueues
 * its call, and the next caller that gets one, the leader, sends the whole queue as one pipeline. A
 * leader that has other servers to call leaves its pipeline <i>detached</i>, and any thread that
 * needs its replies or its permit receives it.
 */
public final class AutoPipeliner<R extends ServerRequest> {
  /**
   * There is one permit per this much round-trip time. That gives one on loopback, where full
   * pipelines save most, and more across a network, so that no call waits long for a permit.
   */
  private static final long ROUND_TRIP_NANOS_PER_PERMIT = 60_000;

  /** A larger pipeline would delay its first calls, and save little. */
  private static final int MAX_PIPELINE_BYTES = 256 << 10;

  /** Reads are not pipelined for this long after a large reply, since more are likely to follow. */
  private static final long READ_SUSPENSION_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** After a pause of this process, lets a leader read the replies that arrived in time. */
  private static final long GRACE_PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private final ConnectionPool<R> pool;
  private final int timeoutMillis;
  private final Queue<PipelinedCall<R>> queue = new ConcurrentLinkedQueue<>();
  private final Queue<SharedPipeline> detachedPipelines = new ConcurrentLinkedQueue<>();
  private final AtomicInteger usedPermits = new AtomicInteger();
  private volatile long readsSuspendedUntilNanos = System.nanoTime();
  private volatile long batchReadsSuspendedUntilNanos = readsSuspendedUntilNanos;

  /** The shortest round trip so far, which estimates the network latency. */
  private volatile long minRoundTripNanos = Long.MAX_VALUE;

  /** Whether the latest pipeline had several calls. */
  private volatile boolean isContended;

  /** {@code timeoutMillis} is how long the server may make no progress on a small request. */
  public AutoPipeliner(ConnectionPool<R> pool, int timeoutMillis) {
    this.pool = pool;
    this.timeoutMillis = timeoutMillis;
  }

  /** Returns the shortest round trip so far, or {@link Long#MAX_VALUE} before the first. */
  public long getMinRoundTripNanos() {
    return minRoundTripNanos;
  }

  /**
   * Returns a call that sends {@code request} in one round trip to one server process, and retries
   * a retryable {@link CallOutcome.NotApplied} once. Its outcome is {@link CallOutcome.Cancelled}
   * only if the completing thread is interrupted, whose interrupt status then stays set. Completing
   * it throws an {@link IllegalStateException} if the pool is closed.
   */
  public PreparedCall<CallOutcome> prepareCall(R request) {
    PipelinedCall<R> call = new PipelinedCall<>(request, timeoutMillis);
    return new PreparedCall<>() {
      @Override
      public boolean trySend() {
        return trySendDetached(call);
      }

      @Override
      public CallOutcome complete() {
        return completeWithRetry(call);
      }
    };
  }

  /**
   * Detached pipelines never hold every connection, so a call that cannot be pipelined does not
   * depend on their senders.
   */
  private boolean trySendDetached(PipelinedCall<R> call) {
    if (!canShare(call, System.nanoTime()) || Thread.currentThread().isInterrupted()) {
      return false;
    }
    call.isSubmitted = true;
    SharedPipeline pipeline =
        pool.hasIdleConnection() ? tryCreatePipeline(call, pool.maxSize - 1) : null;
    try {
      if (pipeline == null) {
        queue.add(call);
      } else if (pipeline.send()) {
        detachedPipelines.add(pipeline);
        pipeline.unparkWaiters();
        unparkNextLeader();
      }
    } catch (RuntimeException e) {
      // The call has an outcome. If it is retried, the exception recurs.
    }
    return pipeline != null;
  }

  private CallOutcome completeWithRetry(PipelinedCall<R> firstCall) {
    boolean retried = false;
    for (PipelinedCall<R> call = firstCall;
        call.isSubmitted || !Thread.currentThread().isInterrupted();
        call = new PipelinedCall<>(call.request, timeoutMillis)) {
      CallOutcome outcome = completeCall(call);
      if (!retried && outcome instanceof CallOutcome.NotApplied failure && failure.isRetryable()) {
        retried = true;
      } else if (!(outcome instanceof CallOutcome.Cancelled)) {
        return outcome;
      }
    }
    return new CallOutcome.Cancelled();
  }

  /** Sends {@code call}, or has a leader send it, and waits for its outcome. */
  private CallOutcome completeCall(PipelinedCall<R> call) {
    long nowNanos = System.nanoTime();
    call.startWaiting(nowNanos);
    if (call.isSubmitted) {
      tryReceiveDetached(call);
      awaitOutcome(call);
    } else if (!canShare(call, nowNanos)) {
      Pipeline<R> pipeline = new Pipeline<>(pool, List.of(call), call.timeoutNanos);
      if (pipeline.send()) {
        pipeline.receive(() -> suspendReadPipelining(pipeline.calls));
      }
    } else if (isContended || !tryLead(call)) {
      // Under contention a caller yields even if a permit is free, so that others join its
      // pipeline.
      queue.add(call);
      AdaptiveSpinWait.SHARED.spinUntil(() -> call.isDone() || tryLead(call));
      awaitOutcome(call);
    }
    return requireNonNull(call.getOutcome());
  }

  private boolean canShare(PipelinedCall<R> call, long nowNanos) {
    long resumeNanos = call.isBatchRead ? batchReadsSuspendedUntilNanos : readsSuspendedUntilNanos;
    return call.isPipelinable && (call.isWrite || nowNanos - resumeNanos >= 0);
  }

  /**
   * A write in flight waits for its pipeline, which observes the write's deadline. If it returned
   * earlier, it could reach the server after its caller's next write.
   */
  private void awaitOutcome(PipelinedCall<R> call) {
    boolean interrupted = false;
    long extensionNanos = 0;
    while (!call.isDone()) {
      long remainingNanos = call.getRemainingNanos(System.nanoTime()) + extensionNanos;
      if (remainingNanos <= 0 && extensionNanos == 0) {
        extensionNanos = GRACE_PERIOD_NANOS - remainingNanos;
        remainingNanos = GRACE_PERIOD_NANOS;
      }
      interrupted |= Thread.interrupted();
      if ((remainingNanos <= 0 || interrupted) && (call.tryClaim() || !call.isWrite)) {
        call.complete(
            interrupted
                ? new CallOutcome.Cancelled()
                : new CallOutcome.NotApplied(new SocketTimeoutException("timed out"), false));
        unparkNextLeader(); // This caller may have been unparked as the next leader.
      } else if (!tryLead(call) && !tryReceiveDetached(call) && !call.isDone()) {
        LockSupport.parkNanos(this, remainingNanos <= 0 ? call.timeoutNanos : remainingNanos);
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Executes {@code ownCall} and the queue if a permit is free, and returns whether it did. */
  private boolean tryLead(PipelinedCall<R> ownCall) {
    SharedPipeline pipeline = tryCreatePipeline(ownCall, pool.maxSize);
    if (pipeline != null && pipeline.send()) {
      pipeline.receive();
    }
    return pipeline != null;
  }

  /** Receives the pipeline that has {@code ownCall}, or any if that call has yet to be sent. */
  @SuppressWarnings("ModifyCollectionInEnhancedForLoop") // The queue is concurrent.
  private boolean tryReceiveDetached(PipelinedCall<R> ownCall) {
    for (SharedPipeline pipeline : detachedPipelines) {
      if ((!ownCall.isClaimed() || pipeline.calls.contains(ownCall))
          && detachedPipelines.remove(pipeline)) {
        pipeline.receive();
        return true;
      }
    }
    return false;
  }

  /** Acquires a permit, and claims {@code ownCall} and the queue. Returns null if it cannot. */
  private @Nullable SharedPipeline tryCreatePipeline(PipelinedCall<R> ownCall, int maxPermits) {
    long permitCount =
        Math.min(maxPermits, Math.max(1, minRoundTripNanos / ROUND_TRIP_NANOS_PER_PERMIT));
    int usedCount;
    do {
      usedCount = usedPermits.get();
      if (usedCount >= permitCount || ownCall.isClaimed()) {
        return null;
      }
    } while (!usedPermits.compareAndSet(usedCount, usedCount + 1));
    if (!ownCall.tryClaim()) {
      releasePermit();
      return null;
    }
    List<PipelinedCall<R>> calls = drainQueue(ownCall);
    isContended = calls.size() > 1;
    return new SharedPipeline(calls);
  }

  /** Claims the queued calls, and returns them with {@code ownCall}, writes first. */
  private List<PipelinedCall<R>> drainQueue(PipelinedCall<R> ownCall) {
    if (queue.isEmpty()) {
      return List.of(ownCall);
    }
    Deque<PipelinedCall<R>> calls = new ArrayDeque<>(List.of(ownCall));
    PipelinedCall<R> next;
    for (long bytes = 0; bytes < MAX_PIPELINE_BYTES && (next = queue.poll()) != null; ) {
      if (next.tryClaim()) {
        bytes += next.request.getRequestBytes();
        if (next.isWrite) {
          calls.addFirst(next);
        } else {
          calls.addLast(next);
        }
      }
    }
    return List.copyOf(calls);
  }

  /** Calls that were queued behind a pipeline that timed out would only time out in turn. */
  private void failQueuedCalls() {
    for (PipelinedCall<R> next = queue.poll(); next != null; next = queue.poll()) {
      if (next.tryClaim()) {
        next.complete(new CallOutcome.NotApplied(new SocketTimeoutException("timed out"), false));
        next.unparkWaiter();
      }
    }
  }

  /** A batch's reply is large by its number of keys, which says nothing about single reads. */
  private void suspendReadPipelining(List<PipelinedCall<R>> calls) {
    long resumeNanos = System.nanoTime() + READ_SUSPENSION_NANOS;
    if (calls.stream().anyMatch(call -> call.isBatchRead)) {
      batchReadsSuspendedUntilNanos = resumeNanos;
    } else if (calls.get(0).isPipelinable) {
      readsSuspendedUntilNanos = resumeNanos;
    }
  }

  private void releasePermit() {
    usedPermits.decrementAndGet();
    unparkNextLeader();
  }

  private void unparkNextLeader() {
    for (PipelinedCall<R> queued : queue) {
      if (!queued.isClaimed() && queued.hasWaiter()) {
        queued.unparkWaiter();
        return;
      }
    }
  }

  /** A pipeline that holds a permit until it ends, or until it finds a large reply. */
  private final class SharedPipeline {
    final List<PipelinedCall<R>> calls;

    private final long startNanos = System.nanoTime();
    private final Pipeline<R> pipeline;
    private boolean holdsPermit = true;

    /** Uses the earliest deadline of {@code calls}, but at least a tenth of a call's timeout. */
    SharedPipeline(List<PipelinedCall<R>> calls) {
      this.calls = calls;
      long timeoutNanos = Long.MAX_VALUE;
      for (PipelinedCall<R> call : calls) {
        long callNanos = Math.max(call.getRemainingNanos(startNanos), call.timeoutNanos / 10);
        timeoutNanos = Math.min(timeoutNanos, callNanos);
      }
      pipeline = new Pipeline<>(pool, calls, timeoutNanos);
    }

    /** Returns whether the requests were sent, in which case {@link #receive} must follow. */
    boolean send() {
      boolean isSent = false;
      try {
        isSent = pipeline.send();
      } finally {
        if (!isSent) {
          finish();
        }
      }
      return isSent;
    }

    void receive() {
      try {
        pipeline.receive(
            () -> {
              suspendReadPipelining(calls);
              releaseOwnPermit();
            });
        long roundTripNanos = System.nanoTime() - startNanos;
        if (roundTripNanos < minRoundTripNanos
            && calls.get(0).getOutcome() instanceof CallOutcome.Replied) {
          minRoundTripNanos = roundTripNanos;
        }
      } finally {
        finish();
      }
    }

    void unparkWaiters() {
      calls.forEach(PipelinedCall::unparkWaiter);
    }

    private void finish() {
      if (pipeline.hasTimedOut()) {
        failQueuedCalls();
      }
      releaseOwnPermit();
      unparkWaiters();
    }

    private void releaseOwnPermit() {
      if (holdsPermit) {
        holdsPermit = false;
        releasePermit();
      }
    }
  }
}
