package dev.hashring.spring.loadbalancer;

import static java.util.Objects.requireNonNullElseGet;

import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.core.BoundedLoad;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.NoMemberException;
import java.lang.System.Logger.Level;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.util.ConcurrentLruCache;

/**
 * Selects one service's instances and counts their load. Thread-safe; only a new instance list or a
 * step of slow start takes a lock.
 *
 * <p>Suppliers that filter by hint or version give concurrent requests different lists. Each list
 * has its own ring, and all rings share the lease counts.
 */
final class InstanceSelector {
  private static final System.Logger LOG =
      System.getLogger(InstanceSelector.class.getPackageName());

  /** Large enough that alternating lists, such as those for different hints, stay cached. */
  private static final int MAX_CACHED_VIEWS = 8;

  private static final int MAX_CACHED_WARNINGS = 1024;

  /**
   * How long a list object is assumed to be unchanged. Its supplier could mutate it, but comparing
   * a thousand elements on every request would cost more than the rest of the selection.
   */
  private static final long REVALIDATION_INTERVAL_NANOS = 1_000_000;

  /** One instance list and the router over its ring. */
  private record View(InstanceSnapshot snapshot, RampedRouter rampedRouter) {
    BoundedLoad<Member> router() {
      return rampedRouter.router;
    }
  }

  /** The view that matched a list object, and the time of the comparison. */
  private record Match(List<ServiceInstance> instances, View view, long timestampNanos) {}

  /** Logs a warning on a cache miss, so that refreshing the list does not repeat it. */
  private final ConcurrentLruCache<String, String> loggedWarnings;

  private final LongSupplier nanoClock;
  private final InstanceRamp ramp;

  /** Ordered from newest to oldest. */
  private volatile List<View> views;

  private volatile Match lastMatch;

  InstanceSelector(String serviceId, ServiceRoutingSettings settings, LongSupplier nanoClock) {
    this.nanoClock = nanoClock;
    ramp = new InstanceRamp(settings.initialSlowStart(), nanoClock);
    loggedWarnings =
        new ConcurrentLruCache<>(
            MAX_CACHED_WARNINGS,
            warning -> {
              LOG.log(Level.WARNING, "service \"" + serviceId + "\": " + warning);
              return warning;
            });
    View emptyView =
        new View(
            new InstanceSnapshot(new Object[0], loggedWarnings::get),
            new RampedRouter(List.of(), settings.routerFactory().createRouter()));
    views = List.of(emptyView);
    lastMatch = new Match(List.of(), emptyView, nanoClock.getAsLong());
  }

  /**
   * Returns the instance for a request, or null if no instance has a positive weight.
   *
   * @param key the routing key, or null for a weighted random selection
   * @param failedInstance the instance of the previous attempt, or null on the first attempt
   */
  @Nullable ServiceInstance selectInstance(
      List<ServiceInstance> instances,
      @Nullable String key,
      @Nullable ServiceInstance failedInstance) {
    View view = getView(instances);
    if (!view.snapshot.hasActiveMember()) {
      return null;
    }
    if (ramp.isEnabled()) {
      view.rampedRouter.applyRamp(ramp, nanoClock.getAsLong());
    }
    String routingKey =
        key == null ? Long.toHexString(ThreadLocalRandom.current().nextLong()) : key;
    Member failed = failedInstance == null ? null : view.snapshot.findMember(failedInstance);
    if (failed == null || !failed.takesKeys()) {
      return view.snapshot.getInstance(view.router().peek(routingKey));
    }
    // A random key's preference list is unrelated to earlier attempts, and costly to traverse.
    Set<String> excludedNames =
        key == null
            ? Set.of(failed.name())
            : collectNamesThrough(failed, key, view.router().ring());
    return view.snapshot.getInstance(
        selectForRetry(failed, routingKey, excludedNames, view.router()));
  }

  /**
   * Returns whether slow start needs {@link #updateAllInstances} before a selection from {@code
   * instances}. A request's list alone cannot show whether an instance has left or was filtered
   * out.
   */
  boolean needsAllInstances(List<ServiceInstance> instances) {
    return ramp.isEnabled() && !getView(instances).rampedRouter.members.equals(ramp.getMembers());
  }

