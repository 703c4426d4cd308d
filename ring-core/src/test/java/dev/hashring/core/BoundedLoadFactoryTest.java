package dev.hashring.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.hashring.api.SettingException;
import java.util.Map;
import org.junit.jupiter.api.Test;

class BoundedLoadFactoryTest {
  @Test
  void appliesEveryRingSetting() {
    var factory =
        new BoundedLoadFactory<String>(
            "xxh3", Map.of("seed", 7), "ring", Map.of("points", 50), "{}", true, 1.25, 8);
    RingBuilder<String> expected = ConsistentHash.builder();
    expected.hash("xxh3").hashOption("seed", 7).circle("ring").option("points", 50).hashTag("{}");
    assertEquals(
        expected.add("a", "a").build().fingerprint(),
        factory.createRouter().ring().with("a", "a").fingerprint());
  }

  @Test
  void routersHaveSeparateLeaseCounts() {
    BoundedLoadFactory<String> factory = createUnboundedFactory(8);
    BoundedLoad<String> router = factory.createRouter();
    router.switchTo(router.ring().with("a", "a"));
    try (var lease = router.acquire("k")) {
      assertEquals(1, router.openLeases(lease.value()));
      assertEquals(0, factory.createRouter().openLeases(lease.value()));
    }
  }

  @Test
  void validatesLoadFloorWhenBoundedLoadIsDisabled() {
    assertEquals(
        "loadFloor",
        assertThrows(SettingException.class, () -> createUnboundedFactory(-1)).setting());
  }

  private static BoundedLoadFactory<String> createUnboundedFactory(int loadFloor) {
    return new BoundedLoadFactory<>(null, Map.of(), null, Map.of(), null, false, 1.25, loadFloor);
  }
}
