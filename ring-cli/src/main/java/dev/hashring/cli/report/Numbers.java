package dev.hashring.cli.report;

import java.util.Locale;

/** Formats numbers for display, independently of the default locale. */
public final class Numbers {
  private Numbers() {}

  /** Formats a fraction of 1 as a percentage, with more decimal places below 1%. */
  public static String formatPercent(double fraction) {
    String pattern = fraction != 0 && Math.abs(fraction) < 0.01 ? "%.4f%%" : "%.2f%%";
    return String.format(Locale.ROOT, pattern, 100 * fraction);
  }

  public static String formatInteger(long value) {
    return String.format(Locale.ROOT, "%,d", value);
  }

  /** Formats {@code count} followed by {@code noun}, in the plural unless {@code count} is 1. */
  public static String formatCount(long count, String noun) {
    return formatInteger(count) + " " + noun + (count == 1 ? "" : "s");
  }

  static String formatRatio(double ratio) {
    return String.format(Locale.ROOT, "%.3f", ratio);
  }

  static String formatNanos(double nanos) {
    return String.format(Locale.ROOT, "%.0f ns", nanos);
  }
}
