package com.example.shop;

import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.context.annotation.Bean;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** An application that uses Ring only through configuration. See {@code application.yml}. */
@SpringBootApplication
@EnableCaching
public class ShopApplication {
  record Order(UUID id, String user) {}

  @RestController
  static class OrderController {
    @GetMapping("/instance")
    String getInstance(@RequestHeader("Host") String host) {
      return host;
    }

    @Cacheable("orders")
    public Order findOrder(String user) {
      return new Order(UUID.randomUUID(), user);
    }
  }

  @Bean
  @LoadBalanced
  RestClient.Builder restClientBuilder() {
    return RestClient.builder().baseUrl("http://orders");
  }

  public static void main(String[] args) throws InterruptedException {
    try (var application = SpringApplication.run(ShopApplication.class, args)) {
      RestClient client = application.getBean(RestClient.Builder.class).build();
      OrderController orders = application.getBean(OrderController.class);
      Set<String> reachedInstances = new HashSet<>();
      for (int i = 0; i < 30; i++) {
        String user = "user-" + i;
        String instance = fetchInstance(user, client);
        reachedInstances.add(instance);
        Assert.state(instance.equals(fetchInstance(user, client)), user + " reached two instances");

        waitUntil("an order is cached", () -> isCached(user, orders));
      }
      waitUntil(
          "the node is up",
          () -> fetchActuator("health/ringCache", client).contains("\"a\":\"UP\""));
      for (String meter :
          List.of("cache.gets?tag=result:hit", "ring.cache.node.gets?tag=result:hit&tag=node:a")) {
        String hits = fetchActuator("metrics/" + meter, client);
        Assert.state(!hits.contains("\"value\":0.0"), "no hit was counted: " + hits);
      }
      System.out.println(
          "Spring Boot "
              + SpringBootVersion.getVersion()
              + ": cached, and routed to "
              + reachedInstances.size()
              + " instances");
    }
  }

  private static boolean isCached(String user, OrderController orders) {
    Order order = orders.findOrder(user);
    Order cached = orders.findOrder(user);
    Assert.state(cached != order, "an order was cached in this process");
    return cached.equals(order);
  }

  /** Retries, because calls miss while the server is slower than the cache's timeout. */
  private static void waitUntil(String description, BooleanSupplier condition)
      throws InterruptedException {
    Instant deadline = Instant.now().plusSeconds(60);
    while (!condition.getAsBoolean()) {
      Assert.state(Instant.now().isBefore(deadline), "timed out waiting until " + description);
      Thread.sleep(100);
    }
  }

  /** Also returns the body of the 503 response that a health of DOWN has. */
  private static String fetchActuator(String path, RestClient client) {
    return client
        .get()
        .uri("/actuator/" + path)
        .retrieve()
        .onStatus(status -> status.value() == 503, (request, response) -> {})
        .body(String.class);
  }

  private static String fetchInstance(String user, RestClient client) {
    return client.get().uri("/instance").header("X-User", user).retrieve().body(String.class);
  }
}
