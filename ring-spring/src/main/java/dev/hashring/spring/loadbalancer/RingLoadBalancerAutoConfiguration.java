package dev.hashring.spring.loadbalancer;

import dev.hashring.spring.RingProperties;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClientSpecification;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Configures a {@link RingLoadBalancer} for each service under {@code ring.loadbalancer}. */
@AutoConfiguration(
    afterName = "org.springframework.cloud.loadbalancer.config.LoadBalancerAutoConfiguration",
    beforeName =
        "org.springframework.cloud.client.loadbalancer.reactive.ReactorLoadBalancerClientAutoConfiguration")
@ConditionalOnClass(LoadBalancerClientFactory.class)
@ConditionalOnBean(LoadBalancerClientFactory.class)
@Conditional(RingLoadBalancerAutoConfiguration.OnAnyServiceConfiguredCondition.class)
@Import({WebClientCancellationConfiguration.class, GatewayCancellationConfiguration.class})
public final class RingLoadBalancerAutoConfiguration {
  RingLoadBalancerAutoConfiguration() {}

  @Bean
  ServiceContextConfiguration.ConfiguredServices ringServices(Environment environment) {
    return new ServiceContextConfiguration.ConfiguredServices(
        ServiceRoutingSettings.parseAll(environment));
  }

  /** A name that begins with "default." applies to every service. */
  @Bean
  LoadBalancerClientSpecification ringLoadBalancerSpecification() {
    return new LoadBalancerClientSpecification(
        "default.ring", new Class<?>[] {ServiceContextConfiguration.class});
  }

  static final class OnAnyServiceConfiguredCondition implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return !RingProperties.from(context.getEnvironment()).loadbalancer().isEmpty();
    }
  }
}
