package dev.hashring.spring.loadbalancer;

import static dev.hashring.testing.Awaits.waitUntilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.cloud.client.DefaultServiceInstance;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.mock.env.MockEnvironment;

class InstanceSelectorTest {
  private static final List<String> KEYS = IntStream.range(0, 2000).mapToObj(i -> "k" + i).toList();

  @Test
  void routesKeysLikeEquivalentRingFile() {
    ConsistentHash<Member> expected =
        RingConfig.parse(
                """
                {"circle": "ring", "hash": "md5", "nodes": ["h:1", {"name": "h:2", "weight": 2.5, "zone": "z"},
                  {"name": "h:3", "weight": 0}, "pod-4"]}""")
            .ring();
    List<ServiceInstance> instances =
        List.of(
            createInstance(1, "weight", "not-a-number"),
            createInstance(2, "weight", "2.5", "zone", "z"),
            createInstance(3, "weight", "0"),
            createInstance(4, "ring-name", "pod-4"));
    InstanceSelector selector = createSelector("circle=ring", "hash=md5");
    for (String key : KEYS) {
      assertThat(selector.selectInstance(instances, key, null))
          .isSameAs(instances.get(expected.members().indexOf(expected.locate(key))));
    }
    assertThat(selector.getRouter().ring().members()).isEqualTo(expected.members());
  }

  @Test
  void equivalentListReusesRingAndReturnsNewestInstances() {
    InstanceSelector selector = createSelector();
    int port = selector.selectInstance(createInstances(1, 2, 3), "k", null).getPort();
    ConsistentHash<Member> initialRing = selector.getRouter().ring();
    List<ServiceInstance> reordered = createInstances(3, 1, 2, 2, 1);
    ServiceInstance selected = selector.selectInstance(reordered, "k", null);
    assertThat(selected.getPort()).isEqualTo(port);
    assertThat(reordered)
        .anyMatch(
            instance -> System.identityHashCode(instance) == System.identityHashCode(selected));
    assertThat(selector.getRouter().ring()).isSameAs(initialRing);

    assertThat(selector.selectInstance(createInstances(4), "k", null).getPort()).isEqualTo(4);
    selector.selectInstance(reordered, "k", null);
    assertThat(selector.getRouter().ring())
        .as("ring cached for alternating lists")
        .isSameAs(initialRing);
  }

  @Test
  void concurrentRequestsSelectFromTheirOwnListsAndShareLeaseCounts() {
    InstanceSelector selector = createSelector();
    List<List<ServiceInstance>> lists = List.of(createInstances(1, 2), createInstances(2, 3));
    List<ServiceInstance> selected =
        IntStream.range(0, 2000)
            .parallel()
            .mapToObj(i -> selector.selectInstance(lists.get(i % 2), KEYS.get(i), null))
            .toList();
    for (int i = 0; i < selected.size(); i++) {
      assertThat(selected.get(i)).isIn(lists.get(i % 2));
      assertThat(selector.acquireLease(selected.get(i))).isPresent();
    }
    assertThat(
            IntStream.of(1, 2, 3).map(port -> selector.getRouter().openLeases("h:" + port)).sum())
        .isEqualTo(2000);
  }

  @Test
  void detectsInPlaceListMutation() {
    InstanceSelector selector = createSelector();
    List<ServiceInstance> instances = new ArrayList<>(createInstances(1));
    selector.selectInstance(instances, "k", null);
    instances.set(0, createInstance(2));
    waitUntilAsserted(
        () -> assertThat(selector.selectInstance(instances, "k", null).getPort()).isEqualTo(2));
  }

  @Test
  void retriesFollowPreferenceListAndWrapAround() {
    InstanceSelector selector = createSelector();
    List<ServiceInstance> instances = createInstances(1, 2, 3, 4, 5);
    ConsistentHash<Member> ring =
        RingConfig.parse("{\"nodes\": [\"h:1\",\"h:2\",\"h:3\",\"h:4\",\"h:5\"]}").ring();
    for (String key : KEYS.subList(0, 100)) {
      ServiceInstance previous = null;
      for (Member expected : ring.replicas(key, 5)) {
        previous = selector.selectInstance(instances, key, previous);
        assertThat("h:" + previous.getPort()).isEqualTo(expected.name());
      }
      assertThat(selector.selectInstance(instances, key, previous))
          .isSameAs(selector.selectInstance(instances, key, null));
      assertThat(selector.selectInstance(instances, null, previous)).isNotSameAs(previous);
    }
    assertThat(selector.selectInstance(createInstances(1), "k", createInstance(1)).getPort())
        .isOne();
    assertThat(selector.selectInstance(createInstances(1), "k", createInstance(9)).getPort())
        .isOne();
  }

