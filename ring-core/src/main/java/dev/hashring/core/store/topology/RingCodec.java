package dev.hashring.core.store.topology;

import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.config.RingFileException;
import dev.hashring.core.plugin.Plugins;
import dev.hashring.core.store.topology.TopologyRecord.RecordedRing;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Serializes and parses the rings of topology records, and caches the latest few. Thread-safe. */
public final class RingCodec {
  /** Enough for a record's two rings, and those of proposed and concurrent records. */
  private static final int MAX_CACHED_RINGS = 6;

  private final Plugins plugins;
  private final Map<String, ConsistentHash<Member>> ringCache =
      new LinkedHashMap<>(MAX_CACHED_RINGS, 1, true);

  public RingCodec(Plugins plugins) {
    this.plugins = plugins;
  }

  /**
   * Serializes {@code ring}. Unless it is {@code shared}, the result is a random cache key, so that
   * an in-process ring may use a hash that no plugin provides.
   *
   * @throws SettingException if it is {@code shared}, and other processes could not rebuild it
   */
  public synchronized String encode(ConsistentHash<Member> ring, boolean shared) {
    String serializedRing = shared ? RingConfig.toJson(ring) : NodeIdentity.generateId();
    cacheRing(serializedRing, ring);
    return serializedRing;
  }

  synchronized ConsistentHash<Member> decode(RecordedRing recordedRing) {
    ConsistentHash<Member> ring = ringCache.get(recordedRing.serializedRing());
    if (ring == null) {
      ring = parse(recordedRing, config -> config.withPlugins(plugins).ring());
      cacheRing(recordedRing.serializedRing(), ring);
    }
    return ring;
  }

  /** Returns the members of a shared store's ring by node id, without building the ring. */
  public static Map<String, Member> parseMembersById(RecordedRing recordedRing) {
    return indexById(recordedRing, parse(recordedRing, RingConfig::members));
  }

  static Map<String, Member> indexById(RecordedRing recordedRing, List<Member> members) {
    Map<String, Member> membersById = new LinkedHashMap<>();
    for (int i = 0; i < Math.min(members.size(), recordedRing.nodeIds().size()); i++) {
      membersById.put(recordedRing.nodeIds().get(i), members.get(i));
    }
    if (membersById.size() != members.size()
        || membersById.size() != recordedRing.nodeIds().size()) {
      throw TopologyRecord.createCorruptRecordException();
    }
    return membersById;
  }

  private static <R> R parse(RecordedRing recordedRing, Function<RingConfig, R> extractor) {
    try {
      return extractor.apply(RingConfig.parse(recordedRing.serializedRing()));
    } catch (RingFileException e) {
      throw new StoreException("the store's topology record cannot be used: " + e.getMessage(), e);
    }
  }

  private void cacheRing(String serializedRing, ConsistentHash<Member> ring) {
    ringCache.put(serializedRing, ring);
    if (ringCache.size() > MAX_CACHED_RINGS) {
      ringCache.remove(ringCache.keySet().iterator().next());
    }
  }
}
