package dev.hashring.store.memcached;

import static dev.hashring.testing.MemcachedServers.sendCommands;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertThrowsExactly;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Node;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.Options;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.SettingException;
import dev.hashring.api.StoreException;
import dev.hashring.servers.LocalMemcached;
import dev.hashring.tck.NodeContract;
import dev.hashring.testing.MemcachedServers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemcachedNodeTest extends NodeContract {
  private static final Duration HOUR = Duration.ofHours(1);
  private static final byte[] VALUE = "value".getBytes(UTF_8);

  @RegisterExtension final MemcachedServers servers = new MemcachedServers();

  @Override
  protected Node newNode() {
    return openNode(servers.start().address(), Map.of("prefix", "a [*]é:"));
  }

  @Test
  void sharesValidKeysWithOtherClients() {
    LocalMemcached server = servers.start();
    String maxLengthKey = "é".repeat(124);
    try (Node node = openNode(server.address(), Map.of("prefix", "p:"))) {
      for (String key : List.of("user:42", "%20+", "利用者", maxLengthKey)) {
        node.put(key, VALUE);
        assertEquals(
            "VALUE p:" + key + " 0 5\r\nvalue\r\nEND\r\n", sendCommands(server, "get p:" + key));
      }
      sendCommands(server, "set p:plain 0 0 2\r\nhi\r\nset p:compressed 80 0 2\r\nhi");
      assertArrayEquals("hi".getBytes(UTF_8), node.get("plain"));
      assertNull(node.get("compressed"));
    }
  }

  @Test
  void encodesArbitraryKeysWithoutCollisionsOrCommandInjection() {
    LocalMemcached server = servers.start();
    sendCommands(server, "set other 0 0 2\r\nhi");
    List<String> fragments =
        List.of(
            " ",
            "\r\n",
            "\0",
            "\u007f",
            "`",
            "?",
            "%20",
            "+",
            "ÿ",
            "þ",
            "😀",
            "flush_all",
            "x".repeat(99));
    Random random = new Random(1);
    Map<String, byte[]> values = new HashMap<>();
    for (int i = 0; i < 3000; i++) {
      String key =
          random
              .ints(random.nextInt(9), 0, fragments.size())
              .mapToObj(fragments::get)
              .collect(joining());
      values.put(key, ("v" + i).getBytes(UTF_8));
    }
    try (Node node = openNode(server.address(), Map.of("prefix", "p:"))) {
      node.putAll(values, HOUR);
      Map<String, byte[]> actual = node.getAll(values.keySet());
      values.forEach((key, value) -> assertArrayEquals(value, actual.get(key)));
      for (String prefix : List.of("x".repeat(99 * 3), "x".repeat(99), " ", "`", "")) {
        node.clear(prefix);
        values.keySet().removeIf(key -> key.startsWith(prefix));
        try (Stream<String> keys = node.keys()) {
          assertEquals(values.keySet(), keys.collect(toSet()));
        }
      }
      assertThrows(IllegalArgumentException.class, () -> node.get("half\ud800"));
    }
    assertTrue(sendCommands(server, "get other").contains("hi"));
  }

  @Test
  void storesEmptyKeyWithoutPrefix() {
    try (Node node = openNode(servers.start().address(), Map.of())) {
      node.put("", VALUE);
      assertArrayEquals(VALUE, node.get(""));
      assertEquals(List.of(""), node.keys().toList());
    }
  }

  @Test
  void appliesTtlsBelowAndAboveThirtyDays() {
    try (Node node = newNode()) {
      for (int days : new int[] {29, 30, 31, 400}) {
        node.put("k", VALUE, Duration.ofDays(days));
        Duration remainingTtl = Duration.between(Instant.now(), node.expiry("k").orElseThrow());
        assertEquals(days * 24L, remainingTtl.plusMinutes(1).toHours());
      }
      node.put("k", VALUE, Duration.ofDays(1_000_000));
      assertTrue(node.has("k"));
    }
  }

  @Test
  void concurrentClearsRemoveAllKeys() {
    LocalMemcached server = servers.start();
    Map<String, byte[]> values = new HashMap<>();
    IntStream.range(0, 5000).forEach(i -> values.put("k" + i, VALUE));
    List<Node> nodes =
        IntStream.range(0, 4)
            .mapToObj(i -> openNode(server.address(), Map.of("prefix", i)))
            .toList();
    nodes.forEach(node -> node.putAll(values, HOUR));
    nodes.parallelStream().forEach(node -> node.clear(""));
    nodes.forEach(Node::close);
    assertTrue(sendCommands(server, "stats").contains("STAT curr_items 0\r"));
  }

  @Test
  void clearFailsWhenMetadumpIsDisabled() {
    try (Node node = openNode(servers.start("-X").address(), Map.of())) {
      assertStoreException("metadump not allowed", () -> node.clear(""));
    }
  }

  @Test
  void listsKeysOnServerThatAcknowledgesMetadumpFirst() throws IOException {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Node node = openNode("memcached://127.0.0.1:" + server.getLocalPort(), Map.of())) {
      CompletableFuture<List<String>> keys =
          CompletableFuture.supplyAsync(() -> node.keys().toList());
      try (Socket client = server.accept()) {
        // The first line responds to the handshake.
        client.getOutputStream().write("END\r\nOK\r\nkey=k exp=-1 la=0\nEND\r\n".getBytes(UTF_8));
        assertEquals(List.of("k"), keys.join());
      }
    }
  }

  @Test
  void rejectsValuesAboveServerItemSizeLimit() {
    try (Node node = openNode(servers.start("-I", "2m").address(), Map.of())) {
      node.put("fits", new byte[1_500_000]);
      assertEquals(1_500_000, node.get("fits").length);
      for (int size : new int[] {2 << 20, 30_000_000}) {
        assertStoreException("memcached -I", () -> node.put("large", new byte[size]));
      }
      assertTrue(node.has("fits"));
    }
  }

  @Test
  void putFailsWhenServerIsOutOfMemory() {
    try (Node node = openNode(servers.start("-m", "2", "-M").address(), Map.of())) {
      assertStoreException(
          "out of memory",
          () -> IntStream.range(0, 200).forEach(i -> node.put("k" + i, new byte[100_000])));
      assertTrue(node.has("k0"));
    }
  }

  @Test
  void distinguishesSentFromUnsentWritesAndRetriesNeither() {
    LocalMemcached server = servers.start();
    try (Node node = openNode(server.address(), Map.of("timeoutMillis", 400))) {
      node.ping();
      server.pause();
      String hostAndPort = "127.0.0.1:" + server.port();
      assertEquals(
          hostAndPort + " timed out (\"timeoutMillis\" is 400)",
          assertThrows(OutcomeUnknownException.class, () -> node.put("sent", VALUE)).reason());
      assertThrows(NodeUnavailableException.class, () -> node.put("not sent", VALUE));
      server.kill();
      assertEquals(
          hostAndPort + ": Connection refused",
          assertThrows(NodeUnavailableException.class, () -> node.remove("k")).reason());
      assertThrows(NodeUnavailableException.class, () -> node.clear(""));
      server.restart();
      assertEquals(Map.of(), node.getAll(List.of("sent", "not sent")));
    }
  }

  @Test
  void concurrentCallersGetTheirOwnValuesOfAnySize() {
    try (Node node = newNode()) {
      node.put("shared", VALUE);
      List<CompletableFuture<Void>> callers = new ArrayList<>();
      for (int seed = 0; seed < 16; seed++) {
        Random random = new Random(seed);
        String key = "k" + seed;
        Runnable caller =
            () -> {
              for (int i = 0; i < 60; i++) {
                byte[] value = new byte[random.nextInt(1 << random.nextInt(20))];
                random.nextBytes(value);
                node.put(key, value);
                Map<String, byte[]> found = node.getAll(List.of("shared", "absent", key));
                assertEquals(Set.of("shared", key), found.keySet());
                assertArrayEquals(value, found.get(key));
                assertArrayEquals(VALUE, found.get("shared"));
                found.get("shared")[0]++;
              }
            };
        callers.add(CompletableFuture.runAsync(caller, task -> new Thread(task).start()));
      }
      callers.forEach(CompletableFuture::join);
    }
  }

  @Test
  void storesValuesThatLookLikeResponses() {
    byte[] value = "\r\nEND\r\nVALUE k 0 1\r\nx\r\n".getBytes(UTF_8);
    try (Node node = newNode()) {
      node.put("k", value);
      assertArrayEquals(value, node.get("k"));
    }
  }

  @Test
  void namesConnectionLimitOfServer() {
    LocalMemcached server = servers.start("-c", "64", "-t", "1");
    List<Node> nodes =
        Stream.generate(() -> openNode(server.address(), Map.of())).limit(64).toList();
    try {
      String reason =
          assertThrows(NodeUnavailableException.class, () -> nodes.forEach(Node::ping)).reason();
      assertTrue(reason.contains("raise memcached -c"), reason);
    } finally {
      nodes.forEach(Node::close);
    }
  }

  @Test
  void doesNotReportInterruptAsServerFailure() {
    try (Node node = newNode()) {
      Thread.currentThread().interrupt();
      assertStoreException("interrupted", () -> node.put("k", VALUE));
      assertTrue(Thread.interrupted());
      assertFalse(node.has("k"));
    }
  }

  @Test
  void authenticatesWhenServerRequiresIt(@TempDir Path directory) throws IOException {
    String password = System.getenv("RING_TEST_PASSWORD");
    Path authFile =
        Files.writeString(directory.resolve("users"), "me:" + password + "\nyou:other\n");
    String address = servers.start("-Y", authFile.toString()).address();
    Map<String, String> settings = Map.of("passwordEnv", "RING_TEST_PASSWORD");
    try (Node validClient = openNode(address.replace("//", "//me@"), settings);
        Node wrongPasswordClient = openNode(address.replace("//", "//you@"), settings);
        Node anonymousClient = openNode(address, Map.of())) {
      validClient.put("k", VALUE);
      assertEquals(List.of("k"), validClient.keys().toList());
      assertStoreException("rejected the user name or password", wrongPasswordClient::ping);
      assertStoreException("requires authentication", () -> anonymousClient.put("k", VALUE));
    }
  }

  @Test
  void doesNotStorePasswordOnServerWithoutAuthentication() {
    LocalMemcached server = servers.start();
    String address = server.address().replace("//", "//me@");
    try (Node node = openNode(address, Map.of("passwordEnv", "RING_TEST_PASSWORD"))) {
      node.ping();
      node.clear("");
    }
    assertTrue(sendCommands(server, "stats").contains("STAT cmd_set 0\r"));
  }

  @ParameterizedTest
  @CsvSource({
    "memcached://u:hunter2@localhost, prefix, p, must have the form",
    "memcached://localhost:99999, prefix, p, must have the form",
    "memcached://localhost/2, prefix, p, must have the form",
    "memcached://hunter2@localhost, prefix, p, needs both a user",
    "memcached://localhost, passwordEnv, RING_TEST_PASSWORD, needs both a user",
    "memcached://me@localhost, passwordEnv, hunter2, is not set",
    "memcached://localhost, timeoutMilis, 1, timeoutMillis",
  })
  void rejectsInvalidSettingsWithoutLeakingPassword(
      String address, String setting, String value, String expectedFragment) {
    String message =
        assertThrows(SettingException.class, () -> openNode(address, Map.of(setting, value)))
            .getMessage();
    assertTrue(message.contains(expectedFragment) && !message.contains("hunter2"), message);
  }

  private static void assertStoreException(String expectedFragment, Runnable call) {
    String message = assertThrowsExactly(StoreException.class, call::run).getMessage();
    assertTrue(message.contains(expectedFragment), message);
  }

  private static Node openNode(String address, Map<String, ?> settings) {
    return new MemcachedProvider().open("n", address, new Options("cache", settings));
  }
}
