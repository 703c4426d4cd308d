package dev.hashring.api;

import org.jspecify.annotations.Nullable;

/**
 * Reports that a write was sent and got no reply, or was not replicated in time. It may have been
 * applied, or may be later.
 */
public final class OutcomeUnknownException extends StoreException {
  private static final long serialVersionUID = 1;

  /** The node's name. */
  private final String nodeName;

  /** The reason that there was no reply. */
  private final String reason;

  /** Creates the exception for the node named {@code nodeName}. */
  public OutcomeUnknownException(String nodeName, String reason, @Nullable Throwable cause) {
    super(
        "node \""
            + nodeName
            + "\" is unavailable, and the outcome of a write is unknown: "
            + reason,
        cause);
    this.nodeName = nodeName;
    this.reason = reason;
  }

  /** Returns the name of the node that the write was sent to. */
  public String nodeName() {
    return nodeName;
  }

  /** Returns the reason that there was no reply, without the node's name. */
  public String reason() {
    return reason;
  }
}
