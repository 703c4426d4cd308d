package dev.hashring.spring.loadbalancer;

import dev.hashring.api.Member;
import dev.hashring.core.BoundedLoad;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.SlowStart;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The router of one member list, whose weights follow the service's slow start. Thread-safe. */
final class RampedRouter {
  /** The members as discovery lists them. Equal lists share this router, and this list object. */
  final List<Member> members;

  /** The ring without slow start. */
  final ConsistentHash<Member> ring;

  final BoundedLoad<Member> router;

  private volatile @Nullable SlowStart appliedSlowStart;

  RampedRouter(List<Member> members, BoundedLoad<Member> router) {
    this.members = members;
    this.router = router;
    ring = router.ring();
  }

  /** Switches {@link #router} to the weights that {@code ramp} has at {@code nowNanos}. */
  void applyRamp(InstanceRamp ramp, long nowNanos) {
    if (!ramp.advanceTo(nowNanos).equals(appliedSlowStart)) {
      synchronized (this) {
        SlowStart slowStart = ramp.advanceTo(nowNanos);
        if (!slowStart.equals(appliedSlowStart)) {
          router.switchTo(slowStart.apply(ring));
          appliedSlowStart = slowStart;
        }
      }
    }
  }
}
