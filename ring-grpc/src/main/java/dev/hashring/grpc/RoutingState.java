package dev.hashring.grpc;

import dev.hashring.api.Member;
import dev.hashring.core.BoundedLoad;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.SlowStart;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * A config, and the router that counts the calls started under it. The final fields may be read
 * from any thread; the methods must run in the channel's synchronization context.
 */
final class RoutingState {
  final RingPolicyConfig config;

  /** Routes by {@link #ring}, with the weights of slow start. */
  final BoundedLoad<GrpcBackend> router;

  private ConsistentHash<GrpcBackend> ring;
  private SlowStart slowStart;

  /**
   * The router's ring with the members outside {@code localZone} down, or empty if that is null.
   */
  private ConsistentHash<String> localRing;

  RoutingState(RingPolicyConfig config) {
    this.config = config;
    router = config.routerFactory.createRouter();
    ring = router.ring();
    localRing = ring.map(GrpcBackend::getName);
    slowStart = config.initialSlowStart;
  }

  /** Returns the ring with the resolver's weights, in which failed backends are down. */
  ConsistentHash<GrpcBackend> getRing() {
    return ring;
  }

  /** Routes by {@code newRing}, and returns the delay until the next step of slow start, if any. */
  Optional<Duration> switchTo(ConsistentHash<GrpcBackend> newRing, long nowNanos) {
    ring = newRing;
    slowStart = slowStart.update(newRing.members(), nowNanos);
    router.switchTo(slowStart.apply(newRing));
    if (config.localZone != null) {
      localRing =
          localRing.withMembers(
              router.ring().members().stream().map(this::markDownIfRemote).toList(), Member::name);
    }
    return slowStart.getStepDelay();
  }

  /** Returns a picker, which prefers {@code localZone} if that has an available backend. */
  RingPicker createPicker(Map<String, GrpcBackend> backendsByName) {
    return new RingPicker(
        router, config, hasLocalBackend() ? localRing.map(backendsByName::get) : null);
  }

  /** Asks the circle, which may give a member of low weight no points. */
  private boolean hasLocalBackend() {
    return localRing.members().stream().anyMatch(Member::takesKeys)
        && localRing.circle().standIn(0, index -> true) >= 0;
  }

  private Member markDownIfRemote(Member member) {
    return Objects.equals(member.zone(), config.localZone) ? member : member.withDown(true);
  }
}
