package dev.hashring.spring.loadbalancer;

import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.filter.ReactiveLoadBalancerClientFilter;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Releases a lease when the reactive gateway's client disconnects, which Spring does not report.
 */
@ConditionalOnClass(name = "org.springframework.cloud.gateway.filter.GlobalFilter")
@ConditionalOnBean(LoadBalancerClientFactory.class)
final class GatewayCancellationConfiguration {
  @Bean
  GlobalFilter ringGatewayFilter() {
    return new CancellationFilter();
  }

  private static final class CancellationFilter implements GlobalFilter, Ordered {
    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
      return Mono.defer(
          () -> {
            AttemptTracker tracker = AttemptTracker.createSuccessor(exchange.getAttributes());
            exchange.getAttributes().put(AttemptTracker.ATTRIBUTE, tracker);
            return chain.filter(exchange).doOnCancel(tracker::cancel);
          });
    }

    @Override
    public int getOrder() {
      return ReactiveLoadBalancerClientFilter.LOAD_BALANCER_CLIENT_FILTER_ORDER - 1;
    }
  }
}
