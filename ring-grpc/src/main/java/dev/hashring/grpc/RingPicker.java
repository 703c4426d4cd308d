package dev.hashring.grpc;

import dev.hashring.core.BoundedLoad;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.NoMemberException;
import io.grpc.LoadBalancer.PickResult;
import io.grpc.LoadBalancer.PickSubchannelArgs;
import io.grpc.LoadBalancer.SubchannelPicker;
import org.jspecify.annotations.Nullable;

/**
 * Picks each call's backend. It reads the router and backend states instead of a snapshot. This is
 * safe because every change publishes a new picker, and gRPC then re-picks buffered calls.
 */
final class RingPicker extends SubchannelPicker {
  private final BoundedLoad<GrpcBackend> router;
  private final RingPolicyConfig config;

  /** Locates a key's first backend in {@code localZone}. Null if no zone is preferred. */
  private final @Nullable ConsistentHash<GrpcBackend> localRing;

  RingPicker(
      BoundedLoad<GrpcBackend> router,
      RingPolicyConfig config,
      @Nullable ConsistentHash<GrpcBackend> localRing) {
    this.router = router;
    this.config = config;
    this.localRing = localRing;
  }

  @Override
  public PickResult pickSubchannel(PickSubchannelArgs args) {
    String explicitKey = args.getCallOptions().getOption(RingPolicy.KEY);
    if (explicitKey == null && config.header != null) {
      explicitKey = args.getHeaders().get(config.header);
    }
    String key = explicitKey == null || explicitKey.isEmpty() ? deriveRandomKey(args) : explicitKey;
    try {
      GrpcBackend selected = selectBackend(key);
      // A call waits for a slow backend only if that backend owns the call's explicit key.
      if (selected.isSlow() && !(key.equals(explicitKey) && selected.equals(locateOwner(key)))) {
        selected = selectResponsiveBackend(key);
      }
      return selected.pick();
    } catch (NoMemberException e) {
      // Every backend is slow, or the last one has just failed.
      return PickResult.withNoResult();
    }
  }

  private GrpcBackend selectBackend(String key) {
    if (localRing == null) {
      return router.peek(key);
    }
    // The search is linear in the backend count, so it is skipped if no limit can apply.
    GrpcBackend owner = localRing.locate(key);
    return router.openLeases(owner.getName()) < Math.max(1, config.loadFloor)
        ? owner
        : router.tryPeek(key, this::isPreferred).orElseGet(() -> router.peek(key));
  }

  private GrpcBackend selectResponsiveBackend(String key) {
    return router
        .tryPeek(key, backend -> isPreferred(backend) && !backend.isSlow())
        .orElseGet(() -> router.peek(key, backend -> !backend.isSlow()));
  }

  /** Returns the backend of {@code key} when there is no load. */
  private GrpcBackend locateOwner(String key) {
    return (localRing == null ? router.ring() : localRing).locate(key);
  }

  private boolean isPreferred(GrpcBackend backend) {
    return localRing == null || backend.isInZone(config.localZone);
  }

  /**
   * Returns a random key that is stable across the re-picks of a buffered call. With a new key for
   * each pick, most buffered calls would go to whichever backend connects first.
   */
  private static String deriveRandomKey(PickSubchannelArgs args) {
    return Integer.toString(System.identityHashCode(args.getHeaders()));
  }
}
