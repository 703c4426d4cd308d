package dev.hashring.examples;

import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalRedis;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Imports three Redis servers that Jedis or twemproxy sharded into a store, in place, then
 * rebalances the store to the {@code slots} circle.
 */
public final class TakeOver {
  private TakeOver() {}

  public static void main(String[] args) {
    for (String circle : List.of("jedis", "twemproxy")) {
      try (LocalRedis a = new LocalRedis();
          LocalRedis b = new LocalRedis();
          LocalRedis c = new LocalRedis()) {
        importAndRebalance(circle, List.of(a, b, c));
      }
    }
  }

  private static void importAndRebalance(String circle, List<LocalRedis> servers) {
    RingConfig currentConfig =
        RingConfig.parse(
            "{\"circle\": \"" + circle + "\", " + LocalRedis.formatNodes(servers) + "}");
    RingConfig targetConfig = RingConfig.parse("{" + LocalRedis.formatNodes(servers) + "}");

    // The previous client's data: plain strings, each on its owner.
    List<String> keys = IntStream.range(0, 1000).mapToObj(i -> i + ":user").toList();
    currentConfig
        .ring(member -> servers.get(currentConfig.members().indexOf(member)))
        .group(keys)
        .forEach(
            (server, serverKeys) ->
                server.call(
                    jedis ->
                        serverKeys.stream()
                            .map(key -> jedis.set(key, "value of " + key))
                            .toList()));

    // Every writer must use Ring before the rebalance starts.
    try (ConsistentHashNode store = ConsistentHashNode.init(currentConfig)) {
      long movedCount = store.admin().rebalance(targetConfig.ring());
      System.out.println(
          circle
              + " to slots: moved "
              + movedCount
              + ", and "
              + store.getAll(keys).size()
              + " of 1000 keys are readable");
    }
  }
}
