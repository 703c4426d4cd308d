package dev.hashring.api.internal.transport;

import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A connection that implements a server's protocol for requests of type {@code R}. One thread uses
 * it at a time, and closes its socket once a method has thrown.
 */
public interface ServerConnection<R extends ServerRequest> {
  /** Up to this size, reading a reply takes no longer than a few round trips. */
  int LARGE_REPLY_BYTES = 256 << 10;

  /** Opens the connections to one server. */
  interface Factory<R extends ServerRequest> {
    /** Opens a connection, whose socket has {@code timeoutNanos} as its timeout. */
    ServerConnection<R> connect(long timeoutNanos) throws IOException;

    /** Is called when a connection has failed, or could not be opened. */
    default void onConnectionFailure() {}
  }

  /** A large reply was left unread, so that it does not delay the other calls of its pipeline. */
  final class LargeReplyException extends IOException {
    private static final long serialVersionUID = 1;
  }

  TimeoutSocket getSocket();

  /** Is called once, before any other exchange. Returns the failure, or null. */
  @Nullable CallOutcome performHandshake() throws IOException;

  /** Returns whether {@code calls} may be sent on this connection, and completes them if not. */
  default boolean acceptCalls(List<PipelinedCall<R>> calls) throws IOException {
    return true;
  }

  /** Writes and flushes the requests of {@code calls}, in which writes precede reads. */
  void sendRequests(List<PipelinedCall<R>> calls) throws IOException;

  /**
   * Reads the replies, and completes all {@code calls}.
   *
   * @param onLargeReply is run when a reply exceeds {@link #LARGE_REPLY_BYTES}
   */
  void receiveReplies(List<PipelinedCall<R>> calls, long timeoutNanos, Runnable onLargeReply)
      throws IOException;
}
