package dev.hashring.spring.loadbalancer;

import java.lang.ref.Cleaner;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.ServiceInstance;

/**
 * Tracks one request's lease and last instance across retries. Stored in the request's attributes.
 * Thread-safe.
 */
final class AttemptTracker {
  static final String ATTRIBUTE = AttemptTracker.class.getName();

  /** Releases leases whose completion Spring does not report, as after an {@link Error}. */
  private static final Cleaner CLEANER = Cleaner.create();

  private @Nullable ServiceInstance lastInstance;
  private Cleaner.@Nullable Cleanable lease;
  private boolean cancelled;

  /** Returns a new tracker with the last instance of the tracker in {@code attributes}, if any. */
  static AttemptTracker createSuccessor(Map<String, Object> attributes) {
    AttemptTracker successor = new AttemptTracker();
    successor.lastInstance = findLastInstance(attributes);
    return successor;
  }

  static @Nullable AttemptTracker findTracker(Map<String, Object> attributes) {
    return (AttemptTracker) attributes.get(ATTRIBUTE);
  }

  /** Returns the instance of the request's last attempt, or null before its first attempt. */
  static @Nullable ServiceInstance findLastInstance(Map<String, Object> attributes) {
    AttemptTracker tracker = findTracker(attributes);
    return tracker == null ? null : tracker.getLastInstance();
  }

  /** Releases the previous attempt's lease and acquires one on {@code instance}. */
  synchronized void startAttempt(ServiceInstance instance, InstanceSelector selector) {
    releaseLease();
    lastInstance = instance;
    if (!cancelled) {
      lease =
          selector
              .acquireLease(instance)
              .map(acquired -> CLEANER.register(this, acquired::close))
              .orElse(null);
    }
  }

  synchronized void releaseLease() {
    if (lease != null) {
      lease.clean();
    }
  }

  /** Releases the lease, and prevents a concurrently starting attempt from acquiring another. */
  synchronized void cancel() {
    cancelled = true;
    releaseLease();
  }

  private synchronized @Nullable ServiceInstance getLastInstance() {
    return lastInstance;
  }
}
