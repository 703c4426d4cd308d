package dev.hashring.api;

import org.jspecify.annotations.Nullable;

/** Reports that a node is down or unreachable. The call is safe to retry. */
public final class NodeUnavailableException extends StoreException {
  private static final long serialVersionUID = 1;

  /** The node's name. */
  private final String nodeName;

  /** The description without the node's name. */
  private final String reason;

  /** Whether the server replied. */
  private final boolean serverReplied;

  /** Whether the node was rolled back. */
  private final boolean rolledBack;

  /** Creates the exception for a node whose server did not reply. */
  public NodeUnavailableException(String nodeName, String reason, @Nullable Throwable cause) {
    this(nodeName, reason, cause, false, false);
  }

  private NodeUnavailableException(
      String nodeName,
      String reason,
      @Nullable Throwable cause,
      boolean serverReplied,
      boolean rolledBack) {
    super("node \"" + nodeName + "\" is unavailable: " + reason, cause);
    this.nodeName = nodeName;
    this.reason = reason;
    this.serverReplied = serverReplied;
    this.rolledBack = rolledBack;
  }

  /** Creates the exception for a server that replies but cannot serve, as while loading data. */
  public static NodeUnavailableException notServing(
      String nodeName, String reason, @Nullable Throwable cause) {
    return new NodeUnavailableException(nodeName, reason, cause, true, false);
  }

  /** Creates the exception for a node whose server was rolled back to an earlier state. */
  public static NodeUnavailableException rolledBack(String nodeName, String reason) {
    return new NodeUnavailableException(nodeName, reason, null, true, true);
  }

  /** Returns the name of the node that is unavailable. */
  public String nodeName() {
    return nodeName;
  }

  /** Returns the description without the node's name. */
  public String reason() {
    return reason;
  }

  /** Returns whether the server replied, and so is still running. */
  public boolean serverAnswered() {
    return serverReplied;
  }

  /** Returns whether the node was rolled back. Retries fail until an operator intervenes. */
  public boolean isRolledBack() {
    return rolledBack;
  }
}
