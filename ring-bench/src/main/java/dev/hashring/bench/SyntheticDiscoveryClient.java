package dev.hashring.bench;

import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.cloud.client.DefaultServiceInstance;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.loadbalancer.HttpRequestLoadBalancerRequest;
import org.springframework.cloud.client.loadbalancer.LoadBalancerClient;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClientSpecification;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRequest;

/**
 * Discovers synthetic services, two per scenario: one balanced by Ring and one by round robin.
 * Requests go through the {@link LoadBalancerClient} that a {@code RestClient} uses, but perform no
 * I/O.
 */
final class SyntheticDiscoveryClient implements DiscoveryClient {
  private static final String RING_PREFIX = "ring-";
  private static final String ROUND_ROBIN_PREFIX = "robin-";

  /** The size and configuration of a service. */
  enum Scenario {
    SMALL("A request, 10 instances", 10),
    LARGE("A request, 1,000 instances", 1000),
    HINTED("The same, with two hints that each select half", 1000);

    final String label;
    private final int instanceCount;

    Scenario(String label, int instanceCount) {
      this.label = label;
      this.instanceCount = instanceCount;
    }

    LoadGenerator.Operation createRingOperation(ApplicationContext application) {
      return createRequestOperation(RING_PREFIX + this, application);
    }

    LoadGenerator.Operation createRoundRobinOperation(ApplicationContext application) {
      return createRequestOperation(ROUND_ROBIN_PREFIX + this, application);
    }
  }

  static class HintConfiguration {
    @Bean
    ServiceInstanceListSupplier instanceListSupplier(ConfigurableApplicationContext service) {
      return ServiceInstanceListSupplier.builder()
          .withBlockingDiscoveryClient()
          .withCaching()
          .withHints()
          .build(service);
    }
  }

  @Bean
  static LoadBalancerClientSpecification ringHintSpecification() {
    return new LoadBalancerClientSpecification(
        RING_PREFIX + Scenario.HINTED, new Class<?>[] {HintConfiguration.class});
  }

  @Bean
  static LoadBalancerClientSpecification roundRobinHintSpecification() {
    return new LoadBalancerClientSpecification(
        ROUND_ROBIN_PREFIX + Scenario.HINTED, new Class<?>[] {HintConfiguration.class});
  }

  static List<String> createProperties() {
    return Stream.of(Scenario.values())
        .map(scenario -> "ring.loadbalancer." + RING_PREFIX + scenario + ".header=X-User")
        .toList();
  }

  @Override
  public List<ServiceInstance> getInstances(String service) {
    return IntStream.range(0, Scenario.valueOf(service.split("-", 2)[1]).instanceCount)
        .<ServiceInstance>mapToObj(
            i ->
                new DefaultServiceInstance(
                    null, service, "host-" + i, 80, false, Map.of("hint", selectHint(i))))
        .toList();
  }

  @Override
  public List<String> getServices() {
    return Stream.of(Scenario.values())
        .flatMap(scenario -> Stream.of(RING_PREFIX + scenario, ROUND_ROBIN_PREFIX + scenario))
        .toList();
  }

  @Override
  public String description() {
    return "synthetic services";
  }

  private static String selectHint(int index) {
    return index % 2 == 0 ? "blue" : "green";
  }

  private static LoadGenerator.Operation createRequestOperation(
      String service, ApplicationContext application) {
    LoadBalancerClient client = application.getBean(LoadBalancerClient.class);
    String[] keys = BenchmarkKeys.generate("user");
    return index ->
        client
                .execute(
                    service, new StubRequest(keys[index % BenchmarkKeys.COUNT], selectHint(index)))
                .getPort()
            > 0;
  }

  /** A request that returns the selected instance as its response. */
  private static final class StubRequest
      implements HttpRequest, HttpRequestLoadBalancerRequest<ServiceInstance> {
    private static final URI TARGET = URI.create("http://orders/");

    private final HttpHeaders headers = new HttpHeaders();

    StubRequest(String key, String hint) {
      headers.set("X-User", key);
      headers.set("X-SC-LB-Hint", hint);
    }

    @Override
    public ServiceInstance apply(ServiceInstance instance) {
      return instance;
    }

    @Override
    public HttpRequest getHttpRequest() {
      return this;
    }

    @Override
    public HttpMethod getMethod() {
      return HttpMethod.GET;
    }

    @Override
    public URI getURI() {
      return TARGET;
    }

    @Override
    public HttpHeaders getHeaders() {
      return headers;
    }

    @Override
    public Map<String, Object> getAttributes() {
      return Map.of();
    }
  }
}
