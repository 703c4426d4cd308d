package dev.hashring.cli;

import dev.hashring.api.RemediationHint;
import dev.hashring.cli.io.StandardError;
import dev.hashring.cli.report.Numbers;
import dev.hashring.cli.report.ReportTable;
import dev.hashring.core.store.MisplacedKey;
import dev.hashring.core.store.NodeReport;
import dev.hashring.core.store.StoreReport;
import java.util.List;

/** A subcommand that scans the store's keys, and prints the result. */
abstract class ScanCommand extends StoreCommand {
  ScanCommand(CommandContext context) {
    super(context);
  }

  void printMisplacedKey(MisplacedKey key) {
    context.out.printLine(StandardError.replaceControlChars(key.toString()));
  }

  void printNodeTable(StoreReport report) {
    ReportTable table = new ReportTable("", "Node", ">Keys", ">To move", ">Misplaced");
    for (NodeReport node : report.nodes()) {
      if (node.error() == null) {
        table.addRow(
            node.name(),
            Numbers.formatInteger(node.keys()),
            Numbers.formatInteger(node.leaving()),
            Numbers.formatInteger(node.misplaced()));
      } else {
        table.addRow(node.name(), "?", "?", "?");
        context.err.printError(createErrorFormatter().format(node.error()));
      }
    }
    table.formatLines().forEach(context.out::printLine);
  }

  /**
   * Prints the node table and the outcome, and returns the exit status. {@code hints} are printed
   * only if a key is misplaced.
   */
  int printScanResult(StoreReport report, String successMessage, List<RemediationHint> hints) {
    printNodeTable(report);
    if (report.isSound()) {
      context.out.printLine(successMessage);
      return Main.EXIT_SUCCESS;
    }
    context.out.flush();
    if (report.nodes().stream().anyMatch(node -> node.misplaced() > 0)) {
      context.err.printError(
          createErrorFormatter().format("the listed keys are misplaced or are not strings", hints));
    }
    return Main.EXIT_FAILURE;
  }
}
