package dev.hashring.spring.cache;

import static dev.hashring.spring.ContextRunners.createCachingRunner;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hashring.core.cache.RingCache;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.transaction.TransactionAwareCacheManagerProxy;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;

/** The ways in which an application wraps Ring's manager, or replaces Spring's interceptor. */
class WrappedManagerTest {
  static class Counter {
    private int count;

    @Cacheable(cacheNames = "counts", key = "0")
    public int increment(Runnable duringLoad) {
      duringLoad.run();
      return ++count;
    }
  }

  static class InjectedManager {
    @Bean
    CacheManager cacheManager(RingCacheManager target) {
      return new TransactionAwareCacheManagerProxy(target);
    }
  }

  static class PrimaryProxy {
    @Bean
    @Primary
    TransactionAwareCacheManagerProxy proxy(RingCacheManager target) {
      return new TransactionAwareCacheManagerProxy(target);
    }
  }

  static class ConstructedManager {
    @Bean
    CacheManager cacheManager(RingCache cache, CacheSerializer serializer) {
      return new TransactionAwareCacheManagerProxy(
          new RingCacheManager(cache, serializer, Map.of()));
    }
  }

  static class WrappingPostProcessor implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
      return bean instanceof CacheManager manager
          ? new TransactionAwareCacheManagerProxy(manager)
          : bean;
    }
  }

  static class CustomInterceptor implements BeanPostProcessor {
    @Override
    @SuppressWarnings("serial")
    public Object postProcessAfterInitialization(Object bean, String name) {
      if (!(bean instanceof CacheInterceptor original)) {
        return bean;
      }
      CacheInterceptor custom = new CacheInterceptor() {};
      custom.setCacheOperationSource(original.getCacheOperationSource());
      return custom;
    }
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        InjectedManager.class,
        PrimaryProxy.class,
        ConstructedManager.class,
        WrappingPostProcessor.class,
        CustomInterceptor.class
      })
  void keepsLeasesMetersAndHealth(Class<?> configuration) {
    createRunner()
        .withUserConfiguration(configuration)
        .run(
            app -> {
              MeterRegistry registry = new SimpleMeterRegistry();
              app.getBean(MeterBinder.class).bindTo(registry);
              Counter counter = app.getBean(Counter.class);
              Cache cache = app.getBean(CacheManager.class).getCache("counts");
              assertThat(
                      List.of(
                          counter.increment(() -> cache.evict(0)),
                          counter.increment(() -> {}),
                          counter.increment(() -> {})))
                  .containsExactly(1, 2, 2);
              assertThat(registry.get("cache.gets").tag("result", "hit").functionCounters())
                  .singleElement()
                  .returns(1.0, FunctionCounter::count);
              assertThat(app.getBean(HealthIndicator.class).health().getStatus())
                  .isEqualTo(Status.UP);
            });
  }

  @Test
  void anotherProviderIsUnaffected() {
    createRunner()
        .withBean(ConcurrentMapCacheManager.class)
        .run(
            app -> {
              Counter counter = app.getBean(Counter.class);
              assertThat(List.of(counter.increment(() -> {}), counter.increment(() -> {})))
                  .containsOnly(1);
              assertThat(app)
                  .doesNotHaveBean(RingCache.class)
                  .doesNotHaveBean(HealthIndicator.class);
            });
  }

  @Test
  void cachesWithoutOptionalLibraries() throws Exception {
    // Ring's classes must be loaded again, since they detect the libraries once.
    List<URL> urls = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (!entry.matches(
          ".*(spring-tx|spring-context-support|reactor-|reactive-streams|micrometer-core|spring-boot-health).*jar")) {
        urls.add(Path.of(entry).toUri().toURL());
      }
    }
    ClassLoader original = Thread.currentThread().getContextClassLoader();
    try (var loader =
        new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Thread.currentThread().setContextClassLoader(loader);
      var application =
          (Supplier<?>)
              loader.loadClass(MinimalApplication.class.getName()).getConstructor().newInstance();
      assertThat(application.get()).isEqualTo(List.of(1, 1));
    } finally {
      Thread.currentThread().setContextClassLoader(original);
    }
  }

  @EnableCaching
  public static class MinimalApplication implements Supplier<List<Integer>> {
    @Override
    public List<Integer> get() {
      try (var application = new AnnotationConfigApplicationContext()) {
        TestPropertyValues.of("ring.nodes[0].name=a", "ring.nodes[0].address=memory:")
            .applyTo(application);
        application.register(
            MinimalApplication.class, Counter.class, SharedServers.RingConfiguration.class);
        application.refresh();
        Counter counter = application.getBean(Counter.class);
        return List.of(counter.increment(() -> {}), counter.increment(() -> {}));
      }
    }
  }

  private static ApplicationContextRunner createRunner() {
    return createCachingRunner()
        .withBean(Counter.class)
        .withPropertyValues("ring.nodes[0].name=a", "ring.nodes[0].address=memory:");
  }
}
