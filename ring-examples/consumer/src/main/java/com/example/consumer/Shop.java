package com.example.consumer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import java.util.List;

/** Uses a third-party hash, a compatible circle, and a store at the address in {@code args[0]}. */
public final class Shop {
  private Shop() {}

  public static void main(String[] args) {
    RingConfig config =
        RingConfig.parse(
            "{\"hash\": \"fnv1a\", \"nodes\": [{\"name\": \"a\", \"address\": \""
                + args[0]
                + "\"}]}");
    try (ConsistentHashNode store = ConsistentHashNode.init(config)) {
      store.put("key", "stored".getBytes(UTF_8));
      String value = new String(store.getAll(List.of("key")).get("key"), UTF_8);
      String routed =
          ConsistentHash.<String>builder().circle("jedis").add("a", "routed").build().locate("key");
      System.out.println(value + " and " + routed);
    }
  }
}
