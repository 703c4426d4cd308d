package dev.hashring.cli;

import dev.hashring.api.StoreException;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import java.util.concurrent.Callable;
import picocli.CommandLine.Mixin;

/** A subcommand that opens the store, runs one operation on it and closes it. */
abstract class StoreCommand implements Callable<Integer> {
  final CommandContext context;

  @Mixin RingOption ringOption = new RingOption();

  StoreCommand(CommandContext context) {
    this.context = context;
  }

  /** Returns the exit status. */
  abstract int run(ConsistentHashNode store, RingConfig config);

  int run(RingConfig config) {
    try (ConsistentHashNode store = ConsistentHashNode.open(config)) {
      return run(store, config);
    }
  }

  @Override
  public final Integer call() {
    RingConfig config = context.readRingConfig(ringOption.file);
    if (config.members().stream()
        .anyMatch(member -> String.valueOf(member.address()).matches("(?is)memory:.*"))) {
      context.err.printError("memory: nodes last only as long as this command");
    }
    try {
      return run(config);
    } catch (StoreException e) {
      context.out.flush();
      context.err.printError(createErrorFormatter().format(e));
      return Main.EXIT_FAILURE;
    }
  }

  /** Returns a formatter that puts this command's ring files into remediation hints. */
  ErrorFormatter createErrorFormatter() {
    return new ErrorFormatter(ringOption.file, null);
  }
}
