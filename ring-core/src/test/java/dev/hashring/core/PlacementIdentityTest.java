package dev.hashring.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.plugin.Plugins;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests that names and options determine whether two rings have the same placement. */
class PlacementIdentityTest {
  /** A hash whose seed is not an option. It differs from XXH3 only for keys that end in a tilde. */
  private static final class HiddenSeedHash implements HashFunction {
    private final String name;
    private final long seed;

    HiddenSeedHash(String name, long seed) {
      this.name = name;
      this.seed = seed;
    }

    @Override
    public String name() {
      return name;
    }

    @Override
    public int bits() {
      return 64;
    }

    @Override
    public long hash(byte[] bytes, int offset, int length) {
      boolean endsInTilde = length > 0 && bytes[offset + length - 1] == '~';
      return Plugins.installed().hash("xxh3").hash(bytes, offset, length)
          ^ (endsInTilde ? seed : 0);
    }
  }

  /** A plugin that implements only the three required methods. */
  public static final class MinimalHash implements HashFunction {
    @Override
    public String name() {
      return "plain";
    }

    @Override
    public int bits() {
      return 32;
    }

    @Override
    public long hash(byte[] bytes, int offset, int length) {
      return length;
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          true  | ``                           | 'hash': 'XXH3', 'circle': 'Slots', 'hashOptions': {'Seed': 0.0}, 'options': {'SLOTS': '2.62144e5'},
          true  | 'circle': 'ring',            | 'circle': 'ring', 'options': {'points': 160, 'label': '{name}#{index}'},
          true  | 'circle': 'ring',            | 'circle': 'ring', 'options': {'label': ''},
          true  | 'hashOptions': {'seed': -1}, | 'hashOptions': {'seed': 18446744073709551615},
          false | ``                           | 'hashOptions': {'seed': 1},
          false | ``                           | 'options': {'slots': 64},
          false | ``                           | 'circle': 'ring',
          false | ``                           | 'hashTag': '{}',
          """)
  void comparesSettingsInCanonicalForm(
      boolean expectedEqual, String firstSettings, String secondSettings) {
    ConsistentHash<Member> a = parseRing(firstSettings + "'nodes': ['a', 'b']");
    ConsistentHash<Member> b = parseRing(secondSettings + "'nodes': ['a', 'b']");
    assertEquals(expectedEqual, a.placement().placesLike(b.placement()));
    assertEquals(expectedEqual, a.fingerprint().equals(b.fingerprint()));
    assertEquals(
        expectedEqual, a.locateAll(createTaggedKeys()).equals(b.locateAll(createTaggedKeys())));
    assertTrue(b.placement().placesLike(RingConfig.parse(RingConfig.toJson(b)).ring().placement()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          true  | slots | 'c', {'name': 'a', 'address': 'memory:'}, 'b'
          true  | ring  | 'c', 'b', 'a', {'name': 'd', 'down': true}, {'name': 'e', 'weight': 0}
          true  | slots | {'name': 'a', 'weight': 3}, {'name': 'b', 'weight': 3}, {'name': 'c', 'weight': 3}
          false | ring  | {'name': 'a', 'weight': 3}, {'name': 'b', 'weight': 3}, {'name': 'c', 'weight': 3}
          true  | ring  | {'name': 'a', 'weight': 1.001}, 'b', 'c'
          false | slots | {'name': 'a', 'weight': 1.1}, 'b', 'c'
          false | slots | {'name': 'a', 'down': true}, 'b', 'c'
          false | slots | {'name': 'a', 'zone': 'x'}, 'b', 'c'
          true  | slots | {'name': 'a', 'zone': 'x'}, {'name': 'b', 'zone': 'y'}, 'c'
          """)
  void fingerprintsAreEqualExactlyWhenReplicasAreEqual(
      boolean expectedEqual, String circle, String nodes) {
    ConsistentHash<Member> a = parseRing("'circle': '" + circle + "', 'nodes': ['a', 'b', 'c']");
    ConsistentHash<Member> b = parseRing("'circle': '" + circle + "', 'nodes': [" + nodes + "]");
    assertEquals(expectedEqual, a.fingerprint().equals(b.fingerprint()));
    assertEquals(
        expectedEqual,
        createTaggedKeys().stream()
            .allMatch(key -> a.replicas(key, 3).toString().equals(b.replicas(key, 3).toString())));
  }

