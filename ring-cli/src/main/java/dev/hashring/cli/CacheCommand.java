package dev.hashring.cli;

import dev.hashring.api.StoreException;
import dev.hashring.core.cache.CacheStatus;
import dev.hashring.core.cache.RingCache;
import dev.hashring.core.config.RingConfig;
import java.util.concurrent.Callable;
import picocli.CommandLine.Mixin;

/** A subcommand that attaches to a cache, runs one operation on it and closes it. */
abstract class CacheCommand implements Callable<Integer> {
  final CommandContext context;

  @Mixin RingOption ringOption = new RingOption();

  CacheCommand(CommandContext context) {
    this.context = context;
  }

  /** Returns the exit status. */
  abstract int run(RingCache cache);

  @Override
  public final Integer call() {
    RingConfig config = context.readRingConfig(ringOption.file);
    RingCache cache = RingCache.attach(config);
    int exitStatus;
    try (cache) {
      requireTopology(cache.status(), config);
      exitStatus = run(cache);
    }
    // The cache has logged the reason.
    return cache.stats().owedRemovals() > 0 ? Main.EXIT_FAILURE : exitStatus;
  }

  private static void requireTopology(CacheStatus status, RingConfig config) {
    boolean isPrefixEmpty = "".equals(config.cache().asMap().get("prefix"));
    if (status.unreachableNodes().size() == config.members().size()) {
      throw new StoreException("none of the nodes of " + config.name() + " responds");
    } else if (status.topologies().isEmpty() && !isPrefixEmpty) {
      throw new StoreException(
          "no application has opened a cache with this prefix on the nodes of "
              + config.name()
              + " since they started"
              + (status.unreachableNodes().isEmpty()
                  ? ""
                  : ", unless on those that do not respond: "
                      + String.join(", ", status.unreachableNodes())));
    }
  }
}
