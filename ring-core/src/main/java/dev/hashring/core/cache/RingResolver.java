package dev.hashring.core.cache;

import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.Placement;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.config.RingFileException;
import dev.hashring.core.plugin.Plugins;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Rebuilds the rings of {@link RingDefinition}s, and caches them. Not thread-safe. */
final class RingResolver {
  private final Plugins plugins;

  /** This process's own placements, which may use instances that no ring file can name. */
  private final Map<String, Placement> ownPlacements = new HashMap<>();

  private final Map<RingDefinition, Optional<ConsistentHash<Member>>> rings = new HashMap<>();

  RingResolver(Plugins plugins) {
    this.plugins = plugins;
  }

  void addOwnPlacement(Placement placement) {
    ownPlacements.put(RingDefinition.describePlacement(placement), placement);
    rings.values().removeIf(Optional::isEmpty);
  }

  /** Returns the ring with all members up, or null if this process lacks one of its plugins. */
  @Nullable ConsistentHash<Member> resolve(RingDefinition definition) {
    return rings.computeIfAbsent(definition, this::buildRing).orElse(null);
  }

  void retainOnly(Set<RingDefinition> definitions) {
    rings.keySet().retainAll(definitions);
  }

  private Optional<ConsistentHash<Member>> buildRing(RingDefinition definition) {
    try {
      Placement placement = ownPlacements.get(definition.placement());
      if (placement == null) {
        placement = RingConfig.parse(definition.json()).withPlugins(plugins).ring().placement();
      }
      return Optional.of(placement.ringOf(RingDefinition.markAllUp(definition.members())))
          .filter(ring -> RingDefinition.computeChecksum(ring) == definition.checksum());
    } catch (RingFileException | SettingException e) {
      return Optional.empty();
    }
  }
}
