package dev.hashring.testing.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.core.store.StoreReport;
import dev.hashring.servers.LocalRedis;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Populates stores with known keys, and verifies their contents. */
public final class Stores {
  public static final List<String> KEYS =
      IntStream.range(0, 1500).mapToObj(i -> "key" + i).toList();

  private Stores() {}

  public static RingConfig createConfig(List<LocalRedis> servers) {
    return createConfig(servers, "");
  }

  public static RingConfig createConfig(List<LocalRedis> servers, String storeSettings) {
    return RingConfig.parse(
        "{\"store\": {" + storeSettings + "}, " + LocalRedis.formatNodes(servers) + "}");
  }

  public static byte[] toBytes(String string) {
    return string.getBytes(UTF_8);
  }

  /** Puts each of {@link #KEYS}, with the key as its value. */
  public static void populateStore(ConsistentHashNode store) {
    store.putAll(KEYS.stream().collect(Collectors.toMap(key -> key, Stores::toBytes)));
  }

  /** Asserts that {@code store} holds exactly {@link #KEYS}, each on its owner with its value. */
  public static void assertPopulated(ConsistentHashNode store) {
    Map<String, byte[]> values = store.getAll(KEYS);
    KEYS.forEach(key -> assertArrayEquals(toBytes(key), values.get(key), key));
    StoreReport report = store.admin().status();
    assertTrue(report.isSound() && !report.moving(), report.toString());
    assertEquals(KEYS.size(), report.keys());
  }

  /** Publishes a migration to {@code target}, and cancels the migrator before it moves any key. */
  public static void startMigration(ConsistentHashNode store, ConsistentHash<?> target) {
    assertThrows(
        CancellationException.class,
        () ->
            store
                .admin()
                .rebalance(
                    target,
                    1e9,
                    (movedCount, expectedCount) -> {
                      throw new CancellationException();
                    }));
  }
}
