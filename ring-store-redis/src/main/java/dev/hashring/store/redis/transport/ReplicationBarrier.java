package dev.hashring.store.redis.transport;

import static java.util.Objects.requireNonNull;
import static redis.clients.jedis.Protocol.Command.PUBLISH;
import static redis.clients.jedis.Protocol.Command.WAIT;

import dev.hashring.api.internal.transport.CallOutcome.ReplicationException;
import dev.hashring.api.internal.transport.CallOutcome.ServerReplacedException;
import dev.hashring.store.redis.transport.ReplicaTracker.Progress;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Ends a pipeline, and waits until no failover can undo what its calls have written or read.
 * Thread-safe.
 *
 * <p>WAIT alone does not give that. It covers only its connection's writes, and it counts any
 * replicas. So the barrier first publishes an empty message, which enters the replication stream
 * after everything that the calls have seen, and afterwards checks in INFO which replicas have
 * acknowledged it. A promoted replica acknowledges nothing to its old primary, so a deposed primary
 * fails the barrier. If a replica is skipped, a lease from the Sentinels must rule out that it has
 * been promoted.
 */
final class ReplicationBarrier {
  /** One WAIT blocks this long, after which the awaited replicas are determined again. */
  private static final int WAIT_MILLIS = 50;

  /** An idle server ends a WAIT at its next timer event, which is up to a second later. */
  private static final long MAX_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(WAIT_MILLIS + 1000);

  private static final long MIN_BACKOFF_NANOS = TimeUnit.MICROSECONDS.toNanos(250);
  private static final long MAX_BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(16);
  private static final int COMMAND_COUNT = 4;

  final ReplicaTracker tracker = new ReplicaTracker();

  private final SentinelMonitor monitor;
  private final int minReplicas;
  private final RedisCommand publish;

  /** The number of replicas that the latest barrier needed. */
  private volatile int replicaCount;

  ReplicationBarrier(SentinelMonitor monitor, SentinelSettings settings) {
    this.monitor = monitor;
    minReplicas = settings.minReplicas();
    publish = RedisCommand.of(PUBLISH).add(settings.barrierChannel()).add("");
  }

  /**
   * Runs the barrier's commands once on a connection, without waiting, so that no write is sent
   * that could never be acknowledged. Returns the server's error reply, or null.
   */
  @Nullable JedisDataException checkPermissions(RedisConnection connection) throws IOException {
    connection.writeCommands(createCommands(0));
    connection.flush();
    for (Object reply : connection.readReplies(COMMAND_COUNT, () -> {})) {
      if (reply instanceof JedisDataException error) {
        return error;
      }
    }
    return null;
  }

  /** Buffers the barrier's commands, which must follow those of the calls. */
  void writeCommands(RedisConnection connection) throws IOException {
    connection.writeCommands(createCommands(replicaCount));
  }

  /**
   * Reads the replies to {@link #writeCommands}, and returns once the calls are replicated.
   *
   * @throws ReplicationException if they are not replicated within {@code timeoutNanos}
   */
  void awaitReplication(RedisConnection connection, long timeoutNanos) throws IOException {
    long offset = readInfo(connection).offset();
    long executedNanos = System.nanoTime();
    connection.socket.extendTimeout(MAX_WAIT_NANOS);
    for (long backoffNanos = 0; ; ) {
      ReplicationInfo info = readInfo(connection);
      SentinelView view = requireNonNull(monitor.getView());
      if (!view.primary().equals(connection.address)) {
        throw new ServerReplacedException();
      }
      long nowNanos = System.nanoTime();
      Progress progress = tracker.checkProgress(view, info, offset, nowNanos);
      replicaCount = progress.acknowledgedCount() + progress.awaited().size();
      boolean needsLease = !progress.skipped().isEmpty() || view.replicas().isEmpty();
      monitor.refreshReports(needsLease || !progress.awaited().isEmpty());
      boolean lacksLease = needsLease && !view.isLeasedAt(executedNanos);
      if (progress.awaited().isEmpty()
          && progress.acknowledgedCount() >= minReplicas
          && !lacksLease) {
        if (needsLease) {
          tracker.recordMissedOffset(progress.skipped(), offset);
        }
        return;
      } else if (nowNanos - executedNanos > timeoutNanos) {
        throw createTimeoutException(view, progress);
      }
      // WAIT returns at once if only the lease is missing, or if other replicas fill its count.
      sleepUninterruptibly(backoffNanos);
      backoffNanos = Math.min(MAX_BACKOFF_NANOS, Math.max(MIN_BACKOFF_NANOS, 2 * backoffNanos));
      connection.writeCommands(List.of(createWait(replicaCount), ReplicationInfo.QUERY));
      connection.flush();
    }
  }

  private List<RedisCommand> createCommands(int awaitedCount) {
    return List.of(publish, ReplicationInfo.QUERY, createWait(awaitedCount), ReplicationInfo.QUERY);
  }

  private static RedisCommand createWait(int awaitedCount) {
    return RedisCommand.of(WAIT).add(awaitedCount).add(WAIT_MILLIS);
  }

  /** Reads the replies to a PUBLISH or a WAIT, and to the INFO after it. */
  private static ReplicationInfo readInfo(RedisConnection connection) throws IOException {
    List<?> replies = connection.readReplies(2, () -> {});
    ReplicationInfo info =
        replies.get(1) instanceof byte[] reply ? ReplicationInfo.parse(reply) : null;
    if (info != null && !info.isPrimary()) {
      throw new ReplicaException();
    }
    for (Object reply : replies) {
      if (reply instanceof JedisDataException error) {
        throw new ReplicationException("rejected the wait for its replicas: " + error.getMessage());
      }
    }
    return requireNonNull(info);
  }

  private ReplicationException createTimeoutException(SentinelView view, Progress progress) {
    if (!progress.awaited().isEmpty()) {
      return new ReplicationException(
          "got no acknowledgment from the replicas "
              + progress.awaited()
              + ", which Sentinel could promote");
    } else if (progress.acknowledgedCount() < minReplicas) {
      return new ReplicationException(
          "has "
              + progress.acknowledgedCount()
              + " replicas online, and \"minReplicas\" is "
              + minReplicas);
    }
    return new ReplicationException(
        (progress.skipped().isEmpty()
                ? "has no replica that Sentinel knows"
                : "got no acknowledgment from the replicas " + progress.skipped())
            + ", and no majority of the "
            + view.sentinelCount()
            + " Sentinels confirms that it is still the primary");
  }

  private static void sleepUninterruptibly(long nanos) {
    boolean interrupted = Thread.interrupted();
    LockSupport.parkNanos(nanos);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
