package dev.hashring.grpc;

import static io.grpc.ConnectivityState.CONNECTING;
import static io.grpc.ConnectivityState.IDLE;
import static io.grpc.ConnectivityState.READY;
import static io.grpc.ConnectivityState.TRANSIENT_FAILURE;

import dev.hashring.core.ConsistentHash;
import io.grpc.ConnectivityState;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Aggregates the states of a ring's backends by the rules of gRPC proposal A42. */
final class ConnectivityAggregator {
  private final List<GrpcBackend> idleBackends = new ArrayList<>();
  private final List<GrpcBackend> failedBackends = new ArrayList<>();
  private int readyCount;
  private int connectingCount;
  private int slowCount;

  /** Ignores backends of weight 0, which own no keys. */
  ConnectivityAggregator(ConsistentHash<GrpcBackend> ring) {
    for (GrpcBackend backend : ring.values()) {
      if (backend.getMember().weight() > 0) {
        switch (backend.getState()) {
          case READY -> readyCount++;
          case IDLE -> idleBackends.add(backend);
          case TRANSIENT_FAILURE -> failedBackends.add(backend);
          default -> connectingCount++;
        }
        slowCount += backend.isSlow() ? 1 : 0;
      }
    }
  }

  /** Returns the channel's state. Valid only if {@link #findFailure} is empty. */
  ConnectivityState computeState() {
    if (readyCount > 0) {
      return READY;
    }
    if (failedBackends.size() >= 2) {
      return TRANSIENT_FAILURE;
    }
    return connectingCount > 0 || !failedBackends.isEmpty() ? CONNECTING : IDLE;
  }

  /** Returns the status that calls fail with, if no backend is ready, connecting or idle. */
  Optional<Status> findFailure() {
    if (readyCount > 0 || connectingCount > 0 || !idleBackends.isEmpty()) {
      return Optional.empty();
    }
    if (failedBackends.isEmpty()) {
      return Optional.of(Status.UNAVAILABLE.withDescription("every backend has a weight of 0"));
    }
    GrpcBackend first = failedBackends.get(0);
    return Optional.of(
        first
            .getLastFailure()
            .augmentDescription("every backend has failed, such as " + first.getMember()));
  }

  /**
   * Returns an idle backend to connect proactively. A failing channel may receive no calls, so it
   * connects to one backend after another until one is ready. The next attempt starts only when
   * every attempt in progress is slow. Backends in {@code localZone} are tried first.
   */
  Optional<GrpcBackend> selectBackendToConnect(
      boolean connectionRequested, @Nullable String localZone) {
    boolean needsConnection = connectionRequested || !failedBackends.isEmpty() || slowCount > 0;
    if (!needsConnection
        || readyCount > 0
        || connectingCount > slowCount
        || idleBackends.isEmpty()) {
      return Optional.empty();
    }
    List<GrpcBackend> localBackends =
        idleBackends.stream().filter(backend -> backend.isInZone(localZone)).toList();
    List<GrpcBackend> candidates = localBackends.isEmpty() ? idleBackends : localBackends;
    return Optional.of(candidates.get(ThreadLocalRandom.current().nextInt(candidates.size())));
  }
}
