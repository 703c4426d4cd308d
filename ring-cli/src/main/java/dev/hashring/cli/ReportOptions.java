package dev.hashring.cli;

import dev.hashring.cli.io.StandardError;
import dev.hashring.cli.io.StandardOutput;
import dev.hashring.cli.report.AnalysisReport;
import dev.hashring.cli.report.HtmlRenderer;
import dev.hashring.cli.report.JsonOutput;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The input and output options of {@code balance}, {@code plan} and {@code compare}. */
final class ReportOptions {
  @Option(
      names = "--keys",
      paramLabel = "FILE",
      description = "Count real keys from a UTF-8 file, one per line; - is standard input.")
  @Nullable Path keyFile;

  @Option(names = "--json", description = "Print JSON, with shares as fractions of 1.")
  boolean json;

  @Option(
      names = "--html",
      paramLabel = "FILE",
      description = "Also write a self-contained HTML page.")
  @Nullable Path htmlFile;

  @Option(
      names = "--all",
      description = "Print every row of a long table, not only the first and last.")
  boolean showAllRows;

  /** Rejects an {@code --html} path that is invalid or is an input file. Call before any work. */
  void validateHtmlFile(Path... ringFiles) {
    if (htmlFile == null) {
      return;
    }
    Path directory = htmlFile.toAbsolutePath().getParent();
    if (Files.isDirectory(htmlFile) || directory == null || !Files.isDirectory(directory)) {
      throw new IllegalArgumentException(
          "--html " + htmlFile + ": must be a file in an existing directory");
    }
    for (Path inputFile :
        Stream.concat(Arrays.stream(ringFiles), Stream.ofNullable(keyFile)).toList()) {
      try {
        if (Files.exists(htmlFile)
            && Files.exists(inputFile)
            && Files.isSameFile(htmlFile, inputFile)) {
          throw new IllegalArgumentException(
              "--html " + htmlFile + ": would overwrite the input file " + inputFile);
        }
      } catch (IOException e) {
        throw new IllegalArgumentException(
            "--html " + htmlFile + ": " + StandardError.describeFailure(e), e);
      }
    }
  }

  void printReport(AnalysisReport report, StandardOutput out) {
    writeHtmlFile(report);
    if (json) {
      JsonOutput.printObject(out, report::writeJson);
    } else {
      out.printLine(report.formatText(showAllRows, CommandLine.Help.Ansi.AUTO.enabled()));
    }
  }

  /** Replaces the {@code --html} file atomically, so that a failure leaves no partial file. */
  void writeHtmlFile(AnalysisReport report) {
    if (htmlFile == null) {
      return;
    }
    String html = HtmlRenderer.render(report);
    try {
      if (Files.exists(htmlFile) && !Files.isRegularFile(htmlFile)) {
        Files.writeString(htmlFile, html); // A pipe or a device.
        return;
      }
      Path target = Files.exists(htmlFile) ? htmlFile.toRealPath() : htmlFile;
      Path tempFile = target.resolveSibling(".ring-" + UUID.randomUUID() + ".tmp");
      try {
        Files.move(Files.writeString(tempFile, html), target, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(tempFile);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(
          "cannot write " + htmlFile + ": " + StandardError.describeFailure(e), e);
    }
  }
}
