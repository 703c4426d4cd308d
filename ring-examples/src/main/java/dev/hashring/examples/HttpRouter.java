package dev.hashring.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.hashring.core.BoundedLoad;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.NoMemberException;
import dev.hashring.core.RingBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * An HTTP router that sends each user to one backend until that backend reaches its load bound, and
 * swaps its ring while serving.
 */
public final class HttpRouter implements HttpHandler {
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

  private final BoundedLoad<URI> backends;

  HttpRouter(BoundedLoad<URI> backends) {
    this.backends = backends;
  }

  /** Routes {@code GET /<user>}. */
  @Override
  public void handle(HttpExchange exchange) throws IOException {
    String user = exchange.getRequestURI().getPath();
    HttpResponse<String> response;
    try (BoundedLoad.Lease<URI> lease = backends.acquire(user)) {
      response = sendGet(lease.value()).join();
    } catch (CompletionException | NoMemberException e) {
      sendResponse(exchange, 502, "no backend responded");
      return;
    }
    sendResponse(exchange, response.statusCode(), response.body());
  }

  public static void main(String[] args) throws IOException {
    ExecutorService executor = Executors.newCachedThreadPool();
    List<HttpServer> servers = new ArrayList<>();
    try {
      RingBuilder<URI> builder = ConsistentHash.builder();
      for (String name : List.of("a", "b", "c", "d")) {
        builder.add(
            name,
            startServer(
                servers,
                executor,
                exchange -> {
                  LockSupport.parkNanos(Duration.ofMillis(30).toNanos());
                  sendResponse(exchange, 200, name);
                }));
      }
      ConsistentHash<URI> fullRing = builder.build();
      BoundedLoad<URI> backends = BoundedLoad.over(fullRing.without("d"));
      URI userUri = startServer(servers, executor, new HttpRouter(backends)).resolve("/ada");

      System.out.println(
          "one at a time: " + countByBackend(Stream.generate(() -> sendGet(userUri)).limit(5)));
      List<CompletableFuture<HttpResponse<String>>> burst =
          Stream.generate(() -> sendGet(userUri)).limit(40).toList();
      backends.switchTo(fullRing);
      System.out.println("40 at once, while d joins: " + countByBackend(burst.stream()));
    } finally {
      servers.forEach(server -> server.stop(0));
      executor.shutdown();
    }
  }

  private static URI startServer(
      List<HttpServer> servers, ExecutorService executor, HttpHandler handler) throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 100);
    servers.add(server);
    server.createContext("/", handler);
    server.setExecutor(executor);
    server.start();
    return URI.create("http://localhost:" + server.getAddress().getPort());
  }

  private static CompletableFuture<HttpResponse<String>> sendGet(URI address) {
    return CLIENT.sendAsync(
        HttpRequest.newBuilder(address).timeout(Duration.ofSeconds(10)).build(),
        HttpResponse.BodyHandlers.ofString());
  }

  private static Map<String, Long> countByBackend(
      Stream<CompletableFuture<HttpResponse<String>>> responses) {
    return responses.collect(
        Collectors.groupingBy(
            response -> response.join().body(), TreeMap::new, Collectors.counting()));
  }

  private static void sendResponse(HttpExchange exchange, int status, String content)
      throws IOException {
    try (exchange) {
      byte[] body = content.getBytes(UTF_8);
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    }
  }
}
