package com.example.routing;

import dev.hashring.core.ConsistentHash;

/** Routes with {@code ring-core} as the only dependency, and without Jackson. */
public final class Router {
  private Router() {}

  public static void main(String[] args) {
    ConsistentHash<String> ring =
        ConsistentHash.<String>builder().add("a", "pool a").add("b", "pool b").build();
    System.out.println(
        ring.with("c", "pool c").without("a").replicas("user:42", 2).size() + " replicas");
  }
}
