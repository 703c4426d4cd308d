package dev.hashring.examples;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import java.util.List;

/** Twelve servers with two different weights in three zones, for the routing examples. */
final class ExampleServers {
  private ExampleServers() {}

  static ConsistentHash<String> buildRing() {
    RingBuilder<String> ring = ConsistentHash.<String>builder().hashTag("{}");
    for (String zone : List.of("east", "north", "west")) {
      for (int i = 1; i <= 4; i++) {
        ring.add(
            Member.named(zone + "-" + i).withZone(zone).withWeight(i == 1 ? 2 : 1), zone + "-" + i);
      }
    }
    return ring.build();
  }
}
