package dev.hashring.spring.loadbalancer;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.DefaultRequest;
import org.springframework.cloud.client.loadbalancer.DefaultResponse;
import org.springframework.cloud.client.loadbalancer.EmptyResponse;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.client.loadbalancer.RequestData;
import org.springframework.cloud.client.loadbalancer.Response;
import org.springframework.cloud.client.loadbalancer.RetryableRequestContext;
import org.springframework.cloud.loadbalancer.core.NoopServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.ReactorServiceInstanceLoadBalancer;
import org.springframework.cloud.loadbalancer.core.SelectedInstanceCallback;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Mono;

/**
 * Selects a service's instance by each request's routing key. {@code
 * LoadBalancerClientFactory.getInstance(service, RingLoadBalancer.class)} returns the balancer of a
 * service configured under {@code ring.loadbalancer}. Thread-safe.
 */
public final class RingLoadBalancer implements ReactorServiceInstanceLoadBalancer {
  private final RequestKeyExtractor keyExtractor;
  private final InstanceSelector selector;
  private final SingletonSupplier<ServiceInstanceListSupplier> discovery;

  RingLoadBalancer(
      RequestKeyExtractor keyExtractor,
      InstanceSelector selector,
      ObjectProvider<ServiceInstanceListSupplier> discovery) {
    this.keyExtractor = keyExtractor;
    this.selector = selector;
    this.discovery =
        SingletonSupplier.of(() -> discovery.getIfAvailable(NoopServiceInstanceListSupplier::new));
  }

  @Override
  @SuppressWarnings("rawtypes") // The interface declares a raw type.
  public Mono<Response<ServiceInstance>> choose(Request request) {
    RequestData data = LeaseLifecycle.findRequestData(request);
    String key = data == null ? null : keyExtractor.extractKey(data);
    ServiceInstance failedInstance = findFailedInstance(request, data);
    ServiceInstanceListSupplier supplier = discovery.obtain();
    return supplier
        .get(toFirstAttempt(request, data))
        .next()
        .flatMap(instances -> updateSlowStart(supplier, instances))
        .map(
            instances ->
                createResponse(supplier, selector.selectInstance(instances, key, failedInstance)));
  }

  /**
   * Returns the ring of the instances that discovery returned for the latest request, with the
   * weights of slow start.
   */
  public ConsistentHash<Member> ring() {
    return selector.getRouter().ring();
  }

  /** Returns the number of in-flight requests on the member {@code name}. */
  public int openLeases(String name) {
    return selector.getRouter().openLeases(name);
  }

  /**
   * Emits {@code instances}, after passing the unfiltered list to the selector if it needs that. A
   * supplier that cannot provide that list fails no request.
   */
  private Mono<List<ServiceInstance>> updateSlowStart(
      ServiceInstanceListSupplier supplier, List<ServiceInstance> instances) {
    return selector.needsAllInstances(instances)
        ? Mono.defer(() -> supplier.get().next())
            .doOnNext(selector::updateAllInstances)
            .onErrorComplete()
            .thenReturn(instances)
        : Mono.just(instances);
  }

  /**
   * Returns the instance of the previous attempt, or null. A client's retry context has that
   * instance; a gateway's retry has only the previous attempt's {@link AttemptTracker} in its
   * attributes.
   */
  private static @Nullable ServiceInstance findFailedInstance(
      Request<?> request, @Nullable RequestData data) {
    if (request.getContext() instanceof RetryableRequestContext retry) {
      return retry.getPreviousServiceInstance();
    }
    return data == null ? null : AttemptTracker.findLastInstance(data.getAttributes());
  }

  /** Hides a retry from discovery, which would remove the failed instance and change the ring. */
  private static Request<?> toFirstAttempt(Request<?> request, @Nullable RequestData data) {
    if (request.getContext() instanceof RetryableRequestContext retry
        && retry.getPreviousServiceInstance() != null) {
      return new DefaultRequest<>(
          data == null
              ? new RetryableRequestContext(null)
              : new RetryableRequestContext(null, data, retry.getHint()));
    }
    return request;
  }

  private static Response<ServiceInstance> createResponse(
      ServiceInstanceListSupplier supplier, @Nullable ServiceInstance selected) {
    if (selected == null) {
      return new EmptyResponse();
    }
    if (supplier instanceof SelectedInstanceCallback callback) {
      callback.selectedServiceInstance(selected);
    }
    return new DefaultResponse(selected);
  }
}
