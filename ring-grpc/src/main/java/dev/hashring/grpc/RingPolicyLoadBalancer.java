package dev.hashring.grpc;

import static io.grpc.ConnectivityState.TRANSIENT_FAILURE;
import static java.util.Objects.requireNonNull;

import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.core.BoundedLoad;
import dev.hashring.core.ConsistentHash;
import io.grpc.EquivalentAddressGroup;
import io.grpc.LoadBalancer;
import io.grpc.Status;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Updates one channel's ring from its name resolver and the states of its subchannels. */
final class RingPolicyLoadBalancer extends LoadBalancer {
  private static final System.Logger LOG = System.getLogger(RingPolicy.class.getPackageName());

  /**
   * gRPC's DNS resolver queries only on request, so a healthy channel would never find an added
   * backend. It ignores requests for 30 seconds after a query, so this interval is shorter.
   */
  private static final Duration REFRESH_INTERVAL = Duration.ofSeconds(10);

  private final Helper helper;
  private final LongSupplier nanoClock;
  private final ChannelTimer refreshTimer;
  private final ChannelTimer rampTimer;

  /** The entries of the resolver's last list, so that an update converts only new entries. */
  private Map<EquivalentAddressGroup, ResolvedEndpoint> endpointCache = Map.of();

  private Map<String, GrpcBackend> backendsByName = Map.of();

  /** Initially true: the connection request that creates the balancer is not forwarded to it. */
  private boolean connectionRequested = true;

  /** The resolver's latest error, or null if a valid list has followed it. */
  private @Nullable Status resolverError;

  /** Null until the resolver has returned a valid list. */
  private volatile @Nullable RoutingState routing;

  RingPolicyLoadBalancer(Helper helper, LongSupplier nanoClock) {
    this.helper = helper;
    this.nanoClock = nanoClock;
    refreshTimer = new ChannelTimer(helper);
    rampTimer = new ChannelTimer(helper);
  }

  @Override
  public Status acceptResolvedAddresses(ResolvedAddresses resolved) {
    if (resolved.getAddresses().isEmpty()) {
      return rejectAddresses("the list is empty");
    }
    RingPolicyConfig config =
        resolved.getLoadBalancingPolicyConfig() instanceof RingPolicyConfig parsedConfig
            ? parsedConfig
            : new RingPolicyConfig(Map.of());
    RoutingState newRouting = routing;
    if (newRouting == null || !newRouting.config.equals(config)) {
      newRouting = new RoutingState(config);
    }
    ConsistentHash<GrpcBackend> ring;
    try {
      ring = buildRing(newRouting.getRing(), toEndpointsByName(resolved.getAddresses()));
    } catch (SettingException e) {
      return rejectAddresses(String.valueOf(e.getMessage()));
    }

    Map<String, GrpcBackend> oldBackends = backendsByName;
    backendsByName = new HashMap<>(2 * ring.members().size());
    ring.values().forEach(backend -> backendsByName.put(backend.getName(), backend));
    switchRing(newRouting, ring);
    if (routing == null) {
      refreshTimer.schedule(REFRESH_INTERVAL, this::refreshAddresses);
    }
    routing = newRouting;
    resolverError = null;
    updateBalancingState(newRouting);
    oldBackends.forEach(
        (name, backend) -> {
          if (!backend.equals(backendsByName.get(name))) {
            backend.shutdown();
          }
        });
    return Status.OK;
  }

  /** Keeps the last valid list, whose backends are probably still reachable. */
  @Override
  public void handleNameResolutionError(Status error) {
    resolverError = error;
    RoutingState current = routing;
    if (current == null) {
      failCalls(error);
    } else {
      updateBalancingState(current);
    }
  }

  @Override
  public void requestConnection() {
    connectionRequested = true;
    RoutingState current = routing;
    if (current != null) {
      updateBalancingState(current);
    }
  }

  @Override
  public void shutdown() {
    refreshTimer.cancel();
    rampTimer.cancel();
    backendsByName.values().forEach(GrpcBackend::shutdown);
  }

  /** Returns the number of streams that count toward the load of the backend {@code name}. */
  int countOpenStreams(String name) {
    return requireNonNull(routing).router.openLeases(name);
  }

