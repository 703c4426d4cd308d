package dev.hashring.core.store;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.FencedNode;
import dev.hashring.api.Node;
import dev.hashring.api.Options;
import dev.hashring.api.StoreException;
import dev.hashring.core.plugin.Plugins;
import dev.hashring.core.store.RegisterHistory.Operation;
import dev.hashring.core.store.StoreSimulation.Scenario;
import dev.hashring.core.store.client.InProcessNode;
import dev.hashring.servers.LocalRedis;
import dev.hashring.store.memory.MemoryNode;
import dev.hashring.testing.RedisServers;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.Jedis;

/**
 * Checks the rebalancing protocol with {@link StoreSimulation}. {@code -Dseeds=N} runs more seeds.
 */
class ProtocolTest {
  private static final int SEED_COUNT = Integer.getInteger("seeds", 80);

  /** Disabled during these tests, in which servers fail and recover thousands of times. */
  private static final Logger HEALTH_LOGGER = Logger.getLogger("dev.hashring.core.health");

  @BeforeAll
  static void disableHealthLogging() {
    HEALTH_LOGGER.setLevel(Level.OFF);
  }

  @AfterAll
  static void restoreHealthLogging() {
    HEALTH_LOGGER.setLevel(null);
  }

  @RegisterExtension final RedisServers servers = new RedisServers();

  @ParameterizedTest
  @EnumSource
  void everyInterleavingInMemoryIsLinearizable(Scenario scenario) {
    int lostNodeRunCount = 0;
    for (int seed = 0; seed < SEED_COUNT; seed++) {
      StoreSimulation simulation = createInMemorySimulation(seed, scenario, InjectedFault.NONE);
      assertEquals(Set.of(), assertDoesNotThrow(simulation::run, "seed " + seed), "seed " + seed);
      lostNodeRunCount += simulation.failedNode.isDeclaredLost() ? 1 : 0;
    }
    assertTrue(
        scenario.hasOutage() ? lostNodeRunCount > SEED_COUNT / 3 : lostNodeRunCount == 0,
        "runs with a lost node: " + lostNodeRunCount);
  }

  @ParameterizedTest
  @EnumSource(names = "FAILOVERS", mode = EnumSource.Mode.EXCLUDE)
  void everyInterleavingOnRedisIsLinearizable(Scenario scenario) {
    LocalRedis server = servers.start();
    Map<String, FencedNode> nodes =
        createNodes(
            name ->
                (FencedNode)
                    Plugins.installed()
                        .store("redis")
                        .open(
                            name, server.address(), new Options("store", Map.of("prefix", name))));
    for (int seed = 0; seed < SEED_COUNT / 10; seed++) {
      server.call(Jedis::flushAll);
      assertEquals(
          Set.of(),
          new StoreSimulation(-seed, nodes, scenario, InjectedFault.NONE).run(),
          "seed " + -seed);
    }
    nodes.values().forEach(Node::close);
  }

  @ParameterizedTest
  @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
  void detectsInjectedFault(InjectedFault fault) {
    Scenario scenario =
        switch (fault) {
          case CLEAR_IMPORTED_KEYS_AFTER_NODE_LOSS -> Scenario.REBALANCE_WITHOUT_FAILED_NODE;
          case ACKNOWLEDGE_UNREPLICATED_WRITES,
              ACKNOWLEDGE_UNREPLICATED_MIGRATION,
              RETURN_UNREPLICATED_READS,
              SERVE_FROM_DEPOSED_PRIMARY ->
              Scenario.FAILOVERS;
          default -> Scenario.NO_OUTAGE;
        };
    assertTrue(
        IntStream.range(0, 2000)
            .anyMatch(
                seed -> {
                  try {
                    return !createInMemorySimulation(seed, scenario, fault).run().isEmpty();
                  } catch (StoreException e) {
                    return false; // An exception does not count as detecting the fault.
                  }
                }));
  }

  @Test
  void sameSeedProducesSameHistory() {
    StoreSimulation first =
        createInMemorySimulation(7, Scenario.REBALANCE_WITHOUT_FAILED_NODE, InjectedFault.NONE);
    first.run();
    StoreSimulation second =
        createInMemorySimulation(7, Scenario.REBALANCE_WITHOUT_FAILED_NODE, InjectedFault.NONE);
    second.run();
    assertEquals(first.formatOperations(), second.formatOperations());
  }

  @Test
  void checkerAcceptsConcurrentReadAndRejectsStaleRead() {
    RegisterHistory history = new RegisterHistory();
    history.operations.addAll(
        List.of(
            new Operation(RegisterHistory.modelWrite("new"), true, 1, 4),
            new Operation(RegisterHistory.modelRead(), "old", 2, 5)));
    assertTrue(history.isLinearizable("old"));
    history.operations.add(new Operation(RegisterHistory.modelRead(), "old", 6, 7));
    assertFalse(history.isLinearizable("old"));
  }

  private static StoreSimulation createInMemorySimulation(
      long seed, Scenario scenario, InjectedFault fault) {
    return new StoreSimulation(
        seed, createNodes(name -> new InProcessNode(new MemoryNode(name))), scenario, fault);
  }

  private static Map<String, FencedNode> createNodes(Function<String, FencedNode> nodeFactory) {
    return StoreSimulation.SERVER_NAMES.stream()
        .collect(Collectors.toMap(name -> name, nodeFactory));
  }
}
