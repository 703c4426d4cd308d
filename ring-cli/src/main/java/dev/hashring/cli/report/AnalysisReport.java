package dev.hashring.cli.report;

import static dev.hashring.cli.report.Numbers.formatCount;

import dev.hashring.core.analysis.Basis;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;
import tools.jackson.core.JsonGenerator;

/** The result of one analysis, which can be rendered as text, JSON or HTML. */
public abstract class AnalysisReport {
  /** A summary value of the report. */
  record Metric(String label, String value, String note) {}

  private static final String ANSI_BOLD = "\033[1m";
  private static final String ANSI_CYAN = "\033[36m";
  private static final String ANSI_RESET = "\033[0m";

  final String title;
  final String subtitle;

  AnalysisReport(String title, String subtitle) {
    this.title = title;
    this.subtitle = subtitle;
  }

  /** Returns the plural name of the unit that a report counts. */
  static String getUnitName(int replicaCount) {
    return replicaCount == 1 ? "keys" : "copies";
  }

  /** Describes how a report's shares were computed. */
  static String describeBasis(Basis basis, long keyCount, int replicaCount) {
    return (replicaCount == 1 ? "" : replicaCount + " copies of each key; ")
        + switch (basis) {
          case ARCS -> "exact, from the circle";
          case KEYS -> "counted from " + formatCount(keyCount, "key");
          case SAMPLE -> "estimated from a sample of " + formatCount(keyCount, "key");
        };
  }

  /** Returns the differences between two rings, which are shown first and never truncated. */
  List<String> describeChanges() {
    return List.of();
  }

  abstract List<Metric> createMetrics();

  abstract List<ReportTable> createTables();

  abstract List<SvgChart> createCharts();

  abstract List<String> createNotes();

  /** Writes the properties of the report's JSON object. */
  public abstract void writeJson(JsonGenerator json);

  /** Formats the report for a terminal. Long tables are truncated unless {@code showAllRows}. */
  public final String formatText(boolean showAllRows, boolean ansiEnabled) {
    BinaryOperator<String> style =
        (code, string) -> ansiEnabled ? code + string + ANSI_RESET : string;
    List<String> lines = new ArrayList<>(List.of(style.apply(ANSI_BOLD, title), subtitle));
    List<String> changes = describeChanges();
    if (!changes.isEmpty()) {
      lines.add("\n" + style.apply(ANSI_BOLD, "Changes"));
      lines.addAll(changes);
    }
    for (ReportTable table : createTables()) {
      List<String> rows = showAllRows ? table.formatLines() : table.formatTruncatedLines();
      lines.add("\n" + style.apply(ANSI_BOLD, rows.get(0)));
      for (String row : rows.subList(1, rows.size())) {
        lines.add(row.replaceAll("█+", style.apply(ANSI_CYAN, "$0")));
      }
    }
    List<Metric> metrics = createMetrics();
    if (!metrics.isEmpty()) {
      lines.add("");
    }
    for (Metric metric : metrics) {
      String value = style.apply(ANSI_BOLD, metric.value());
      lines.add((metric.label() + ": " + value + " " + metric.note()).stripTrailing());
    }
    createNotes().forEach(note -> lines.add("\n" + note));
    return String.join("\n", lines);
  }
}
