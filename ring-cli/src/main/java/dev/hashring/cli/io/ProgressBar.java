package dev.hashring.cli.io;

import java.io.PrintWriter;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** A progress bar on standard error, first drawn after a short delay. */
public final class ProgressBar implements AutoCloseable {
  private static final int BAR_WIDTH = 30;

  private final PrintWriter err;
  private final boolean isTerminal;
  private final long intervalNanos;
  private String label;
  private long nextDrawNanos;
  private int drawnLength;

  /** Redraws one line if {@code isTerminal}, and otherwise prints a line every two seconds. */
  ProgressBar(PrintWriter err, String label, boolean isTerminal) {
    this.err = err;
    this.label = label;
    this.isTerminal = isTerminal;
    intervalNanos = TimeUnit.MILLISECONDS.toNanos(isTerminal ? 100 : 2000);
    nextDrawNanos = System.nanoTime() + (isTerminal ? 3 * intervalNanos : intervalNanos);
  }

  /** Sets the label, when the next stage of the work begins. */
  public void setLabel(String label) {
    this.label = label;
  }

  /** Reports progress. A {@code total} of 0 means unknown, and only {@code completed} is shown. */
  public void update(long completed, long total, String unit) {
    if (System.nanoTime() - nextDrawNanos < 0) {
      return;
    }
    nextDrawNanos = System.nanoTime() + intervalNanos;
    String line = String.format(Locale.ROOT, "%s %,d %s", label, completed, unit);
    if (total > 0) {
      double fraction = Math.min(1, (double) completed / (double) total);
      int filledWidth = (int) (fraction * BAR_WIDTH);
      line =
          String.format(
              Locale.ROOT,
              "%s [%s%s] %3.0f%%  %,d of %,d %s",
              label,
              "#".repeat(filledWidth),
              "-".repeat(BAR_WIDTH - filledWidth),
              100 * fraction,
              completed,
              total,
              unit);
    }
    err.print(
        isTerminal
            ? "\r" + line + " ".repeat(Math.max(0, drawnLength - line.length()))
            : line + "\n");
    err.flush();
    drawnLength = line.length();
  }

  @Override
  public void close() {
    if (isTerminal && drawnLength > 0) {
      err.print("\r" + " ".repeat(drawnLength) + "\r");
      err.flush();
    }
  }
}
