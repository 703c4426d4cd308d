package dev.hashring.core.config;

import org.jspecify.annotations.Nullable;

/**
 * Thrown if a ring file is unreadable or invalid. The message starts with the file name and, if
 * known, the line and column.
 */
public final class RingFileException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  /** The message without the location. */
  private final String reason;

  RingFileException(String location, String reason, @Nullable Throwable cause) {
    super(location + ": " + reason, cause);
    this.reason = reason;
  }

  String getReason() {
    return reason;
  }
}
