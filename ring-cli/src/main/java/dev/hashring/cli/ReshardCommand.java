package dev.hashring.cli;

import dev.hashring.api.StoreException;
import dev.hashring.cli.io.InputFiles;
import dev.hashring.cli.io.ProgressBar;
import dev.hashring.cli.io.StandardError;
import dev.hashring.cli.report.Numbers;
import dev.hashring.cli.report.ReportTable;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.reshard.Reshard;
import dev.hashring.core.reshard.ReshardReport;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "reshard",
    description =
        "Migrate every key of sharded Redis servers to another ring. Stop their writers first. Run it again to resume.",
    footer = {
      "%nExamples:",
      "  ring reshard ring.json bigger.json --dry-run",
      "  ring reshard ring.json bigger.json",
      "  ring reshard ring.json ring.json --delete-strays"
    })
final class ReshardCommand implements Callable<Integer> {
  private final CommandContext context;

  @Parameters(index = "0", paramLabel = "OLD", description = "The ring that the clients have used.")
  Path oldFile = Path.of("");

  @Parameters(index = "1", paramLabel = "NEW", description = "The ring that they will use.")
  Path newFile = Path.of("");

  @Option(
      names = "--dry-run",
      description = "Make every check and show what would be migrated, but change nothing.")
  boolean dryRun;

  @Option(
      names = "--rate",
      paramLabel = "KEYS",
      description = "Migrate or delete at most this many keys per second.")
  double keysPerSecond = Double.POSITIVE_INFINITY;

  @Option(
      names = "--list-strays",
      description = "Only list the orphaned keys: those on servers that do not own them in OLD.")
  boolean listStrays;

  @Option(names = "--delete-strays", description = "Delete the orphaned keys first.")
  boolean deleteStrays;

  @Option(
      names = "--max-strays",
      paramLabel = "KEYS",
      description = "Let --delete-strays delete up to this many, however large their share.")
  @Nullable Long maxStrays;

  @Option(
      names = "--accept-loss",
      description =
          "Resume although a server may have lost keys, or clients wrote, since the first run.")
  boolean acceptLoss;

  ReshardCommand(CommandContext context) {
    this.context = context;
  }

  @Override
  public Integer call() {
    if (listStrays && deleteStrays) {
      throw new IllegalArgumentException("give --list-strays or --delete-strays, not both");
    } else if (maxStrays != null && !deleteStrays) {
      throw new IllegalArgumentException("--max-strays needs --delete-strays");
    }
    RingConfig oldConfig = context.readRingConfig(oldFile);
    RingConfig newConfig = newFile.equals(oldFile) ? oldConfig : context.readRingConfig(newFile);
    Reshard reshard = Reshard.between(oldConfig, newConfig).rate(keysPerSecond);
    if (maxStrays != null) {
      reshard.deleteStrays(maxStrays);
    } else if (deleteStrays) {
      reshard.deleteStrays();
    }
    if (acceptLoss) {
      reshard.acceptLoss();
    }
    try {
      if (listStrays) {
        long orphanCount =
            reshard.listStrays(
                key -> context.out.printLine(StandardError.replaceControlChars(key.toString())));
        context.out.flush();
        context.err.printError("found " + Numbers.formatCount(orphanCount, "orphaned key"));
      } else {
        printReport(runWithProgress(reshard));
      }
    } catch (StoreException e) {
      context.out.flush();
      context.err.printError(new ErrorFormatter(oldFile, newFile).format(e));
      return Main.EXIT_FAILURE;
    }
    return Main.EXIT_SUCCESS;
  }

  private ReshardReport runWithProgress(Reshard reshard) {
    try (ProgressBar progress = context.err.createProgressBar("")) {
      reshard.listener(
          (stage, done, expected) -> {
            progress.setLabel(getLabel(stage));
            progress.update(done, expected, "keys");
          });
      return dryRun ? reshard.dryRun() : reshard.run();
    }
  }

  private static String getLabel(Reshard.Stage stage) {
    return switch (stage) {
      case CHECKING -> "Checking";
      case DELETING -> "Deleting orphaned keys";
      case MOVING -> "Moving";
      case VERIFYING -> "Verifying";
    };
  }

  private void printReport(ReshardReport report) {
    if (!report.moves().isEmpty()) {
      ReportTable table = new ReportTable("", "From", "To", ">Keys", ">Bytes");
      for (ReshardReport.Move move : report.moves()) {
        table.addRow(
            move.from(),
            move.to(),
            Numbers.formatInteger(move.keys()),
            Numbers.formatInteger(move.bytes()));
      }
      table.formatLines().forEach(context.out::printLine);
      if (dryRun) {
        RebalanceCommand.printHeadroom(context.out, report.room());
      }
      context.out.printLine("");
    }
    String migratedKeys =
        Numbers.formatInteger(report.moving()) + " of " + Numbers.formatCount(report.keys(), "key");
    String orphanedKeys = Numbers.formatCount(report.strays(), "orphaned key");
    String previouslyMigratedKeys = Numbers.formatCount(report.movedEarlier(), "key");
    if (report.resumed()) {
      context.out.printLine(
          "An earlier run was unfinished, and had moved " + previouslyMigratedKeys + ".");
    } else if (report.movedEarlier() > 0) {
      context.out.printLine(
          "The servers already match "
              + InputFiles.getShortName(newFile)
              + ", so "
              + previouslyMigratedKeys
              + " that "
              + InputFiles.getShortName(oldFile)
              + " assigns elsewhere counted as moved, not as orphaned.");
    }
    report
        .warnings()
        .forEach(warning -> context.out.printLine(StandardError.replaceControlChars(warning)));
    if (dryRun) {
      context.out.printLine(
          "Dry run: "
              + migratedKeys
              + " would move"
              + (report.strays() > 0 ? ", and " + orphanedKeys + " would be deleted." : "."));
    } else {
      context.out.printLine(
          (report.strays() > 0 ? "Deleted " + orphanedKeys + ". " : "")
              + ("Moved " + migratedKeys + ". ")
              + ("Every key is on its owner in " + InputFiles.getShortName(newFile) + "."));
    }
  }
}
