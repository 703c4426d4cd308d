package dev.hashring.bench;

import static java.util.Objects.requireNonNull;

import io.grpc.Attributes;
import io.grpc.CallOptions;
import io.grpc.ClientStreamTracer;
import io.grpc.ConnectivityState;
import io.grpc.ConnectivityStateInfo;
import io.grpc.EquivalentAddressGroup;
import io.grpc.LoadBalancer;
import io.grpc.LoadBalancer.CreateSubchannelArgs;
import io.grpc.LoadBalancer.PickResult;
import io.grpc.LoadBalancer.PickSubchannelArgs;
import io.grpc.LoadBalancer.ResolvedAddresses;
import io.grpc.LoadBalancer.SubchannelPicker;
import io.grpc.LoadBalancer.SubchannelStateListener;
import io.grpc.LoadBalancerProvider;
import io.grpc.LoadBalancerRegistry;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.SynchronizationContext;
import java.net.SocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;

/**
 * A fake channel that drives a gRPC load-balancing policy, so that the policy can be timed in
 * isolation. It opens no socket: a subchannel is ready as soon as it is asked to connect. Not
 * thread-safe.
 */
final class GrpcPolicyHarness extends LoadBalancer.Helper {
  static final String RING_POLICY = "ring";
  static final String RING_HASH_POLICY = "ring_hash_experimental";

  private static final Metadata.Key<String> KEY_HEADER =
      Metadata.Key.of("x-key", Metadata.ASCII_STRING_MARSHALLER);
  private static final ClientStreamTracer.StreamInfo STREAM_INFO =
      ClientStreamTracer.StreamInfo.newBuilder().build();
  private static final ClientStreamTracer NO_OP_TRACER = new ClientStreamTracer() {};

  private final SynchronizationContext syncContext =
      new SynchronizationContext(
          (thread, failure) -> {
            throw new IllegalStateException("the policy failed", failure);
          });
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(
          1,
          task -> {
            Thread thread = new Thread(task);
            thread.setDaemon(true);
            return thread;
          });
  private final Map<SocketAddress, InstantSubchannel> subchannels = new HashMap<>();
  private final LoadBalancer policy;
  private final Object config;
  private SubchannelPicker picker = new LoadBalancer.FixedResultPicker(PickResult.withNoResult());

  GrpcPolicyHarness(String policyName, List<EquivalentAddressGroup> backends) {
    this(policyName, Map.of(), backends);
  }

  GrpcPolicyHarness(
      String policyName, Map<String, ?> settings, List<EquivalentAddressGroup> backends) {
    // Without this, ring_hash takes its key only from xDS.
    System.setProperty("GRPC_EXPERIMENTAL_RING_HASH_SET_REQUEST_HASH_KEY", "true");
    timer.setRemoveOnCancelPolicy(true);
    LoadBalancerProvider provider =
        requireNonNull(LoadBalancerRegistry.getDefaultRegistry().getProvider(policyName));
    Map<String, Object> fields = new HashMap<>(settings);
    fields.put(policyName.equals(RING_POLICY) ? "header" : "requestHashHeader", KEY_HEADER.name());
    config = requireNonNull(provider.parseLoadBalancingPolicyConfig(fields).getConfig());
    policy = provider.newLoadBalancer(this);
    updateBackends(backends);
  }

  /** Returns the arguments of a call that has {@code key} in its header. */
  static PickSubchannelArgs createPickArgs(String key) {
    Metadata headers = new Metadata();
    headers.put(KEY_HEADER, key);
    return new PickSubchannelArgs() {
      @Override
      public CallOptions getCallOptions() {
        return CallOptions.DEFAULT;
      }

      @Override
      public Metadata getHeaders() {
        return headers;
      }

      @Override
      public MethodDescriptor<?, ?> getMethodDescriptor() {
        throw new UnsupportedOperationException(
            "no benchmarked policy reads the method descriptor");
      }
    };
  }

