package dev.hashring.spring;

import dev.hashring.spring.cache.RingCacheActuatorAutoConfiguration;
import dev.hashring.spring.cache.RingCacheAspectAutoConfiguration;
import dev.hashring.spring.cache.RingCacheAutoConfiguration;
import dev.hashring.spring.loadbalancer.RingLoadBalancerAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cloud.loadbalancer.config.LoadBalancerAutoConfiguration;

/** Creates context runners with this module's auto-configuration. */
public final class ContextRunners {
  private ContextRunners() {}

  /** Returns a runner that also has the cache and load balancer auto-configurations of Spring. */
  public static ApplicationContextRunner createRunner() {
    return new ApplicationContextRunner()
        .withConfiguration(
            AutoConfigurations.of(
                RingAutoConfiguration.class,
                RingCacheAutoConfiguration.class,
                RingCacheAspectAutoConfiguration.class,
                RingCacheActuatorAutoConfiguration.class,
                RingLoadBalancerAutoConfiguration.class,
                CacheAutoConfiguration.class,
                LoadBalancerAutoConfiguration.class));
  }

  /** As {@link #createRunner}, with caching enabled and this package as the application's. */
  public static ApplicationContextRunner createCachingRunner() {
    return createRunner().withUserConfiguration(CachingConfiguration.class);
  }

  @EnableCaching
  @AutoConfigurationPackage
  static class CachingConfiguration {}
}
