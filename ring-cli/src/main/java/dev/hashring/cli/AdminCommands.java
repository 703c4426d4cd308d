package dev.hashring.cli;

import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.cli.report.Numbers;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.core.store.StoreReport;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands of {@code ring store} that initialize, verify and repair a store. */
final class AdminCommands {
  private AdminCommands() {}

  @Command(
      name = "init",
      description = "Initialize a store, keeping existing keys that are on their owners.",
      footer = "%nExample:%n  ring store init -c ring.json")
  static final class Init extends ScanCommand {
    @Option(
        names = "--dry-run",
        description = "Change nothing, and list every misplaced or non-string key.")
    boolean dryRun;

    Init(CommandContext context) {
      super(context);
    }

    @Override
    int run(RingConfig config) {
      if (dryRun) {
        return printScanResult(
            ConsistentHashNode.dryRunInit(config, this::printMisplacedKey),
            "Dry run: the store can be initialized.",
            List.of(
                RemediationHint.of("Correct the ring file, or give the store another \"prefix\"")));
      }
      try (ConsistentHashNode store = ConsistentHashNode.init(config)) {
        return run(store, config);
      }
    }

    @Override
    int run(ConsistentHashNode store, RingConfig config) {
      context.out.printLine(
          "The store is initialized on "
              + Numbers.formatCount(config.members().size(), "node")
              + ".");
      return Main.EXIT_SUCCESS;
    }
  }

  @Command(
      name = "verify",
      description =
          "List the keys that are misplaced or are not strings; exit with 1 if there are any.",
      footer = {
        "%nExamples:",
        "  ring store verify -c ring.json",
        "  ring store verify -c ring.json --delete-strays"
      })
  static final class Verify extends ScanCommand {
    @Option(
        names = "--delete-strays",
        description = "First delete the orphaned keys: strings on nodes that do not own them.")
    boolean deleteStrays;

    Verify(CommandContext context) {
      super(context);
    }

    @Override
    int run(ConsistentHashNode store, RingConfig config) {
      if (deleteStrays) {
        context.out.printLine(
            "Deleted " + Numbers.formatCount(store.admin().deleteStrays(), "orphaned key") + ".");
      }
      StoreReport report = store.admin().status(this::printMisplacedKey);
      RemediationHint foreignKeysHint =
          RemediationHint.of(
              "Rename or move any that another program wrote, with redis-cli on the node shown");
      RemediationHint orphanedKeysHint =
          RemediationHint.of(
              "Then delete the orphaned keys, which keeps each owner's value",
              Action.DELETE_STRAYS);
      return printScanResult(
          report,
          report.moving()
              ? "No key is misplaced, but a migration is unfinished."
              : "Every key is on its owner.",
          deleteStrays ? List.of(foreignKeysHint) : List.of(foreignKeysHint, orphanedKeysHint));
    }
  }

  @Command(
      name = "accept-rollback",
      description = {
        "Let a node serve again after it restarted from a snapshot.",
        "Its keys keep the snapshot's values; the writes since then stay lost."
      },
      footer = "%nExample:%n  ring store accept-rollback -c ring.json cache-b")
  static final class AcceptRollback extends StoreCommand {
    @Parameters(paramLabel = "NODE", description = "The node's name.")
    String nodeName = "";

    AcceptRollback(CommandContext context) {
      super(context);
    }

    @Override
    int run(ConsistentHashNode store, RingConfig config) {
      context.out.printLine(
          store.admin().acceptRollback(nodeName)
              ? createErrorFormatter()
                  .format(
                      "Accepted the rollback of " + nodeName,
                      List.of(
                          RemediationHint.of(
                              "List any orphaned keys from its snapshot", Action.VERIFY)))
              : nodeName + " was not rolled back. Nothing was changed.");
      return Main.EXIT_SUCCESS;
    }
  }

  @Command(
      name = "reseed",
      description = {
        "Let an empty server replace a node that lost its data. Stop every migrator first.",
        "If the node's server is lost, give the node the new server's address in the ring file."
      },
      footer = "%nExample:%n  ring store reseed -c ring.json cache-b")
  static final class Reseed extends StoreCommand {
    @Parameters(paramLabel = "NODE", description = "The node's name. Its keys stay lost.")
    String nodeName = "";

    Reseed(CommandContext context) {
      super(context);
    }

    @Override
    int run(ConsistentHashNode store, RingConfig config) {
      store.admin().reseed(nodeName);
      context.out.printLine("Reseeded " + nodeName + ". The keys that it held are lost.");
      return Main.EXIT_SUCCESS;
    }
  }
}
