package dev.hashring.cli;

import static dev.hashring.cli.io.StandardError.replaceControlChars;

import dev.hashring.cli.report.ReportTable;
import dev.hashring.core.plugin.Plugins;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
    name = "plugins",
    description = "List each hash, circle and store with its jar, and any that failed to load.",
    footer = {"%nExample:", "  ring plugins --plugins my-jars/"})
final class PluginsCommand implements Callable<Integer> {
  private final CommandContext context;

  PluginsCommand(CommandContext context) {
    this.context = context;
  }

  @Override
  public Integer call() {
    ReportTable table = new ReportTable("", "Kind", "Name", "Jar");
    Plugins plugins = context.pluginLoader.loadPlugins();
    plugins.list().forEach(plugin -> table.addRow(plugin.kind(), plugin.name(), plugin.source()));
    table.formatLines().forEach(line -> context.out.printLine(replaceControlChars(line)));
    for (Plugins.Failure failure : plugins.failures()) {
      context.out.printLine(
          replaceControlChars("failed  " + failure.source() + ": " + failure.reason()));
    }
    return Main.EXIT_SUCCESS;
  }
}
