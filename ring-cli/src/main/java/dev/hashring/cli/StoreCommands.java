package dev.hashring.cli;

import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The {@code ring store} command, which groups the store's subcommands. */
@Command(
    name = "store",
    description = "Read, write, check and rebalance the data on the ring's nodes.",
    synopsisSubcommandLabel = "COMMAND",
    footer = {
      "%nExamples:",
      "  ring store init -c ring.json",
      "  ring store put -c ring.json user:42 Ada",
      "  ring store rebalance -c ring.json --to bigger.json"
    })
final class StoreCommands {
  private StoreCommands() {}

  static CommandLine create(CommandContext context) {
    CommandLine store = new CommandLine(new StoreCommands());
    List<StoreCommand> commands =
        List.of(
            new AdminCommands.Init(context),
            new DataCommands.Put(context),
            new DataCommands.Get(context),
            new DataCommands.Remove(context),
            new DataCommands.Keys(context),
            new LoadCommand(context),
            new StatusCommand(context),
            new PrintRingCommand(context),
            new AdminCommands.Verify(context),
            new RebalanceCommand(context),
            new AdminCommands.AcceptRollback(context),
            new AdminCommands.Reseed(context));
    for (StoreCommand command : commands) {
      store.addSubcommand(command);
    }
    return store;
  }
}
