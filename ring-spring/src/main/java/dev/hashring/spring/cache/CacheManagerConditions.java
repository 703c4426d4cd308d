package dev.hashring.spring.cache;

import static java.util.Objects.requireNonNull;

import dev.hashring.core.cache.RingCache;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.condition.AnyNestedCondition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.cache.CacheManager;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.ConfigurationCondition;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Conditions that recognize an application's own cache manager that is built on Ring's beans. */
final class CacheManagerConditions {
  private CacheManagerConditions() {}

  /** Matches if the {@code @Bean} method of some cache manager has a parameter of a given type. */
  private abstract static class OnInjection implements ConfigurationCondition {
    private final Class<?> parameterType;

    OnInjection(Class<?> parameterType) {
      this.parameterType = parameterType;
    }

    @Override
    public ConfigurationPhase getConfigurationPhase() {
      return ConfigurationPhase.REGISTER_BEAN;
    }

    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      ConfigurableListableBeanFactory beans = requireNonNull(context.getBeanFactory());
      return Stream.of(beans.getBeanNamesForType(CacheManager.class, true, false))
          .filter(beans::containsBeanDefinition)
          .anyMatch(
              name -> {
                Method method =
                    beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition definition
                        ? definition.getResolvedFactoryMethod()
                        : null;
                return method != null
                    && List.of(method.getParameterTypes()).contains(parameterType);
              });
    }
  }

  static final class OnRingCacheManagerInjected extends OnInjection {
    OnRingCacheManagerInjected() {
      super(RingCacheManager.class);
    }
  }

  static final class OnRingCacheInjected extends OnInjection {
    OnRingCacheInjected() {
      super(RingCache.class);
    }
  }

  static final class OnRingCacheRequired extends AnyNestedCondition {
    OnRingCacheRequired() {
      super(ConfigurationPhase.REGISTER_BEAN);
    }

    @ConditionalOnMissingBean(value = CacheManager.class, name = "cacheResolver")
    interface NoManager {}

    @Conditional(OnRingCacheManagerInjected.class)
    interface ManagerInjected {}

    @Conditional(OnRingCacheInjected.class)
    interface CacheInjected {}
  }

  static final class OnSingleRingCacheManager extends AnyNestedCondition {
    OnSingleRingCacheManager() {
      super(ConfigurationPhase.REGISTER_BEAN);
    }

    @ConditionalOnSingleCandidate(RingCacheManager.class)
    interface DeclaredManager {}

    @ConditionalOnSingleCandidate(RingCache.class)
    @Conditional(OnRingCacheInjected.class)
    interface WrappedManager {}
  }
}
