package dev.hashring.cli.report;

import static dev.hashring.cli.report.Numbers.formatCount;
import static dev.hashring.cli.report.Numbers.formatPercent;
import static java.util.Objects.requireNonNull;

import dev.hashring.core.analysis.Plan;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** A Sankey chart of a plan: bands run from the nodes that lose keys to those that gain them. */
final class SankeyChart {
  private static final int MAX_BLOCK_COUNT = 14;
  private static final int TOTAL_BAND_HEIGHT = 260;
  private static final int MIN_ROW_HEIGHT = 18;
  private static final int LEFT = 285;
  private static final int RIGHT = SvgChart.WIDTH - LEFT;

  /** One side of the chart: a block for each of the largest nodes, then one for the rest. */
  private static final class Column {
    final List<String> labels = new ArrayList<>();
    final Map<String, Integer> blockIndexByNode = new HashMap<>();
    final double[] shares = new double[MAX_BLOCK_COUNT];
    final double[] tops = new double[MAX_BLOCK_COUNT];
    double height;

    Column(
        Plan plan,
        List<Plan.Change> nodeTotals,
        ToDoubleFunction<Plan.Change> shareFunction,
        double scale) {
      List<Plan.Change> nodes =
          nodeTotals.stream()
              .filter(node -> shareFunction.applyAsDouble(node) > 0)
              .sorted(Comparator.comparingDouble(shareFunction).reversed())
              .toList();
      long largeNodeCount =
          nodes.stream()
              .filter(node -> shareFunction.applyAsDouble(node) * MAX_BLOCK_COUNT > plan.moved())
              .count();
      int namedNodeCount =
          nodes.size() <= MAX_BLOCK_COUNT
              ? nodes.size()
              : (int) Math.min(largeNodeCount, MAX_BLOCK_COUNT - 1);
      for (int i = 0; i < nodes.size(); i++) {
        blockIndexByNode.put(nodes.get(i).name(), Math.min(i, namedNodeCount));
        shares[Math.min(i, namedNodeCount)] += shareFunction.applyAsDouble(nodes.get(i));
        if (i <= namedNodeCount) {
          labels.add(
              i < namedNodeCount
                  ? SvgChart.abbreviateLabel(PlanReport.formatNodeName(nodes.get(i).name()))
                  : formatCount(
                      nodes.size() - namedNodeCount, namedNodeCount == 0 ? "node" : "other node"));
        }
      }
      for (int block = 0; block < labels.size(); block++) {
        double rowHeight = Math.max(MIN_ROW_HEIGHT, shares[block] * scale + 6);
        tops[block] = height + (rowHeight - shares[block] * scale) / 2;
        height += rowHeight;
      }
    }

    int getBlockIndex(String name) {
      return requireNonNull(blockIndexByNode.get(name));
    }
  }

  private SankeyChart() {}

  static SvgChart createChart(Plan plan, List<Plan.Change> nodeTotals) {
    double scale = TOTAL_BAND_HEIGHT / plan.moved();
    Column sources = new Column(plan, nodeTotals, Plan.Change::lost, scale);
    Column targets = new Column(plan, nodeTotals, Plan.Change::gained, scale);
    double height = Math.max(sources.height, targets.height);
    SvgChart chart =
        new SvgChart(
            "Moves by source and target",
            "The nodes on the left lose keys to the nodes on the right. A band's width is its share of all "
                + AnalysisReport.getUnitName(plan.replicas())
                + ".",
            height);
    addColumn(chart, sources, height, scale, true);
    addColumn(chart, targets, height, scale, false);

    double[][] bandShares = new double[sources.labels.size()][targets.labels.size()];
    for (Plan.Move move : plan.moves()) {
      bandShares[sources.getBlockIndex(move.from())][targets.getBlockIndex(move.to())] +=
          move.share();
    }
    for (int i = 0; i < bandShares.length; i++) {
      for (int j = 0; j < bandShares[i].length; j++) {
        if (bandShares[i][j] > 0) {
          double thickness = bandShares[i][j] * scale;
          chart.addRibbon(
              LEFT,
              sources.tops[i],
              RIGHT,
              targets.tops[j],
              thickness,
              SvgChart.computeColour(bandShares.length > 1 ? i : j, 55, 0.6),
              sources.labels.get(i)
                  + " to "
                  + targets.labels.get(j)
                  + ": "
                  + formatPercent(bandShares[i][j]));
          sources.tops[i] += thickness;
          targets.tops[j] += thickness;
        }
      }
    }
    return chart;
  }

  /** Centres {@code column} vertically, and adds its blocks and labels to {@code chart}. */
  private static void addColumn(
      SvgChart chart, Column column, double height, double scale, boolean isSource) {
    for (int block = 0; block < column.labels.size(); block++) {
      column.tops[block] += (height - column.height) / 2;
      double thickness = column.shares[block] * scale;
      double top = column.tops[block];
      String label =
          column.labels.get(block)
              + (isSource ? "  −" : "  +")
              + formatPercent(column.shares[block]);
      chart.addRectangle(
          isSource ? LEFT - 6 : RIGHT, top, 6, Math.max(1, thickness), SvgChart.BLACK, label);
      chart.addLabel(
          isSource ? LEFT - 12 : RIGHT + 12,
          top + thickness / 2,
          isSource ? "end" : "start",
          label);
    }
  }
}
