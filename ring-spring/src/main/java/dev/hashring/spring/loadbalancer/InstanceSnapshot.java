package dev.hashring.spring.loadbalancer;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.Member;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.ServiceInstance;

/** An instance list converted to ring members, ignoring order and duplicates. Immutable. */
final class InstanceSnapshot {
  private static final String NAME_KEY = "ring-name";
  private static final String WEIGHT_KEY = "weight";
  private static final String ZONE_KEY = "zone";

  private final Object[] instances;
  private final Map<String, ServiceInstance> instancesByName = new HashMap<>();
  private final Map<String, Member> membersByAddress = new HashMap<>();
  private final IdentityHashMap<ServiceInstance, Member> membersByIdentity =
      new IdentityHashMap<>();
  private final List<Member> members;
  private final boolean hasActiveMember;

  /**
   * Takes ownership of {@code instances}. Invalid metadata is reported to {@code warningLogger} and
   * ignored, so that it fails no request.
   */
  InstanceSnapshot(Object[] instances, Consumer<String> warningLogger) {
    this.instances = instances;
    Map<String, ServiceInstance> instancesByAddress = new TreeMap<>();
    for (Object element : instances) {
      ServiceInstance instance = (ServiceInstance) element;
      instancesByAddress.putIfAbsent(formatAddress(instance), instance);
    }
    instancesByAddress.forEach(
        (address, instance) -> {
          Member member = toMember(address, instance, warningLogger);
          if (instancesByName.putIfAbsent(member.name(), instance) == null) {
            membersByAddress.put(address, member);
            membersByIdentity.put(instance, member);
          } else {
            warningLogger.accept("ignoring instance " + address + " with duplicate name " + member);
          }
        });
    members = membersByAddress.values().stream().sorted(Member.BY_NAME).toList();
    hasActiveMember = members.stream().anyMatch(Member::takesKeys);
  }

  /** Returns whether {@code others} has the same elements in the same order, by identity. */
  @SuppressWarnings("ReferenceEquality") // Equal instances can differ in fields that callers read.
  boolean hasSameInstances(Object[] others) {
    if (others.length != instances.length) {
      return false;
    }
    for (int i = 0; i < others.length; i++) {
      if (others[i] != instances[i]) {
        return false;
      }
    }
    return true;
  }

  /** Returns the members, sorted by name and without addresses. */
  List<Member> getMembers() {
    return members;
  }

  /** Returns whether any member has a positive weight. */
  boolean hasActiveMember() {
    return hasActiveMember;
  }

  ServiceInstance getInstance(Member member) {
    return requireNonNull(instancesByName.get(member.name()));
  }

  /** Returns the member at the address of {@code instance}, which may be a copy, or null. */
  @Nullable Member findMember(ServiceInstance instance) {
    Member member = membersByIdentity.get(instance);
    return member == null ? membersByAddress.get(formatAddress(instance)) : member;
  }

  private static String formatAddress(ServiceInstance instance) {
    return instance.getHost() + ":" + instance.getPort();
  }

  private static Member toMember(
      String address, ServiceInstance instance, Consumer<String> warningLogger) {
    Map<String, String> metadata = requireNonNullElse(instance.getMetadata(), Map.of());
    Member member = Member.named(address);
    for (String key : List.of(NAME_KEY, WEIGHT_KEY, ZONE_KEY)) {
      String value = requireNonNullElse(metadata.get(key), "").strip();
      try {
        member = value.isEmpty() ? member : applyMetadata(member, key, value);
      } catch (IllegalArgumentException e) {
        warningLogger.accept(
            "ignoring invalid " + key + " \"" + value + "\" of instance " + address);
      }
    }
    return member;
  }

  private static Member applyMetadata(Member member, String key, String value) {
    return switch (key) {
      case NAME_KEY -> Member.named(value);
      case WEIGHT_KEY -> member.withWeight(Double.parseDouble(value));
      default -> member.withZone(value);
    };
  }
}
