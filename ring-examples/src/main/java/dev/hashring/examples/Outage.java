package dev.hashring.examples;

import dev.hashring.core.ConsistentHash;

/** A key moves to a fallback node while its owner is down, and moves back afterwards. */
public final class Outage {
  private Outage() {}

  public static void main(String[] args) {
    ConsistentHash<String> ring = ExampleServers.buildRing();
    String owner = ring.locate("user:42");
    ConsistentHash<String> degraded = ring.withDown(owner, true);
    System.out.println("before: " + owner);
    System.out.println("during: " + degraded.locate("user:42"));
    System.out.println("after: " + degraded.withDown(owner, false).locate("user:42"));
  }
}
