package dev.hashring.grpc;

import static java.util.Comparator.comparing;
import static java.util.Comparator.naturalOrder;
import static java.util.Comparator.nullsLast;
import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.Member;
import io.grpc.Attributes;
import io.grpc.EquivalentAddressGroup;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** A ring member and its address groups from the name resolver. */
record ResolvedEndpoint(Member member, List<EquivalentAddressGroup> groups) {
  /** Orders members of the same name, independently of their order in the resolver's list. */
  private static final Comparator<Member> MERGE_PRIORITY =
      Comparator.comparingDouble(Member::weight)
          .reversed()
          .thenComparing(Member::zone, nullsLast(naturalOrder()));

  /**
   * Converts one entry of the resolver's list.
   *
   * @throws dev.hashring.api.SettingException if the name, weight or zone attribute is invalid
   */
  static ResolvedEndpoint of(EquivalentAddressGroup group) {
    Attributes attributes = group.getAttributes();
    String name = requireNonNullElse(attributes.get(RingPolicy.NAME), formatLowestAddress(group));
    double weight = requireNonNullElse(attributes.get(RingPolicy.WEIGHT), 1.0);
    return new ResolvedEndpoint(
        new Member(name, weight, attributes.get(RingPolicy.ZONE), null, false), List.of(group));
  }

  /** Merges two endpoints of the same name into one that has the addresses of both. */
  ResolvedEndpoint merge(ResolvedEndpoint other) {
    return new ResolvedEndpoint(
        MERGE_PRIORITY.compare(member, other.member) <= 0 ? member : other.member,
        Stream.concat(groups.stream(), other.groups.stream())
            .distinct()
            .sorted(comparing(ResolvedEndpoint::formatLowestAddress))
            .toList());
  }

  /** Returns a group for each address, with the first {@code distance} moved to the end. */
  List<EquivalentAddressGroup> rotateAddresses(int distance) {
    if (distance == 0) {
      return groups;
    }
    List<EquivalentAddressGroup> rotated = new ArrayList<>();
    for (EquivalentAddressGroup group : groups) {
      for (SocketAddress address : group.getAddresses()) {
        rotated.add(new EquivalentAddressGroup(address, group.getAttributes()));
      }
    }
    Collections.rotate(rotated, -distance);
    return rotated;
  }

  boolean sharesAddressWith(ResolvedEndpoint other) {
    return streamAddresses().anyMatch(address -> other.streamAddresses().anyMatch(address::equals));
  }

  private Stream<SocketAddress> streamAddresses() {
    return groups.stream().flatMap(group -> group.getAddresses().stream());
  }

  private static String formatLowestAddress(EquivalentAddressGroup group) {
    return group.getAddresses().stream()
        .map(ResolvedEndpoint::formatAddress)
        .min(naturalOrder())
        .orElseThrow();
  }

  private static String formatAddress(SocketAddress address) {
    if (!(address instanceof InetSocketAddress inet)) {
      return address.toString();
    }
    // All addresses of one DNS name have the same host name, so use the IP address.
    String host = inet.isUnresolved() ? inet.getHostString() : inet.getAddress().getHostAddress();
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + inet.getPort();
  }
}
