package dev.hashring.cli.report;

import static dev.hashring.cli.report.Numbers.formatCount;
import static dev.hashring.cli.report.Numbers.formatNanos;
import static dev.hashring.cli.report.Numbers.formatPercent;
import static dev.hashring.cli.report.Numbers.formatRatio;

import dev.hashring.core.ConsistentHash;
import dev.hashring.core.analysis.Basis;
import dev.hashring.core.analysis.Comparison;
import dev.hashring.core.analysis.Trial;
import java.util.List;
import java.util.function.DoubleFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import tools.jackson.core.JsonGenerator;

/** Renders a {@link Comparison}. */
public final class CompareReport extends AnalysisReport {
  private final Comparison comparison;
  private final double[] lookupNanos;

  /** {@code lookupNanos} has the nanoseconds per lookup of each trial, in the same order. */
  public CompareReport(
      String fileName, ConsistentHash<?> ring, Comparison comparison, double[] lookupNanos) {
    super(
        "Hashes and circles for " + fileName,
        formatCount(ring.members().size(), "node")
            + ", currently on the "
            + ring.placement()
            + "; "
            + describeBasis(Basis.KEYS, comparison.keys(), 1));
    this.comparison = comparison;
    this.lookupNanos = lookupNanos;
  }

  private double getLookupNanos(Trial trial) {
    return lookupNanos[comparison.trials().indexOf(trial)];
  }

  @Override
  List<Metric> createMetrics() {
    return List.of();
  }

  @Override
  List<ReportTable> createTables() {
    ReportTable table =
        new ReportTable("Results", "Hash", "Circle", ">Fullest", ">Moved", ">Clumping", ">Lookup");
    for (Trial trial : comparison.trials()) {
      table.addRow(
          trial.hash(),
          trial.circle(),
          formatRatio(trial.peakToFair()),
          formatPercent(trial.moved()),
          formatPercent(trial.clumping()),
          formatNanos(getLookupNanos(trial)));
    }
    if (!comparison.trials().isEmpty()) {
      Trial first = comparison.trials().get(0);
      table.addRow(
          "(ideal)",
          "",
          formatRatio(1),
          formatPercent(first.minimum()),
          formatPercent(first.fairClumping()),
          "");
    }
    return List.of(table);
  }

  @Override
  List<SvgChart> createCharts() {
    return List.of(
        createBarChart(
            "Balance",
            "The highest ratio of a node's share to its fair share. The marker is a ratio of 1.",
            Trial::peakToFair,
            trial -> 1,
            Numbers::formatRatio),
        createBarChart(
            "Movement",
            "The share of keys that move when a node is added. The marker is that node's fair share.",
            Trial::moved,
            Trial::minimum,
            Numbers::formatPercent),
        createBarChart(
            "Clumping",
            "How often consecutive keys have the same owner. The marker is the rate for random placement.",
            Trial::clumping,
            Trial::fairClumping,
            Numbers::formatPercent),
        createBarChart(
            "Lookup time",
            "An approximate measurement on the machine that generated this page.",
            this::getLookupNanos,
            trial -> 0,
            Numbers::formatNanos));
  }

  private SvgChart createBarChart(
      String title,
      String caption,
      ToDoubleFunction<Trial> value,
      ToDoubleFunction<Trial> reference,
      DoubleFunction<String> formatter) {
    return BarChart.createChart(
        title,
        caption,
        comparison.trials().stream()
            .map(
                trial ->
                    new BarChart.Bar(
                        trial.hash() + ", " + trial.circle(),
                        value.applyAsDouble(trial),
                        reference.applyAsDouble(trial),
                        formatter.apply(value.applyAsDouble(trial))))
            .toList());
  }

  @Override
  List<String> createNotes() {
    String legend =
        """
        Fullest: the highest ratio of a node's share to its fair share.
        Moved: the share of keys that move when a node is added.
        Clumping: how often consecutive keys have the same owner.""";
    return Stream.concat(
            Stream.of(legend), comparison.skipped().stream().map(reason -> "Skipped " + reason))
        .toList();
  }

  @Override
  public void writeJson(JsonGenerator json) {
    json.writeNumberProperty("keys", comparison.keys());
    JsonOutput.writeObjectArray(
        json,
        "results",
        comparison.trials(),
        trial ->
            json.writeStringProperty("hash", trial.hash())
                .writeStringProperty("circle", trial.circle())
                .writeNumberProperty("peakToFair", trial.peakToFair())
                .writeNumberProperty("moved", trial.moved())
                .writeNumberProperty("minimum", trial.minimum())
                .writeNumberProperty("clumping", trial.clumping())
                .writeNumberProperty("fairClumping", trial.fairClumping())
                .writeNumberProperty("nanosPerLookup", getLookupNanos(trial)));
    JsonOutput.writeStringArray(json, "skipped", comparison.skipped());
  }
}
