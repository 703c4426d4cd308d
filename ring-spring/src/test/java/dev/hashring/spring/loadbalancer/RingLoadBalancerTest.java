package dev.hashring.spring.loadbalancer;

import static dev.hashring.testing.Awaits.waitUntilAsserted;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.spring.cache.RingCacheManager;
import java.net.URI;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.ReactiveDiscoveryClient;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.cloud.client.loadbalancer.LoadBalancerClient;
import org.springframework.cloud.loadbalancer.cache.LoadBalancerCacheManager;
import org.springframework.cloud.loadbalancer.core.RoundRobinLoadBalancer;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import tools.jackson.databind.JsonNode;

/** Tests complete applications that call real servers through each of Spring's clients. */
class RingLoadBalancerTest {
  private static final List<HttpBackend> DISCOVERED_BACKENDS = new CopyOnWriteArrayList<>();
  private static ConfigurableApplicationContext reactiveApplication;
  private static ConfigurableApplicationContext servletApplication;

  private final List<HttpBackend> backends = Stream.generate(HttpBackend::new).limit(4).toList();

  /** A type of client that uses the load balancer. */
  enum ClientType {
    REST_CLIENT,
    WEB_CLIENT,
    GATEWAY,
    RETRYING_REST_CLIENT,
    RETRYING_WEB_CLIENT,
    RETRYING_GATEWAY,
    RETRYING_SERVLET_GATEWAY;

    ConfigurableApplicationContext getApplication() {
      return switch (this) {
        case RETRYING_REST_CLIENT, RETRYING_WEB_CLIENT, RETRYING_SERVLET_GATEWAY ->
            servletApplication;
        default -> reactiveApplication;
      };
    }

    RingLoadBalancer getBalancer() {
      return getApplication()
          .getBean(LoadBalancerClientFactory.class)
          .getInstance("orders", RingLoadBalancer.class);
    }

    Mono<String> sendRequest(String query, Consumer<HttpHeaders> headers) {
      URI serviceUri = URI.create("http://orders/" + query);
      String port = getApplication().getEnvironment().getProperty("local.server.port");
      return switch (this) {
        case REST_CLIENT, RETRYING_REST_CLIENT ->
            Mono.fromCallable(
                    () ->
                        getApplication()
                            .getBean(RestClient.class)
                            .get()
                            .uri(serviceUri)
                            .headers(headers)
                            .retrieve()
                            .body(String.class))
                .subscribeOn(Schedulers.boundedElastic());
        case WEB_CLIENT, RETRYING_WEB_CLIENT ->
            getApplication()
                .getBean(WebClient.class)
                .get()
                .uri(serviceUri)
                .headers(headers)
                .retrieve()
                .bodyToMono(String.class);
        case GATEWAY, RETRYING_GATEWAY, RETRYING_SERVLET_GATEWAY ->
            WebClient.create()
                .get()
                .uri(URI.create("http://127.0.0.1:" + port + "/" + name() + query))
                .headers(headers)
                .retrieve()
                .bodyToMono(String.class);
      };
    }

    Mono<String> sendRequest(String key) {
      return sendRequest("", headers -> headers.set("x-user", key));
    }
  }

  @EnableCaching
  @EnableAutoConfiguration
  static class Application {
    /** Not a default candidate: the servlet gateway uses the default builder to call instances. */
    @Bean(defaultCandidate = false)
    @LoadBalanced
    RestClient.Builder restClients() {
      return RestClient.builder().requestFactory(new JdkClientHttpRequestFactory());
    }

    @Bean
    @LoadBalanced
    WebClient.Builder webClients() {
      return WebClient.builder();
    }

    @Bean
    RestClient restClient(@LoadBalanced RestClient.Builder builder) {
      return builder.build();
    }

    @Bean
    WebClient webClient(@LoadBalanced WebClient.Builder builder) {
      return builder.build();
    }

    @Bean
    FakeDiscoveryClient discovery() {
      return new FakeDiscoveryClient();
    }
  }

  static final class FakeDiscoveryClient implements ReactiveDiscoveryClient {
    @Override
    public String description() {
      return "the test's backends";
    }

    @Override
    public Flux<ServiceInstance> getInstances(String service) {
      return Flux.fromIterable(DISCOVERED_BACKENDS)
          .map(backend -> backend.toServiceInstance(service));
    }

    @Override
    public Flux<String> getServices() {
      return Flux.just("orders");
    }
  }

