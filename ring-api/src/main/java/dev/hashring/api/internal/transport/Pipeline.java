package dev.hashring.api.internal.transport;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One round trip of several calls on a pooled connection. One thread may send it, and another
 * receive it. Whatever fails, every call is completed; no waiter is unparked.
 */
final class Pipeline<R extends ServerRequest> {
  /** Writes come first, so that no large reply precedes a write's reply. */
  final List<PipelinedCall<R>> calls;

  private final ConnectionPool<R> pool;
  private final long timeoutNanos;
  private @Nullable ServerConnection<R> connection;
  private boolean isConnectionReused;
  private boolean isSent;
  private boolean hasTimedOut;

  Pipeline(ConnectionPool<R> pool, List<PipelinedCall<R>> calls, long timeoutNanos) {
    this.pool = pool;
    this.calls = calls;
    this.timeoutNanos = timeoutNanos;
  }

  /** Returns whether the requests were sent, in which case {@link #receive} must follow. */
  boolean send() {
    CallOutcome failure = pool.acquirePermit(timeoutNanos);
    if (failure != null) {
      PipelinedCall.completeAll(calls, failure);
      return false;
    }
    try {
      ServerConnection<R> acquired = acquireConnection();
      if (acquired != null) {
        isSent = true;
        acquired.sendRequests(calls);
        return true;
      }
      pool.clear();
      release(/* isReusable= */ false);
    } catch (IOException e) {
      fail(e);
    } catch (RuntimeException | Error e) {
      abort(e);
      throw e;
    }
    return false;
  }

  /** Reads the replies, and runs {@code onLargeReply} when one is found to be large. */
  void receive(Runnable onLargeReply) {
    try {
      setWaitPolicy(requireNonNull(connection));
      connection.receiveReplies(calls, timeoutNanos, onLargeReply);
    } catch (IOException e) {
      fail(e);
      return;
    } catch (RuntimeException | Error e) {
      abort(e);
      throw e;
    }
    release(/* isReusable= */ true);
  }

  boolean hasTimedOut() {
    return hasTimedOut;
  }

  /** Returns a connection that accepts the calls, or else completes them and returns null. */
  private @Nullable ServerConnection<R> acquireConnection() throws IOException {
    connection = pool.pollIdleConnection(calls.get(0).isWrite);
    isConnectionReused = connection != null;
    if (connection == null) {
      connection = pool.factory.connect(timeoutNanos);
      CallOutcome failure = connection.performHandshake();
      if (failure != null) {
        PipelinedCall.completeAll(calls, failure);
        return null;
      }
    }
    setWaitPolicy(connection);
    return connection.acceptCalls(calls) ? connection : null;
  }

  /** An interrupt must not fail other threads' calls. */
  private void setWaitPolicy(ServerConnection<R> usedConnection) {
    boolean isInterruptible = calls.size() == 1 && calls.get(0).isAwaitedByCurrentThread();
    usedConnection.getSocket().setWaitPolicy(timeoutNanos, isInterruptible);
  }

  private void fail(IOException cause) {
    closeConnection(); // Before any call completes, so that no write arrives afterwards.
    hasTimedOut = cause instanceof SocketTimeoutException;
    boolean isCancelled =
        cause instanceof ServerConnection.LargeReplyException
            || (Thread.currentThread().isInterrupted() && !hasTimedOut);
    // The server may have restarted, or its host name may resolve to a new server.
    boolean isRetryable =
        cause instanceof CallOutcome.ServerReplacedException
            || (isConnectionReused
                && !hasTimedOut
                && !(cause instanceof CallOutcome.ReplicationException));
    if (!isCancelled) {
      pool.recordFailure(cause);
    }
    pool.releasePermit();
    failCalls(
        cause,
        isCancelled ? new CallOutcome.Cancelled() : new CallOutcome.NotApplied(cause, isRetryable));
  }

  /** The other callers retry, and so get the exception themselves, as from a closed pool. */
  private void abort(Throwable failure) {
    release(/* isReusable= */ false);
    IOException cause = new IOException(failure.toString(), failure);
    failCalls(cause, new CallOutcome.NotApplied(cause, true));
  }

  private void failCalls(IOException cause, CallOutcome outcomeUnlessWritten) {
    for (PipelinedCall<R> call : calls) {
      call.complete(
          isSent && call.isWrite ? new CallOutcome.Unacknowledged(cause) : outcomeUnlessWritten);
    }
  }

  private void release(boolean isReusable) {
    if (isReusable) {
      pool.addIdleConnection(requireNonNull(connection));
    } else {
      closeConnection();
    }
    pool.releasePermit();
  }

  private void closeConnection() {
    if (connection != null) {
      connection.getSocket().close();
    }
  }
}
