package dev.hashring.cli.io;

import dev.hashring.core.analysis.Tally;
import java.nio.file.Path;
import java.util.function.Predicate;

/** A file with one key per line. It can be read only once. */
public final class KeyFile {
  private final Path file;
  private final InputFiles in;
  private final StandardError err;
  private boolean hasKeys;
  private boolean whitespaceWarningPrinted;

  public KeyFile(Path file, InputFiles in, StandardError err) {
    this.file = file;
    this.in = in;
    this.err = err;
  }

  /** Passes each key to {@code action}, until it returns false. */
  public void forEachKey(boolean showProgress, Predicate<LineReader> action) {
    in.forEachLine(
        file,
        showProgress,
        key -> {
          hasKeys = true;
          if (!whitespaceWarningPrinted && key.hasSurroundingWhitespace()) {
            whitespaceWarningPrinted = true;
            err.printError(
                key.formatLocation() + ": a leading or trailing space or tab is part of the key");
          }
          return action.test(key);
        });
  }

  /** Adds every key to {@code tally}, and returns its result. */
  public <R> R countKeys(Tally<R> tally) {
    return countKeys(tally, true, key -> true);
  }

  /** Adds each key to {@code tally} and passes it to {@code listener}, until that returns false. */
  public <R> R countKeys(Tally<R> tally, boolean showProgress, Predicate<LineReader> listener) {
    forEachKey(
        showProgress,
        key -> {
          tally.add(key.getBuffer(), key.getOffset(), key.getLength());
          return listener.test(key);
        });
    if (!hasKeys) {
      throw new IllegalArgumentException(InputFiles.getDisplayName(file) + ": contains no keys");
    }
    return tally.result();
  }
}
