package dev.hashring.spring.cache;

import dev.hashring.core.cache.RingCache;
import dev.hashring.spring.RingAutoConfiguration;
import dev.hashring.spring.RingProperties;
import dev.hashring.spring.RingPropertyException;
import dev.hashring.spring.RingSource;
import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Fallback;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.StringUtils;

/**
 * Configures a {@link RingCacheManager} on the ring of the properties, or on a {@link RingCache}
 * bean, if the application enables caching and has no other cache manager, or one that is built on
 * these beans.
 */
@AutoConfiguration(
    after = RingAutoConfiguration.class,
    beforeName = {
      "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration",
      "org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration" // Spring Boot 3
    })
@ConditionalOnBean(CacheAspectSupport.class)
@Conditional({
  RingCacheAutoConfiguration.OnNoCacheTypeCondition.class,
  CacheManagerConditions.OnRingCacheRequired.class
})
public final class RingCacheAutoConfiguration {
  RingCacheAutoConfiguration() {}

  @Bean
  @ConditionalOnBean(RingSource.class)
  @ConditionalOnMissingBean
  RingCache ringCache(RingSource source) {
    return source.open(source.isWatched() ? RingCache::watch : RingCache::open);
  }

  @Bean
  @ConditionalOnBean(RingCache.class)
  @ConditionalOnMissingBean
  CacheSerializer ringCacheSerializer(
      ConfigurableListableBeanFactory beans, Environment environment) {
    List<String> trusted = new ArrayList<>();
    for (String name : RingProperties.from(environment).cache().trustedPackages()) {
      if (!name.matches("\\p{javaJavaIdentifierPart}+(\\.\\p{javaJavaIdentifierPart}+)*")) {
        throw new RingPropertyException(
            "ring.cache.trusted-packages",
            "\""
                + name
                + "\" is not a package name; use one such as com.example, which includes its subpackages");
      }
      trusted.add(name);
    }
    if (AutoConfigurationPackages.has(beans)) {
      trusted.addAll(AutoConfigurationPackages.get(beans));
    }
    return new BinaryCacheSerializer(trusted, beans.getBeanClassLoader());
  }

  @Bean
  @ConditionalOnBean(RingCache.class)
  @ConditionalOnMissingBean(CacheManager.class)
  RingCacheManager cacheManager(
      RingCache cache, CacheSerializer serializer, ConfigurableEnvironment environment) {
    CacheTtls ttls = new CacheTtls(environment);
    return new RingCacheManager(cache, serializer, ttls.getCacheNames(), ttls::findTtl);
  }

  /** The target of the application's own manager, which may have the name "cacheManager". */
  @Bean
  @Fallback
  @ConditionalOnBean(RingCache.class)
  @ConditionalOnMissingBean
  @Conditional(CacheManagerConditions.OnRingCacheManagerInjected.class)
  RingCacheManager ringCacheManager(
      RingCache cache, CacheSerializer serializer, ConfigurableEnvironment environment) {
    return cacheManager(cache, serializer, environment);
  }

  static final class OnNoCacheTypeCondition implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return !StringUtils.hasText(context.getEnvironment().getProperty("spring.cache.type"));
    }
  }
}