  /** Records the service's instances, not filtered for any request, for slow start. */
  void updateAllInstances(List<ServiceInstance> allInstances) {
    ramp.updateMembers(findOrAddView(allInstances).rampedRouter.members);
  }

  /** Acquires a lease on {@code instance}, or returns empty if no cached list contains it. */
  Optional<BoundedLoad.Lease<Member>> acquireLease(ServiceInstance instance) {
    for (View view : views) {
      Member member = view.snapshot.findMember(instance);
      if (member != null) {
        return view.router().acquireOn(member.name());
      }
    }
    return Optional.empty();
  }

  /** Returns the router for the latest request's instance list. */
  BoundedLoad<Member> getRouter() {
    return lastMatch.view.router();
  }

  @SuppressWarnings("ReferenceEquality") // The slow path compares the elements.
  private View getView(List<ServiceInstance> instances) {
    Match match = lastMatch;
    long nowNanos = nanoClock.getAsLong();
    if (instances == match.instances
        && nowNanos - match.timestampNanos < REVALIDATION_INTERVAL_NANOS) {
      return match.view;
    }
    View view = findOrAddView(instances);
    lastMatch = new Match(instances, view, nowNanos);
    return view;
  }

  private View findOrAddView(List<ServiceInstance> instances) {
    Object[] elements = instances.toArray();
    return requireNonNullElseGet(findView(elements), () -> addViewIfAbsent(elements));
  }

  private @Nullable View findView(Object[] instances) {
    for (View view : views) {
      if (view.snapshot.hasSameInstances(instances)) {
        return view;
      }
    }
    return null;
  }

  private synchronized View addViewIfAbsent(Object[] instances) {
    View view = findView(instances); // Another thread may have added it.
    if (view == null) {
      InstanceSnapshot snapshot = new InstanceSnapshot(instances, loggedWarnings::get);
      view = new View(snapshot, getOrCreateRouter(snapshot.getMembers()));
      views = Stream.concat(Stream.of(view), views.stream()).limit(MAX_CACHED_VIEWS).toList();
    }
    return view;
  }

  private RampedRouter getOrCreateRouter(List<Member> members) {
    return views.stream()
        .filter(view -> view.snapshot.getMembers().equals(members))
        .map(View::rampedRouter)
        .findFirst()
        .orElseGet(() -> new RampedRouter(members, getRouter().withRing(buildRing(members))));
  }

  private ConsistentHash<Member> buildRing(List<Member> members) {
    ConsistentHash<Member> previous = lastMatch.view.rampedRouter.ring;
    try {
      return previous.withMembers(members, member -> member);
    } catch (SettingException e) {
      List<Member> unweighted =
          members.stream().map(member -> member.withWeight(Math.signum(member.weight()))).toList();
      ConsistentHash<Member> ring = previous.withMembers(unweighted, member -> member);
      loggedWarnings.get("ignoring the weights, which the circle rejects: " + e.getMessage());
      return ring;
    }
  }

  /** Returns the names in the preference list of {@code key}, up to and including {@code last}. */
  private static Set<String> collectNamesThrough(
      Member last, String key, ConsistentHash<Member> ring) {
    Set<String> names = new HashSet<>();
    try {
      while (!names.contains(last.name())) {
        names.add(ring.locate(key, member -> !names.contains(member.name())).name());
      }
    } catch (NoMemberException lastHasNoPoints) {
      names.add(last.name());
    }
    return names;
  }

  /** Prefers a member outside {@code excludedNames}, then any member other than {@code failed}. */
  private static Member selectForRetry(
      Member failed, String key, Set<String> excludedNames, BoundedLoad<Member> router) {
    try {
      return router.peek(key, member -> !excludedNames.contains(member.name()));
    } catch (NoMemberException allExcluded) {
      return excludedNames.size() == 1
          ? failed
          : router.peek(key, member -> !member.name().equals(failed.name()));
    }
  }
}
