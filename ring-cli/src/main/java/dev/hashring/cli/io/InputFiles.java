package dev.hashring.cli.io;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Reads lines from files and from standard input, whose file name is {@code -}. */
public final class InputFiles {
  /** The file name that denotes standard input. */
  public static final Path STDIN = Path.of("-");

  private final InputStream stdin;
  private final StandardOutput out;
  private final StandardError err;
  private boolean stdinAcquired;

  public InputFiles(InputStream stdin, StandardOutput out, StandardError err) {
    this.stdin = stdin;
    this.out = out;
    this.err = err;
  }

  public static boolean isStdin(Path file) {
    return file.equals(STDIN);
  }

  /** Returns the name of {@code file} for error messages. */
  public static String getDisplayName(Path file) {
    return isStdin(file) ? "standard input" : file.toString();
  }

  /** Returns the name of {@code file} without its directory, for report titles. */
  public static String getShortName(Path file) {
    return isStdin(file) ? getDisplayName(file) : String.valueOf(file.getFileName());
  }

  /** Returns standard input, which can be acquired only once. */
  public InputStream acquireStdin() {
    if (Boolean.getBoolean("ring.inputClosed")) {
      throw new IllegalArgumentException("standard input is closed, so there is nothing to read");
    }
    if (stdinAcquired) {
      throw new IllegalArgumentException(
          "standard input was read as a ring file and cannot be read again; pass one of the two inputs as a file");
    }
    stdinAcquired = true;
    return stdin;
  }

  /**
   * Passes each line of standard input to {@code action}.
   *
   * @param onIdle runs when all complete lines have been consumed and no more input is available
   */
  public void forEachLine(Runnable onIdle, Consumer<LineReader> action) {
    InputStream idleDetectingStream =
        new FilterInputStream(acquireStdin()) {
          @Override
          public int read(byte[] buffer, int offset, int length) throws IOException {
            if (available() == 0) {
              onIdle.run();
            }
            return super.read(buffer, offset, length);
          }
        };
    readLines(
        getDisplayName(STDIN),
        idleDetectingStream,
        0,
        true,
        line -> {
          action.accept(line);
          return true;
        });
  }

  /** Passes each line of {@code file} to {@code action}, until it returns false. */
  void forEachLine(Path file, boolean showProgress, Predicate<LineReader> action) {
    try (InputStream source = isStdin(file) ? acquireStdin() : Files.newInputStream(file)) {
      long sizeBytes = isStdin(file) ? 0 : Files.size(file);
      readLines(getDisplayName(file), source, sizeBytes, showProgress, action);
    } catch (IOException e) {
      throw new IllegalArgumentException(
          getDisplayName(file) + ": " + StandardError.describeFailure(e), e);
    }
  }

  private void readLines(
      String name,
      InputStream source,
      long sizeBytes,
      boolean showProgress,
      Predicate<LineReader> action) {
    boolean progressEnabled = showProgress && err.isTerminal();
    try (ProgressBar progress = err.createProgressBar("Reading")) {
      LineReader reader =
          new LineReader(
              name,
              source,
              bytesRead -> {
                out.flush();
                if (progressEnabled && bytesRead >= 1 << 20) {
                  progress.update(bytesRead >> 20, sizeBytes >> 20, "MB");
                }
              });
      while (reader.nextLine() && action.test(reader)) {}
    }
  }
}