  private Map<String, ResolvedEndpoint> toEndpointsByName(List<EquivalentAddressGroup> groups) {
    Map<EquivalentAddressGroup, ResolvedEndpoint> byGroup = new HashMap<>(2 * groups.size());
    Map<String, ResolvedEndpoint> byName = new LinkedHashMap<>(2 * groups.size());
    for (EquivalentAddressGroup group : groups) {
      ResolvedEndpoint cached = endpointCache.get(group);
      ResolvedEndpoint endpoint = cached == null ? ResolvedEndpoint.of(group) : cached;
      byGroup.put(group, endpoint);
      byName.merge(endpoint.member().name(), endpoint, ResolvedEndpoint::merge);
    }
    endpointCache = byGroup;
    return byName;
  }

  /** Returns the ring of {@code endpoints}. If the circle rejects them, no backend is modified. */
  private ConsistentHash<GrpcBackend> buildRing(
      ConsistentHash<GrpcBackend> oldRing, Map<String, ResolvedEndpoint> endpoints) {
    List<Member> members = new ArrayList<>(endpoints.size());
    for (ResolvedEndpoint endpoint : endpoints.values()) {
      GrpcBackend existing = findReusableBackend(endpoint);
      boolean failed = existing != null && existing.hasFailed();
      members.add(failed ? endpoint.member().withDown(true) : endpoint.member());
    }
    members.sort(Member.BY_NAME); // Some circles depend on the order.
    return oldRing
        .map(GrpcBackend::getName)
        .withMembers(members, Member::name)
        .map(name -> updateOrCreateBackend(requireNonNull(endpoints.get(name))));
  }

  private @Nullable GrpcBackend findReusableBackend(ResolvedEndpoint endpoint) {
    GrpcBackend existing = backendsByName.get(endpoint.member().name());
    return existing != null && existing.isSameServer(endpoint) ? existing : null;
  }

  private GrpcBackend updateOrCreateBackend(ResolvedEndpoint endpoint) {
    GrpcBackend existing = findReusableBackend(endpoint);
    if (existing != null) {
      existing.updateEndpoint(endpoint);
      return existing;
    }
    String name = endpoint.member().name();
    return new GrpcBackend(
        helper,
        endpoint,
        new LeaseTracerFactory(() -> acquireLease(name)),
        healthChanged -> onBackendStateChange(name, healthChanged));
  }

  private Optional<BoundedLoad.Lease<GrpcBackend>> acquireLease(String name) {
    RoutingState current = requireNonNull(routing);
    return current.config.boundedLoad ? current.router.acquireOn(name) : Optional.empty();
  }

  private void onBackendStateChange(String name, boolean healthChanged) {
    RoutingState current = requireNonNull(routing);
    if (healthChanged) {
      GrpcBackend backend = requireNonNull(backendsByName.get(name));
      switchRing(current, current.getRing().with(backend.getMember(), backend));
    }
    updateBalancingState(current);
  }

  private void switchRing(RoutingState state, ConsistentHash<GrpcBackend> ring) {
    state
        .switchTo(ring, nanoClock.getAsLong())
        .ifPresentOrElse(delay -> rampTimer.schedule(delay, this::onRampStep), rampTimer::cancel);
  }

  private void onRampStep() {
    RoutingState current = requireNonNull(routing);
    switchRing(current, current.getRing());
    updateBalancingState(current);
  }

  private void refreshAddresses() {
    refreshTimer.schedule(REFRESH_INTERVAL, this::refreshAddresses);
    helper.refreshNameResolution();
  }

  private void updateBalancingState(RoutingState current) {
    var aggregator = new ConnectivityAggregator(current.getRing());
    aggregator
        .selectBackendToConnect(connectionRequested, current.config.localZone)
        .ifPresent(GrpcBackend::requestConnection);
    connectionRequested = false;
    aggregator
        .findFailure()
        .map(this::appendResolverError)
        .ifPresentOrElse(
            this::failCalls,
            () ->
                helper.updateBalancingState(
                    aggregator.computeState(), current.createPicker(backendsByName)));
  }

  private Status appendResolverError(Status failure) {
    return resolverError == null
        ? failure
        : failure.augmentDescription(
            "the address list may be stale: " + resolverError.getDescription());
  }

  private Status rejectAddresses(String reason) {
    String message = "the ring policy rejected the resolver's address list: " + reason;
    LOG.log(Level.WARNING, helper.getAuthority() + ": " + message);
    Status error = Status.UNAVAILABLE.withDescription(message);
    handleNameResolutionError(error);
    return error;
  }

  private void failCalls(Status error) {
    helper.updateBalancingState(
        TRANSIENT_FAILURE, new FixedResultPicker(PickResult.withError(error)));
  }
}
