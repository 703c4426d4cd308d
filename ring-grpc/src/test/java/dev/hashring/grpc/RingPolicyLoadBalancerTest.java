package dev.hashring.grpc;

import static dev.hashring.grpc.FakeChannel.BUFFERED;
import static io.grpc.ConnectivityState.CONNECTING;
import static io.grpc.ConnectivityState.READY;
import static io.grpc.ConnectivityState.TRANSIENT_FAILURE;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.grpc.FakeChannel.FakeSubchannel;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the policy's state machines. A host's zone is its first character. */
class RingPolicyLoadBalancerTest {
  private static final List<String> KEYS = IntStream.range(0, 500).mapToObj(i -> "k" + i).toList();
  private static final String[] ZONED_HOSTS = {"a1", "a2", "b1", "b2", "c1", "c2"};

  private FakeChannel channel = new FakeChannel(Map.of());

  @Test
  void abandonsEachHungConnectionAttemptAfterTwentySeconds() {
    channel.unresponsiveHosts.add("b");
    channel.resolveHosts("a", "b");
    assertEquals(BUFFERED, channel.pickHost(findKeyOwnedBy("b", buildRing("a", "b"))));
    for (int attempt = 0; attempt < 3; attempt++) {
      FakeSubchannel hung = channel.getSubchannel("b");
      channel.clock.advanceSeconds(19);
      assertFalse(hung.isShutdown);
      channel.clock.advanceSeconds(1);
      assertTrue(hung.isShutdown);
      hung.setState(READY); // gRPC delays the shutdown, so the abandoned attempt can still finish.
      assertRoutes(buildRing("a"));
    }
    channel.unresponsiveHosts.clear();
    channel.clock.advanceSeconds(20);
    assertRoutes(buildRing("a", "b"));
    FakeSubchannel ready = channel.getSubchannel("b");
    channel.clock.advanceSeconds(100);
    assertFalse(ready.isShutdown);
  }

  @Test
  void abandonsHungRetryButNotBackoff() {
    channel.resolveHosts("a");
    FakeSubchannel subchannel = channel.getSubchannel("a");
    Stream.of(TRANSIENT_FAILURE, CONNECTING, TRANSIENT_FAILURE).forEach(subchannel::setState);
    channel.clock.advanceSeconds(100);
    assertFalse(subchannel.isShutdown);
    subchannel.setState(CONNECTING);
    assertEquals(TRANSIENT_FAILURE, channel.state);
    channel.clock.advanceSeconds(20);
    assertTrue(subchannel.isShutdown);
    assertEquals(READY, channel.state);
    assertEquals("a", channel.pickHost("k"));
  }

  @Test
  void retriesAtNextAddressAfterTimeout() {
    channel.unresponsiveHosts.addAll(List.of("h1", "h2"));
    channel.resolveGroups(
        Stream.of("h1", "h2", "h3").map(host -> FakeChannel.createGroup("a", host)).toList());
    channel.clock.advanceSeconds(40);
    assertEquals("h3", channel.pickHost("k"));
  }

  @Test
  void refreshesAddressesEveryTenSecondsRegardlessOfUpdates() {
    channel.resolveHosts("a");
    for (int i = 0; i < 10; i++) {
      channel.clock.advanceSeconds(6);
      channel.resolveHosts("a");
    }
    assertEquals(6, channel.refreshCount);
  }

  @Test
  void shutdownCancelsEveryTimer() {
    channel = new FakeChannel(Map.of("slowStartSeconds", 60.0));
    channel.unresponsiveHosts.add("a");
    channel.resolveHosts("a");
    channel.clock.advanceSeconds(25);
    channel.resolveHosts("a", "b");
    channel.shutdown();
    assertFalse(channel.clock.hasPendingTasks());
    assertTrue(channel.subchannels.stream().allMatch(subchannel -> subchannel.isShutdown));
  }

  @Test
  void addedBackendGetsFullShareByDefault() {
    channel.resolveHosts("a", "b");
    channel.resolveHosts("a", "b", "c");
    assertRoutes(buildRing("a", "b", "c"));
  }

  @Test
  void addedBackendRampsAcrossResolverUpdates() {
    channel = new FakeChannel(Map.of("slowStartSeconds", 60.0));
    channel.resolveHosts("a", "b");
    assertRoutes(buildRing("a", "b"));
    channel.resolveHosts("a", "b", "c");
    ConsistentHash<String> ring = buildRing("a", "b", "c");
    assertRoutes(ring.withWeight("c", 0.05));
    channel.clock.advanceSeconds(30);
    assertRoutes(ring.withWeight("c", 0.525));
    channel.resolveHosts("c", "b", "a");
    assertRoutes(ring.withWeight("c", 0.525));
    channel.clock.advanceSeconds(30);
    assertRoutes(ring);
  }

