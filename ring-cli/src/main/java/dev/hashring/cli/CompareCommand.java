package dev.hashring.cli;

import dev.hashring.api.Member;
import dev.hashring.cli.io.InputFiles;
import dev.hashring.cli.report.CompareReport;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.analysis.Comparison;
import dev.hashring.core.analysis.Trial;
import dev.hashring.core.plugin.Plugins;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "compare",
    description = "Evaluate every installed hash on both circles, with the ring's nodes.",
    footer = {
      "%nWithout --keys it uses key0, key1 and so on.",
      "%nExamples:",
      "  ring compare -c ring.json",
      "  ring compare -c ring.json --keys keys.txt --plugins my-jars/"
    })
final class CompareCommand implements Callable<Integer> {
  private final CommandContext context;

  @Mixin RingOption ringOption = new RingOption();
  @Mixin ReportOptions options = new ReportOptions();

  CompareCommand(CommandContext context) {
    this.context = context;
  }

  @Override
  public Integer call() {
    options.validateHtmlFile(ringOption.file);
    ConsistentHash<Member> ring = context.readRingConfig(ringOption.file).ring();
    Plugins plugins = context.pluginLoader.loadPlugins();
    for (Plugins.Failure failure : plugins.failures()) {
      context.err.printError("skipped " + failure.source() + ": " + failure.reason());
    }
    LookupTimer timer = new LookupTimer();
    Comparison comparison =
        options.keyFile == null
            ? Comparison.of(ring, plugins)
            : context
                .openKeyFile(options.keyFile)
                .countKeys(Comparison.tally(ring, plugins), true, timer::sampleKey);
    double[] lookupNanos =
        timer.measureLookupNanos(comparison.trials().stream().map(Trial::ring).toList());
    options.printReport(
        new CompareReport(InputFiles.getShortName(ringOption.file), ring, comparison, lookupNanos),
        context.out);
    return Main.EXIT_SUCCESS;
  }
}
