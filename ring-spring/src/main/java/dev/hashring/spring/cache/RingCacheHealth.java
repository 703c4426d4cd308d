package dev.hashring.spring.cache;

import dev.hashring.core.cache.CacheStats;
import dev.hashring.core.cache.RingCache;
import java.util.LinkedHashMap;
import java.util.Map;

/** The cache is up while any node is, because fallback nodes then serve every key. */
record RingCacheHealth(String status, Map<String, Object> details) {
  /** Reads the cache's statistics, and calls no server. */
  static RingCacheHealth of(RingCache cache) {
    CacheStats stats = cache.stats();
    Map<String, String> nodes = new LinkedHashMap<>();
    stats.nodes().forEach((name, node) -> nodes.put(name, node.up() ? "UP" : "DOWN"));
    Map<String, Object> details = new LinkedHashMap<>();
    details.put("nodes", nodes);
    details.put("owedRemovals", stats.owedRemovals());
    return new RingCacheHealth(nodes.containsValue("UP") ? "UP" : "DOWN", details);
  }
}
