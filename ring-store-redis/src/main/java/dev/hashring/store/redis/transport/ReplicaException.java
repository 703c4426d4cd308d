package dev.hashring.store.redis.transport;

import dev.hashring.api.internal.transport.CallOutcome;
import java.io.IOException;

/** The cause of a {@link CallOutcome.NotApplied} outcome if the server is a replica. */
public final class ReplicaException extends IOException {
  private static final long serialVersionUID = 1;

  ReplicaException() {
    super("it has become a replica");
  }
}
