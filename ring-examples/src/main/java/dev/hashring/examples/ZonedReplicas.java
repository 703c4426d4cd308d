package dev.hashring.examples;

import dev.hashring.core.ConsistentHash;
import java.util.Arrays;

/** Places the three replicas of a key in three different zones. */
public final class ZonedReplicas {
  private ZonedReplicas() {}

  public static void main(String[] args) {
    ConsistentHash<String> ring = ExampleServers.buildRing();
    System.out.println("user:1 " + ring.replicas("user:1", 3));

    String[] reused = new String[3];
    ring.replicas("user:2", reused);
    System.out.println("user:2 " + Arrays.toString(reused));
  }
}
