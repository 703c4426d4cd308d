package dev.hashring.cli;

import dev.hashring.core.cache.CacheStatus;
import dev.hashring.core.cache.RingCache;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The {@code ring cache} command, and its subcommands that read and invalidate keys. */
@Command(
    name = "cache",
    description = "Inspect and invalidate the cache that applications keep on the ring's nodes.",
    synopsisSubcommandLabel = "COMMAND",
    footer = {
      "%nExamples:",
      "  ring cache status -c ring.json",
      "  ring cache remove -c ring.json user:42",
      "  ring cache clear -c ring.json session:"
    })
final class CacheCommands {
  private CacheCommands() {}

  static CommandLine create(CommandContext context) {
    return new CommandLine(new CacheCommands())
        .addSubcommand(new CacheStatusCommand(context))
        .addSubcommand(new Get(context))
        .addSubcommand(new Remove(context))
        .addSubcommand(new Clear(context));
  }

  @Command(
      name = "get",
      description = "Print a key's value and a newline; exit with 1 for a miss.",
      footer = "%nExample:%n  ring cache get -c ring.json user:42")
  static final class Get extends CacheCommand {
    @Parameters(paramLabel = "KEY")
    String key = "";

    Get(CommandContext context) {
      super(context);
    }

    @Override
    int run(RingCache cache) {
      byte[] value = cache.get(key);
      if (value == null) {
        CacheStatus status = cache.status();
        context.err.printError(
            "not cached: "
                + key
                + formatNodes("do not respond", status.unreachableNodes())
                + formatNodes("are missing from the ring file", status.missingNodes()));
        return Main.EXIT_FAILURE;
      }
      context.out.printLine(value);
      return Main.EXIT_SUCCESS;
    }

    private static String formatNodes(String problem, List<String> nodes) {
      return nodes.isEmpty()
          ? ""
          : " (these nodes " + problem + ": " + String.join(", ", nodes) + ")";
    }
  }

  @Command(
      name = "remove",
      description = {
        "Remove keys for every application.",
        "If one of their nodes does not respond, it is marked down, and comes back empty."
      },
      footer = "%nExample:%n  ring cache remove -c ring.json user:42 user:43")
  static final class Remove extends CacheCommand {
    @Parameters(paramLabel = "KEY", arity = "1..*")
    List<String> keys = new ArrayList<>();

    Remove(CommandContext context) {
      super(context);
    }

    @Override
    int run(RingCache cache) {
      cache.removeAll(keys);
      return Main.EXIT_SUCCESS;
    }
  }

  @Command(
      name = "clear",
      description = {
        "Remove the keys that start with PREFIX, or all keys, for every application.",
        "If the cache's own prefix is empty, this also deletes other programs' keys."
      },
      footer = "%nExample:%n  ring cache clear -c ring.json session:")
  static final class Clear extends CacheCommand {
    @Parameters(paramLabel = "PREFIX", arity = "0..1")
    String keyPrefix = "";

    Clear(CommandContext context) {
      super(context);
    }

    @Override
    int run(RingCache cache) {
      cache.clear(keyPrefix);
      return Main.EXIT_SUCCESS;
    }
  }
}
