package dev.hashring.cli;

import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.cli.io.InputFiles;
import dev.hashring.cli.io.ProgressBar;
import dev.hashring.cli.io.StandardOutput;
import dev.hashring.cli.report.Numbers;
import dev.hashring.cli.report.PlanReport;
import dev.hashring.cli.report.ReportTable;
import dev.hashring.core.Changes;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.analysis.Plan;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.core.store.Rebalance;
import dev.hashring.core.store.StoreReport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "rebalance",
    description =
        "Migrate the data to another ring while clients keep working. Run it again to resume.",
    footer = {
      "%nExamples:",
      "  ring store rebalance -c ring.json --to bigger.json --dry-run",
      "  ring store rebalance -c ring.json --to bigger.json --rate 20000",
      "  ring store rebalance -c ring.json --to smaller.json --lost cache-b"
    })
final class RebalanceCommand extends ScanCommand {
  @Option(
      names = "--to",
      required = true,
      paramLabel = "NEW",
      description = "The ring file to migrate to.")
  Path targetFile = Path.of("");

  @Option(
      names = "--dry-run",
      description = "Run every check and count the keys to migrate, but change nothing.")
  boolean dryRun;

  @Option(
      names = "--rate",
      paramLabel = "KEYS",
      description = "Migrate at most this many keys a second.")
  double keysPerSecond = Double.POSITIVE_INFINITY;

  @Option(
      names = "--lost",
      paramLabel = "NODE",
      description =
          "Declare a node permanently lost, with its keys. NEW must omit it, or give it an empty server. May be repeated.")
  List<String> lostNodeNames = new ArrayList<>();

  RebalanceCommand(CommandContext context) {
    super(context);
  }

  @Override
  int run(ConsistentHashNode store, RingConfig config) {
    RingConfig target = context.readRingConfig(targetFile);
    try {
      if (!target.store().asMap().isEmpty() && !target.store().equals(config.store())) {
        throw new SettingException(
            "store",
            "a rebalance changes only placement, so both files need the same \"store\" settings");
      }
      Rebalance rebalance =
          store
              .admin()
              .to(target)
              .from(config.ring())
              .lost(lostNodeNames.toArray(String[]::new))
              .rate(keysPerSecond);
      printPlan(store.admin().ring(), target.ring());
      if (dryRun) {
        printDryRun(rebalance.dryRun());
      } else {
        runRebalance(rebalance);
      }
      return Main.EXIT_SUCCESS;
    } catch (SettingException e) {
      throw target.refuse(e);
    }
  }

  @Override
  ErrorFormatter createErrorFormatter() {
    return new ErrorFormatter(ringOption.file, targetFile);
  }

  private void printPlan(ConsistentHash<Member> current, ConsistentHash<Member> target) {
    if (!Changes.between(current, target).isEmpty()) {
      String title = "the store to " + InputFiles.getShortName(targetFile);
      context.out.printLine(
          new PlanReport(title, current, target, Plan.between(current, target))
                  .formatText(false, CommandLine.Help.Ansi.AUTO.enabled())
              + "\n");
      context.out.flush();
    }
  }

  private void printDryRun(StoreReport report) {
    printNodeTable(report);
    printHeadroom(context.out, report.room());
    printLostShare(report.lostShare(), "would be lost");
    context.out.printLine(
        "Dry run: "
            + Numbers.formatInteger(report.leaving())
            + " of "
            + Numbers.formatCount(report.keys(), "key")
            + " would move.");
  }

  static void printHeadroom(StandardOutput out, List<StoreReport.Room> nodes) {
    ReportTable table = new ReportTable("", "Node", ">Needs", ">Has free");
    for (StoreReport.Room node : nodes) {
      table.addRow(
          node.name(),
          formatMegabytes(node.neededBytes()),
          node.freeBytes().isPresent()
              ? formatMegabytes(node.freeBytes().getAsLong())
              : "no limit");
    }
    out.printLine("");
    table.formatLines().forEach(out::printLine);
  }

  private void runRebalance(Rebalance rebalance) {
    Rebalance.Result result;
    try (ProgressBar progress = context.err.createProgressBar("Moving")) {
      result =
          rebalance
              .listener(
                  (movedCount, expectedCount) -> progress.update(movedCount, expectedCount, "keys"))
              .run();
    }
    printLostShare(result.lostShare(), "were lost");
    context.out.printLine(
        "Moved "
            + Numbers.formatCount(result.movedKeys(), "key")
            + ". The store follows "
            + InputFiles.getShortName(targetFile)
            + ".");
  }

  private void printLostShare(double share, String verb) {
    if (share > 0) {
      context.out.printLine(
          String.format(
              Locale.ROOT,
              "Up to about %.0f%% of the keys %s with %s.",
              Math.max(1, 100 * share),
              verb,
              String.join(" and ", lostNodeNames)));
    }
  }

  private static String formatMegabytes(long bytes) {
    return String.format(Locale.ROOT, "%,.1f MB", bytes / 0x1p20);
  }
}
