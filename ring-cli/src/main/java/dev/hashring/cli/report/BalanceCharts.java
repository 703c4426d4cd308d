package dev.hashring.cli.report;

import static dev.hashring.cli.report.Numbers.formatCount;
import static dev.hashring.cli.report.Numbers.formatPercent;
import static dev.hashring.cli.report.Numbers.formatRatio;
import static dev.hashring.cli.report.SvgChart.abbreviateLabel;
import static dev.hashring.cli.report.SvgChart.computeColour;
import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.Arcs;
import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.analysis.Balance;
import dev.hashring.core.analysis.Balance.Share;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Creates the charts of a {@link Balance}: per node for a small ring, and per zone with a histogram
 * for a large one.
 */
final class BalanceCharts {
  static final int MAX_BAR_COUNT = 40;

  private static final int MAX_COLOUR_COUNT = 14;
  private static final int MAX_ARC_COUNT = 150;
  private static final int MAX_SECTOR_COUNT = 2000;
  private static final int BIN_COUNT = 20;

  private final ConsistentHash<Member> ring;
  private final Balance balance;
  private final List<Share> shares;
  private final List<Share> zones;
  private final boolean colourByNode;

  /** Member indexes, sorted by zone name. */
  private final List<Integer> drawOrder;

  private final String[] memberColours;

  BalanceCharts(ConsistentHash<Member> ring, Balance balance) {
    this.ring = ring;
    this.balance = balance;
    shares = balance.members();
    zones = balance.zones();
    colourByNode = shares.size() <= MAX_COLOUR_COUNT;
    drawOrder =
        IntStream.range(0, shares.size())
            .boxed()
            .sorted(Comparator.comparing(this::getZone))
            .toList();
    memberColours = new String[shares.size()];
    for (int rank = 0, zoneIndex = 0; rank < memberColours.length; rank++) {
      zoneIndex += getZone(drawOrder.get(rank)).equals(zones.get(zoneIndex).name()) ? 0 : 1;
      memberColours[drawOrder.get(rank)] =
          colourByNode
              ? computeColour(rank, 48 + rank % 3 * 9, 1)
              : computeColour(zoneIndex, 40 + rank % 4 * 10, 1);
    }
  }

  static String formatZoneName(String zone) {
    return zone.isEmpty() ? "(no zone)" : zone;
  }

  /** Returns the reason that the fair share of {@code member} is 0. */
  static String describeIdleReason(Member member) {
    return member.down() ? "down" : "weight 0";
  }

  List<SvgChart> createCharts() {
    List<SvgChart> charts = new ArrayList<>();
    charts.add(createDonutChart());
    charts.add(shares.size() <= MAX_BAR_COUNT ? createBarChart() : createHistogram());
    ring.circle().arcs().map(this::createArcChart).ifPresent(charts::add);
    return charts;
  }

  private SvgChart createDonutChart() {
    double centre = 160;
    SvgChart chart =
        new SvgChart(
            balance.replicas() == 1 ? "Key shares by owner" : "Copies by node",
            "Each node's total share as one sector"
                + (zones.size() > 1 ? ", grouped by zone." : "."),
            2 * centre);
    double startTurn = 0;
    boolean sectorPerZone = shares.size() > MAX_SECTOR_COUNT;
    for (int i = 0; i < (sectorPerZone ? zones : shares).size(); i++) {
      Share share = sectorPerZone ? zones.get(i) : shares.get(drawOrder.get(i));
      chart.addSector(
          centre,
          95,
          155,
          startTurn,
          startTurn + share.share(),
          sectorPerZone ? computeColour(i, 55, 1) : memberColours[drawOrder.get(i)],
          share.name() + ": " + formatPercent(share.share()));
      startTurn += share.share();
    }
    chart.addLabel(centre, centre, "middle", formatCount(shares.size(), "node"));
    addLegend(chart, centre);
    return chart;
  }