  @Test
  void recoveredBackendRamps() {
    channel = new FakeChannel(Map.of("slowStartSeconds", 60.0));
    channel.resolveHosts("a", "b");
    channel.getSubchannel("b").setState(TRANSIENT_FAILURE);
    channel.clock.advanceSeconds(100);
    channel.getSubchannel("b").setState(READY);
    assertRoutes(buildRing("a", "b").withWeight("b", 0.05));
    channel.clock.advanceSeconds(60);
    assertRoutes(buildRing("a", "b"));
  }

  @Test
  void leavesLocalZoneOnlyWhileItHasNoHealthyBackend() {
    createZonedChannel(Map.of("localZone", "a"));
    assertRoutes(buildRing("a1", "a2"));
    assertEquals(
        List.of("a1", "a2"),
        channel.subchannels.stream()
            .filter(subchannel -> subchannel.state == READY)
            .map(FakeSubchannel::getHost)
            .toList());
    channel.getSubchannel("a1").setState(TRANSIENT_FAILURE);
    assertRoutes(buildRing("a2"));
    channel.getSubchannel("a2").setState(TRANSIENT_FAILURE);
    assertRoutes(buildRing("b1", "b2", "c1", "c2"));
    channel.getSubchannel("a1").setState(READY);
    assertRoutes(buildRing("a1"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"slots", "ring"})
  void localKeysFollowPreferenceListThroughChanges(String circle) {
    createZonedChannel(Map.of("localZone", "a", "circle", circle));
    for (String hosts : List.of("a1 a2 a3 b1", "a2 a3 b1 b2 c1", "b1 a4 a2")) {
      RingBuilder<String> builder = ConsistentHash.<String>builder().circle(circle);
      Stream.of(hosts.split(" ")).forEach(host -> builder.add(host, host));
      ConsistentHash<String> ring = builder.build();
      channel.resolveHosts(hosts.split(" "));
      for (String key : KEYS) {
        assertEquals(ring.locate(key, host -> host.startsWith("a")), channel.pickHost(key));
      }
    }
  }

  @Test
  void localBackendIsReplacedUnderItsName() {
    createZonedChannel(Map.of("localZone", "a"));
    channel.resolveGroups(
        List.of(FakeChannel.createGroup("a1", "a9"), FakeChannel.createGroup("b1", "b1")));
    assertRoutes(buildRing("a9"));
  }

  @Test
  void ignoresLocalZoneThatHasNoBackend() {
    createZonedChannel(Map.of("localZone", "z"));
    assertRoutes(buildRing(ZONED_HOSTS));
  }

  @Test
  void overflowFillsLocalZoneBeforeOtherZones() {
    createZonedChannel(Map.of("localZone", "a"));
    assertEquals(Map.of("a1", 8L, "a2", 8L), startHotStreams(16));
    Map<String, Long> counts = startHotStreams(80);
    // 1.25 times a sixth of 96 is 20.
    assertEquals(20 - 8, counts.get("a1"));
    assertEquals(20 - 8, counts.get("a2"));
    channel.closeStreams();
    assertRoutes(buildRing("a1", "a2"));
  }

  @Test
  void overflowStaysLocalWhenLoadFactorCoversZoneCount() {
    createZonedChannel(Map.of("localZone", "a", "loadFactor", 3.75));
    assertEquals(List.of(36L, 60L), startHotStreams(96).values().stream().sorted().toList());
  }

  @Test
  void onlyItsOwnKeysWaitForSlowLocalBackend() {
    channel = new FakeChannel(Map.of("localZone", "a"));
    channel.unresponsiveHosts.add("a1");
    channel.resolveHosts(ZONED_HOSTS);
    ConsistentHash<String> expected =
        buildRing("a1", "a2").map(host -> host.equals("a1") ? BUFFERED : host);
    assertRoutes(expected);
    channel.clock.advanceSeconds(1);
    assertRoutes(expected);
    KEYS.forEach(unused -> assertEquals("a2", channel.pickHost("")));
    channel.clock.advanceSeconds(19);
    assertRoutes(buildRing("a2"));
  }

  private void createZonedChannel(Map<String, ?> config) {
    channel = new FakeChannel(config);
    channel.resolveHosts(ZONED_HOSTS);
  }

  private Map<String, Long> startHotStreams(int streamCount) {
    return Stream.generate(() -> channel.startStream("hot"))
        .limit(streamCount)
        .collect(groupingBy(host -> host, counting()));
  }

  private void assertRoutes(ConsistentHash<String> expected) {
    assertEquals(expected.locateAll(KEYS), KEYS.stream().map(channel::pickHost).toList());
  }

  private static String findKeyOwnedBy(String owner, ConsistentHash<String> ring) {
    return ring.group(KEYS).get(owner).get(0);
  }

  private static ConsistentHash<String> buildRing(String... names) {
    RingBuilder<String> builder = ConsistentHash.builder();
    Stream.of(names).forEach(name -> builder.add(name, name));
    return builder.build();
  }
}
