package dev.hashring.cli.report;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A table of strings, rendered as aligned text or as HTML. */
public final class ReportTable {
  private static final int MAX_UNTRUNCATED_ROWS = 40;
  private static final int ROWS_AT_EACH_END = 10;

  final String title;
  List<List<String>> rows = new ArrayList<>();

  private final List<String> headers;

  /** A header that starts with {@code >} denotes a numeric column, which is right-aligned. */
  public ReportTable(String title, String... headers) {
    this.title = title;
    this.headers = List.of(headers);
  }

  public void addRow(String... cells) {
    rows.add(List.of(cells));
  }

  /** Sets the rows to a lazy view of {@code items}, so that only displayed rows are formatted. */
  <E> void setRows(List<E> items, Function<E, List<String>> toRow) {
    rows =
        new AbstractList<>() {
          @Override
          public List<String> get(int index) {
            return toRow.apply(items.get(index));
          }

          @Override
          public int size() {
            return items.size();
          }
        };
  }

  boolean isLong() {
    return rows.size() > MAX_UNTRUNCATED_ROWS;
  }

  List<String> getHeaders() {
    return headers.stream().map(header -> header.replace(">", "")).toList();
  }

  boolean isNumeric(int column) {
    return headers.get(column).startsWith(">");
  }

  /** Returns the header and every row, with aligned columns. */
  public List<String> formatLines() {
    return formatRows(rows);
  }

  /** Like {@link #formatLines}, but omits the middle rows of a long table. */
  List<String> formatTruncatedLines() {
    if (!isLong()) {
      return formatLines();
    }
    List<List<String>> visibleRows = new ArrayList<>(rows.subList(0, ROWS_AT_EACH_END));
    visibleRows.addAll(rows.subList(rows.size() - ROWS_AT_EACH_END, rows.size()));
    List<String> lines = formatRows(visibleRows);
    lines.add(
        1 + ROWS_AT_EACH_END,
        "... "
            + Numbers.formatInteger(rows.size() - 2L * ROWS_AT_EACH_END)
            + " more; --all shows them");
    return lines;
  }

  private List<String> formatRows(List<List<String>> visibleRows) {
    List<List<String>> allRows =
        Stream.concat(Stream.of(getHeaders()), visibleRows.stream()).toList();
    int[] widths =
        IntStream.range(0, headers.size())
            .map(
                column ->
                    allRows.stream().mapToInt(row -> computeWidth(row.get(column))).max().orElse(0))
            .toArray();
    List<String> lines = new ArrayList<>();
    for (List<String> row : allRows) {
      StringJoiner line = new StringJoiner("  ");
      for (int column = 0; column < widths.length; column++) {
        String padding = " ".repeat(widths[column] - computeWidth(row.get(column)));
        if (widths[column] > 0) {
          line.add(isNumeric(column) ? padding + row.get(column) : row.get(column) + padding);
        }
      }
      lines.add(line.toString().stripTrailing());
    }
    return lines;
  }

  private static int computeWidth(String cell) {
    return cell.codePointCount(0, cell.length());
  }
}
