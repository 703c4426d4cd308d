package dev.hashring.spring.loadbalancer;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.hashring.servers.LocalServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.cloud.client.DefaultServiceInstance;
import org.springframework.cloud.client.ServiceInstance;

/** An HTTP server on loopback that responds with its own address. */
final class HttpBackend implements AutoCloseable {
  static {
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  final AtomicInteger requestCount = new AtomicInteger();
  volatile int status = 200;

  /** Responses are delayed until this future completes. */
  volatile CompletableFuture<Void> responseGate = CompletableFuture.completedFuture(null);

  private final HttpServer server;

  HttpBackend() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext(
        "/",
        exchange -> {
          requestCount.incrementAndGet();
          var unused = responseGate.thenRun(() -> sendResponse(exchange));
        });
    server.start();
  }

  String getAddress() {
    return LocalServer.HOST + ":" + server.getAddress().getPort();
  }

  ServiceInstance toServiceInstance(String serviceId) {
    return new DefaultServiceInstance(
        null, serviceId, LocalServer.HOST, server.getAddress().getPort(), false);
  }

  private void sendResponse(HttpExchange exchange) {
    try (exchange) {
      byte[] body = getAddress().getBytes(UTF_8);
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    } catch (IOException clientDisconnected) {
      // Tests cancel requests.
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
