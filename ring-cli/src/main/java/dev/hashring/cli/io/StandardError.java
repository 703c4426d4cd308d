package dev.hashring.cli.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import picocli.CommandLine;

/** Writes errors, warnings and progress to standard error. */
public final class StandardError {
  private final PrintWriter err;

  public StandardError(OutputStream err) {
    this.err = new PrintWriter(err, true, UTF_8);
  }

  /** Prints an error or a warning, prefixed with the command name. */
  public void printError(String message) {
    printLine("ring: " + message);
  }

  public void printLine(String line) {
    err.println(replaceControlChars(line));
  }

  /** Creates a progress bar that writes to this stream. */
  public ProgressBar createProgressBar(String label) {
    return new ProgressBar(err, label, isTerminal());
  }

  /** Reads the launcher's property: the JVM cannot detect whether standard error is a terminal. */
  boolean isTerminal() {
    String property = System.getProperty("ring.progress");
    return property == null ? CommandLine.Help.Ansi.AUTO.enabled() : Boolean.parseBoolean(property);
  }

  /** Replaces control characters, so that keys and names cannot inject terminal escapes. */
  public static String replaceControlChars(String line) {
    return line.replaceAll("[\\p{Cc}&&[^\n]]", "?");
  }

  /** Returns the reason for a failed file operation, without the file name. */
  public static String describeFailure(IOException e) {
    return e instanceof NoSuchFileException
        ? "no such file or directory"
        : e instanceof AccessDeniedException ? "permission denied" : String.valueOf(e.getMessage());
  }
}