  @BeforeAll
  static void startApplications() {
    String routes = "spring.cloud.gateway.server.webflux.routes";
    reactiveApplication =
        startApplication(
            WebApplicationType.REACTIVE,
            "spring.cloud.loadbalancer.retry.enabled=false",
            "spring.cloud.gateway.server.webmvc.enabled=false",
            "management.endpoints.web.exposure.include=health,metrics",
            "management.endpoint.health.show-details=always",
            "ring.nodes[0].name=a",
            "ring.nodes[0].address=memory:",
            routes + "[0].uri=lb://orders",
            routes + "[0].predicates[0]=Path=/GATEWAY",
            routes + "[1].uri=lb://orders",
            routes + "[1].predicates[0]=Path=/RETRYING_GATEWAY",
            routes + "[1].filters[0].name=Retry",
            routes + "[1].filters[0].args.retries=2");
    String servletRoute = "spring.cloud.gateway.server.webmvc.routes[0]";
    servletApplication =
        startApplication(
            WebApplicationType.SERVLET,
            servletRoute + ".id=orders",
            servletRoute + ".uri=lb://orders",
            servletRoute + ".predicates[0]=Path=/RETRYING_SERVLET_GATEWAY",
            servletRoute + ".filters[0].name=Retry",
            servletRoute + ".filters[0].args.retries=3",
            "spring.cloud.gateway.server.webflux.enabled=false",
            "spring.cloud.loadbalancer.retry.enabled=true",
            "spring.cloud.loadbalancer.retry.max-retries-on-next-service-instance=2",
            "spring.cloud.loadbalancer.retry.retryable-status-codes=503");
  }

  private static ConfigurableApplicationContext startApplication(
      WebApplicationType type, String... properties) {
    return new SpringApplicationBuilder(Application.class)
        .web(type)
        .properties(
            "server.address=127.0.0.1",
            "server.port=0",
            "server.shutdown=immediate",
            "spring.main.banner-mode=off",
            "spring.main.lazy-initialization=true",
            "ring.loadbalancer.orders.header=X-User",
            "ring.loadbalancer.orders.cookie=user",
            "ring.loadbalancer.orders.query-parameter=user")
        .properties(properties)
        .run();
  }

  @AfterAll
  static void stopApplications() {
    Stream.of(reactiveApplication, servletApplication)
        .filter(Objects::nonNull)
        .forEach(ConfigurableApplicationContext::close);
  }

  @BeforeEach
  void registerBackends() {
    setDiscoveredBackends(backends);
  }

  @AfterEach
  void stopBackends() {
    backends.forEach(HttpBackend::close);
  }

  @ParameterizedTest
  @EnumSource
  void routesByHeaderCookieOrQueryParameter(ClientType client) {
    for (int i = 0; i < 8; i++) {
      String key = "user+" + i + "=";
      String owner = computePreferenceList(key).get(0).getAddress();
      assertThat(client.sendRequest("?user=other", headers -> headers.set("X-USER", key)).block())
          .isEqualTo(owner);
      assertThat(
              client
                  .sendRequest("", headers -> headers.set("Cookie", "a=1; user=" + key + "; b=2"))
                  .block())
          .isEqualTo(owner);
      assertThat(
              client.sendRequest("?a&user=" + URLEncoder.encode(key, UTF_8), headers -> {}).block())
          .isEqualTo(owner);
    }
    assertThat(client.sendRequest("", headers -> {}).block()).isNotEmpty();
    assertOpenLeases(client, 0);
  }

  @Test
  void routesByCookieSetThroughWebClientApi() {
    for (int i = 0; i < 8; i++) {
      var request =
          reactiveApplication
              .getBean(WebClient.class)
              .get()
              .uri("http://orders/")
              .cookie("user", "u" + i);
      assertThat(request.retrieve().bodyToMono(String.class).block())
          .isEqualTo(computePreferenceList("u" + i).get(0).getAddress());
    }
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = "RETRYING.*")
  void retriesUseFallbackNodesWithoutRebuildingRing(ClientType client) {
    List<HttpBackend> preferenceList = computePreferenceList("k");
    assertThat(client.sendRequest("k").block()).isEqualTo(preferenceList.get(0).getAddress());
    ConsistentHash<Member> ring = client.getBalancer().ring();
    boolean retriesConnectFailures = client != ClientType.RETRYING_SERVLET_GATEWAY;
    preferenceList.get(0).status = 503;
    if (retriesConnectFailures) {
      preferenceList.get(0).close();
    }
    preferenceList.get(1).status = 503;
    assertThat(client.sendRequest("k").block()).isEqualTo(preferenceList.get(2).getAddress());
    assertThat(preferenceList)
        .extracting(backend -> backend.requestCount.get())
        .containsExactly(retriesConnectFailures ? 1 : 2, 1, 1, 0);
    assertThat(client.getBalancer().ring()).isSameAs(ring);
    assertOpenLeases(client, 0);
  }

