package dev.hashring.grpc;

import static dev.hashring.grpc.ChannelFixture.createCallOptions;
import static dev.hashring.testing.Awaits.waitUntil;
import static io.grpc.ConnectivityState.IDLE;
import static io.grpc.ConnectivityState.READY;
import static io.grpc.ConnectivityState.TRANSIENT_FAILURE;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import io.grpc.Attributes;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.EquivalentAddressGroup;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Tests the policy end to end, on a real channel and real servers. */
@Timeout(30)
class RingPolicyTest {
  private static final List<String> KEYS = IntStream.range(0, 60).mapToObj(i -> "k" + i).toList();
  private static final Map<String, ?> UNBOUNDED_CONFIG = Map.of("boundedLoad", false);

  private final List<EchoServer> servers =
      Stream.of("a", "b", "c", "d").map(EchoServer::new).toList();
  private final ConsistentHash<String> ring = buildRing(ConsistentHash.builder());
  private ChannelFixture client;

  @AfterEach
  void closeClientAndServers() {
    client.close();
    servers.forEach(EchoServer::close);
  }

  @Test
  void buffersInitialCallsUntilOwnerIsReady() throws Exception {
    client = new ChannelFixture(UNBOUNDED_CONFIG, createAddressGroups());
    List<Future<String>> calls =
        KEYS.stream().map(key -> client.startCall(createCallOptions(key), "")).toList();
    for (int i = 0; i < KEYS.size(); i++) {
      assertEquals(ring.locate(KEYS.get(i)), calls.get(i).get());
    }
  }

  @Test
  void routesByHeaderUnlessCallOptionIsSet() {
    client =
        new ChannelFixture(
            Map.of("header", "X-Key", "circle", "ring", "options", Map.of("points", 50.0)),
            createAddressGroups());
    ConsistentHash<String> expected =
        buildRing(ConsistentHash.<String>builder().circle("ring").option("points", 50));
    for (String key : KEYS) {
      Metadata headers = new Metadata();
      headers.put(Metadata.Key.of("x-key", Metadata.ASCII_STRING_MARSHALLER), key);
      Channel channel =
          ClientInterceptors.intercept(
              client.channel, MetadataUtils.newAttachHeadersInterceptor(headers));
      assertEquals(
          expected.locate(key),
          ClientCalls.blockingUnaryCall(channel, EchoServer.GET_NAME, CallOptions.DEFAULT, ""));
      assertEquals(
          expected.locate("option-key"),
          ClientCalls.blockingUnaryCall(
              channel, EchoServer.GET_NAME, createCallOptions("option-key"), ""));
    }
  }

  @Test
  void distributesInitialKeylessCallsEvenly() throws Exception {
    client = new ChannelFixture(UNBOUNDED_CONFIG, createAddressGroups());
    Map<String, Integer> counts = new HashMap<>();
    for (Future<String> call :
        Stream.generate(() -> client.startCall(CallOptions.DEFAULT, "")).limit(800).toList()) {
      counts.merge(call.get(), 1, Integer::sum);
    }
    // Six standard deviations of a binomial distribution with n = 800 and p = 0.25.
    servers.forEach(server -> assertEquals(200, counts.get(server.name), 74));
  }

  @Test
  void routingDependsOnWeightsButNotOnOrderOrDuplicates() {
    client = new ChannelFixture(Map.of(), createAddressGroups());
    assertRoutes(ring);
    Random random = new Random(1);
    for (int round = 0; round < 3; round++) {
      List<EquivalentAddressGroup> addressGroups = createAddressGroups();
      addressGroups.add(addressGroups.get(random.nextInt(4)));
      Collections.shuffle(addressGroups, random);
      assertTrue(client.updateAddresses(addressGroups).isOk());
      assertRoutes(ring);
    }
    client.updateAddresses(
        List.of(
            EchoServer.createAddressGroup("a", servers.get(0).getPort(), 3),
            EchoServer.createAddressGroup("b", servers.get(1).getPort(), 0),
            servers.get(2).toAddressGroup()));
    assertRoutes(ring.withWeight("a", 3).without("b").without("d"));
  }

  @Test
  void usesFallbackNodesOnlyWhileOwnerIsDown() {
    client = new ChannelFixture(Map.of(), createAddressGroups());
    assertRoutes(ring);
    servers.get(1).close();
    waitUntil(() -> client.refreshCount.get() > 0);
    assertRoutes(ring.without("b"));
    client.updateAddresses(createAddressGroups());
    assertRoutes(ring.without("b"));

    servers.get(1).start();
    client.channel.resetConnectBackoff();
    waitUntil(() -> client.callWithKey(findKeyOwnedBy("b")).equals("b"));
    assertRoutes(ring);
  }

