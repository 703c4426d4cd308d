package dev.hashring.cli;

import static dev.hashring.cli.report.Numbers.formatPercent;

import dev.hashring.api.Member;
import dev.hashring.cli.io.InputFiles;
import dev.hashring.cli.io.LineReader;
import dev.hashring.cli.report.AnalysisReport;
import dev.hashring.cli.report.PlanReport;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.analysis.Plan;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "plan",
    description = "Show the changes, and the keys that move, when NEW replaces OLD.",
    footer = {
      "%nExamples:",
      "  ring plan ring.json bigger.json --html plan.html",
      "  ring plan ring.json bigger.json --max-moved 10%%",
      "  ring plan ring.json bigger.json --keys keys.txt --list"
    })
final class PlanCommand implements Callable<Integer> {
  private final CommandContext context;

  @Parameters(index = "0", paramLabel = "OLD", description = "The current ring file.")
  Path oldFile = Path.of("");

  @Parameters(index = "1", paramLabel = "NEW", description = "The proposed ring file.")
  Path newFile = Path.of("");

  @Mixin ReplicasOption replicas = new ReplicasOption();
  @Mixin ReportOptions options = new ReportOptions();

  @Option(
      names = "--list",
      description = "With --keys: print only each key that moves, its old node and its new one.")
  boolean listMovedKeys;

  @Option(
      names = "--max-moved",
      paramLabel = "SHARE",
      description = "Exit with 1 if more than this share moves: 0.1, or 10%%.")
  String maxMoved = "1";

  PlanCommand(CommandContext context) {
    this.context = context;
  }

  @Override
  public Integer call() {
    double maxMovedFraction = parseMaxMoved(maxMoved);
    if (listMovedKeys && (options.keyFile == null || options.json)) {
      throw new IllegalArgumentException(
          "--list requires --keys, and cannot be combined with --json");
    }
    options.validateHtmlFile(oldFile, newFile);
    ConsistentHash<String> oldRing = context.readRingConfig(oldFile).ring(Member::name);
    ConsistentHash<String> newRing = context.readRingConfig(newFile).ring(Member::name);
    Plan plan =
        options.keyFile == null
            ? Plan.between(oldRing, newRing, replicas.count)
            : context
                .openKeyFile(options.keyFile)
                .countKeys(
                    Plan.tally(oldRing, newRing, replicas.count),
                    !listMovedKeys || !CommandLine.Help.Ansi.AUTO.enabled(),
                    // After a broken pipe, continue only if --max-moved or --html needs the total.
                    key ->
                        !listMovedKeys
                            || printIfMoved(key, oldRing, newRing)
                            || maxMovedFraction < 1
                            || options.htmlFile != null);
    String fileNames = InputFiles.getShortName(oldFile) + " to " + InputFiles.getShortName(newFile);
    AnalysisReport report = new PlanReport(fileNames, oldRing, newRing, plan);
    if (listMovedKeys) {
      options.writeHtmlFile(report);
    } else {
      options.printReport(report, context.out);
    }
    context.out.flush();
    if (maxMovedFraction < 1
        && !plan.exact()
        && !oldRing.placement().sharesTagsWith(newRing.placement())) {
      context.err.printError(
          "the hash tags differ, so --max-moved cannot be checked without real keys; pass --keys");
      return Main.EXIT_FAILURE;
    }
    // The tolerance covers floating-point error in a sum that is exactly at the limit.
    if (plan.moved() > maxMovedFraction * (1 + 1e-12)) {
      context.err.printError(
          formatPercent(plan.moved())
              + " would move, which exceeds the --max-moved limit of "
              + formatPercent(maxMovedFraction));
      return Main.EXIT_FAILURE;
    }
    return Main.EXIT_SUCCESS;
  }

  /** Prints each move of {@code key}, and returns whether standard output is still writable. */
  private boolean printIfMoved(
      LineReader key, ConsistentHash<String> oldRing, ConsistentHash<String> newRing) {
    List<String> oldNodes = locateReplicas(oldRing, key);
    List<String> newNodes = locateReplicas(newRing, key);
    if (!oldNodes.equals(newNodes)) {
      Iterator<String> from = oldNodes.stream().filter(name -> !newNodes.contains(name)).iterator();
      Iterator<String> to = newNodes.stream().filter(name -> !oldNodes.contains(name)).iterator();
      while (from.hasNext() || to.hasNext()) {
        context.out.write(key.getBuffer(), key.getOffset(), key.getLength());
        context.out.printLine(
            "\t" + (from.hasNext() ? from.next() : "") + "\t" + (to.hasNext() ? to.next() : ""));
      }
    }
    return context.out.isWritable();
  }

  private List<String> locateReplicas(ConsistentHash<String> ring, LineReader key) {
    return replicas.count == 1
        ? List.of(ring.locate(key.getBuffer(), key.getOffset(), key.getLength()))
        : ring.replicas(key.getString(), replicas.count);
  }

  private static double parseMaxMoved(String value) {
    Matcher matcher = Pattern.compile("(\\d+\\.?\\d*|\\.\\d+) ?(%?)").matcher(value.strip());
    double fraction =
        matcher.matches()
            ? Double.parseDouble(matcher.group(1)) / (matcher.group(2).isEmpty() ? 1 : 100)
            : Double.NaN;
    if (!(fraction <= 1)) {
      throw new IllegalArgumentException(
          "--max-moved must be a fraction up to 1, such as 0.1, or a percentage, such as 10%, but was "
              + value);
    }
    return fraction;
  }
}
