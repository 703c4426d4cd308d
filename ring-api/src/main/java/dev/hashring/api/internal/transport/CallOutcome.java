package dev.hashring.api.internal.transport;

import java.io.IOException;
import java.util.List;

/** The result of a call. Only {@link Replied} and {@link Unacknowledged} may have changed data. */
public sealed interface CallOutcome {
  /** The server has replied. The type of the request defines the elements of {@code replies}. */
  record Replied(List<?> replies) implements CallOutcome {}

  /** The call is a write that was sent, and got no reply or was not replicated in time. */
  record Unacknowledged(IOException cause) implements CallOutcome {}

  /**
   * The call failed, and is a read or a write that the server did not execute.
   *
   * @param isRetryable whether the call might succeed on another connection
   */
  record NotApplied(IOException cause, boolean isRetryable) implements CallOutcome {}

  /** The call was cancelled by an interrupt, or because of another call in its pipeline. */
  record Cancelled() implements CallOutcome {}

  /** The server rejected the connection or its credentials, with the error reply {@code error}. */
  record HandshakeRejected(RuntimeException error) implements CallOutcome {}

  /** The reply to the handshake is in another protocol. */
  record ProtocolMismatch() implements CallOutcome {}

  /** No connection became free within the timeout. */
  record PoolExhausted() implements CallOutcome {}

  /** The call was not sent, because the server's run id is not the expected one. */
  record RunIdMismatch() implements CallOutcome {}

  /** The cause of a failure if another server took over during the call, as in a failover. */
  final class ServerReplacedException extends IOException {
    private static final long serialVersionUID = 1;
  }

  /**
   * The cause of a failure if the primary executed the call, and a failover could still undo it.
   * The message continues a sentence that starts with the primary's address.
   */
  final class ReplicationException extends IOException {
    private static final long serialVersionUID = 1;

    public ReplicationException(String problem) {
      super(problem);
    }
  }
}
