package dev.hashring.store.redis.transport;

import dev.hashring.api.PreparedCall;
import dev.hashring.api.ReplicationStatus;
import dev.hashring.api.internal.transport.AutoPipeliner;
import dev.hashring.api.internal.transport.CallOutcome;
import dev.hashring.api.internal.transport.ConnectionPool;
import dev.hashring.api.internal.transport.ServerConnection;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Sends calls to one server, provided that it is a primary. It distinguishes a write that was never
 * sent from one that got no reply, and an unresponsive server costs a call one timeout. Connections
 * are opened on demand. The server has a fixed address, or is the one that Sentinels name.
 * Thread-safe.
 */
public final class RedisTransport implements AutoCloseable {
  private final TransportSettings settings;
  private final ConnectionPool<RedisRequest> pool;
  private final AutoPipeliner<RedisRequest> pipeliner;

  // Both are null unless Sentinels name the server.
  private final @Nullable SentinelMonitor monitor;
  private final @Nullable ReplicationBarrier barrier;

  private volatile String runId = "";

  public RedisTransport(TransportSettings settings) {
    this(settings, null);
  }

  /** If {@code sentinel} is not null, the transport follows the primary that it describes. */
  public RedisTransport(TransportSettings settings, @Nullable SentinelSettings sentinel) {
    this.settings = settings;
    pool = new ConnectionPool<>(settings.poolSize(), new ConnectionFactory());
    pipeliner = new AutoPipeliner<>(pool, settings.timeoutMillis());
    if (sentinel == null) {
      monitor = null;
      barrier = null;
    } else {
      monitor = new SentinelMonitor(sentinel, settings.tls(), pool::clear);
      barrier = new ReplicationBarrier(monitor, sentinel);
    }
  }

  /**
   * Returns a call of {@code commands}, with the contract of {@link AutoPipeliner#prepareCall}.
   * There is one reply per command, and an error reply is a {@code JedisDataException}.
   *
   * @param isWrite whether the commands must not be executed twice
   * @param isReplicated whether the call succeeds only once no failover can undo what it has
   *     written or read; without Sentinels it has no effect
   * @param expectedRunId the run id of the only process that may receive them, or null for any
   */
  public PreparedCall<CallOutcome> prepareCall(
      boolean isWrite,
      boolean isReplicated,
      @Nullable String expectedRunId,
      List<RedisCommand> commands) {
    return pipeliner.prepareCall(new RedisRequest(isWrite, isReplicated, expectedRunId, commands));
  }

  /** Completes a call of {@link #prepareCall} that waits for no replica. */
  CallOutcome sendCommands(
      boolean isWrite, @Nullable String expectedRunId, List<RedisCommand> commands) {
    return prepareCall(isWrite, /* isReplicated= */ false, expectedRunId, commands).complete();
  }

  /** Returns whether Sentinels name the server. */
  public boolean usesSentinels() {
    return monitor != null;
  }

  /** Returns the server's address, or the configured one until a Sentinel has named the server. */
  public ServerAddress getAddress() {
    SentinelView view = getView();
    return view == null ? new ServerAddress(settings.host(), settings.port()) : view.primary();
  }

  /** Returns the Sentinels' {@code down-after-milliseconds}, or empty if none responds. */
  public OptionalLong findDownAfterMillis() {
    SentinelView view = getView();
    return view == null
        ? OptionalLong.empty()
        : view.reports().stream().mapToLong(SentinelReport::downAfterMillis).max();
  }

  /**
   * Queries the primary, and returns its replicas, or empty unless a Sentinel has named it.
   *
   * @param toStorageId converts a replica's run id to its storage id
   */
  public Optional<ReplicationStatus> readReplicationStatus(UnaryOperator<String> toStorageId) {
    return Optional.ofNullable(monitor)
        .map(present -> ReplicationStatusReader.readStatus(this, present, toStorageId));
  }

  /**
   * Returns the replication offset of the last call that this transport completed without the
   * primary, while that was a replica. Empty if there is none, or it was seen to catch up.
   */
  public OptionalLong findMissedOffset() {
    return barrier == null
        ? OptionalLong.empty()
        : barrier.tracker.findMissedOffset(getAddress().resolve());
  }

  /** Clears {@link #findMissedOffset}, which would not apply to the primary's later processes. */
  public void clearMissedOffset() {
    if (barrier != null) {
      barrier.tracker.clearMissedOffset(getAddress().resolve());
    }
  }

  /** Returns the run id of the latest handshake, or the empty string if there is none. */
  public String getRunId() {
    return runId;
  }

  /** Returns why a connection last failed, or null. Each failure is a distinct instance. */
  public @Nullable IOException getLastConnectionFailure() {
    return pool.getLastFailure();
  }

  /** Returns the shortest round trip so far, or {@link Long#MAX_VALUE} before the first. */
  public long getMinRoundTripNanos() {
    return pipeliner.getMinRoundTripNanos();
  }

  /** Closes the idle connections now, and each other connection when its pipeline completes. */
  @Override
  public void close() {
    pool.close();
    if (monitor != null) {
      monitor.close();
    }
  }

  private @Nullable SentinelView getView() {
    return monitor == null ? null : monitor.getView();
  }

  /** Connects to the server that is current. A connection fails once Sentinels name another. */
  private final class ConnectionFactory implements ServerConnection.Factory<RedisRequest> {
    @Override
    public ServerConnection<RedisRequest> connect(long timeoutNanos) throws IOException {
      ServerAddress server =
          monitor == null ? getAddress() : monitor.awaitView(timeoutNanos).primary();
      RedisConnection connection =
          RedisConnection.open(
              server,
              settings.tls(),
              timeoutNanos,
              () -> monitor != null && monitor.isDeposed(server));
      return new PrimaryConnection(connection, settings, barrier, newRunId -> runId = newRunId);
    }

    @Override
    public void onConnectionFailure() {
      if (monitor != null) {
        monitor.refreshReports(/* renewsLease= */ true);
      }
    }
  }
}
