package dev.hashring.grpc;

import static io.grpc.ConnectivityState.CONNECTING;
import static io.grpc.ConnectivityState.IDLE;
import static io.grpc.ConnectivityState.READY;
import static io.grpc.ConnectivityState.TRANSIENT_FAILURE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.grpc.Attributes;
import io.grpc.CallOptions;
import io.grpc.ClientStreamTracer;
import io.grpc.ConnectivityState;
import io.grpc.ConnectivityStateInfo;
import io.grpc.EquivalentAddressGroup;
import io.grpc.LoadBalancer;
import io.grpc.LoadBalancer.PickResult;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.SynchronizationContext;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;

/** Drives the policy on one thread, with fake subchannels and a fake clock. Opens no socket. */
final class FakeChannel extends LoadBalancer.Helper {
  /** The result of {@link #pickHost} for a call that must wait. */
  static final String BUFFERED = "(buffered)";

  final FakeClock clock = new FakeClock();
  final List<FakeSubchannel> subchannels = new ArrayList<>();

  /** The hosts whose connection attempts never finish. Other attempts succeed immediately. */
  final Set<String> unresponsiveHosts = new HashSet<>();

  int refreshCount;
  ConnectivityState state = IDLE;

  private final SynchronizationContext syncContext =
      new SynchronizationContext(
          (thread, failure) -> {
            throw new AssertionError(failure);
          });
  private final List<ClientStreamTracer> openStreams = new ArrayList<>();
  private final LoadBalancer balancer = new RingPolicyLoadBalancer(this, clock::getNanos);
  private final RingPolicyConfig config;
  private LoadBalancer.SubchannelPicker picker;

  FakeChannel(Map<String, ?> configFields) {
    config = new RingPolicyConfig(configFields);
  }

  /** Returns the group of {@code host}, whose zone is its first character. */
  static EquivalentAddressGroup createGroup(String name, String host) {
    return new EquivalentAddressGroup(
        InetSocketAddress.createUnresolved(host, 1),
        Attributes.newBuilder()
            .set(RingPolicy.NAME, name)
            .set(RingPolicy.ZONE, host.substring(0, 1))
            .build());
  }

  void resolveHosts(String... hosts) {
    resolveGroups(Stream.of(hosts).map(host -> createGroup(host, host)).toList());
  }

  void resolveGroups(List<EquivalentAddressGroup> groups) {
    var resolved =
        LoadBalancer.ResolvedAddresses.newBuilder()
            .setAddresses(groups)
            .setLoadBalancingPolicyConfig(config)
            .build();
    syncContext.execute(() -> assertEquals(Status.OK, balancer.acceptResolvedAddresses(resolved)));
  }

  void shutdown() {
    syncContext.execute(balancer::shutdown);
  }

  String pickHost(String key) {
    return getHost(pickUntilStable(key));
  }

  /** Starts a stream that stays open, and returns its host. */
  String startStream(String key) {
    PickResult result = pickUntilStable(key);
    openStreams.add(
        result
            .getStreamTracerFactory()
            .newClientStreamTracer(
                ClientStreamTracer.StreamInfo.newBuilder().build(), new Metadata()));
    return getHost(result);
  }

  void closeStreams() {
    openStreams.forEach(stream -> stream.streamClosed(Status.OK));
  }

  /** Returns the only subchannel of {@code host} that has not been shut down. */
  FakeSubchannel getSubchannel(String host) {
    List<FakeSubchannel> matches =
        subchannels.stream()
            .filter(subchannel -> !subchannel.isShutdown && subchannel.getHost().equals(host))
            .toList();
    assertEquals(1, matches.size(), host);
    return matches.get(0);
  }

  private static String getHost(PickResult result) {
    assertEquals(Status.OK, result.getStatus());
    if (!(result.getSubchannel() instanceof FakeSubchannel subchannel)) {
      return BUFFERED;
    }
    assertEquals(subchannel.isShutdown ? null : READY, subchannel.state);
    return subchannel.getHost();
  }

  /** As gRPC does, picks again whenever the policy publishes a new picker. */
  private PickResult pickUntilStable(String key) {
    Metadata headers = new Metadata();
    var args =
        new LoadBalancer.PickSubchannelArgs() {
          @Override
          public CallOptions getCallOptions() {
            return CallOptions.DEFAULT.withOption(RingPolicy.KEY, key);
          }

          @Override
          public Metadata getHeaders() {
            return headers;
          }

          @Override
          public MethodDescriptor<?, ?> getMethodDescriptor() {
            return EchoServer.GET_NAME;
          }
        };
    while (true) {
      LoadBalancer.SubchannelPicker usedPicker = picker;
      PickResult result = usedPicker.pickSubchannel(args);
      if (result.hasResult() || usedPicker.equals(picker)) {
        return result;
      }
    }
  }

  @Override
  public LoadBalancer.Subchannel createSubchannel(LoadBalancer.CreateSubchannelArgs args) {
    FakeSubchannel subchannel = new FakeSubchannel(args.getAddresses());
    subchannels.add(subchannel);
    return subchannel;
  }

  @Override
  public void updateBalancingState(
      ConnectivityState newState, LoadBalancer.SubchannelPicker newPicker) {
    state = newState;
    picker = newPicker;
  }

  @Override
  public void refreshNameResolution() {
    syncContext.throwIfNotInThisSynchronizationContext();
    refreshCount++;
  }

  @Override
  public SynchronizationContext getSynchronizationContext() {
    return syncContext;
  }

  @Override
  public ScheduledExecutorService getScheduledExecutorService() {
    return clock;
  }

  @Override
  public String getAuthority() {
    return "cluster";
  }

  @Override
  public ManagedChannel createOobChannel(EquivalentAddressGroup group, String authority) {
    throw new UnsupportedOperationException("the policy opens no out-of-band channel");
  }

  /** Connects only to its first address, as a real subchannel does until that attempt ends. */
  final class FakeSubchannel extends LoadBalancer.Subchannel {
    ConnectivityState state = IDLE;
    boolean isShutdown;
    private List<EquivalentAddressGroup> groups;
    private LoadBalancer.SubchannelStateListener listener;

    FakeSubchannel(List<EquivalentAddressGroup> groups) {
      this.groups = groups;
    }

    String getHost() {
      return ((InetSocketAddress) groups.get(0).getAddresses().get(0)).getHostString();
    }

    void setState(ConnectivityState newState) {
      state = newState;
      ConnectivityStateInfo stateInfo =
          newState == TRANSIENT_FAILURE
              ? ConnectivityStateInfo.forTransientFailure(Status.UNAVAILABLE)
              : ConnectivityStateInfo.forNonError(newState);
      syncContext.execute(() -> listener.onSubchannelState(stateInfo));
    }

    @Override
    public void start(LoadBalancer.SubchannelStateListener newListener) {
      listener = newListener;
    }

    @Override
    public void requestConnection() {
      if (state == IDLE) {
        setState(CONNECTING);
        if (!unresponsiveHosts.contains(getHost())) {
          setState(READY);
        }
      }
    }

    @Override
    public void updateAddresses(List<EquivalentAddressGroup> newGroups) {
      groups = newGroups;
    }

    @Override
    public Attributes getAttributes() {
      return Attributes.EMPTY;
    }

    @Override
    public void shutdown() {
      isShutdown = true;
    }
  }
}
