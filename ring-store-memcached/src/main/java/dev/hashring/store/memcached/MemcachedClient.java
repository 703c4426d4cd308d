package dev.hashring.store.memcached;

import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.PreparedCall;
import dev.hashring.api.StoreException;
import dev.hashring.api.internal.transport.AutoPipeliner;
import dev.hashring.api.internal.transport.CallOutcome;
import dev.hashring.api.internal.transport.ConnectionPool;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Sends requests to a node's server, and converts failures to {@code StoreException}s. A write that
 * was sent is never retried. Thread-safe.
 */
final class MemcachedClient implements AutoCloseable {
  private final String nodeName;
  private final MemcachedSettings settings;
  private final ConnectionPool<MemcachedRequest> pool;
  private final AutoPipeliner<MemcachedRequest> pipeliner;
  private volatile boolean closed;

  MemcachedClient(String nodeName, MemcachedSettings settings) {
    this.nodeName = nodeName;
    this.settings = settings;
    pool =
        new ConnectionPool<>(
            settings.poolSize, timeoutNanos -> new MemcachedConnection(settings, timeoutNanos));
    pipeliner = new AutoPipeliner<>(pool, settings.timeoutMillis);
  }

  /** Returns a call whose result is the replies to {@code request}. */
  PreparedCall<List<?>> prepareCall(MemcachedRequest request) {
    requireOpen();
    return pipeliner.prepareCall(request).map(this::extractReplies);
  }

  List<?> sendRequest(MemcachedRequest request) {
    return prepareCall(request).complete();
  }

  /** Opens a connection outside the pool. The caller must close its socket. */
  MemcachedConnection openDedicatedConnection() throws IOException {
    requireOpen();
    MemcachedConnection connection =
        new MemcachedConnection(settings, TimeUnit.MILLISECONDS.toNanos(settings.timeoutMillis));
    try {
      CallOutcome failure = connection.performHandshake();
      if (failure != null) {
        throw translateFailure(failure);
      }
      return connection;
    } catch (IOException | RuntimeException e) {
      connection.getSocket().close();
      throw e;
    }
  }

  /** Returns the exception for a read, or an unsent write, that failed with {@code cause}. */
  StoreException translateFailure(IOException cause) {
    return Thread.currentThread().isInterrupted()
        ? translateFailure(new CallOutcome.Cancelled())
        : new NodeUnavailableException(nodeName, describeCause(cause), cause);
  }

  @Override
  public void close() {
    closed = true;
    pool.close();
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("node \"" + nodeName + "\" is closed");
    }
  }

  private List<?> extractReplies(CallOutcome outcome) {
    if (outcome instanceof CallOutcome.Replied replied) {
      return replied.replies();
    }
    throw translateFailure(outcome);
  }

  private StoreException translateFailure(CallOutcome outcome) {
    if (outcome instanceof CallOutcome.NotApplied failure) {
      return translateFailure(failure.cause());
    } else if (outcome instanceof CallOutcome.Unacknowledged failure) {
      boolean interrupted = Thread.currentThread().isInterrupted();
      String reason = interrupted ? "the caller was interrupted" : describeCause(failure.cause());
      return new OutcomeUnknownException(nodeName, reason, failure.cause());
    } else if (outcome instanceof CallOutcome.Cancelled) {
      return new StoreException("the call to node \"" + nodeName + "\" was interrupted");
    }
    String problem;
    if (outcome instanceof CallOutcome.ProtocolMismatch) {
      problem = "replied in the Redis protocol; use the scheme redis:// in its address";
    } else if (outcome instanceof CallOutcome.PoolExhausted) {
      problem =
          "had all "
              + settings.poolSize
              + " connections in use until the call timed out; raise \"poolSize\"";
    } else if (settings.credentials == null) {
      problem =
          "requires authentication: use an address of the form memcached://user@host, and set \"passwordEnv\" to the name of an environment variable that holds the password";
    } else {
      problem = "rejected the user name or password";
    }
    return new StoreException("node \"" + nodeName + "\" " + problem);
  }

  private String describeCause(IOException cause) {
    String host = settings.host.contains(":") ? "[" + settings.host + "]" : settings.host;
    String address = host + ":" + settings.port;
    if (cause instanceof SocketTimeoutException) {
      return address + " timed out (\"timeoutMillis\" is " + settings.timeoutMillis + ")";
    } else if (cause instanceof UnknownHostException) {
      return address + ": unknown host";
    }
    return address + ": " + requireNonNullElse(cause.getMessage(), "the connection was closed");
  }
}