  @Test
  void namedBackendKeepsKeysAfterAddressChange() {
    client = new ChannelFixture(Map.of(), createAddressGroups());
    assertEquals("a", client.callWithKey(findKeyOwnedBy("a")));
    List<EquivalentAddressGroup> addressGroups = createAddressGroups();
    addressGroups.set(0, EchoServer.createAddressGroup("a", servers.get(3).getPort(), 1));
    client.updateAddresses(addressGroups);
    assertEquals("d", client.callWithKey(findKeyOwnedBy("a")));
  }

  @Test
  void buffersOnlyWaitForReadyCallsWhenAllBackendsFail() throws Exception {
    client = new ChannelFixture(Map.of(), createAddressGroups());
    servers.forEach(EchoServer::close);
    Status status =
        assertThrows(StatusRuntimeException.class, () -> client.callWithKey("k")).getStatus();
    assertEquals(Status.Code.UNAVAILABLE, status.getCode());
    assertTrue(status.getDescription().contains("every backend has failed"), status.toString());
    assertEquals(TRANSIENT_FAILURE, client.channel.getState(false));

    client.failResolution();
    String message =
        assertThrows(StatusRuntimeException.class, () -> client.callWithKey("k")).getMessage();
    assertTrue(message.contains("the address list may be stale: no DNS"), message);

    Future<String> waitForReadyCall =
        client.startCall(createCallOptions("k").withWaitForReady(), "");
    servers.get(2).start();
    client.channel.resetConnectBackoff();
    assertEquals("c", waitForReadyCall.get());
  }

  @Test
  void connectionRequestSkipsFailedBackends() {
    client = new ChannelFixture(Map.of(), createAddressGroups());
    servers.subList(0, 3).forEach(EchoServer::close);
    assertEquals(IDLE, client.channel.getState(true));
    waitUntil(() -> client.channel.getState(false) == READY);
  }

  @Test
  void resolverErrorsFailCallsOnlyBeforeFirstValidList() {
    client = new ChannelFixture(Map.of(), List.of(EchoServer.createAddressGroup("a", 1, -1)));
    String message =
        assertThrows(StatusRuntimeException.class, () -> client.callWithKey("k")).getMessage();
    assertTrue(message.contains("the weight of \"a\""), message);

    client.updateAddresses(createAddressGroups());
    client.failResolution();
    assertFalse(client.updateAddresses(List.of()).isOk());
    assertFalse(client.updateAddresses(List.of(EchoServer.createAddressGroup(" a", 1, 1))).isOk());
    assertRoutes(ring);
  }

  @Test
  void hotKeyLoadIsCappedByLoadFactor() {
    client = new ChannelFixture(Map.of(), createAddressGroups());
    waitUntil(() -> KEYS.stream().map(client::callWithKey).distinct().count() == 4);
    List<Future<String>> calls = startBlockedCalls("hot", 80);
    assertEquals(
        25, servers.stream().mapToInt(server -> server.blockedCallCount.get()).max().orElseThrow());
    assertEquals(25, client.countOpenStreams(ring.locate("hot")));
    calls.forEach(call -> call.cancel(true));
    waitUntil(() -> countOpenStreams() == 0);
  }

  @Test
  void hotKeyStaysOnOwnerWhenBoundedLoadIsDisabled() {
    client = new ChannelFixture(UNBOUNDED_CONFIG, createAddressGroups());
    startBlockedCalls(findKeyOwnedBy("a"), 40);
    assertEquals(40, servers.get(0).blockedCallCount.get());
  }

  @Test
  void unresponsiveBackendDelaysOnlyItsKeysUntilConnectTimeout() throws Exception {
    try (ServerSocket unresponsive = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
      List<EquivalentAddressGroup> addressGroups = createAddressGroups();
      addressGroups.set(1, EchoServer.createAddressGroup("b", unresponsive.getLocalPort(), 1));
      client = new ChannelFixture(Map.of(), addressGroups);
      Future<String> keyedCall = client.startCall(createCallOptions(findKeyOwnedBy("b")), "");
      List<Future<String>> keylessCalls =
          Stream.generate(() -> client.startCall(CallOptions.DEFAULT, "")).limit(40).toList();
      for (Future<String> call : keylessCalls) {
        call.get(20, SECONDS);
      }
      startBlockedCalls(findKeyOwnedBy("a"), 80);
      assertFalse(keyedCall.isDone());

      client.runPendingTimers();
      assertNotEquals("b", keyedCall.get());
    }
  }

