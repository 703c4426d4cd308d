package dev.hashring.core.health;

import java.time.Duration;

/**
 * The thresholds and intervals of a {@link HealthMonitor}. A zero duration disables its feature.
 *
 * @param failureThreshold the number of consecutive failed calls or probes that ejects a server
 * @param successThreshold the number of consecutive successful probes that readmits a server
 * @param retryInterval the delay between probes while the server is down or its last probe failed
 * @param checkInterval the delay between probes while the server is up
 * @param probeTimeout how long a probe may run before it is interrupted and counts as failed
 * @param maxEjectionTime limits the backoff that damps flapping: if a server is ejected within this
 *     time of its readmission, its minimum ejection time doubles, up to this value
 */
public record HealthPolicy(
    int failureThreshold,
    int successThreshold,
    Duration retryInterval,
    Duration checkInterval,
    Duration probeTimeout,
    Duration maxEjectionTime) {

  /** Returns a policy without periodic checks, a probe timeout or backoff. */
  public static HealthPolicy of(
      int failureThreshold, int successThreshold, Duration retryInterval) {
    return new HealthPolicy(
        failureThreshold,
        successThreshold,
        retryInterval,
        Duration.ZERO,
        Duration.ZERO,
        Duration.ZERO);
  }

  /** Returns a copy with the given {@link #checkInterval}. */
  public HealthPolicy withCheckInterval(Duration interval) {
    return new HealthPolicy(
        failureThreshold, successThreshold, retryInterval, interval, probeTimeout, maxEjectionTime);
  }

  /** Returns a copy with the given {@link #probeTimeout}. */
  public HealthPolicy withProbeTimeout(Duration timeout) {
    return new HealthPolicy(
        failureThreshold, successThreshold, retryInterval, checkInterval, timeout, maxEjectionTime);
  }

  /** Returns a copy with the given {@link #maxEjectionTime}. */
  public HealthPolicy withMaxEjectionTime(Duration time) {
    return new HealthPolicy(
        failureThreshold, successThreshold, retryInterval, checkInterval, probeTimeout, time);
  }
}
