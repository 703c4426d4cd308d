package dev.hashring.spring.cache;

import dev.hashring.core.cache.RingCache;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.cache.CacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * Reports a {@link RingCacheManager} to Actuator's health and to Micrometer, where they are
 * present.
 */
@AutoConfiguration(after = RingCacheAutoConfiguration.class)
public final class RingCacheActuatorAutoConfiguration {
  RingCacheActuatorAutoConfiguration() {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(HealthIndicator.class)
  @Conditional(CacheManagerConditions.OnSingleRingCacheManager.class)
  static final class HealthConfiguration {
    @Bean
    @Conditional(OnHealthEnabledCondition.class)
    @ConditionalOnMissingBean(name = "ringCacheHealthIndicator")
    HealthIndicator ringCacheHealthIndicator(ListableBeanFactory beans) {
      RingCache cache = findRingCache(beans);
      return () -> {
        RingCacheHealth health = RingCacheHealth.of(cache);
        return Health.status(health.status()).withDetails(health.details()).build();
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = Boot3HealthIndicatorFactory.INDICATOR_CLASS)
  @Conditional(CacheManagerConditions.OnSingleRingCacheManager.class)
  static final class Boot3HealthConfiguration {
    @Bean
    @Conditional(OnHealthEnabledCondition.class)
    @ConditionalOnMissingBean(name = "ringCacheHealthIndicator")
    Boot3HealthIndicatorFactory ringCacheHealthIndicator(ListableBeanFactory beans) {
      return new Boot3HealthIndicatorFactory(findRingCache(beans));
    }
  }

  /** Replaces {@code ConditionalOnEnabledHealthIndicator}, whose package depends on the version. */
  static final class OnHealthEnabledCondition implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      Environment environment = context.getEnvironment();
      return environment.getProperty(
          "management.health.ring-cache.enabled",
          Boolean.class,
          environment.getProperty("management.health.defaults.enabled", Boolean.class, true));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterBinder.class)
  @ConditionalOnBean(CacheManager.class)
  static final class MetricsConfiguration {
    /** Boot's own binding sees only the caches that exist at start-up. */
    @Bean
    RingCacheMeterBinder ringCacheMetrics(ListableBeanFactory beans) {
      return new RingCacheMeterBinder(() -> findManagers(beans));
    }
  }

  /** Returns the cache of the primary manager, or else of the first one. */
  private static RingCache findRingCache(ListableBeanFactory beans) {
    CacheManager primary = beans.getBeanProvider(CacheManager.class).getIfUnique();
    if (primary != null && TransactionProxies.unwrap(primary) instanceof RingCacheManager manager) {
      return manager.getRingCache();
    }
    return findManagers(beans).keySet().stream()
        .map(RingCacheManager::getRingCache)
        .findFirst()
        .orElseGet(() -> beans.getBean(RingCache.class));
  }

  /** Returns each of Ring's managers, with the name of the first bean that is or wraps it. */
  private static Map<RingCacheManager, String> findManagers(ListableBeanFactory beans) {
    Map<RingCacheManager, String> beanNames = new LinkedHashMap<>();
    beans
        .getBeansOfType(CacheManager.class)
        .forEach(
            (name, bean) -> {
              if (TransactionProxies.unwrap(bean) instanceof RingCacheManager manager) {
                beanNames.putIfAbsent(manager, name);
              }
            });
    return beanNames;
  }
}
