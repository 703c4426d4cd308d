package dev.hashring.spring.cache;

import dev.hashring.core.cache.CacheStats;
import dev.hashring.core.cache.CacheStats.NodeStats;
import dev.hashring.core.cache.RingCache;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;

/** The meters of a {@link RingCache}'s servers, in total and by node. Not thread-safe. */
final class ServerMeters {
  private static final String FAILURES = "Calls to a server that failed or were rejected";
  private static final String EJECTIONS = "How often a server was found to be down";
  private static final String INVALIDATIONS = "Pending invalidations";

  private final RingCache cache;
  private final Tags tags;
  private final MeterRegistry registry;
  private final Map<String, List<Meter>> metersByNode = new HashMap<>();

  /** Registers the meters. */
  ServerMeters(RingCache cache, Tags tags, MeterRegistry registry) {
    this.cache = cache;
    this.tags = tags;
    this.registry = registry;
    for (boolean isUp : List.of(true, false)) {
      registerGauge(
          "ring.cache.nodes",
          tags.and("state", isUp ? "up" : "down"),
          "The cache's servers",
          stats -> stats.nodes().values().stream().filter(node -> node.up() == isUp).count());
    }
    registerGauge("ring.cache.removals.owed", tags, INVALIDATIONS, CacheStats::owedRemovals);
    registerCounter("ring.cache.failures", tags, FAILURES, CacheStats::failures);
    registerCounter("ring.cache.ejections", tags, EJECTIONS, CacheStats::ejections);
    updateNodes();
  }

  /** Registers the meters of added nodes, and removes those of removed nodes. */
  void updateNodes() {
    Set<String> names = cache.stats().nodes().keySet();
    for (String name : List.copyOf(metersByNode.keySet())) {
      if (!names.contains(name)) {
        metersByNode.remove(name).forEach(registry::remove);
      }
    }
    names.forEach(name -> metersByNode.computeIfAbsent(name, this::registerNode));
  }

  private List<Meter> registerNode(String name) {
    Tags nodeTags = tags.and("node", name);
    String gets = "Reads of a server's keys";
    return List.of(
        registerGauge(
            "ring.cache.node.up",
            nodeTags,
            "1 if reads use the server, or else 0",
            selectNode(name, node -> node.up() ? 1 : 0)),
        registerGauge(
            "ring.cache.node.invalidations.pending",
            nodeTags,
            INVALIDATIONS,
            selectNode(name, NodeStats::owedRemovals)),
        registerCounter(
            "ring.cache.node.gets",
            nodeTags.and("result", "hit"),
            gets,
            selectNode(name, NodeStats::hits)),
        registerCounter(
            "ring.cache.node.gets",
            nodeTags.and("result", "miss"),
            gets,
            selectNode(name, NodeStats::misses)),
        registerCounter(
            "ring.cache.node.failures", nodeTags, FAILURES, selectNode(name, NodeStats::failures)),
        registerCounter(
            "ring.cache.node.ejections",
            nodeTags,
            EJECTIONS,
            selectNode(name, NodeStats::ejections)));
  }

  private static ToLongFunction<CacheStats> selectNode(
      String name, ToLongFunction<NodeStats> getValue) {
    return stats -> {
      NodeStats node = stats.nodes().get(name);
      return node == null ? 0 : getValue.applyAsLong(node);
    };
  }

  private Meter registerGauge(
      String name, Tags meterTags, String description, ToLongFunction<CacheStats> getValue) {
    return Gauge.builder(name, cache, source -> (double) getValue.applyAsLong(source.stats()))
        .tags(meterTags)
        .description(description)
        .register(registry);
  }

  private Meter registerCounter(
      String name, Tags meterTags, String description, ToLongFunction<CacheStats> getValue) {
    return FunctionCounter.builder(
            name, cache, source -> (double) getValue.applyAsLong(source.stats()))
        .tags(meterTags)
        .description(description)
        .register(registry);
  }
}
