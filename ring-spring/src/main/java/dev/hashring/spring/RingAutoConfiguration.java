package dev.hashring.spring;

import dev.hashring.api.Member;
import dev.hashring.core.LiveRing;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.StringUtils;

/** Validates the {@code ring.*} properties, and creates a {@link LiveRing} if they define one. */
@AutoConfiguration
public final class RingAutoConfiguration {
  RingAutoConfiguration(Environment environment) {
    RingProperties.from(environment); // Rejects misspellings even if no bean is active.
  }

  @Bean
  @Conditional(OnRingConfiguredCondition.class)
  RingSource ringSource(Environment environment) {
    return new RingSource(RingProperties.from(environment), environment);
  }

  @Bean
  @ConditionalOnBean(RingSource.class)
  @ConditionalOnMissingBean
  LiveRing<Member> liveRing(RingSource source) {
    return source.open(
        config -> {
          LiveRing<Member> live = LiveRing.of(config.ring());
          if (source.isWatched()) {
            live.onClose(config.follow(newConfig -> live.update(newConfig.ring()))::close);
          }
          return live;
        });
  }

  /** Matches any ring property, so that a ring without nodes is rejected instead of ignored. */
  static final class OnRingConfiguredCondition implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      RingProperties properties = RingProperties.from(context.getEnvironment());
      return StringUtils.hasLength(properties.location())
          || !new PropertiesToJsonConverter(properties).getPropertyNames().isEmpty();
    }
  }
}
