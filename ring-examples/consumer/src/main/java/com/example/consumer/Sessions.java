package com.example.consumer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.core.cache.RingCache;
import dev.hashring.core.config.RingConfig;

/** Uses a cache at the address in {@code args[0]}. */
public final class Sessions {
  private Sessions() {}

  public static void main(String[] args) {
    String json =
        """
        {"cache": {"timeoutMillis": 10000}, "nodes": [{"name": "a", "address": "%s"}]}
        """;
    try (RingCache cache = RingCache.open(RingConfig.parse(json.replace("%s", args[0])))) {
      cache.put("session 7", "old".getBytes(UTF_8));
      cache.clear();
      cache.get("session 7", key -> "cached".getBytes(UTF_8));
      System.out.println(new String(cache.get("session 7"), UTF_8));
    }
  }
}