  @Test
  void hashWithUndeclaredSeedMatchesOnlySameInstance() {
    for (String name : List.of("xxh3", "unknown")) {
      HashFunction hash = new HiddenSeedHash(name, 1);
      ConsistentHash<String> ring = createBuilder(hash).build();
      assertTrue(ring.placement().placesLike(createBuilder(hash).build().placement()));
      assertFalse(
          ring.placement()
              .sharesPositionsWith(createBuilder(new HiddenSeedHash(name, 2)).build().placement()));
      assertFalse(ring.placement().placesLike(ConsistentHash.builder().build().placement()));
      assertThrows(SettingException.class, () -> RingConfig.toJson(ring));
      assertThrows(SettingException.class, ring::fingerprint);
    }
  }

  @Test
  void serializesDeclaredOptionsOfHashInstance() {
    HashFunction seeded =
        Plugins.installed().hash("xxh3").withOptions(new Options("hashOptions", Map.of("seed", 7)));
    String expected =
        """
        {"hash":"xxh3","hashOptions":{"seed":"7"},"circle":"slots","options":{},"nodes":[{"name":"a","weight":1.0}]}""";
    assertEquals(expected, RingConfig.toJson(createBuilder(seeded).build()));
    assertEquals(
        expected,
        RingConfig.toJson(createBuilder(seeded).hash("xxh3").hashOption("seed", 7).build()));
    assertEquals(
        expected.replace("\"hashOptions\":{\"seed\":\"7\"},", ""),
        RingConfig.toJson(createBuilder(seeded).hashOption("seed", 0).build()));
  }

  @Test
  void statelessPluginMatchesWithoutOverridingEquals(@TempDir Path directory) throws IOException {
    Files.writeString(
        Files.createDirectories(directory.resolve("META-INF/services"))
            .resolve(HashFunction.class.getName()),
        MinimalHash.class.getName());
    try (URLClassLoader loader = new URLClassLoader(new URL[] {directory.toUri().toURL()})) {
      Plugins plugins = Plugins.from(loader);
      ConsistentHash<String> ring = createBuilder(new MinimalHash()).plugins(plugins).build();
      ConsistentHash<Member> parsed =
          RingConfig.parse(RingConfig.toJson(ring)).withPlugins(plugins).ring();
      assertTrue(ring.placement().placesLike(parsed.placement()));
      ConsistentHash<String> notInstalled = createBuilder(new MinimalHash()).build();
      assertEquals(parsed.fingerprint(), notInstalled.fingerprint());
      assertThrows(SettingException.class, () -> RingConfig.toJson(notInstalled));
      assertThrows(
          SettingException.class,
          () -> createBuilder(new MinimalHash()).hashOption("seed", 1).build());
    }
  }

  @Test
  void toJsonRejectsRingThatIsInvalidAsFile() {
    assertEquals(
        "the ring cannot be written as a file: \"nodes\" must list at least one node, such as {\"name\": \"a\"}",
        assertThrows(
                SettingException.class, () -> RingConfig.toJson(ConsistentHash.builder().build()))
            .getMessage());
    assertThrows(
        SettingException.class,
        () -> RingConfig.toJson(ConsistentHash.builder().add("a".repeat(5000), 1).build()));
  }

  private static List<String> createTaggedKeys() {
    return Rings.createKeys(1000).stream().map(key -> "x{" + key + "}").toList();
  }

  private static RingBuilder<String> createBuilder(HashFunction hash) {
    return ConsistentHash.<String>builder().hash(hash).add("a", "a");
  }

  private static ConsistentHash<Member> parseRing(String fields) {
    return RingConfig.parse("{" + fields.replace('\'', '"') + "}").ring();
  }
}
