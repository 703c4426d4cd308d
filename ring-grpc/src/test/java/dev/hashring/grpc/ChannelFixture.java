package dev.hashring.grpc;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.CallOptions;
import io.grpc.EquivalentAddressGroup;
import io.grpc.LoadBalancer;
import io.grpc.LoadBalancerProvider;
import io.grpc.LoadBalancerRegistry;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.NameResolver;
import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
import io.grpc.Status;
import io.grpc.StatusOr;
import io.grpc.stub.ClientCalls;
import io.grpc.util.ForwardingLoadBalancerHelper;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;

/** A real channel with the ring policy and a fake name resolver. */
final class ChannelFixture implements AutoCloseable {
  final ManagedChannel channel;
  final AtomicInteger refreshCount = new AtomicInteger();
  private final CompletableFuture<NameResolver.Args> resolverArgs = new CompletableFuture<>();
  private final CompletableFuture<NameResolver.Listener2> resolverListener =
      new CompletableFuture<>();
  private final NameResolverProvider resolverProvider = new FakeResolverProvider();
  private final LoadBalancerProvider spyProvider = new SpyBalancerProvider();
  private final ScheduledThreadPoolExecutor scheduler =
      new ScheduledThreadPoolExecutor(1, new ThreadPoolExecutor.DiscardPolicy());
  private volatile List<EquivalentAddressGroup> groups;
  private volatile RingPolicyLoadBalancer balancer;

  /** Wraps the registered policy in a provider that captures the balancer. */
  ChannelFixture(Map<String, ?> config, List<EquivalentAddressGroup> groups) {
    this.groups = groups;
    NameResolverRegistry.getDefaultRegistry().register(resolverProvider);
    LoadBalancerRegistry.getDefaultRegistry().register(spyProvider);
    channel =
        ManagedChannelBuilder.forTarget("test:///cluster")
            .usePlaintext()
            .defaultServiceConfig(Map.of("loadBalancingConfig", List.of(Map.of("spy", config))))
            .build();
  }

  static CallOptions createCallOptions(String key) {
    return CallOptions.DEFAULT.withDeadlineAfter(20, SECONDS).withOption(RingPolicy.KEY, key);
  }

  String callWithKey(String key) {
    return ClientCalls.blockingUnaryCall(channel, EchoServer.GET_NAME, createCallOptions(key), "");
  }

  Future<String> startCall(CallOptions options, String request) {
    return ClientCalls.futureUnaryCall(channel.newCall(EchoServer.GET_NAME, options), request);
  }

  int countOpenStreams(String name) {
    return balancer.countOpenStreams(name);
  }

  /**
   * Publishes {@code newGroups} and returns the status with which the policy accepts or rejects
   * them.
   */
  Status updateAddresses(List<EquivalentAddressGroup> newGroups) {
    groups = newGroups;
    return publishResolution(StatusOr.fromValue(newGroups)).join();
  }

  /** Runs the policy's pending timers immediately. */
  void runPendingTimers() {
    // A timer only enqueues its task in the synchronization context, which the last line drains.
    Executor syncContext = resolverArgs.join().getSynchronizationContext();
    CompletableFuture.runAsync(() -> scheduler.getQueue().forEach(Runnable::run), syncContext)
        .join();
    CompletableFuture.runAsync(() -> {}, syncContext).join();
  }

  void failResolution() {
    publishResolution(StatusOr.fromStatus(Status.UNAVAILABLE.withDescription("no DNS"))).join();
  }

  @Override
  public void close() {
    channel.shutdownNow();
    scheduler.shutdownNow();
    NameResolverRegistry.getDefaultRegistry().deregister(resolverProvider);
    LoadBalancerRegistry.getDefaultRegistry().deregister(spyProvider);
  }

  private CompletableFuture<Status> publishResolution(
      StatusOr<List<EquivalentAddressGroup>> result) {
    return CompletableFuture.supplyAsync(
        () ->
            resolverListener
                .join()
                .onResult2(
                    NameResolver.ResolutionResult.newBuilder().setAddressesOrError(result).build()),
        resolverArgs.join().getSynchronizationContext());
  }

  private final class FakeResolverProvider extends NameResolverProvider {
    @Override
    public NameResolver newNameResolver(URI target, NameResolver.Args args) {
      resolverArgs.complete(args);
      return new NameResolver() {
        @Override
        public String getServiceAuthority() {
          return "cluster";
        }

        @Override
        public void start(Listener2 listener) {
          resolverListener.complete(listener);
          var unused = publishResolution(StatusOr.fromValue(groups));
        }

        @Override
        public void refresh() {
          refreshCount.incrementAndGet();
        }

        @Override
        public void shutdown() {}
      };
    }

    @Override
    public String getDefaultScheme() {
      return "test";
    }

    @Override
    protected boolean isAvailable() {
      return true;
    }

    @Override
    protected int priority() {
      return 0;
    }
  }

  private final class SpyBalancerProvider extends LoadBalancerProvider {
    private final LoadBalancerProvider ringProvider =
        LoadBalancerRegistry.getDefaultRegistry().getProvider("ring");

    @Override
    public LoadBalancer newLoadBalancer(LoadBalancer.Helper helper) {
      balancer =
          (RingPolicyLoadBalancer)
              ringProvider.newLoadBalancer(
                  new ForwardingLoadBalancerHelper() {
                    @Override
                    protected LoadBalancer.Helper delegate() {
                      return helper;
                    }

                    @Override
                    public ScheduledExecutorService getScheduledExecutorService() {
                      return scheduler;
                    }
                  });
      return balancer;
    }

    @Override
    public NameResolver.ConfigOrError parseLoadBalancingPolicyConfig(Map<String, ?> fields) {
      return ringProvider.parseLoadBalancingPolicyConfig(fields);
    }

    @Override
    public boolean isAvailable() {
      return ringProvider.isAvailable();
    }

    @Override
    public int getPriority() {
      return ringProvider.getPriority();
    }

    @Override
    public String getPolicyName() {
      return "spy";
    }
  }
}
