package dev.hashring.cli.report;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiFunction;

/** An SVG chart, {@link #WIDTH} units wide, that consists of filled paths and labels. */
final class SvgChart {
  static final int WIDTH = 900;
  static final String BLACK = "#1d2733";
  static final String BLUE = "#3d7cc9";

  private static final int MAX_LABEL_LENGTH = 22;

  private final String title;
  private final String caption;
  private final long height;
  private final List<Map<String, Object>> shapes = new ArrayList<>();
  private final List<Map<String, Object>> labels = new ArrayList<>();

  SvgChart(String title, String caption, double height) {
    this.title = title;
    this.caption = caption;
    this.height = Math.round(height);
  }

  /** Returns a CSS colour. The hues of consecutive indexes differ by the golden angle. */
  static String computeColour(int index, int lightness, double opacity) {
    return String.format(
        Locale.ROOT, "hsla(%.0f,58%%,%d%%,%.2f)", (212 + index * 137.5) % 360, lightness, opacity);
  }

  /** Elides the middle of a long {@code name}, because names usually differ at the start or end. */
  static String abbreviateLabel(String name) {
    int length = name.codePointCount(0, name.length());
    int halfLength = MAX_LABEL_LENGTH / 2;
    return length <= MAX_LABEL_LENGTH
        ? name
        : name.substring(0, name.offsetByCodePoints(0, halfLength - 1))
            + "…"
            + name.substring(name.offsetByCodePoints(0, length - halfLength));
  }

  void addRectangle(
      double x, double y, double width, double height, String colour, String tooltip) {
    addPath(
        String.format(Locale.ROOT, "M%.2f %.2fh%.2fv%.2fh%.2fz", x, y, width, height, -width),
        colour,
        tooltip);
  }

  /**
   * Adds an annular sector around {@code (centre, centre)}. {@code startTurn} and {@code endTurn}
   * are fractions of a full circle, clockwise from the top.
   */
  void addSector(
      double centre,
      double innerRadius,
      double outerRadius,
      double startTurn,
      double endTurn,
      String colour,
      String tooltip) {
    // Each edge is two arcs, because one SVG arc cannot draw a full circle.
    double middleTurn = (startTurn + endTurn) / 2;
    BiFunction<Double, Double, String> formatPoint =
        (radius, turn) ->
            String.format(
                Locale.ROOT,
                "%.2f %.2f",
                centre + radius * Math.sin(2 * Math.PI * turn),
                centre - radius * Math.cos(2 * Math.PI * turn));
    String outerArc = "A" + outerRadius + " " + outerRadius + " 0 0 1 ";
    String innerArc = "A" + innerRadius + " " + innerRadius + " 0 0 0 ";
    String path =
        ("M" + formatPoint.apply(outerRadius, startTurn))
            + (outerArc + formatPoint.apply(outerRadius, middleTurn))
            + (outerArc + formatPoint.apply(outerRadius, endTurn))
            + ("L" + formatPoint.apply(innerRadius, endTurn))
            + (innerArc + formatPoint.apply(innerRadius, middleTurn))
            + (innerArc + formatPoint.apply(innerRadius, startTurn));
    addPath(path + "z", colour, tooltip);
  }

  /** Adds a curved band whose top edge runs from {@code (x1, y1)} to {@code (x2, y2)}. */
  void addRibbon(
      double x1, double y1, double x2, double y2, double thickness, String colour, String tooltip) {
    String start = String.format(Locale.ROOT, "M%.1f %.2f", x1, y1);
    String rightEdge = String.format(Locale.ROOT, "v%.2f", thickness);
    String bottomEdge = formatCurve(x2, y2 + thickness, x1, y1 + thickness);
    addPath(start + formatCurve(x1, y1, x2, y2) + rightEdge + bottomEdge + "z", colour, tooltip);
  }

  /** Returns a cubic Bézier segment that is horizontal at both ends. */
  private static String formatCurve(double fromX, double fromY, double toX, double toY) {
    double x = (fromX + toX) / 2;
    return String.format(Locale.ROOT, "C%.1f %.2f %.1f %.2f %.1f %.2f", x, fromY, x, toY, toX, toY);
  }

  /** Adds a label. {@code anchor} is the SVG {@code text-anchor}: start, middle or end. */
  void addLabel(double x, double y, String anchor, String text) {
    labels.add(Map.of("x", Math.round(x), "y", Math.round(y), "anchor", anchor, "text", text));
  }

  Map<String, Object> toModel() {
    return Map.of(
        "title", title, "caption", caption, "height", height, "shapes", shapes, "labels", labels);
  }

  private void addPath(String path, String colour, String tooltip) {
    shapes.add(Map.of("path", path, "colour", colour, "tooltip", tooltip));
  }
}
