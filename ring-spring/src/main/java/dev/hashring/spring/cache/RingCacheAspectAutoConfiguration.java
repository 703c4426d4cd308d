package dev.hashring.spring.cache;

import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * Connects Spring's cache annotations to every {@link RingCacheManager}, including one that the
 * application declares or wraps, so that loads hold leases and writes are ordered with commits.
 */
@AutoConfiguration(after = RingCacheAutoConfiguration.class)
@ConditionalOnBean(CacheAspectSupport.class)
public final class RingCacheAspectAutoConfiguration {
  RingCacheAspectAutoConfiguration() {}

  @Bean
  static InterceptorPostProcessor ringCacheInterceptorPostProcessor(BeanFactory beans) {
    return new InterceptorPostProcessor(beans);
  }

  /**
   * Wraps the resolver of an aspect that cannot be replaced, such as AspectJ's. Never lazy, since
   * Spring keeps the resolver that a method had at its first call.
   */
  @Bean
  @Lazy(false)
  InitializingBean ringCacheResolverInstaller(
      List<CacheAspectSupport> aspects, ObjectProvider<CacheManager> managers) {
    return () ->
        aspects.stream()
            .filter(aspect -> !(aspect instanceof RingCacheInterceptor))
            .forEach(aspect -> wrapResolver(aspect, managers));
  }

  private static void wrapResolver(
      CacheAspectSupport aspect, ObjectProvider<CacheManager> managers) {
    CacheResolver resolver = aspect.getCacheResolver();
    CacheManager manager = resolver == null ? managers.getIfUnique() : null;
    CacheResolver delegate = manager == null ? resolver : new SimpleCacheResolver(manager);
    if (delegate != null) {
      OperationCacheFactory viewFactory = new OperationCacheFactory();
      aspect.setCacheResolver(
          context ->
              viewFactory.createViews(
                  delegate.resolveCaches(context),
                  context,
                  CacheInvocation.createDetached(),
                  () -> null));
    }
  }

  /** Has priority, because the creation of other post-processors may create the interceptor. */
  record InterceptorPostProcessor(BeanFactory beans) implements BeanPostProcessor, PriorityOrdered {
    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
      return bean.getClass() == CacheInterceptor.class
          ? new RingCacheInterceptor((CacheInterceptor) bean, beans)
          : bean;
    }

    @Override
    public int getOrder() {
      return LOWEST_PRECEDENCE;
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(TransactionExecutionListener.class)
  @ConditionalOnBean(CacheAspectSupport.class)
  static final class TransactionConfiguration {
    private TransactionConfiguration() {}

    @Bean
    static TransactionListenerInstaller ringCacheTransactionListenerInstaller() {
      return new TransactionListenerInstaller();
    }
  }
}
