package dev.hashring.cli.report;

import static dev.hashring.cli.report.Numbers.formatCount;
import static dev.hashring.cli.report.Numbers.formatInteger;
import static dev.hashring.cli.report.Numbers.formatPercent;

import dev.hashring.core.Changes;
import dev.hashring.core.Changes.Kind;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.analysis.Basis;
import dev.hashring.core.analysis.Plan;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.core.JsonGenerator;

/** Renders a {@link Plan}. */
public final class PlanReport extends AnalysisReport {
  private final ConsistentHash<?> oldRing;
  private final ConsistentHash<?> newRing;
  private final Plan plan;
  private final Changes differences;

  // Computed once, because the plan iterates over every move for each of them.
  private final List<Plan.Change> nodeTotals;
  private final double extraShare;

  public PlanReport(
      String titleSuffix, ConsistentHash<?> oldRing, ConsistentHash<?> newRing, Plan plan) {
    super(
        "Plan from " + titleSuffix,
        formatInteger(oldRing.members().size())
            + " to "
            + formatCount(newRing.members().size(), "node")
            + ", fingerprint "
            + oldRing.fingerprint()
            + " to "
            + newRing.fingerprint()
            + "; "
            + describeBasis(plan.basis(), plan.keys(), plan.replicas()));
    this.oldRing = oldRing;
    this.newRing = newRing;
    this.plan = plan;
    this.differences = plan.differences();
    nodeTotals = plan.changes();
    extraShare = plan.extra();
  }

  /** The empty name denotes copies that have no node, because the ring has too few nodes. */
  static String formatNodeName(String name) {
    return name.isEmpty() ? "(no node)" : name;
  }

  @Override
  List<String> describeChanges() {
    return differences.isEmpty() ? List.of("none") : differences.lines();
  }

  @Override
  List<Metric> createMetrics() {
    return List.of(
        new Metric(
            "Moves",
            formatPercent(plan.moved()),
            (hasRealKeys() ? "(" + formatInteger(computeKeyCount(plan.moved())) + ") " : "")
                + "of all "
                + getUnitName(plan.replicas())
                + ", the sum of the next three"),
        new Metric("Minimum", formatPercent(plan.minimum()), "for a perfectly even ring"),
        new Metric("Extra", formatPercent(extraShare), describeExtraMoves()),
        new Metric("Needless", formatPercent(plan.needless()), "between unchanged nodes"));
  }

  @Override
  List<ReportTable> createTables() {
    String countHeader = !hasRealKeys() ? "" : plan.replicas() == 1 ? ">Keys" : ">Copies";
    ReportTable moveTable = new ReportTable("Moves", "From", "To", ">Share", countHeader);
    moveTable.setRows(
        plan.moves(),
        move ->
            List.of(
                formatNodeName(move.from()),
                formatNodeName(move.to()),
                formatPercent(move.share()),
                formatKeyCountCell(move.share())));
    ReportTable nodeTable =
        new ReportTable("Gains and losses", "Node", ">Gains", countHeader, ">Loses", countHeader);
    nodeTotals.stream()
        .sorted(Comparator.comparingDouble(change -> change.lost() - change.gained()))
        .forEach(
            change ->
                nodeTable.addRow(
                    formatNodeName(change.name()),
                    formatShareCell(change.gained()),
                    formatKeyCountCell(change.gained()),
                    formatShareCell(change.lost()),
                    formatKeyCountCell(change.lost())));
    return plan.moves().isEmpty() ? List.of() : List.of(moveTable, nodeTable);
  }

  @Override
  List<SvgChart> createCharts() {
    return plan.moves().isEmpty() ? List.of() : List.of(SankeyChart.createChart(plan, nodeTotals));
  }

  @Override
  List<String> createNotes() {
    List<String> notes = new ArrayList<>();
    if (!oldRing.placement().sharesTagsWith(newRing.placement()) && !hasRealKeys()) {
      notes.add(
          "The hash tags differ, so keys with a tag move too. The sample has none; count them with --keys.");
    }
    if (hasChange(Kind.JOIN) && hasChange(Kind.LEAVE) && extraShare > 0) {
      notes.add(
          "Placement depends on node names. To replace a server and move only its keys, keep its name and change its address.");
    }
    return notes;
  }

  @Override
  public void writeJson(JsonGenerator json) {
    json.writeNumberProperty("moved", plan.moved())
        .writeNumberProperty("minimum", plan.minimum())
        .writeNumberProperty("extra", extraShare)
        .writeNumberProperty("needless", plan.needless())
        .writeBooleanProperty("exact", plan.exact())
        .writeStringProperty("oldFingerprint", oldRing.fingerprint())
        .writeStringProperty("newFingerprint", newRing.fingerprint());
    if (plan.replicas() > 1) {
      json.writeNumberProperty("replicas", plan.replicas());
    }
    if (hasRealKeys()) {
      json.writeNumberProperty("keys", plan.keys())
          .writeNumberProperty("movedKeys", computeKeyCount(plan.moved()));
    }
    JsonOutput.writeObjectArray(
        json,
        "changes",
        differences.list(),
        change ->
            json.writeStringProperty("kind", change.kind().name().toLowerCase(Locale.ROOT))
                .writeStringProperty("node", change.member())
                .writeStringProperty("text", change.text()));
    JsonOutput.writeObjectArray(
        json,
        "moves",
        plan.moves(),
        move -> {
          json.writeStringProperty("from", move.from())
              .writeStringProperty("to", move.to())
              .writeNumberProperty("share", move.share());
          if (hasRealKeys()) {
            json.writeNumberProperty("keys", computeKeyCount(move.share()));
          }
        });
    JsonOutput.writeObjectArray(
        json,
        "nodes",
        nodeTotals,
        node ->
            json.writeStringProperty("name", node.name())
                .writeNumberProperty("gained", node.gained())
                .writeNumberProperty("lost", node.lost()));
  }

  private String describeExtraMoves() {
    if (extraShare < 0) {
      return "because actual shares differ from fair shares";
    }
    return extraShare > 0 && hasNetGainAndNetLoss()
        ? "because each changed node exchanges keys with all the others"
        : "to or from changed nodes";
  }

  /** Returns whether one changed node has a net gain of keys while another has a net loss. */
  private boolean hasNetGainAndNetLoss() {
    Set<String> changedNodes =
        differences.list().stream()
            .filter(change -> change.kind() != Kind.ADDRESS)
            .filter(change -> change.kind() != Kind.ZONE || plan.replicas() > 1)
            .map(Changes.Change::member)
            .collect(Collectors.toSet());
    DoubleSummaryStatistics netGains =
        nodeTotals.stream()
            .filter(node -> changedNodes.contains(node.name()))
            .mapToDouble(node -> node.gained() - node.lost())
            .summaryStatistics();
    return netGains.getMax() > 0 && netGains.getMin() < 0;
  }

  private boolean hasChange(Kind kind) {
    return differences.list().stream().anyMatch(change -> change.kind() == kind);
  }

  private static String formatShareCell(double share) {
    return share == 0 ? "" : formatPercent(share);
  }

  private String formatKeyCountCell(double share) {
    return hasRealKeys() && share > 0 ? formatInteger(computeKeyCount(share)) : "";
  }

  private long computeKeyCount(double share) {
    return Math.round(share * (double) (plan.keys() * plan.replicas()));
  }

  private boolean hasRealKeys() {
    return plan.basis() == Basis.KEYS;
  }
}
