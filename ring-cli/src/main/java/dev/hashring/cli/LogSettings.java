package dev.hashring.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.logging.LogManager;

/**
 * Formats the library's log records like the command's own warnings. Health transitions are not
 * logged, because a command that needs a failed server names it in its error message.
 */
public final class LogSettings {
  private static final String SETTINGS =
      """
      handlers = java.util.logging.ConsoleHandler
      java.util.logging.SimpleFormatter.format = ring: %5$s%n
      dev.hashring.core.health.level = OFF
      """;

  /** Called by the JDK on first use of a logger, so a run that logs nothing skips this setup. */
  public LogSettings() throws IOException {
    LogManager.getLogManager()
        .readConfiguration(new ByteArrayInputStream(SETTINGS.getBytes(UTF_8)));
  }

  /** Registers this class with the JDK, unless the user has configured logging. */
  static void install() {
    if (System.getProperty("java.util.logging.config.file") == null) {
      System.getProperties()
          .putIfAbsent("java.util.logging.config.class", LogSettings.class.getName());
    }
  }
}
