package dev.hashring.store.memory;

import static dev.hashring.testing.Awaits.waitUntilAsserted;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Node;
import dev.hashring.tck.NodeContract;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryNodeTest extends NodeContract {
  @Override
  protected Node newNode() {
    return new MemoryNode("memory");
  }

  /** The values total four times the maximum heap size. */
  @Test
  void freesExpiredValuesOnPutAndInBackground() {
    Node node = newNode();
    Runtime runtime = Runtime.getRuntime();
    byte[] value = new byte[100_000];
    for (long i = 0; i < 4 * runtime.maxMemory() / value.length; i++) {
      node.put("k" + i, value, Duration.ofMillis(1));
    }
    node.put("last", new byte[(int) (runtime.maxMemory() / 4)], Duration.ofMillis(200));
    waitUntilAsserted(
        () -> {
          System.gc();
          assertTrue(
              runtime.totalMemory() - runtime.freeMemory() <= runtime.maxMemory() / 4,
              "the last value was not freed");
        });
    assertEquals(0, node.keys().count());
  }

  @ParameterizedTest
  @ValueSource(longs = {0, -1, Long.MAX_VALUE})
  void rejectsInvalidTtl(long seconds) {
    Node node = newNode();
    assertThrows(
        IllegalArgumentException.class,
        () -> node.put("k", new byte[0], Duration.ofSeconds(seconds)));
    assertFalse(node.has("k"));
  }
}
