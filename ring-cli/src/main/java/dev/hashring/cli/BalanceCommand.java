package dev.hashring.cli;

import dev.hashring.api.Member;
import dev.hashring.cli.io.InputFiles;
import dev.hashring.cli.report.BalanceReport;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.analysis.Balance;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "balance",
    description = "Compare each node's share of the keys with its fair share.",
    footer = {
      "%nExamples:",
      "  ring balance -c ring.json",
      "  ring balance -c ring.json --replicas 3",
      "  ring balance -c ring.json --keys keys.txt --html balance.html"
    })
final class BalanceCommand implements Callable<Integer> {
  private final CommandContext context;

  @Mixin RingOption ringOption = new RingOption();
  @Mixin ReplicasOption replicas = new ReplicasOption();
  @Mixin ReportOptions options = new ReportOptions();

  BalanceCommand(CommandContext context) {
    this.context = context;
  }

  @Override
  public Integer call() {
    options.validateHtmlFile(ringOption.file);
    ConsistentHash<Member> ring = context.readRingConfig(ringOption.file).ring();
    Balance balance =
        options.keyFile == null
            ? Balance.of(ring, replicas.count)
            : context.openKeyFile(options.keyFile).countKeys(Balance.tally(ring, replicas.count));
    options.printReport(
        new BalanceReport(InputFiles.getShortName(ringOption.file), ring, balance), context.out);
    return Main.EXIT_SUCCESS;
  }
}
