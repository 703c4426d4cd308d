package dev.hashring.api.internal.transport;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Limits the connections to one server that are in use, and holds the idle ones, each until it has
 * not been used for one to two minutes. Thread-safe.
 */
public final class ConnectionPool<R extends ServerRequest> implements AutoCloseable {
  private static final long IDLE_TIMEOUT_NANOS = TimeUnit.MINUTES.toNanos(1);

  private record Entry<R extends ServerRequest>(
      ServerConnection<R> connection, long idleSinceNanos) {}

  final int maxSize;
  final ServerConnection.Factory<R> factory;

  private final Semaphore permits;
  private final Deque<Entry<R>> idleEntries = new ConcurrentLinkedDeque<>();
  private final AtomicBoolean isEvictionScheduled = new AtomicBoolean();
  private volatile @Nullable IOException lastFailure;
  private volatile boolean closed;

  public ConnectionPool(int maxSize, ServerConnection.Factory<R> factory) {
    this.maxSize = maxSize;
    this.factory = factory;
    permits = new Semaphore(maxSize, /* fair= */ true);
  }

  /** Returns why a connection last failed, or null. Each failure is a distinct instance. */
  public @Nullable IOException getLastFailure() {
    return lastFailure;
  }

  /** Closes every idle connection. */
  public void clear() {
    for (Entry<R> entry = idleEntries.poll(); entry != null; entry = idleEntries.poll()) {
      entry.connection().getSocket().close();
    }
  }

  /** Closes the idle connections now, and each other connection when its pipeline completes. */
  @Override
  public void close() {
    closed = true;
    clear();
  }

  /**
   * Returns null once the caller may use a connection, or else the failure. It also fails if
   * another connection timed out during the wait, so that no call waits for two timeouts.
   */
  @Nullable CallOutcome acquirePermit(long timeoutNanos) {
    if (!permits.hasQueuedThreads() && permits.tryAcquire()) {
      return null;
    }
    IOException previousFailure = lastFailure;
    boolean acquired;
    try {
      acquired = permits.tryAcquire(timeoutNanos, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return new CallOutcome.Cancelled();
    }
    IOException failure = lastFailure;
    if (failure != previousFailure && failure instanceof SocketTimeoutException) {
      permits.release(acquired ? 1 : 0);
      return new CallOutcome.NotApplied(failure, false);
    }
    return acquired ? null : new CallOutcome.PoolExhausted();
  }

  void releasePermit() {
    permits.release();
  }

  boolean hasIdleConnection() {
    return !idleEntries.isEmpty() && !permits.hasQueuedThreads();
  }

  /**
   * Removes and returns the most recently used connection, or null if none is usable. A sent write
   * is never retried, so it must not use a connection that the server has closed.
   */
  @Nullable ServerConnection<R> pollIdleConnection(boolean isWrite) {
    if (closed) {
      throw new IllegalStateException("the connection pool is closed");
    }
    Entry<R> entry = idleEntries.poll();
    if (entry == null) {
      return null;
    }
    TimeoutSocket socket = entry.connection().getSocket();
    if (socket.isServerReplaced() || (isWrite && socket.isStale())) {
      socket.close();
      recordFailure(new IOException("the server closed the connection"));
      return null;
    }
    return entry.connection();
  }

  void addIdleConnection(ServerConnection<R> connection) {
    idleEntries.push(new Entry<>(connection, System.nanoTime()));
    scheduleEviction();
    if (closed) {
      clear();
    }
  }

  /** When one connection has failed, the idle ones have most likely failed too. */
  void recordFailure(IOException cause) {
    lastFailure = cause;
    clear();
    factory.onConnectionFailure();
  }

  private void scheduleEviction() {
    if (!isEvictionScheduled.get() && !isEvictionScheduled.getAndSet(true)) {
      CompletableFuture.delayedExecutor(IDLE_TIMEOUT_NANOS, TimeUnit.NANOSECONDS, Runnable::run)
          .execute(this::evictExpiredConnections);
    }
  }

  private void evictExpiredConnections() {
    isEvictionScheduled.set(false);
    for (Entry<R> entry : List.copyOf(idleEntries)) {
      if (System.nanoTime() - entry.idleSinceNanos() > IDLE_TIMEOUT_NANOS
          && idleEntries.remove(entry)) {
        entry.connection().getSocket().close();
      }
    }
    if (!idleEntries.isEmpty()) {
      scheduleEviction();
    }
  }
}
