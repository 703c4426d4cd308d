package dev.hashring.grpc;

import com.google.auto.service.AutoService;
import dev.hashring.api.SettingException;
import dev.hashring.core.plugin.PluginException;
import io.grpc.Attributes;
import io.grpc.CallOptions;
import io.grpc.LoadBalancer;
import io.grpc.LoadBalancerProvider;
import io.grpc.NameResolver.ConfigOrError;
import io.grpc.Status;
import java.util.Map;

/**
 * The load-balancing policy {@code ring}, which gRPC discovers through {@code ServiceLoader}. It
 * sends calls with the same key to the same backend, unless that backend has failed or has reached
 * its limit of in-flight calls.
 *
 * <p>Select it with the service config <code>{"loadBalancingConfig": [{"ring": {"header":
 * "x-key"}}]}</code>. Its other fields are {@code boundedLoad}, {@code loadFactor}, {@code
 * loadFloor}, {@code slowStartSeconds} and {@code localZone}, and the ring file's {@code hash},
 * {@code hashOptions}, {@code circle}, {@code options} and {@code hashTag}.
 */
@AutoService(LoadBalancerProvider.class)
@SuppressWarnings("exports") // Only the compiler reads the annotation above.
public final class RingPolicy extends LoadBalancerProvider {
  /** The call option for a routing key. It overrides the header and is not sent to the server. */
  public static final CallOptions.Key<String> KEY = CallOptions.Key.create("ring.key");

  /** The attribute for an address group's member name. The default is its address. */
  public static final Attributes.Key<String> NAME = Attributes.Key.create("ring.name");

  /** The attribute for an address group's weight: 1 by default, and 0 to drain it. */
  public static final Attributes.Key<Double> WEIGHT = Attributes.Key.create("ring.weight");

  /** The attribute for an address group's zone, which the config's {@code localZone} may prefer. */
  public static final Attributes.Key<String> ZONE = Attributes.Key.create("ring.zone");

  /** The priority that gRPC recommends for a provider that overrides no other. */
  private static final int DEFAULT_PRIORITY = 5;

  /** Creates the provider, as gRPC's service loader does. */
  public RingPolicy() {}

  @Override
  public boolean isAvailable() {
    return true;
  }

  @Override
  public int getPriority() {
    return DEFAULT_PRIORITY;
  }

  @Override
  public String getPolicyName() {
    return "ring";
  }

  @Override
  public LoadBalancer newLoadBalancer(LoadBalancer.Helper helper) {
    return new RingPolicyLoadBalancer(helper, System::nanoTime);
  }

  @Override
  public ConfigOrError parseLoadBalancingPolicyConfig(Map<String, ?> fields) {
    try {
      return ConfigOrError.fromConfig(new RingPolicyConfig(fields));
    } catch (SettingException e) {
      return createConfigError(e.setting(), e);
    } catch (PluginException e) {
      return createConfigError(e.kind(), e);
    }
  }

  private static ConfigOrError createConfigError(String field, RuntimeException cause) {
    return ConfigOrError.fromError(
        Status.UNAVAILABLE.withDescription(
            "invalid \"" + field + "\" in the ring policy: " + cause.getMessage()));
  }
}