  @Test
  void reconnectsToServerThatReplacedUnresponsiveOne() throws Exception {
    EchoServer replaced = servers.get(1);
    replaced.close();
    client = new ChannelFixture(Map.of(), createAddressGroups());
    Socket hungConnection;
    try (ServerSocket unresponsive =
        new ServerSocket(replaced.getPort(), 50, InetAddress.getLoopbackAddress())) {
      var unused = client.startCall(createCallOptions(findKeyOwnedBy("b")), "");
      hungConnection = unresponsive.accept();
    }
    try (hungConnection) {
      replaced.start();
      client.runPendingTimers(); // The backend becomes slow, unless it already is.
      client.runPendingTimers(); // Its attempt times out.
      waitUntil(() -> client.callWithKey(findKeyOwnedBy("b")).equals("b"));
    }
  }

  @Test
  void prefersLocalZoneUntilItsServersStop() {
    Attributes.Builder local = servers.get(0).toAddressGroup().getAttributes().toBuilder();
    List<EquivalentAddressGroup> addressGroups = createAddressGroups();
    addressGroups.set(
        0,
        new EquivalentAddressGroup(
            addressGroups.get(0).getAddresses(), local.set(RingPolicy.ZONE, "east").build()));
    client = new ChannelFixture(Map.of("localZone", "east"), addressGroups);
    assertRoutes(ring.map(name -> "a"));
    servers.get(0).close();
    waitUntil(() -> client.refreshCount.get() > 0);
    assertRoutes(ring.without("a"));
  }

  @Test
  void addedServerStartsWithReducedShare() {
    client =
        new ChannelFixture(Map.of("slowStartSeconds", 3600.0), createAddressGroups().subList(0, 3));
    assertRoutes(ring.without("d"));
    client.updateAddresses(createAddressGroups());
    assertRoutes(ring.withWeight("d", 0.05));
  }

  @Test
  void releasesAllLeasesAfterRestartsUnderLoad() {
    client = new ChannelFixture(Map.of(), createAddressGroups());
    Random random = new Random(2);
    List<Future<String>> calls = new ArrayList<>();
    for (int round = 0; round < 8; round++) {
      EchoServer restartedServer = servers.get(random.nextInt(4));
      for (int i = 0; i < 200; i++) {
        CallOptions options = createCallOptions("k" + random.nextInt(50));
        calls.add(
            client.startCall(
                i % 2 == 0
                    ? options
                    : options.withDeadlineAfter(random.nextInt(20_000), MICROSECONDS),
                ""));
        if (i == 100) {
          restartedServer.close();
        }
      }
      restartedServer.start();
      client.channel.resetConnectBackoff();
    }
    waitUntil(() -> calls.stream().allMatch(Future::isDone));
    waitUntil(
        () -> {
          System.gc();
          return countOpenStreams() == 0;
        });
  }

  private List<Future<String>> startBlockedCalls(String key, int callCount) {
    List<Future<String>> calls =
        Stream.generate(() -> client.startCall(createCallOptions(key), EchoServer.BLOCKING_REQUEST))
            .limit(callCount)
            .toList();
    waitUntil(
        () ->
            servers.stream().mapToInt(server -> server.blockedCallCount.get()).sum() == callCount);
    return calls;
  }

  private int countOpenStreams() {
    return servers.stream().mapToInt(server -> client.countOpenStreams(server.name)).sum();
  }

  private void assertRoutes(ConsistentHash<String> expected) {
    assertEquals(expected.locateAll(KEYS), KEYS.stream().map(client::callWithKey).toList());
  }

  private String findKeyOwnedBy(String owner) {
    return KEYS.stream().filter(key -> ring.locate(key).equals(owner)).findFirst().orElseThrow();
  }

  private ConsistentHash<String> buildRing(RingBuilder<String> builder) {
    servers.forEach(server -> builder.add(server.name, server.name));
    return builder.build();
  }

  private List<EquivalentAddressGroup> createAddressGroups() {
    return new ArrayList<>(servers.stream().map(EchoServer::toAddressGroup).toList());
  }
}
