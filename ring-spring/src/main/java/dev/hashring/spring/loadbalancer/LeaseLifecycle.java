package dev.hashring.spring.loadbalancer;

import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.CompletionContext;
import org.springframework.cloud.client.loadbalancer.LoadBalancerLifecycle;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.client.loadbalancer.RequestData;
import org.springframework.cloud.client.loadbalancer.RequestDataContext;
import org.springframework.cloud.client.loadbalancer.Response;

/**
 * Counts a request as load from its start to its response. Selecting an instance acquires no lease,
 * because the caller may never send a request.
 */
final class LeaseLifecycle implements LoadBalancerLifecycle<Object, Object, ServiceInstance> {
  private final InstanceSelector selector;

  LeaseLifecycle(InstanceSelector selector) {
    this.selector = selector;
  }

  @Override
  public void onStart(Request<Object> request) {}

  @Override
  public void onStartRequest(Request<Object> request, Response<ServiceInstance> response) {
    RequestData data = findRequestData(request);
    ServiceInstance instance = response.getServer();
    if (data == null || instance == null) {
      return;
    }
    AttemptTracker tracker = AttemptTracker.findTracker(data.getAttributes());
    if (tracker == null) {
      tracker = new AttemptTracker();
      try {
        data.getAttributes().put(AttemptTracker.ATTRIBUTE, tracker);
      } catch (UnsupportedOperationException e) {
        return; // A user-constructed WebClient filter, whose cancellations are not observable.
      }
    }
    tracker.startAttempt(instance, selector);
  }

  @Override
  public void onComplete(CompletionContext<Object, ServiceInstance, Object> completion) {
    RequestData data = findRequestData(completion.getLoadBalancerRequest());
    AttemptTracker tracker = data == null ? null : AttemptTracker.findTracker(data.getAttributes());
    if (tracker != null) {
      tracker.releaseLease();
    }
  }

  static @Nullable RequestData findRequestData(Request<?> request) {
    return request.getContext() instanceof RequestDataContext context
        ? context.getClientRequest()
        : null;
  }
}
