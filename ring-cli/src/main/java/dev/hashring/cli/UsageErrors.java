package dev.hashring.cli;

import dev.hashring.cli.io.StandardError;
import java.util.Arrays;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Reports usage errors, and prevents a key that starts with a dash from acting as an option. */
final class UsageErrors {
  private static final List<String> HELP_AND_VERSION_OPTIONS =
      List.of("-h", "--help", "-V", "--version");

  private UsageErrors() {}

  /**
   * Rejects an ambiguous help or version request: an argument such as {@code -hello}, which picocli
   * parses as {@code -h}, or any such option where {@code command} could accept a key. Exiting with
   * 0 would tell a script that the command had succeeded.
   */
  static void requireUnambiguousHelpRequest(CommandLine command, String[] args) {
    if (Arrays.stream(args).noneMatch(HELP_AND_VERSION_OPTIONS::contains)) {
      List<String> unknownOptions =
          Arrays.stream(args).filter(arg -> arg.matches("(?s)-(h|V|-help|-version).*")).toList();
      throw new ParameterException(command, "Unknown option: " + String.join(", ", unknownOptions));
    }
    if (hasStringOperand(command) && command.getParseResult().hasMatchedOption("-c")) {
      throw new ParameterException(
          command,
          "the help or version option is ambiguous here, because it could be a key; the command was not run");
    }
  }

  static void printUsageError(ParameterException exception, StandardError err) {
    CommandLine command = exception.getCommandLine();
    err.printError(String.valueOf(exception.getMessage()));
    if (exception instanceof UnmatchedArgumentException unmatched
        && !unmatched.getSuggestions().isEmpty()) {
      String commandPrefix =
          unmatched.isUnknownOption() ? "" : command.getCommandSpec().qualifiedName() + " ";
      err.printLine(
          "Did you mean: "
              + commandPrefix
              + String.join(
                  " or " + commandPrefix, unmatched.getSuggestions().stream().limit(3).toList())
              + "?");
    }
    if (hasStringOperand(command)) {
      err.printLine("Put -- before a key, value or name that starts with a dash.");
    }
    err.printLine("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
  }

  /** Returns whether {@code command} has an operand that is an arbitrary string, not a path. */
  private static boolean hasStringOperand(CommandLine command) {
    for (ArgSpec operand : command.getCommandSpec().positionalParameters()) {
      if (operand.auxiliaryTypes()[0] == String.class) {
        return true;
      }
    }
    return false;
  }
}