  private void addLegend(SvgChart chart, double centreY) {
    int rowCount = Math.min(MAX_COLOUR_COUNT, colourByNode ? shares.size() : zones.size());
    for (int row = 0; row < rowCount; row++) {
      int memberIndex = drawOrder.get(row);
      Share share = colourByNode ? shares.get(memberIndex) : zones.get(row);
      String colour = colourByNode ? memberColours[memberIndex] : computeColour(row, 55, 1);
      String zoneLabel = zones.size() == 1 ? "all nodes" : formatZoneName(share.name());
      double y = centreY + 22 * (row - (rowCount - 1) / 2.0);
      chart.addRectangle(380, y - 7, 14, 14, colour, share.name());
      chart.addLabel(404, y, "start", abbreviateLabel(colourByNode ? share.name() : zoneLabel));
      chart.addLabel(660, y, "end", formatPercent(share.share()));
      chart.addLabel(690, y, "start", colourByNode ? abbreviateLabel(getZone(memberIndex)) : "");
    }
  }

  private SvgChart createBarChart() {
    return BarChart.createChart(
        "Actual and fair shares",
        "The black marker is the fair share.",
        IntStream.range(0, shares.size()).mapToObj(this::createBar).toList());
  }

  private BarChart.Bar createBar(int memberIndex) {
    Share share = shares.get(memberIndex);
    String valueLabel =
        share.fairShare() == 0
            ? describeIdleReason(ring.members().get(memberIndex))
            : formatRatio(share.toFair()) + " of fair";
    return new BarChart.Bar(share.name(), share.share(), share.fairShare(), valueLabel);
  }

  private SvgChart createHistogram() {
    double maxDeviation =
        Math.max(0.01, Math.max(balance.peakToFair() - 1, 1 - balance.emptiest().toFair())) * 1.02;
    double minRatio = Math.max(0, 1 - maxDeviation);
    double ratioRange = 1 + maxDeviation - minRatio;
    int[] nodeCounts = new int[BIN_COUNT];
    shares.stream()
        .filter(share -> share.fairShare() > 0)
        .forEach(
            share -> nodeCounts[(int) ((share.toFair() - minRatio) / ratioRange * BIN_COUNT)]++);
    SvgChart chart =
        new SvgChart(
            "Actual and fair shares",
            "Node count by ratio of actual to fair share. The black line is a ratio of 1.",
            240);
    double binWidth = (SvgChart.WIDTH - 60.0) / BIN_COUNT;
    double scale = 190.0 / Arrays.stream(nodeCounts).max().orElse(1);
    for (int bin = 0; bin < BIN_COUNT; bin++) {
      double height = nodeCounts[bin] * scale;
      String tooltip = formatCount(nodeCounts[bin], "node");
      String label = nodeCounts[bin] == 0 ? "" : Integer.toString(nodeCounts[bin]);
      chart.addRectangle(
          30 + bin * binWidth + 1, 210 - height, binWidth - 2, height, SvgChart.BLUE, tooltip);
      chart.addLabel(30 + (bin + 0.5) * binWidth, 201 - height, "middle", label);
    }
    for (int bin = 0; bin <= BIN_COUNT; bin += 2) {
      chart.addLabel(
          30 + bin * binWidth, 228, "middle", formatRatio(minRatio + ratioRange * bin / BIN_COUNT));
    }
    chart.addRectangle(
        29 + (1 - minRatio) / ratioRange * BIN_COUNT * binWidth, 0, 2, 216, SvgChart.BLACK, "fair");
    return chart;
  }

  private SvgChart createArcChart(Arcs arcs) {
    int arcCount = Math.min(MAX_ARC_COUNT, arcs.count());
    double[] ends =
        IntStream.range(0, arcCount)
            .mapToDouble(arc -> Double.parseDouble(Long.toUnsignedString(arcs.end(arc))) + 1)
            .toArray();
    SvgChart chart =
        new SvgChart(
            "Arcs of the circle",
            (arcCount == arcs.count() ? "All " : "The first " + arcCount + " of ")
                + formatCount(arcs.count(), "arc")
                + ", to scale and coloured by owner.",
            40);
    double x = 0;
    for (int arc = 0; arc < arcCount; arc++) {
      double endX = SvgChart.WIDTH * ends[arc] / ends[arcCount - 1];
      int owner = arcs.ownerOf(arc);
      chart.addRectangle(x, 0, endX - x, 40, memberColours[owner], shares.get(owner).name());
      x = endX;
    }
    return chart;
  }

  private String getZone(int memberIndex) {
    return requireNonNullElse(ring.members().get(memberIndex).zone(), "");
  }
}
