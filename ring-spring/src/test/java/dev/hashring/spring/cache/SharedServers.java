package dev.hashring.spring.cache;

import static dev.hashring.testing.Awaits.waitUntilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hashring.core.cache.CacheStats.NodeStats;
import dev.hashring.core.cache.RingCache;
import dev.hashring.servers.LocalMemcached;
import dev.hashring.servers.LocalRedis;
import dev.hashring.servers.LocalServer;
import dev.hashring.spring.RingAutoConfiguration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** A Redis and a memcached that several applications share for the tests of one class. */
final class SharedServers implements AfterAllCallback {
  private final List<LocalServer> servers = new ArrayList<>();
  private final List<AnnotationConfigApplicationContext> applications = new ArrayList<>();

  @AutoConfigurationPackage
  @ImportAutoConfiguration({
    RingAutoConfiguration.class,
    RingCacheAutoConfiguration.class,
    RingCacheAspectAutoConfiguration.class
  })
  static class RingConfiguration {}

  /** The timeouts exceed a test's, so that neither a slow machine nor an abandoned lease passes. */
  ApplicationContext startApplication(Class<?>... components) {
    if (servers.isEmpty()) {
      servers.add(new LocalRedis());
      servers.add(new LocalMemcached());
    }
    var application = new AnnotationConfigApplicationContext();
    applications.add(application);
    TestPropertyValues.of(
            "ring.nodes[0].name=redis",
            "ring.nodes[0].address=" + servers.get(0).address(),
            "ring.nodes[1].name=memcached",
            "ring.nodes[1].address=" + servers.get(1).address(),
            "ring.cache.timeout-millis=600000",
            "ring.cache.load-wait-millis=600000")
        .applyTo(application);
    application.register(components);
    application.register(RingConfiguration.class);
    application.refresh();
    RingCache cache = application.getBean(RingCache.class);
    waitUntilAsserted(() -> assertThat(cache.stats().nodes().values()).allMatch(NodeStats::up));
    return application;
  }

  @Override
  public void afterAll(ExtensionContext context) {
    applications.forEach(AnnotationConfigApplicationContext::close);
    servers.forEach(LocalServer::close);
  }
}
