package dev.hashring.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.Attributes;
import io.grpc.EquivalentAddressGroup;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicInteger;

/** A real server on loopback that responds with its name, except to {@link #BLOCKING_REQUEST}. */
final class EchoServer implements AutoCloseable {
  static final String BLOCKING_REQUEST = "block";

  private static final MethodDescriptor.Marshaller<String> STRING_MARSHALLER =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(String value) {
          return new ByteArrayInputStream(value.getBytes(UTF_8));
        }

        @Override
        public String parse(InputStream stream) {
          try {
            return new String(stream.readAllBytes(), UTF_8);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        }
      };

  static final MethodDescriptor<String, String> GET_NAME =
      MethodDescriptor.newBuilder(STRING_MARSHALLER, STRING_MARSHALLER)
          .setType(MethodDescriptor.MethodType.UNARY)
          .setFullMethodName("Echo/GetName")
          .build();

  final String name;
  final AtomicInteger blockedCallCount = new AtomicInteger();
  private int port;
  private Server server;

  EchoServer(String name) {
    this.name = name;
    start();
  }

  static EquivalentAddressGroup createAddressGroup(String name, int port, double weight) {
    return new EquivalentAddressGroup(
        new InetSocketAddress(InetAddress.getLoopbackAddress(), port),
        Attributes.newBuilder().set(RingPolicy.NAME, name).set(RingPolicy.WEIGHT, weight).build());
  }

  EquivalentAddressGroup toAddressGroup() {
    return createAddressGroup(name, port, 1);
  }

  int getPort() {
    return port;
  }

  /** Starts the server, or restarts it on the same port. */
  void start() {
    try {
      server =
          NettyServerBuilder.forAddress(
                  new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
              .directExecutor()
              .addService(
                  ServerServiceDefinition.builder("Echo")
                      .addMethod(GET_NAME, ServerCalls.asyncUnaryCall(this::handleRequest))
                      .build())
              .build()
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    port = server.getPort();
  }

  @Override
  public void close() {
    try {
      server.shutdownNow().awaitTermination();
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  private void handleRequest(String request, StreamObserver<String> responseObserver) {
    if (request.equals(BLOCKING_REQUEST)) {
      blockedCallCount.incrementAndGet();
    } else {
      responseObserver.onNext(name);
      responseObserver.onCompleted();
    }
  }
}
