package dev.hashring.cli.report;

import java.util.List;

/** A horizontal bar chart with a marker at each bar's reference value. */
final class BarChart {
  record Bar(String name, double value, double reference, String valueLabel) {}

  private static final int ROW_HEIGHT = 24;
  private static final int BAR_LEFT = 190;
  private static final int MAX_BAR_LENGTH = 540;

  private BarChart() {}

  static SvgChart createChart(String title, String caption, List<Bar> bars) {
    SvgChart chart = new SvgChart(title, caption, ROW_HEIGHT * bars.size());
    double scale =
        MAX_BAR_LENGTH
            / Math.max(
                1e-12,
                bars.stream()
                    .mapToDouble(bar -> Math.max(bar.value(), bar.reference()))
                    .max()
                    .orElse(1));
    double y = 0;
    for (Bar bar : bars) {
      chart.addLabel(
          BAR_LEFT - 10, y + ROW_HEIGHT / 2.0, "end", SvgChart.abbreviateLabel(bar.name()));
      chart.addRectangle(
          BAR_LEFT, y + 5, bar.value() * scale, ROW_HEIGHT - 10, SvgChart.BLUE, bar.name());
      chart.addRectangle(
          BAR_LEFT + bar.reference() * scale - 1,
          y + 1,
          2,
          ROW_HEIGHT - 2,
          SvgChart.BLACK,
          bar.name());
      chart.addLabel(
          BAR_LEFT + MAX_BAR_LENGTH + 14, y + ROW_HEIGHT / 2.0, "start", bar.valueLabel());
      y += ROW_HEIGHT;
    }
    return chart;
  }
}
