package dev.hashring.cli.report;

import static dev.hashring.cli.report.Numbers.formatInteger;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.samskivert.mustache.Mustache;
import dev.hashring.cli.report.AnalysisReport.Metric;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Renders a report as one self-contained HTML page. The template escapes every value. */
public final class HtmlRenderer {
  private static final int MAX_ROW_COUNT = 2000;

  private HtmlRenderer() {}

  public static String render(AnalysisReport report) {
    Map<String, Object> model =
        Map.of(
            "title", report.title,
            "subtitle", report.subtitle,
            "hasChanges", !report.describeChanges().isEmpty(),
            "changes", report.describeChanges(),
            "metrics", report.createMetrics().stream().map(HtmlRenderer::toModel).toList(),
            "charts", report.createCharts().stream().map(SvgChart::toModel).toList(),
            "tables", report.createTables().stream().map(HtmlRenderer::toModel).toList(),
            "notes", report.createNotes());
    try (InputStream in = requireNonNull(HtmlRenderer.class.getResourceAsStream("page.html"))) {
      return Mustache.compiler().compile(new String(in.readAllBytes(), UTF_8)).execute(model);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Map<String, Object> toModel(Metric metric) {
    return Map.of("label", metric.label(), "value", metric.value(), "note", metric.note());
  }

  private static Map<String, Object> toModel(ReportTable table) {
    List<String> headers = table.getHeaders();
    // Omits columns without a header, which are empty or contain the terminal's bars.
    Function<List<String>, Object> toCells =
        row ->
            IntStream.range(0, row.size())
                .filter(column -> !headers.get(column).isEmpty())
                .mapToObj(
                    column -> Map.of("text", row.get(column), "numeric", table.isNumeric(column)))
                .toList();
    String title = table.title;
    if (table.rows.size() > MAX_ROW_COUNT) {
      title +=
          ": the first " + formatInteger(MAX_ROW_COUNT) + " of " + formatInteger(table.rows.size());
    }
    List<?> rows =
        table.rows.stream()
            .limit(MAX_ROW_COUNT)
            .map(row -> Map.of("cells", toCells.apply(row)))
            .toList();
    return Map.of(
        "title", title, "open", !table.isLong(), "headers", toCells.apply(headers), "rows", rows);
  }
}
