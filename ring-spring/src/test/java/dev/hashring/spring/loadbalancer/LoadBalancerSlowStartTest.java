package dev.hashring.spring.loadbalancer;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.cloud.client.DefaultServiceInstance;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.DefaultRequest;
import org.springframework.cloud.client.loadbalancer.LoadBalancerClientsProperties;
import org.springframework.cloud.client.loadbalancer.RequestData;
import org.springframework.cloud.client.loadbalancer.RequestDataContext;
import org.springframework.cloud.loadbalancer.core.HintBasedServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.mock.env.MockEnvironment;
import reactor.core.publisher.Flux;

/** Tests slow start on a fake clock, behind Spring's filter for hints. */
class LoadBalancerSlowStartTest {
  private static final List<String> KEYS = IntStream.range(0, 300).mapToObj(i -> "k" + i).toList();
  private static final String NO_HINT = "";

  private long nowNanos;
  private List<ServiceInstance> discovered = List.of();
  private final RingLoadBalancer balancer = createBalancer();

  @Test
  void addedInstanceRampsButFirstInstancesDoNot() {
    setDiscoveredHosts("a1", "a2");
    assertRoutes(NO_HINT, buildRing("a1", "a2"));
    setDiscoveredHosts("a1", "a2", "a3");
    ConsistentHash<String> ring = buildRing("a1", "a2", "a3");
    assertRoutes(NO_HINT, ring.withWeight("a3:1", 0.05));
    nowNanos += SECONDS.toNanos(30);
    setDiscoveredHosts("a3", "a2", "a1");
    assertRoutes(NO_HINT, ring.withWeight("a3:1", 0.525));
    nowNanos += SECONDS.toNanos(30);
    assertRoutes(NO_HINT, ring);
  }

  @Test
  void returningInstanceRampsAlthoughItsListIsCached() {
    setDiscoveredHosts("a1", "a2");
    List<ServiceInstance> both = discovered;
    assertRoutes(NO_HINT, buildRing("a1", "a2"));
    discovered = both.subList(0, 1);
    assertRoutes(NO_HINT, buildRing("a1"));
    discovered = both;
    assertRoutes(NO_HINT, buildRing("a1", "a2").withWeight("a2:1", 0.05));
  }

  @Test
  void instanceHiddenByHintDoesNotRamp() {
    setDiscoveredHosts("a1", "a2", "b1");
    assertRoutes("a", buildRing("a1", "a2"));
    nowNanos += SECONDS.toNanos(600);
    assertRoutes(NO_HINT, buildRing("a1", "a2", "b1"));

    setDiscoveredHosts("a1", "a2", "b1", "b2");
    assertRoutes("b", buildRing("b1", "b2").withWeight("b2:1", 0.05));
    assertRoutes("a", buildRing("a1", "a2"));
    nowNanos += SECONDS.toNanos(30);
    assertRoutes("b", buildRing("b1", "b2").withWeight("b2:1", 0.525));
    assertRoutes(NO_HINT, buildRing("a1", "a2", "b1", "b2").withWeight("b2:1", 0.525));
  }

  @Test
  void rejectsNegativeWindowByPropertyName() {
    assertThatThrownBy(() -> parseSettings("-1s"))
        .hasMessageStartingWith("ring.loadbalancer.s.slow-start: the slow start window must be");
  }

  private RingLoadBalancer createBalancer() {
    var discovery =
        new ServiceInstanceListSupplier() {
          @Override
          public String getServiceId() {
            return "s";
          }

          @Override
          public Flux<List<ServiceInstance>> get() {
            return Flux.just(discovered);
          }
        };
    var supplier =
        new HintBasedServiceInstanceListSupplier(
            discovery, new LoadBalancerClientFactory(new LoadBalancerClientsProperties()));
    ServiceRoutingSettings settings = parseSettings("60");
    return new RingLoadBalancer(
        settings.keyExtractor(),
        new InstanceSelector("s", settings, () -> nowNanos),
        new StaticListableBeanFactory(Map.of("supplier", supplier))
            .getBeanProvider(ServiceInstanceListSupplier.class));
  }

  private static ServiceRoutingSettings parseSettings(String slowStart) {
    return ServiceRoutingSettings.parseAll(
            new MockEnvironment()
                .withProperty("ring.loadbalancer.s.header", "X-Key")
                .withProperty("ring.loadbalancer.s.slow-start", slowStart))
        .get("s");
  }

  /** Each instance's hint is the first character of its host. */
  private void setDiscoveredHosts(String... hosts) {
    discovered =
        Stream.of(hosts)
            .<ServiceInstance>map(
                host ->
                    new DefaultServiceInstance(
                        null, "s", host, 1, false, Map.of("hint", host.substring(0, 1))))
            .toList();
  }

  private void assertRoutes(String hint, ConsistentHash<String> expected) {
    assertThat(KEYS.stream().map(key -> chooseHost(key, hint)).toList())
        .isEqualTo(expected.locateAll(KEYS));
  }

  private String chooseHost(String key, String hint) {
    HttpHeaders headers = new HttpHeaders();
    headers.add("X-Key", key);
    var data = new RequestData(HttpMethod.GET, URI.create("http://s"), headers, null, Map.of());
    return balancer
        .choose(new DefaultRequest<>(new RequestDataContext(data, hint)))
        .block()
        .getServer()
        .getHost();
  }

  private static ConsistentHash<String> buildRing(String... hosts) {
    RingBuilder<String> builder = ConsistentHash.builder();
    Stream.of(hosts).forEach(host -> builder.add(host + ":1", host));
    return builder.build();
  }
}