  @ParameterizedTest
  @EnumSource
  void releasesLeasesOnError(ClientType client) {
    backends.forEach(HttpBackend::close);
    assertThatThrownBy(client.sendRequest("k")::block).isInstanceOf(RuntimeException.class);
    assertOpenLeases(client, 0);
  }

  /** The servlet gateway keeps waiting for an instance after its client disconnects. */
  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "RETRYING_SERVLET_GATEWAY")
  void hotKeyOverflowsToFallbackNodeAndCancellationReleasesLeases(ClientType client) {
    CompletableFuture<Void> neverCompleted = new CompletableFuture<>();
    backends.forEach(backend -> backend.responseGate = neverCompleted);
    List<Disposable> calls = new ArrayList<>();
    for (int i = 1; i <= 10; i++) {
      calls.add(client.sendRequest("hot").subscribe(response -> {}, interrupted -> {}));
      assertOpenLeases(client, i);
    }
    assertThat(computePreferenceList("hot"))
        .extracting(backend -> client.getBalancer().openLeases(backend.getAddress()))
        .containsExactly(8, 2, 0, 0);
    calls.forEach(Disposable::dispose);
    assertOpenLeases(client, 0);
  }

  @Test
  void appliesDiscoveryUpdates() {
    List<HttpBackend> preferenceList = computePreferenceList("k");
    setDiscoveredBackends(preferenceList.subList(1, 4));
    assertThat(ClientType.WEB_CLIENT.sendRequest("k").block())
        .isEqualTo(preferenceList.get(1).getAddress());
    setDiscoveredBackends(List.of());
    assertThatThrownBy(ClientType.WEB_CLIENT.sendRequest("k")::block).hasMessageContaining("503");
    setDiscoveredBackends(preferenceList);
    assertThat(ClientType.WEB_CLIENT.sendRequest("k").block())
        .isEqualTo(preferenceList.get(0).getAddress());
  }

  @Test
  void selectionAcquiresNoLeaseAndOtherServicesKeepRoundRobin() {
    assertThat(reactiveApplication.getBean(LoadBalancerClient.class).choose("orders")).isNotNull();
    assertOpenLeases(ClientType.REST_CLIENT, 0);
    assertThat(reactiveApplication.getBean(LoadBalancerClientFactory.class).getInstance("stock"))
        .isInstanceOf(RoundRobinLoadBalancer.class);
  }

  @Test
  void actuatorReportsRingCacheAlongsideLoadBalancerCache() {
    reactiveApplication.getBean(RingCacheManager.class).getCache("users").put("k", "v");
    RestClient actuator =
        RestClient.create(
            "http://127.0.0.1:"
                + reactiveApplication.getEnvironment().getProperty("local.server.port")
                + "/actuator");
    JsonNode health = actuator.get().uri("/health").retrieve().body(JsonNode.class);
    assertThat(health.at("/components/ringCache/details/nodes/a").asString()).isEqualTo("UP");
    JsonNode puts =
        actuator.get().uri("/metrics/cache.puts?tag=cache:users").retrieve().body(JsonNode.class);
    assertThat(puts.at("/measurements/0/value").asInt()).isOne();
  }

  private static void setDiscoveredBackends(List<HttpBackend> discovered) {
    DISCOVERED_BACKENDS.clear();
    DISCOVERED_BACKENDS.addAll(discovered);
    for (ConfigurableApplicationContext application :
        List.of(reactiveApplication, servletApplication)) {
      application.getBean(LoadBalancerCacheManager.class).resetCaches();
    }
  }

  private List<HttpBackend> computePreferenceList(String key) {
    RingBuilder<HttpBackend> ring = ConsistentHash.builder();
    backends.forEach(backend -> ring.add(backend.getAddress(), backend));
    return ring.build().replicas(key, backends.size());
  }

  private void assertOpenLeases(ClientType client, int expected) {
    waitUntilAsserted(
        () ->
            assertThat(
                    backends.stream()
                        .map(HttpBackend::getAddress)
                        .mapToInt(client.getBalancer()::openLeases)
                        .sum())
                .isEqualTo(expected));
  }
}
