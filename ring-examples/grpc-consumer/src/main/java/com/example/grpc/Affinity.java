package com.example.grpc;

import dev.hashring.grpc.RingPolicy;
import io.grpc.Attributes;
import io.grpc.EquivalentAddressGroup;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.NameResolver;
import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
import io.grpc.Server;
import io.grpc.StatusOr;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** Calls three servers with one key, stops the key's owner, and prints each call's server. */
public final class Affinity {
  private static final List<String> SERVER_NAME_BY_CALL = new CopyOnWriteArrayList<>();

  public static void main(String[] args) throws Exception {
    Map<String, Server> servers =
        Map.of("a", startServer("a"), "b", startServer("b"), "c", startServer("c"));
    NameResolverRegistry.getDefaultRegistry().register(new StaticResolverProvider(servers));

    ManagedChannel channel =
        Grpc.newChannelBuilder("static:///shop", InsecureChannelCredentials.create())
            .defaultServiceConfig(
                Map.of("loadBalancingConfig", List.of(Map.of("ring", Map.of("header", "x-key")))))
            .build();
    HealthGrpc.HealthBlockingStub stub = HealthGrpc.newBlockingStub(channel);
    HealthCheckRequest request = HealthCheckRequest.getDefaultInstance();

    Metadata headers = new Metadata();
    headers.put(Metadata.Key.of("x-key", Metadata.ASCII_STRING_MARSHALLER), "user:42");
    stub.withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers)).check(request);
    stub.withOption(RingPolicy.KEY, "user:42").check(request);
    servers.get(SERVER_NAME_BY_CALL.get(0)).shutdown().awaitTermination();
    stub.withOption(RingPolicy.KEY, "user:42").check(request);
    System.out.println(SERVER_NAME_BY_CALL);

    channel.shutdown();
    servers.values().forEach(Server::shutdown);
  }

  private static Server startServer(String name) throws IOException {
    return NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
        .addService(
            new HealthGrpc.HealthImplBase() {
              @Override
              public void check(
                  HealthCheckRequest request, StreamObserver<HealthCheckResponse> observer) {
                SERVER_NAME_BY_CALL.add(name);
                observer.onNext(HealthCheckResponse.getDefaultInstance());
                observer.onCompleted();
              }
            })
        .build()
        .start();
  }

  /** Replace with your service discovery. Named backends keep their keys if addresses change. */
  private static final class StaticResolverProvider extends NameResolverProvider {
    private final List<EquivalentAddressGroup> groups = new ArrayList<>();

    StaticResolverProvider(Map<String, Server> servers) {
      servers.forEach(
          (name, server) ->
              groups.add(
                  new EquivalentAddressGroup(
                      server.getListenSockets().get(0),
                      Attributes.newBuilder().set(RingPolicy.NAME, name).build())));
    }

    @Override
    public NameResolver newNameResolver(URI target, NameResolver.Args args) {
      return new NameResolver() {
        @Override
        public String getServiceAuthority() {
          return "shop";
        }

        @Override
        public void start(Listener2 listener) {
          listener.onResult2(
              ResolutionResult.newBuilder()
                  .setAddressesOrError(StatusOr.fromValue(groups))
                  .build());
        }

        @Override
        public void shutdown() {}
      };
    }

    @Override
    public String getDefaultScheme() {
      return "static";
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
}
