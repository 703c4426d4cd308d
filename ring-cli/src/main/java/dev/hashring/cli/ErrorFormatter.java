package dev.hashring.cli;

import static dev.hashring.core.migration.Quoting.quoteForShell;

import dev.hashring.api.RemediationHint;
import dev.hashring.api.StoreException;
import dev.hashring.cli.io.InputFiles;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Formats a store's or a reshard's error for a user of the command, with each remediation hint as a
 * command line that can be run as it is.
 *
 * @param ringFile the file of the {@code -c} option, or a reshard's old ring
 * @param targetFile the file of the ring to migrate to, if the command has one
 */
record ErrorFormatter(Path ringFile, @Nullable Path targetFile) {
  String format(StoreException error) {
    return format(error.description(), error.hints());
  }

  /** The last command ends its line. Earlier ones are quoted, to show where they end. */
  String format(String description, List<RemediationHint> hints) {
    StringBuilder message = new StringBuilder(description);
    String separator = ". ";
    for (int i = 0; i < hints.size(); i++) {
      RemediationHint hint = hints.get(i);
      boolean endsLine = isCommand(hint) && hints.stream().skip(i + 1L).noneMatch(this::isCommand);
      message.append(separator).append(formatHint(hint, isCommand(hint) && !endsLine ? "\"" : ""));
      separator = endsLine ? "\n" : ". ";
    }
    return message.toString();
  }

  private String formatHint(RemediationHint hint, String quote) {
    String action = formatAction(hint);
    return hint.instruction() + (action.isEmpty() ? "" : ": " + quote + action + quote);
  }

  private boolean isCommand(RemediationHint hint) {
    return switch (hint.action()) {
      case NONE, RESHARD_DELETE_STRAYS, RESHARD_ACCEPT_LOSS -> false;
      default -> true;
    };
  }

  private String formatAction(RemediationHint hint) {
    String ring = formatPath(ringFile, "RING");
    String target = formatPath(targetFile, "NEW");
    String argument = quoteForShell(hint.argument());
    boolean resemblesOption = hint.argument().startsWith("-");
    String operand = (resemblesOption ? " -- " : " ") + argument;
    String rebalance = "ring store rebalance -c " + ring + " --to ";
    return switch (hint.action()) {
      case NONE -> "";
      case INIT -> "ring store init -c " + ring;
      case INIT_DRY_RUN -> "ring store init -c " + ring + " --dry-run";
      case STATUS -> "ring store status -c " + ring;
      case VERIFY -> "ring store verify -c " + ring;
      case DELETE_STRAYS -> "ring store verify -c " + ring + " --delete-strays";
      case PRINT_RING -> "ring store ring -c " + ring;
      case REBALANCE -> rebalance + target;
      case READDRESS -> rebalance + ring;
      case DECLARE_LOST ->
          rebalance + target + (resemblesOption ? " --lost=" : " --lost ") + argument;
      case RESEED -> "ring store reseed -c " + ring + operand;
      case ACCEPT_ROLLBACK -> "ring store accept-rollback -c " + ring + operand;
      case ACCEPT_ROLLBACK_IN_TARGET -> "ring store accept-rollback -c " + target + operand;
      case RESHARD_LIST_STRAYS -> "ring reshard " + ring + " " + target + " --list-strays";
      case RESHARD_DELETE_STRAYS ->
          "add --delete-strays" + (hint.argument().isEmpty() ? "" : " --max-strays " + argument);
      case RESHARD_ACCEPT_LOSS -> "add --accept-loss";
    };
  }

  /** A ring that came from standard input has no path. */
  private static String formatPath(@Nullable Path file, String placeholder) {
    return file == null || InputFiles.isStdin(file) ? placeholder : quoteForShell(file.toString());
  }
}
