package dev.hashring.core.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.core.Rings;
import dev.hashring.core.analysis.Balance;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RingConfigTest {
  private static final String CANONICAL_JSON =
      """
      {"hash":"xxh3","circle":"ring","options":{"points":"8"},"hashTag":"{}","nodes":[\
      {"name":"zoë","weight":2.5,"zone":"1","address":"memory:"},{"name":"b","weight":1.0,"down":true}]}""";

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void parsesLenientSyntaxToCanonicalForm(String charset) throws IOException {
    String lenientJson =
        (char) 0xFEFF
            + """
        // Our caches
        {
          "Hash": "XXH3", /* the default */ "CIRCLE": "Ring",
          "options": {"points": 8,}, # few
          "hashtag": "{}",
          "store": null,
          "Nodes": [
            {"Name": "zoe%c", "WEIGHT": " 2.5", "zone": 1, "address": "memory:",},
            {"name": "b", "zone": null, "down": "TRUE"},
          ],
        }
        """
                .formatted(0x308) // A combining diaeresis.
                .replace("\n", "\r\n");
    Path file =
        Files.writeString(directory.resolve("ring.json"), lenientJson, Charset.forName(charset));
    assertEquals(CANONICAL_JSON, RingConfig.toJson(RingConfig.read(file).ring()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {~'nodse': []}                                            | ring:2:1: unknown field "nodse"; did you mean "nodes"?
      {'nodes': [{'name': 'a',~'wieght': 2}]}                   | ring:2:1: unknown field "wieght"; did you mean "weight"?
      {'nodes': [{'name': 'a',~'NAME': 'b'}]}                   | ring:2:1: the field "name" is given twice
      {'nodes': [{'name': 'a'},~{'name': 'a'}]}                 | ring:2:2: the name "a" is used twice
      {'nodes': [{'name': 'a'},~{'zone': 'a'}]}                 | ring:2:1: this node has no "name"
      {'nodes': [{~'name': 'a '}]}                              | ring:2:1: the name "a " has leading or trailing whitespace; use "a"
      {'nodes': [{~'name': 'a\\\\tb'}]}                         | ring:2:1: a name must not contain control characters
      {'nodes': [{'name': 'a',~'weight': -1}]}                  | ring:2:1: the weight of "a" must be a positive finite number
      {'nodes': [{'name': 'a',~'weight': 1e999}]}               | ring:2:1: the weight of "a" must be a positive finite number
      {'nodes': [{'name': 'a',~'weight': 1e-999}]}              | ring:2:1: the weight of "a" must be a positive finite number
      {'nodes': [{'name': 'a',~'weight': 'NaN'}]}               | ring:2:1: the weight of "a" must be a positive finite number
      {'nodes': [{'name': 'a',~'weight': '1,5'}]}               | ring:2:1: the weight of "a" must be a positive finite number
      {'nodes': [{'name': 'a',~'down': 'yes'}]}                 | ring:2:1: the option "down" must be true or false
      {'nodes': [~['a']]}                                       | ring:2:1: a node that is not a plain name must be a JSON object
      {'nodes': ['a',~'a']}                                     | ring:2:1: the name "a" is used twice
      {'nodes': [{'name': 'a'}]}~{}                             | ring:2:1: unexpected content after
      {'nodes': [{'name': 'a'}], 'options': {~'slot': 1}}       | ring:2:1: unknown option "slot"; did you mean "slots"?
      {'nodes': [{'name': 'a'}], 'options': {~'Slots': 99.5}}   | ring:2:1: the option "slots" must be an integer
      {'nodes': [{'name': 'a'}], 'options': {~'slots': 1e999999999}} | ring:2:1: the option "slots" must be an integer
      {'nodes': [{'name': 'a'}],~'circle': 'rnig'}              | ring:2:1: unknown circle "rnig"; did you mean "ring"?
      {'nodes': [{'name': 'a'}],~'hash': 'md5'}                 | Add dev.hashring:ring-hash-md5; a shaded jar must merge
      {'nodes': ['a', 'b', 'c'], 'options': {'slots': 47}}      | 3 nodes would have under 16 slots each; "slots": 64 is sufficient
      {'nodes': ['a'], 'hashOptions': {~'sede': 1}}             | ring:2:1: unknown option "sede"; did you mean "seed"?
      {'nodes': ['a'], 'hashOptions': {~'seed': 18446744073709551616}} | ring:2:1: the option "seed" must be an integer
      {'nodes': ['a'], 'hashOptions': {~'seed': 1e-999999999}}  | ring:2:1: the option "seed" must be an integer
      {'nodes': ['a'], 'options': {~'slots': {'a': 1}}}         | ring:2:1: the option "slots" must be a single value, not an object
      {'nodes': ['a'], 'options': {'ids':~[1]}}                 | ring:2:1: "ids" must be a single value or an object, not an array
      {'nodes': ['a'], 'options': {'ids': {'a':~{}}}}           | ring:2:1: "a" must be a single value, not an array or an object
      {'nodes': ['a'], 'options': {'ids': {'a': null,~'a': 2}}} | ring:2:1: the field "a" is given twice
      {'nodes': ['a'], 'store': {'prefix':~{}}}                 | ring:2:1: "prefix" must be a single value
      {'nodes': ['a'],~'hash': 'murmur3'}                       | Add dev.hashring:ring-hash-murmur3;
      {'nodes': ['a'],~'hash': 'xxh64'}                         | Add dev.hashring:ring-hash-xxh64;
      {'nodes': ['a'],~'circle': 'go-redis'}                    | Add dev.hashring:ring-compat;
      {'nodes': ['a'],~'replicas': 3}                           | ring:2:1: unknown field "replicas" (known:
      {'nodes': ['a'],~'hash': 'md5'}                           | ring:2:1: unknown hash "md5" (known: xxh3)
      {'nodes': ['a'],~'hash': 'xxh32'}                         | ring:2:1: unknown hash "xxh32" (known: xxh3)
      {'nodes': ['a'],~'hash': 'XXH-3'}                         | did you mean "xxh3"?
      {'nodes': ['a'],~'circle': 'ketama'}                      | ring:2:1: unknown circle "ketama" (known:
      {'circle': 'ring', 'nodes': [{'name': 'a', 'weight': 1e9}]}  | the limit is 16777216
      {'circle': 'ring', 'nodes': [{'name': 'a', 'weight': 1e-3}]} | the maximum weight, 0.001, rounds to 0 points
      {'circle': 'ring', 'options': {'label': '{name}'}, 'nodes': [{'name': 'a'}]} | must contain {name} and {index}
      {'nodes': [{'name': 'a'}~                                 | ring:2:1: not valid JSON
      ``                                                        | a ring file must be a JSON object
      """)
  void rejectsInvalidFileWithLocationAndHint(String json, String expected) {
    String message =
        getErrorMessage(json.replace('\'', '"').replace('~', '\n').replace("\\\\", "\\"));
    assertTrue(message.contains(expected), message);
  }

  @Test
  void acceptsPlainNamesAndTreatsEmptyStringsAsAbsent() {
    RingConfig config =
        parse(
            "{'hash': '', 'circle': '', 'hashTag': '', 'cache': {'prefix': ''},"
                + " 'nodes': ['a', 7, {'name': 'c', 'zone': '', 'address': '', 'passwordEnv': ''}]}");
    assertEquals(
        RingConfig.toJson(parse("{'nodes': [{'name': 'a'}, {'name': '7'}, {'name': 'c'}]}").ring()),
        RingConfig.toJson(config.ring()));
    assertEquals(Map.of("prefix", ""), config.cacheFor("c").asMap());
  }

  @Test
  void nodePasswordEnvOverridesSharedValueAndIsNotSerialized() {
    RingConfig config =
        parse(
            "{'store': {'PASSWORDENV': 'ALL', 'prefix': 'p'}, 'cache': {'copies': 2},"
                + " 'nodes': ['a', {'name': 'b',\n'passwordEnv': 'hunter2'}]}");
    assertEquals(config.store(), config.storeFor("a"));
    assertEquals(config.store(), config.storeFor("unknown"));
    assertEquals("hunter2", config.storeFor("b").text("passwordEnv", ""));
    assertEquals(Map.of("prefix", "p"), config.store().without(List.of("passwordEnv")).asMap());
    assertEquals("p", config.storeFor("b").text("prefix", ""));
    assertEquals(Map.of("copies", "2", "passwordEnv", "hunter2"), config.cacheFor("b").asMap());
    assertEquals(
        "ring:2:1: the option \"passwordEnv\" is not set",
        config
            .refuse(
                config.storeFor("b").without(List.of("prefix")).refuse("passwordEnv", "is not set"))
            .getMessage());
    assertFalse((RingConfig.toJson(config.ring()) + config.storeFor("b")).contains("hunter2"));
  }

  @Test
  void errorsIncludeStreamOrResourceName() {
    InputStream malformed = new ByteArrayInputStream("{\n1".getBytes(UTF_8));
    String message =
        assertThrows(RingFileException.class, () -> RingConfig.read(malformed, "vault"))
            .getMessage();
    assertTrue(message.startsWith("vault:2:"), message);
    RingConfig resource = RingConfig.readResource("/rings/pair.json");
    assertEquals("classpath:/rings/pair.json", resource.name());
    assertEquals(List.of(Member.named("a"), Member.named("b")), resource.members());
    assertEquals(
        "classpath:absent.json: no such file",
        assertThrows(RingFileException.class, () -> RingConfig.readResource("absent.json"))
            .getMessage());
  }

  @Test
  void rejectsFileExceedingSizeOrNodeLimit() {
    assertTrue(getErrorMessage(" ".repeat(16 << 20) + CANONICAL_JSON).contains("at most 16 MB"));
    String nodes =
        IntStream.range(0, 65_536)
            .mapToObj(i -> "{\"name\": \"" + i + "\"}")
            .collect(Collectors.joining(",", "{\"nodes\": [", "]}"));
    assertTrue(getErrorMessage(nodes).contains("at most 65535 nodes"));
  }

  @Test
  void rejectsValueExceedingLengthLimit() {
    assertEquals(1, parse("{'nodes': ['" + "a".repeat(4096) + "']}").members().size());
    String message = getErrorMessage("{\"nodes\": [\"" + "a".repeat(4097) + "\"]}");
    assertTrue(message.endsWith("\"name\" has at most 4096 characters"), message);
  }

  @Test
  void supportsMaxNodeCount() {
    RingBuilder<Member> builder = ConsistentHash.<Member>builder().option("slots", 1 << 20);
    Rings.createMembers(65_535).forEach(member -> builder.add(member, member));
    ConsistentHash<Member> ring = RingConfig.parse(RingConfig.toJson(builder.build())).ring();
    assertTrue(Balance.of(ring).emptiest().share() > 0);
    long keyOfLastNode =
        LongStream.iterate(0, key -> key + 1)
            .filter(key -> ring.locate(key).name().equals("node-65534"))
            .findFirst()
            .orElseThrow();
    assertEquals(ring.replicas(keyOfLastNode, 3), ring.replicas(keyOfLastNode, 4).subList(0, 3));
    assertThrows(SettingException.class, () -> ring.with("one more", Member.named("one more")));
  }

  @Test
  void syntaxErrorsDoNotLeakSecrets() {
    for (String json :
        List.of(
            "{\"store\": {\"password\": hunter2}}",
            "{\"nodes\": [{\"address\": \"redis://:hunter2@h\" oops}]}")) {
      RingFileException error = assertThrows(RingFileException.class, () -> RingConfig.parse(json));
      assertFalse(error.getMessage().contains("hunter2") || error.getCause() != null);
    }
  }

  @Test
  void corruptedFilesParseOrThrowRingFileException() throws IOException {
    Random random = new Random(1);
    byte[] valid =
        CANONICAL_JSON
            .replace("\"points\"", "\"label\":\"{name}-{index}\",\"points\"")
            .getBytes(UTF_8);
    byte[] replacementBytes = "{}[]\",:\\/#-e09 \0é".getBytes(UTF_8);
    int rejectedCount = 0;
    for (int i = 0; i < 5000; i++) {
      byte[] corrupted =
          Arrays.copyOf(
              valid, random.nextInt(10) == 0 ? 1 + random.nextInt(valid.length) : valid.length);
      random
          .ints(1 + random.nextInt(3), 0, corrupted.length)
          .forEach(
              index ->
                  corrupted[index] = replacementBytes[random.nextInt(replacementBytes.length)]);
      try {
        RingConfig.read(Files.write(directory.resolve("ring.json"), corrupted)).ring();
      } catch (RingFileException e) {
        assertTrue(e.getMessage().startsWith(directory.toString()));
        rejectedCount++;
      }
    }
    assertTrue(rejectedCount > 4000 && rejectedCount < 5000);
  }

  private static RingConfig parse(String singleQuoted) {
    return RingConfig.parse(singleQuoted.replace('\'', '"'));
  }

  private static String getErrorMessage(String json) {
    return assertThrows(RingFileException.class, () -> RingConfig.parse(json).ring()).getMessage();
  }

  @Test
  void withVariablesReplacesEnvironmentLookup() {
    RingConfig config =
        RingConfig.parse(
                """
                {"cache": {"passwordEnv": "SHARED"}, "store": {"passwordEnv": "PATH"},
                 "nodes": ["a", {"name": "b", "passwordEnv": "OWN"}]}""")
            .withVariables(Map.of("SHARED", "one", "OWN", "two")::get);
    assertEquals("one", config.cacheFor("a").without(List.of("prefix")).secret("passwordEnv"));
    assertEquals("two", config.cacheFor("b").secret("passwordEnv"));
    assertThrows(SettingException.class, () -> config.storeFor("a").secret("passwordEnv"));
  }
}
