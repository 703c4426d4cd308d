package dev.hashring.core.plugin;

import org.jspecify.annotations.Nullable;

/** Thrown when the requested plugin is missing, fails to load or is installed more than once. */
public final class PluginException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  /** The kind of plugin. */
  private final String kind;

  PluginException(String kind, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.kind = kind;
  }

  /** Returns {@code hash}, {@code circle} or {@code store}. */
  public String kind() {
    return kind;
  }
}
