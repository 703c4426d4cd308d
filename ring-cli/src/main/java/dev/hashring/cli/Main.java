package dev.hashring.cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.StoreException;
import dev.hashring.core.NoMemberException;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;

/**
 * The {@code ring} command. Its exit status is 0 on success, 1 on failure, and 2 for invalid usage
 * or input.
 */
@Command(
    name = "ring",
    description =
        "Places keys on a consistent-hashing ring, shows which keys a change moves, and migrates them.",
    synopsisSubcommandLabel = "COMMAND",
    footer = {
      "%nExamples:",
      "  ring locate -c ring.json user:42",
      "  ring plan ring.json bigger.json",
      "  source <(ring completion)"
    })
public final class Main {
  static final int EXIT_SUCCESS = 0;
  static final int EXIT_FAILURE = 1;
  static final int EXIT_INVALID_INPUT = 2;

  @Command(
      description = "Print a completion script for bash or zsh.",
      footer = "%nExample:%n  source <(ring completion)")
  private static final class CompletionCommand {}

  private final CommandContext context;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean helpRequested;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show the version.")
  boolean versionRequested;

  private Main(CommandContext context) {
    this.context = context;
  }

  @Option(
      names = "--plugins",
      paramLabel = "DIR",
      scope = ScopeType.INHERIT,
      description = "Load plugins from the jars in this directory. May be repeated.")
  void addPluginPaths(List<Path> paths) {
    context.pluginLoader.addPaths(paths);
  }

  /** Runs the command and exits. */
  public static void main(String[] args) {
    // Picocli would otherwise load the classes for these unused features at every startup.
    System.setProperty("picocli.converters.excludes", "java\\.(sql|time)\\..*");
    System.setProperty("picocli.disable.closures", "true");
    LogSettings.install();
    System.exit(
        run(
            args,
            new FileInputStream(FileDescriptor.in),
            new FileOutputStream(FileDescriptor.out),
            new FileOutputStream(FileDescriptor.err)));
  }

  /** Runs the command on the given streams, and returns its exit status. */
  public static int run(String[] args, InputStream in, OutputStream out, OutputStream err) {
    CommandContext context = new CommandContext(in, out, err);
    try {
      try {
        return executeCommand(args, context);
      } finally {
        context.out.flush();
      }
    } catch (ParameterException e) {
      UsageErrors.printUsageError(e, context.err);
      return EXIT_INVALID_INPUT;
    } catch (IllegalArgumentException e) {
      context.err.printError(requireNonNullElse(e.getMessage(), e.toString()));
      return EXIT_INVALID_INPUT;
    } catch (StoreException | NoMemberException | UncheckedIOException e) {
      context.err.printError(String.valueOf(e.getMessage()));
    } catch (OutOfMemoryError e) {
      context.err.printError(
          "out of memory; increase the heap size, for example with JAVA_OPTS=-Xmx2g");
    } catch (Exception | Error e) {
      context.err.printError(
          e + (e.getStackTrace().length == 0 ? "" : " in " + e.getStackTrace()[0].getClassName()));
    }
    return EXIT_FAILURE;
  }

  private static int executeCommand(String[] args, CommandContext context) throws Exception {
    if (Arrays.stream(args).anyMatch(arg -> arg.indexOf(0xFFFD) >= 0)) {
      throw new IllegalArgumentException(
          "an argument is not UTF-8; pass such keys on standard input, encoded as UTF-8");
    }
    CommandLine commandLine = createCommandLine(args, context).setExpandAtFiles(false);
    List<CommandLine> commandChain = commandLine.parseArgs(args).asCommandLineList();
    CommandLine subcommand = commandChain.get(commandChain.size() - 1);
    Main main = commandLine.getCommand();
    boolean showHelp = main.helpRequested || subcommand.isUsageHelpRequested();
    if (main.versionRequested || showHelp) {
      UsageErrors.requireUnambiguousHelpRequest(subcommand, args);
    }
    if (main.versionRequested) {
      context.out.printLine(
          "ring "
              + requireNonNullElse(
                  Main.class.getPackage().getImplementationVersion(), "(unpackaged)"));
    } else if (showHelp) {
      context.out.printLine(subcommand.getUsageMessage().stripTrailing());
    } else if (subcommand.getCommand() instanceof CompletionCommand) {
      context.out.printLine(AutoComplete.bash("ring", commandLine));
    } else if (subcommand.getCommand() instanceof Callable<?> command) {
      return (Integer) requireNonNull(command.call());
    } else {
      subcommand.getUsageMessage().lines().forEach(context.err::printLine);
      context.err.printError("missing COMMAND");
      return EXIT_INVALID_INPUT;
    }
    return EXIT_SUCCESS;
  }

  /**
   * Creates the parser. Reading subcommands' annotations is a large part of the startup time, so if
   * {@code args[0]} names a subcommand, only that one is registered.
   */
  private static CommandLine createCommandLine(String[] args, CommandContext context) {
    Map<String, Supplier<Object>> commands = new LinkedHashMap<>();
    commands.put("locate", () -> new LocateCommand(context));
    commands.put("assign", () -> new AssignCommand(context));
    commands.put("shard", () -> new ShardCommand(context));
    commands.put("balance", () -> new BalanceCommand(context));
    commands.put("plan", () -> new PlanCommand(context));
    commands.put("compare", () -> new CompareCommand(context));
    commands.put("reshard", () -> new ReshardCommand(context));
    commands.put("cache", () -> CacheCommands.create(context));
    commands.put("store", () -> StoreCommands.create(context));
    commands.put("plugins", () -> new PluginsCommand(context));
    commands.put("completion", CompletionCommand::new);
    if (args.length > 0 && commands.containsKey(args[0]) && !args[0].equals("completion")) {
      commands.keySet().retainAll(Set.of(args[0]));
    }
    CommandLine commandLine = new CommandLine(new Main(context));
    // Not a lambda: capturing picocli's class would keep it out of the CDS archive.
    for (Map.Entry<String, Supplier<Object>> command : commands.entrySet()) {
      commandLine.addSubcommand(command.getKey(), command.getValue().get());
    }
    return commandLine;
  }
}
