package dev.hashring.spring.loadbalancer;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Primary;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** The beans of a service's child context, if the service is under {@code ring.loadbalancer}. */
@Conditional(ServiceContextConfiguration.OnServiceConfiguredCondition.class)
final class ServiceContextConfiguration {
  private final ServiceRoutingSettings settings;
  private final InstanceSelector selector;

  ServiceContextConfiguration(Environment environment, ConfiguredServices services) {
    String serviceId = requireNonNull(LoadBalancerClientFactory.getName(environment));
    settings = requireNonNull(services.settingsById().get(serviceId));
    selector = new InstanceSelector(serviceId, settings, System::nanoTime);
  }

  /** Primary, so that the properties override a balancer that is declared for every service. */
  @Bean
  @Primary
  RingLoadBalancer ringLoadBalancer(ObjectProvider<ServiceInstanceListSupplier> discovery) {
    return new RingLoadBalancer(settings.keyExtractor(), selector, discovery);
  }

  @Bean
  LeaseLifecycle ringLeases() {
    return new LeaseLifecycle(selector);
  }

  /** The settings of every configured service, validated at startup. */
  record ConfiguredServices(Map<String, ServiceRoutingSettings> settingsById) {}

  static final class OnServiceConfiguredCondition implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      ConfiguredServices services =
          requireNonNull(context.getBeanFactory()).getBean(ConfiguredServices.class);
      return services
          .settingsById()
          .containsKey(LoadBalancerClientFactory.getName(context.getEnvironment()));
    }
  }
}