  /** Notifies the policy that a stream has started on the picked backend. */
  static ClientStreamTracer startStream(PickResult pick, PickSubchannelArgs pickArgs) {
    ClientStreamTracer.Factory tracerFactory = pick.getStreamTracerFactory();
    return tracerFactory == null
        ? NO_OP_TRACER
        : tracerFactory.newClientStreamTracer(STREAM_INFO, pickArgs.getHeaders());
  }

  static SocketAddress getPickedAddress(PickResult pick) {
    return ((InstantSubchannel) requireNonNull(pick.getSubchannel())).getAddress();
  }

  void updateBackends(List<EquivalentAddressGroup> backends) {
    syncContext.execute(
        () ->
            policy.acceptResolvedAddresses(
                ResolvedAddresses.newBuilder()
                    .setAddresses(backends)
                    .setLoadBalancingPolicyConfig(config)
                    .build()));
  }

  /** Repeats the pick until a subchannel is ready. */
  PickResult pick(PickSubchannelArgs pickArgs) {
    PickResult result = picker.pickSubchannel(pickArgs);
    while (!result.hasResult()) {
      result = picker.pickSubchannel(pickArgs);
    }
    return result;
  }

  /** Disconnects {@code backend}, and fails every later connection attempt. */
  void failBackend(SocketAddress backend) {
    InstantSubchannel subchannel = requireNonNull(subchannels.get(backend));
    subchannel.connectResult = ConnectivityStateInfo.forTransientFailure(Status.UNAVAILABLE);
    subchannel.notifyListener(ConnectivityStateInfo.forNonError(ConnectivityState.IDLE));
  }

  @Override
  public LoadBalancer.Subchannel createSubchannel(CreateSubchannelArgs args) {
    InstantSubchannel subchannel = new InstantSubchannel(args);
    subchannels.put(subchannel.getAddress(), subchannel);
    return subchannel;
  }

  @Override
  public void updateBalancingState(ConnectivityState state, SubchannelPicker newPicker) {
    picker = newPicker;
  }

  @Override
  public void refreshNameResolution() {}

  @Override
  public SynchronizationContext getSynchronizationContext() {
    return syncContext;
  }

  @Override
  public ScheduledExecutorService getScheduledExecutorService() {
    return timer;
  }

  @Override
  public String getAuthority() {
    return "cluster";
  }

  @Override
  public ManagedChannel createOobChannel(EquivalentAddressGroup group, String authority) {
    throw new UnsupportedOperationException("no benchmarked policy opens an out-of-band channel");
  }

  private final class InstantSubchannel extends LoadBalancer.Subchannel {
    private final CreateSubchannelArgs args;
    private SubchannelStateListener listener = state -> {};
    private ConnectivityStateInfo connectResult =
        ConnectivityStateInfo.forNonError(ConnectivityState.READY);

    InstantSubchannel(CreateSubchannelArgs args) {
      this.args = args;
    }

    SocketAddress getAddress() {
      return args.getAddresses().get(0).getAddresses().get(0);
    }

    void notifyListener(ConnectivityStateInfo state) {
      syncContext.execute(() -> listener.onSubchannelState(state));
    }

    @Override
    public void start(SubchannelStateListener newListener) {
      listener = newListener;
    }

    @Override
    public void requestConnection() {
      notifyListener(ConnectivityStateInfo.forNonError(ConnectivityState.CONNECTING));
      notifyListener(connectResult);
    }

    @Override
    public List<EquivalentAddressGroup> getAllAddresses() {
      return args.getAddresses();
    }

    @Override
    public Attributes getAttributes() {
      return args.getAttributes();
    }

    /** Does nothing: a benchmark backend has one address, which never changes. */
    @Override
    public void updateAddresses(List<EquivalentAddressGroup> addresses) {}

    @Override
    public void shutdown() {}
  }
}
