package dev.hashring.store.redis.transport;

import dev.hashring.api.internal.transport.CallOutcome;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The cause of a {@link CallOutcome.NotApplied} outcome if no Sentinel has named the primary. */
public final class SentinelException extends IOException {
  private static final long serialVersionUID = 1;

  /** Why a Sentinel named no primary, from the least to the most specific. */
  public enum Reason {
    UNREACHABLE,
    NOT_A_SENTINEL,
    AUTHENTICATION,
    UNKNOWN_NAME
  }

  private final Reason reason;

  SentinelException(Reason reason, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.reason = reason;
  }

  public Reason getReason() {
    return reason;
  }
}
