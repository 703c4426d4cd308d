package dev.hashring.spring;

import static dev.hashring.spring.ContextRunners.createCachingRunner;
import static dev.hashring.spring.ContextRunners.createRunner;
import static dev.hashring.testing.Awaits.waitUntilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.LiveRing;
import dev.hashring.core.cache.RingCache;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.plugin.Plugins;
import dev.hashring.servers.LocalMemcached;
import dev.hashring.servers.LocalRedis;
import dev.hashring.servers.LocalServer;
import dev.hashring.testing.MemcachedServers;
import dev.hashring.testing.RedisServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.CacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.support.NoOpCacheManager;
import org.springframework.core.env.SimpleCommandLinePropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class RingPropertiesTest {
  private static final String SECRET = "made-up-secret";

  @RegisterExtension final RedisServers redis = new RedisServers();
  @RegisterExtension final MemcachedServers memcached = new MemcachedServers();
  @TempDir Path directory;

  @Test
  void propertiesProduceSameRingAsEquivalentFile() {
    ConsistentHash<Member> expected =
        RingConfig.parse(
                """
                {"hash": "xxh3", "hashOptions": {"seed": 7}, "circle": "ring", "options": {"points": 50},
                 "hashTag": "{}", "nodes": ["a", {"name": "b", "weight": 2.5, "zone": "z", "down": true}]}""")
            .ring();
    createRunner()
        .withPropertyValues(
            "ring.hash=xxh3",
            "ring.hashOptions.seed=7",
            "ring.circle=ring",
            "ring.options.points=50",
            "ring.hash-tag={}",
            "ring.nodes[0]=a",
            "ring.nodes[1].name=b",
            "ring.nodes[1].weight=2.5",
            "ring.nodes[1].zone=z",
            "ring.nodes[1].down=true")
        .run(
            app -> {
              LiveRing<?> live = app.getBean(LiveRing.class);
              assertThat(live.ring().fingerprint()).isEqualTo(expected.fingerprint());
              assertThat(live.ring().members()).isEqualTo(expected.members());
              assertThat(app).doesNotHaveBean(RingCache.class);
            });
  }

  @Test
  void objectOptionsProduceSameRingAsEquivalentFile() {
    Map<String, List<String>> propertiesByFile =
        Map.of(
            """
            {"circle": "haproxy", "options": {"ids": {"App-1": 7, "b.example": 3}}, "nodes": ["App-1", "b.example"]}""",
            List.of(
                "ring.circle=haproxy",
                "ring.nodes=App-1,b.example",
                "ring.options.ids.App-1=7",
                "ring.options.ids.b.example=3"),
            """
            {"circle": "redis-cluster", "options": {"ranges": {"10.0.0.1:6379": "0 2-16383", "b:1": "1"}}, "nodes": ["10.0.0.1:6379", "b:1"]}""",
            List.of(
                "ring.circle=redis-cluster",
                "ring.nodes=10.0.0.1:6379,b:1",
                "ring.options.ranges[10.0.0.1:6379]=0 2-16383",
                "ring.options.ranges.b:1=1"));
    propertiesByFile.forEach(
        (file, properties) ->
            // withPropertyValues would end a name at its colon.
            createRunner()
                .withInitializer(
                    app ->
                        app.getEnvironment()
                            .getPropertySources()
                            .addFirst(
                                new SimpleCommandLinePropertySource(
                                    properties.stream().map("--"::concat).toArray(String[]::new))))
                .run(
                    app ->
                        assertThat(app.getBean(LiveRing.class).ring().fingerprint())
                            .isEqualTo(RingConfig.parse(file).ring().fingerprint())));
    assertStartupFails(
        createRunner()
            .withPropertyValues(
                "ring.nodes=a",
                "ring.circle=haproxy",
                "ring.options.ids=1",
                "ring.options.ids.a=1"),
        "ring.options.ids",
        "both a single value and nested properties");
  }

  @Test
  void cacheSettingsReachRingFileParser() {
    createRunner()
        .withPropertyValues(
            "ring.nodes=a",
            "ring.cache.warmup-seconds=5",
            "ring.cache.load-wait-millis=70",
            "ring.cache.local-zone=east",
            "ring.cache.sentinel-password-env=vault.sentinel")
        .run(
            app ->
                assertThat(
                        JsonMapper.shared()
                            .readTree(
                                new PropertiesToJsonConverter(
                                        RingProperties.from(app.getEnvironment()))
                                    .toJson())
                            .get("cache"))
                    .isEqualTo(
                        JsonMapper.shared()
                            .readTree(
                                """
                        {"warmupSeconds": 5, "loadWaitMillis": 70, "localZone": "east", "sentinelPasswordEnv": "vault.sentinel"}""")));
    for (String property : List.of("ring.cache.warmup-seconds", "ring.cache.load-wait-millis")) {
      assertStartupFails(
          createCachingRunner()
              .withPropertyValues(
                  "ring.nodes[0].name=a", "ring.nodes[0].address=memory:", property + "=-1"),
          property,
          "must be an integer from 0");
    }
  }

  /** A plugin whose options have names of several words. */
  public static final class TableProvider implements CircleProvider {
    @Override
    public String name() {
      return "table";
    }

    @Override
    public Set<String> options() {
      return Set.of("tableSize", "max-probes");
    }

    @Override
    public Circle create(List<Member> members, HashFunction hash, Options options) {
      return Plugins.installed()
          .circle("ring")
          .create(members, hash, new Options("options", Map.of()));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"table-size", "tableSize", "table_size"})
  void optionNamesAreRelaxed(String spelling) {
    createRunner()
        .withPropertyValues(
            "ring.nodes=a",
            "ring.circle=table",
            "ring.options." + spelling + "=7",
            "ring.options.max-probes=2",
            "ring.loadbalancer.a.header=k",
            "ring.loadbalancer.a.circle=table",
            "ring.loadbalancer.a.options." + spelling + "=8")
        .run(
            app -> {
              assertThat(app).hasSingleBean(LiveRing.class);
              RingProperties properties = RingProperties.from(app.getEnvironment());
              assertThat(properties.options())
                  .isEqualTo(Map.of("tableSize", "7", "max-probes", "2"));
              assertThat(properties.loadbalancer().get("a").options())
                  .isEqualTo(Map.of("tableSize", "8"));
            });
  }

  @Test
  void bindsEnvironmentVariablesAndIgnoresUnknownOnes() {
    var environment = new StandardEnvironment();
    String name = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
    Map<String, Object> variables =
        Map.of("RING_NODES_0_NAME", "a", "RING_CACHE_TTLSECONDS", "5", "RING_SERVICE_PORT", "80");
    environment
        .getPropertySources()
        .replace(name, new SystemEnvironmentPropertySource(name, variables));
    RingProperties properties = RingProperties.from(environment);
    assertThat(properties.nodes()).containsExactly(RingProperties.Node.of("a"));
    assertThat(properties.cache().ttlSeconds()).isEqualTo(5);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ring.nodes[0].wieght=2                    | ring.nodes[0].wieght             | did you mean "weight"
          ring.nodes[0].weight=-1                   | ring.nodes[0].weight             | positive
          ring.nodes[1].name=a                      | ring.nodes[1].name               | used twice
          ring.nodes[1].zone=z                      | ring.nodes[1]                    | no "name"
          ring.nodes[0].address=redis://:$@h        | ring.nodes[0].address            | password
          ring.nodes[0].address=ftp://h             | ring.nodes[0].address            | ftp
          ring.hash=xx3                             | ring.hash                        | xxh3
          ring.options.slots=3                      | ring.options.slots               | 16
          ring.hash-options.sead=3                  | ring.hash-options.sead           | did you mean "seed"
          ring.cache.pasword=$                      | ring.cache.pasword               | did you mean "password"
          ring.cache.ttl-seconds=0                  | ring.cache.ttl-seconds           | from 1
          ring.cache.ttls.users=soon                | ring.cache.ttls.users            | duration
          ring.cache.ttls.users=0                   | ring.cache.ttls.users            | positive
          ring.cache.trusted-packages=*             | ring.cache.trusted-packages      | not a package name
          ring.cache.password=$ ring.cache.password-env=P | ring.cache.password        | not both
          ring.location=ring.json                   | ring.nodes[0].name               | combined with ring.location
          ring.loadbalancer.a.heder=k               | ring.loadbalancer.a.heder        | did you mean "header"
          ring.loadbalancer.a.load-factor=2         | ring.loadbalancer.a              | no source for the routing key
          ring.loadbalancer.a.header=k:             | ring.loadbalancer.a.header       | must be a header or cookie name
          ring.loadbalancer.a.header=k ring.loadbalancer.a.load-factor=0.5 | ring.loadbalancer.a.load-factor | at least 1
          ring.loadbalancer.a.header=k ring.loadbalancer.a.load-floor=-1   | ring.loadbalancer.a.load-floor  | negative
          ring.loadbalancer.a.header=k ring.loadbalancer.a.circle=oval     | ring.loadbalancer.a.circle      | slots
          """)
  void rejectsInvalidPropertyByName(
      String invalidProperties, String property, String expectedReason) {
    assertStartupFails(
        createCachingRunner()
            .withPropertyValues("ring.nodes[0].name=a", "ring.nodes[0].address=memory:")
            .withPropertyValues(invalidProperties.replace("$", SECRET).split(" ")),
        property,
        expectedReason);
  }

  @Test
  void rejectsSettingsWithoutNodes() {
    assertStartupFails(
        createCachingRunner().withPropertyValues("ring.cache.copies=2"),
        "ring.nodes",
        "at least one");
  }

  @Test
  void rejectsInvalidLocationOrFile() throws IOException {
    Path file = Files.writeString(directory.resolve("r.json"), "{\n\"nods\": []}");
    assertStartupFails(
        createRunner().withPropertyValues("ring.location=" + file), "ring.location", "r.json:2:1");
    assertStartupFails(
        createRunner().withPropertyValues("ring.location=classpath:none.json"),
        "ring.location",
        "no such file");
    assertStartupFails(
        createRunner()
            .withPropertyValues("ring.location=https://u:" + SECRET + "@127.0.0.1/r.json"),
        "ring.location",
        "classpath:");
  }

  @Test
  void readsPasswordsFromProperties() throws IOException {
    LocalRedis redisServer = redis.start("--requirepass", SECRET);
    Path users = Files.writeString(directory.resolve("users"), "ada:node-password\n");
    LocalMemcached memcachedServer = memcached.start("-Y", users.toString());
    var runner =
        createCachingRunner()
            .withPropertyValues(
                "vault.value=" + SECRET,
                "ring.cache.password=${vault.value}",
                "ring.nodes[0].name=a",
                "ring.nodes[0].address=" + redisServer.address(),
                "ring.nodes[1].name=b",
                "ring.nodes[1].address=" + memcachedServer.address().replace("//", "//ada@"),
                "ring.nodes[1].password=node-password");
    runner.run(
        app -> {
          assertCacheUsesNodes(app.getBean(RingCache.class), "a", "b");
          assertThat(RingProperties.from(app.getEnvironment()).toString()).doesNotContain(SECRET);
        });
    assertStartupFails(
        runner.withPropertyValues("vault.value=wrong-" + SECRET), "ring.cache", "password");
    assertStartupFails(
        runner.withPropertyValues("ring.cache.password=", "ring.cache.password-env=" + SECRET),
        "ring.cache.password-env",
        "not set");
  }

  @Test
  void watchesLocationAndResolvesPasswordEnvFromProperties() throws IOException {
    List<LocalRedis> servers =
        List.of(redis.start("--requirepass", SECRET), redis.start("--requirepass", SECRET));
    String jsonPrefix = "{\"cache\": {\"passwordEnv\": \"my.password\"}, ";
    Path file =
        Files.writeString(
            directory.resolve("a ring.json"),
            jsonPrefix + LocalServer.formatNodes(servers.subList(0, 1)) + "}");
    createCachingRunner()
        .withPropertyValues("ring.location=file:" + file, "my.password=" + SECRET)
        .run(
            app -> {
              assertCacheUsesNodes(app.getBean(RingCache.class), "n0");
              Files.writeString(file, jsonPrefix + LocalServer.formatNodes(servers) + "}");
              waitUntilAsserted(
                  () -> assertCacheUsesNodes(app.getBean(RingCache.class), "n0", "n1"));
              LiveRing<?> live = app.getBean(LiveRing.class);
              waitUntilAsserted(() -> assertThat(live.ring().members()).hasSize(2));
            });
  }

  @Test
  void doesNotReplaceOtherCacheManagers() {
    var runner = createCachingRunner().withPropertyValues("ring.nodes=a,b");
    runner
        .withPropertyValues("spring.cache.type=none")
        .run(
            app ->
                assertThat(app).getBean(CacheManager.class).isInstanceOf(NoOpCacheManager.class));
    runner
        .withBean(ConcurrentMapCacheManager.class, () -> new ConcurrentMapCacheManager())
        .run(app -> assertThat(app).doesNotHaveBean(RingCache.class));
    createCachingRunner()
        .run(
            app ->
                assertThat(app)
                    .getBean(CacheManager.class)
                    .isInstanceOf(ConcurrentMapCacheManager.class));
  }

  @Test
  void configurationMetadataDescribesEveryProperty() throws IOException {
    JsonNode metadata =
        JsonMapper.shared()
            .readTree(Path.of("target/classes/META-INF/spring-configuration-metadata.json"));
    assertThat(metadata.get("properties").values())
        .allMatch(property -> property.hasNonNull("description"))
        .extracting(property -> property.get("name").asString())
        .contains(
            "ring.location",
            "ring.nodes",
            "ring.cache.ttl-seconds",
            "ring.cache.ttls",
            "ring.loadbalancer");
  }

  private static void assertCacheUsesNodes(RingCache cache, String... nodes) {
    for (int i = 0; i < 50; i++) {
      cache.put("k" + i, new byte[] {1});
      assertThat(cache.get("k" + i)).containsExactly(1);
    }
    assertThat(cache.stats().nodes()).containsOnlyKeys(nodes);
    assertThat(cache.stats().nodes().values()).allMatch(node -> node.up() && node.hits() > 0);
  }

  private static void assertStartupFails(
      ApplicationContextRunner runner, String property, String expectedReason) {
    runner.run(
        app -> {
          assertThat(app).hasFailed();
          FailureAnalysis analysis =
              new RingPropertyFailureAnalyzer().analyze(app.getStartupFailure());
          assertThat(analysis)
              .as(() -> Throwables.getStackTrace(app.getStartupFailure()))
              .isNotNull();
          assertThat(analysis.getDescription())
              .startsWith(property + ": ")
              .contains(expectedReason);
          assertThat(Throwables.getStackTrace(app.getStartupFailure())).doesNotContain(SECRET);
        });
  }
}
