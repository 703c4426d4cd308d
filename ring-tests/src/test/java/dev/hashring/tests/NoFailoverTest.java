package dev.hashring.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.LiveRing;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests {@link LiveRing} on the compatible circles that do not allow a member to be down. */
class NoFailoverTest {
  @ParameterizedTest
  @ValueSource(strings = {"jump", "jedis", "spymemcached"})
  void rejectsHealthChecksAndUpdatesAfterFailureReports(String circle) {
    try (LiveRing<String> live =
        LiveRing.of(
            ConsistentHash.<String>builder().circle(circle).add("a", "a").add("b", "b").build())) {
      assertThrows(SettingException.class, () -> live.checkHealth(value -> true));

      assertEquals(
          "nodes[0].down",
          assertThrows(SettingException.class, () -> live.ring().withDown("a", true)).setting());
      for (int i = 0; i < 3; i++) {
        live.reportFailure("a", new IOException("connection refused"));
      }
      List<Member> grown = Stream.of("a", "b", "c").map(Member::named).toList();
      live.update(grown, Member::name);
      assertEquals(grown, live.ring().members());
    }
  }
}
