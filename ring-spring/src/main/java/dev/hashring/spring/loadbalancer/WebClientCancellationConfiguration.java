package dev.hashring.spring.loadbalancer;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.reactive.LoadBalancerClientRequestTransformer;
import org.springframework.cloud.client.loadbalancer.reactive.LoadBalancerRetryPolicy;
import org.springframework.cloud.client.loadbalancer.reactive.ReactiveLoadBalancer;
import org.springframework.cloud.client.loadbalancer.reactive.ReactorLoadBalancerExchangeFilterFunction;
import org.springframework.cloud.client.loadbalancer.reactive.RetryableLoadBalancerExchangeFilterFunction;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;

/**
 * Releases a lease when a {@code WebClient} exchange is cancelled, which Spring does not report.
 * These beans subclass Spring's two filters and replace them under the same conditions.
 */
@ConditionalOnClass(name = "org.springframework.web.reactive.function.client.WebClient")
@ConditionalOnBean(LoadBalancerClientFactory.class)
final class WebClientCancellationConfiguration {
  private static final String RETRY_PROPERTY = "spring.cloud.loadbalancer.retry.enabled";

  @Bean
  @ConditionalOnMissingBean
  @ConditionalOnBooleanProperty(name = RETRY_PROPERTY, havingValue = false, matchIfMissing = true)
  ReactorLoadBalancerExchangeFilterFunction loadBalancerExchangeFilterFunction(
      ReactiveLoadBalancer.Factory<ServiceInstance> balancers,
      ObjectProvider<LoadBalancerClientRequestTransformer> transformers) {
    return new ReactorLoadBalancerExchangeFilterFunction(
        balancers, transformers.orderedStream().toList()) {
      @Override
      public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        return trackCancellation(request, tracked -> super.filter(tracked, next));
      }
    };
  }

  @Bean
  @ConditionalOnMissingBean
  @ConditionalOnBooleanProperty(RETRY_PROPERTY)
  RetryableLoadBalancerExchangeFilterFunction retryableLoadBalancerExchangeFilterFunction(
      ReactiveLoadBalancer.Factory<ServiceInstance> balancers,
      LoadBalancerRetryPolicy.Factory policies,
      ObjectProvider<LoadBalancerClientRequestTransformer> transformers) {
    return new RetryableLoadBalancerExchangeFilterFunction(
        policies, balancers, transformers.orderedStream().toList()) {
      @Override
      public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        return trackCancellation(request, tracked -> super.filter(tracked, next));
      }
    };
  }

  private static Mono<ClientResponse> trackCancellation(
      ClientRequest request, ExchangeFunction exchange) {
    return Mono.defer(
        () -> {
          AttemptTracker tracker = new AttemptTracker();
          return exchange
              .exchange(
                  ClientRequest.from(request).attribute(AttemptTracker.ATTRIBUTE, tracker).build())
              .doOnCancel(tracker::cancel);
        });
  }
}
