package dev.hashring.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.PointCircle;
import dev.hashring.api.SettingException;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LiveRingWithoutFailoverTest {
  @Test
  void updatesAfterFailureReportsWhenProviderRejectsDownMembersOnlyInCreate() {
    CircleProvider plugin =
        new CircleProvider() {
          @Override
          public String name() {
            return "all-up";
          }

          @Override
          public Circle create(List<Member> members, HashFunction hash, Options options) {
            if (members.get(0).down()) {
              throw new SettingException("nodes[0].down", "no node can be down");
            }
            return PointCircle.of(
                members, hash.bits(), member -> new long[] {hash.hash(member.name())});
          }
        };
    try (LiveRing<String> live =
        LiveRing.of(
            ConsistentHash.<String>builder().circle(plugin).add("a", "a").add("b", "b").build())) {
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
