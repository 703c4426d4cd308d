package dev.hashring.core;

import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Creates {@link BoundedLoad} routers from the settings of a load balancer whose members come from
 * service discovery. Immutable.
 *
 * @param <T> the type of the members' values
 */
public final class BoundedLoadFactory<T> {
  private final ConsistentHash<T> emptyRing;
  private final double loadFactor;
  private final int loadFloor;

  /**
   * Validates the settings and resolves their plugins. The first five parameters are the ring
   * file's fields of the same names; null selects a field's default.
   *
   * @param boundedLoad false to route every key to its owner under any load; {@code loadFactor} and
   *     {@code loadFloor} are still validated
   * @param loadFactor the maximum ratio of a member's load to its fair share
   * @param loadFloor the number of leases that any member may hold, regardless of its share
   * @throws dev.hashring.api.SettingException if a setting is invalid
   * @throws dev.hashring.core.plugin.PluginException if the hash or circle cannot be loaded
   */
  public BoundedLoadFactory(
      @Nullable String hash,
      Map<String, ?> hashOptions,
      @Nullable String circle,
      Map<String, ?> options,
      @Nullable String hashTag,
      boolean boundedLoad,
      double loadFactor,
      int loadFloor) {
    RingBuilder<T> builder = ConsistentHash.builder();
    Optional.ofNullable(hash).ifPresent(builder::hash);
    Optional.ofNullable(circle).ifPresent(builder::circle);
    Optional.ofNullable(hashTag).ifPresent(builder::hashTag);
    hashOptions.forEach(builder::hashOption);
    options.forEach(builder::option);
    emptyRing = builder.build();
    BoundedLoad.over(emptyRing, loadFactor, loadFloor); // Validates both ranges.
    this.loadFactor = loadFactor;
    this.loadFloor = boundedLoad ? loadFloor : Integer.MAX_VALUE;
  }

  /** Returns a new router that has no members and its own lease counts. */
  public BoundedLoad<T> createRouter() {
    return BoundedLoad.over(emptyRing, loadFactor, loadFloor);
  }
}