  @Test
  void distributesKeylessRequestsByWeight() {
    InstanceSelector selector = createSelector();
    List<ServiceInstance> instances = List.of(createInstance(1), createInstance(2, "weight", "3"));
    long lowWeightCount =
        IntStream.range(0, 10_000)
            .filter(i -> selector.selectInstance(instances, null, null).getPort() == 1)
            .count();
    assertThat(lowWeightCount).as("2,500, within nine standard deviations").isBetween(2100L, 2900L);
  }

  @ParameterizedTest
  @CsvSource({
    "bounded-load=true, 32",
    "load-factor=2, 50",
    "load-floor=70, 70",
    "bounded-load=false, 100"
  })
  void capsOwnerLoadAccordingToProperties(String property, int expectedOwnerLeases) {
    InstanceSelector selector = createSelector(property);
    List<ServiceInstance> instances = createInstances(1, 2, 3, 4);
    ServiceInstance owner = selector.selectInstance(instances, "hot", null);
    for (int i = 0; i < 100; i++) {
      assertThat(selector.acquireLease(selector.selectInstance(instances, "hot", null)))
          .isPresent();
    }
    assertThat(selector.getRouter().openLeases("h:" + owner.getPort()))
        .isEqualTo(expectedOwnerLeases);
  }

  @Test
  void returnsNullWhenNoInstanceHasPositiveWeight() {
    InstanceSelector selector = createSelector();
    assertThat(selector.selectInstance(List.of(), "k", null)).isNull();
    assertThat(selector.selectInstance(createInstances(1), "k", null)).isNotNull();
    assertThat(selector.selectInstance(List.of(createInstance(1, "weight", "0")), "k", null))
        .isNull();
    assertThat(selector.selectInstance(List.of(), "k", createInstance(1))).isNull();
  }

  @Test
  void ignoresWeightsThatCircleRejects() {
    InstanceSelector selector = createSelector("circle=ring");
    List<ServiceInstance> instances =
        List.of(createInstance(1, "weight", "1e9"), createInstance(2));
    assertThat(KEYS.stream().map(key -> selector.selectInstance(instances, key, null)).distinct())
        .hasSize(2);
    assertThat(
            selector.selectInstance(instances, "k", selector.selectInstance(instances, "k", null)))
        .isNotSameAs(selector.selectInstance(instances, "k", null));
  }

  @Test
  void releasesLeaseWhenRequestIsGarbageCollected() {
    InstanceSelector selector = createSelector();
    Map<String, Object> attributes =
        new HashMap<>(Map.of(AttemptTracker.ATTRIBUTE, new AttemptTracker()));
    AttemptTracker.findTracker(attributes)
        .startAttempt(selector.selectInstance(createInstances(1), "k", null), selector);
    assertThat(selector.getRouter().openLeases("h:1")).isOne();
    attributes.clear();
    System.gc();
    waitUntilAsserted(() -> assertThat(selector.getRouter().openLeases("h:1")).isZero());
  }

  private static InstanceSelector createSelector(String... properties) {
    var environment = new MockEnvironment().withProperty("ring.loadbalancer.s.header", "k");
    for (String property : properties) {
      String[] parts = property.split("=", 2);
      environment.setProperty("ring.loadbalancer.s." + parts[0], parts[1]);
    }
    ServiceRoutingSettings settings = ServiceRoutingSettings.parseAll(environment).get("S");
    return new InstanceSelector("s", settings, System::nanoTime);
  }

  private static List<ServiceInstance> createInstances(int... ports) {
    return IntStream.of(ports).mapToObj(port -> createInstance(port)).toList();
  }

  private static ServiceInstance createInstance(int port, String... metadata) {
    var instance = new DefaultServiceInstance(null, "s", "h", port, false);
    for (int i = 0; i < metadata.length; i += 2) {
      instance.getMetadata().put(metadata[i], metadata[i + 1]);
    }
    return instance;
  }
}
