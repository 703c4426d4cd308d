package dev.hashring.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hashring.servers.LocalRedis;
import dev.hashring.spring.cache.CacheSerializer;
import dev.hashring.spring.cache.JsonCacheSerializer;
import dev.hashring.spring.loadbalancer.RingLoadBalancer;
import dev.hashring.testing.Javac;
import dev.hashring.testing.RedisServers;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.MockProducer;
import org.apache.kafka.clients.producer.Partitioner;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.CacheManager;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.ByteArrayResource;

/** Runs the snippets of {@code docs/frameworks.md} and {@code docs/spring-cache.md}. */
class FrameworksDocTest {
  @RegisterExtension final RedisServers redis = new RedisServers();

  @Test
  void loadBalancerSnippetConfiguresEachService() throws IOException {
    createRunner(readSnippet("Spring's load balancer", "yaml"))
        .run(
            app -> {
              for (String service : List.of("orders", "carts")) {
                assertThat(app.getBean(LoadBalancerClientFactory.class).getInstance(service))
                    .isInstanceOf(RingLoadBalancer.class);
              }
            });
  }

  @Test
  void cacheSnippetConfiguresServersAndTtl() throws IOException {
    List<LocalRedis> servers = redis.start(2);
    String yaml =
        readSnippet("spring-cache.md", "Spring's cache", "yaml")
            .replace(":7001", ":" + servers.get(0).port())
            .replace(":7002", ":" + servers.get(1).port());
    createRunner(yaml)
        .run(
            app -> {
              app.getBean(CacheManager.class).getCache("users").put("ada", 1);
              assertThat(
                      servers.stream()
                          .map(server -> RedisEntries.readTtlSeconds(server, "cache:users:'ada'")))
                  .anyMatch(seconds -> seconds > 500 && seconds <= 600);
            });
  }

  @Test
  void serializerSnippetReplacesDefault(@TempDir Path directory) throws Exception {
    Javac.compileSource(
        directory,
        "Page",
        "import dev.hashring.spring.cache.*; import java.util.*;"
            + "import org.springframework.context.annotation.*; public class Page {"
            + readSnippet("spring-cache.md", "Other formats", "java")
            + "}");
    try (URLClassLoader loader = new URLClassLoader(new URL[] {directory.toUri().toURL()})) {
      ContextRunners.createCachingRunner()
          .withClassLoader(loader)
          .withUserConfiguration(loader.loadClass("Page"))
          .withPropertyValues("ring.nodes[0].name=a", "ring.nodes[0].address=memory:")
          .run(
              app ->
                  assertThat(app)
                      .getBean(CacheSerializer.class)
                      .isInstanceOf(JsonCacheSerializer.class));
    }
  }

  @Test
  void partitionerMovesKeysOnlyToAddedPartition(@TempDir Path directory) throws Exception {
    Javac.compileSource(directory, "RingPartitioner", readSnippet("Kafka", "java"));
    try (URLClassLoader loader = new URLClassLoader(new URL[] {directory.toUri().toURL()});
        Partitioner partitioner =
            (Partitioner) loader.loadClass("RingPartitioner").getConstructor().newInstance()) {
      var oldProducer = createProducer(partitioner, 9);
      var newProducer = createProducer(partitioner, 10);
      int movedCount = 0;
      for (int i = 0; i < 5_000; i++) {
        var message = new ProducerRecord<>("topic", "k" + i, "v");
        int partition = newProducer.send(message).get().partition();
        assertThat(partition).isIn(oldProducer.send(message).get().partition(), 9);
        movedCount += partition == 9 ? 1 : 0;
      }
      assertThat(movedCount).as("about 10% of the keys").isBetween(400, 600);
      assertThat(oldProducer.send(new ProducerRecord<>("topic", "no key")).get().partition())
          .isBetween(0, 8);
    }
  }

  private static MockProducer<String, String> createProducer(
      Partitioner partitioner, int partitionCount) {
    List<PartitionInfo> partitions =
        IntStream.range(0, partitionCount)
            .mapToObj(i -> new PartitionInfo("topic", i, null, new Node[0], new Node[0]))
            .toList();
    Cluster cluster = new Cluster("test", List.of(), partitions, Set.of(), Set.of());
    return new MockProducer<>(
        cluster, true, partitioner, new StringSerializer(), new StringSerializer());
  }

  private static ApplicationContextRunner createRunner(String yaml) throws IOException {
    assertThat(yaml.lines()).hasSizeLessThan(10);
    PropertySource<?> source =
        new YamlPropertySourceLoader()
            .load("page", new ByteArrayResource(yaml.getBytes(UTF_8)))
            .get(0);
    return ContextRunners.createCachingRunner()
        .withInitializer(app -> app.getEnvironment().getPropertySources().addFirst(source));
  }

  private static String readSnippet(String heading, String language) throws IOException {
    return readSnippet("frameworks.md", heading, language);
  }

  /** Returns the first code block in {@code language} after {@code heading} of {@code page}. */
  static String readSnippet(String page, String heading, String language) throws IOException {
    Matcher block =
        Pattern.compile("(?s)# " + heading + "\n.*?```" + language + "\n(.*?)```")
            .matcher(Files.readString(Path.of("../docs", page)));
    assertThat(block.find()).isTrue();
    return block.group(1);
  }
}
