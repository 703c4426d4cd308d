package dev.hashring.core;

import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.Member;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * The differences between the settings and members of two rings. Values are not compared, and
 * anything that could be a secret is redacted. Immutable.
 */
public final class Changes {
  /** The type of a difference. Differences are listed in the order of these constants. */
  public enum Kind {
    /** The hash function or its options changed. */
    HASH,
    /** The hash tag delimiters changed. */
    HASH_TAG,
    /** The circle or its options changed. */
    CIRCLE,
    /** The retained members were reordered, on a circle where order affects placement. */
    ORDER,
    /** A member was added. */
    JOIN,
    /** A member was removed. */
    LEAVE,
    /** A member's weight changed. */
    WEIGHT,
    /** A member's zone changed. */
    ZONE,
    /** A member's address changed. */
    ADDRESS,
    /** A member was marked down. */
    DOWN,
    /** A member was marked up. */
    UP
  }

  /**
   * One difference.
   *
   * @param member the member's name, or null for a change to the whole ring
   * @param text a human-readable description, whose wording may change between releases
   */
  public record Change(Kind kind, @Nullable String member, String text) {
    @Override
    public String toString() {
      return text;
    }
  }

  private final List<Change> changes = new ArrayList<>();

  private Changes() {}

  /** Compares {@code before} with {@code after}, matching members by name. */
  public static Changes between(ConsistentHash<?> before, ConsistentHash<?> after) {
    Changes result = new Changes();
    result.compareSettings(before.placement(), after.placement());
    result.compareMembers(before, after);
    result.changes.sort(Comparator.comparing(Change::kind));
    return result;
  }

  /** Returns whether there are no differences. */
  public boolean isEmpty() {
    return changes.isEmpty();
  }

  /** Returns the differences, ordered by kind and then by member index. */
  public List<Change> list() {
    return List.copyOf(changes);
  }

  /** Returns the description of each difference, such as {@code d leaves}. */
  public List<String> lines() {
    return changes.stream().map(Change::text).toList();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Changes that && changes.equals(that.changes);
  }

  @Override
  public int hashCode() {
    return changes.hashCode();
  }

  @Override
  public String toString() {
    return isEmpty() ? "no change" : String.join("; ", lines());
  }

  /** Formats the name of {@code member}, with its weight, zone and state if not the default. */
  static String formatMember(Member member) {
    return member.name() + formatAttributes(member);
  }

  private void compareSettings(Placement before, Placement after) {
    String oldHash = before.hash().name();
    String newHash = after.hash().name();
    if (!oldHash.equals(newHash)) {
      addRingChange(Kind.HASH, "the hash changes" + formatFromTo(oldHash, newHash));
    } else if (!before.hasSameHash(after)) {
      addRingChange(Kind.HASH, "the options of the hash change");
    }
    if (!Objects.equals(before.hashTag(), after.hashTag())) {
      addRingChange(
          Kind.HASH_TAG, "the hash tag changes" + formatFromTo(before.hashTag(), after.hashTag()));
    }
    if (!before.circle().equals(after.circle())) {
      addRingChange(
          Kind.CIRCLE, "the circle changes" + formatFromTo(before.circle(), after.circle()));
    } else if (!before.hasSameCircle(after)) {
      String fromTo = formatFromTo(formatOptions(before), formatOptions(after));
      addRingChange(Kind.CIRCLE, "the options of the circle change" + fromTo);
    }
  }

  private void compareMembers(ConsistentHash<?> before, ConsistentHash<?> after) {
    Map<String, Member> unmatchedByName = new HashMap<>();
    before.members().forEach(member -> unmatchedByName.put(member.name(), member));
    List<Member> retainedInNewOrder = new ArrayList<>();
    for (Member member : after.members()) {
      Member oldMember = unmatchedByName.remove(member.name());
      if (oldMember == null) {
        String address = member.address() == null ? "" : " at " + formatAddress(member);
        addMemberChange(Kind.JOIN, member, "joins" + address + formatAttributes(member));
      } else {
        retainedInNewOrder.add(oldMember);
        compareAttributes(oldMember, member);
      }
    }
    List<Member> retainedInOldOrder = new ArrayList<>();
    for (Member member : before.members()) {
      if (unmatchedByName.containsKey(member.name())) {
        addMemberChange(Kind.LEAVE, member, "leaves");
      } else {
        retainedInOldOrder.add(member);
      }
    }
    Placement placement = after.placement();
    if (!retainedInOldOrder.equals(retainedInNewOrder)
        && !placement
            .toCanonical(retainedInOldOrder)
            .equals(placement.toCanonical(retainedInNewOrder))) {
      addRingChange(Kind.ORDER, "the order of the members changes");
    }
  }

  private void compareAttributes(Member before, Member after) {
    if (before.weight() != after.weight()) {
      String fromTo = formatFromTo(formatWeight(before), formatWeight(after));
      addMemberChange(Kind.WEIGHT, after, "changes weight" + fromTo);
    }
    if (!Objects.equals(before.zone(), after.zone())) {
      addMemberChange(Kind.ZONE, after, "changes zone" + formatFromTo(before.zone(), after.zone()));
    }
    if (!Objects.equals(before.address(), after.address())) {
      String from = formatAddress(before);
      String to = formatAddress(after);
      addMemberChange(
          Kind.ADDRESS,
          after,
          Objects.equals(from, to)
              ? "changes the credentials or parameters in its address"
              : "changes address" + formatFromTo(from, to));
    }
    if (before.down() != after.down()) {
      addMemberChange(
          after.down() ? Kind.DOWN : Kind.UP, after, after.down() ? "goes down" : "comes up");
    }
  }

  private void addMemberChange(Kind kind, Member member, String description) {
    changes.add(new Change(kind, member.name(), member.name() + " " + description));
  }

  private void addRingChange(Kind kind, String description) {
    changes.add(new Change(kind, null, description));
  }

  private static String formatAttributes(Member member) {
    StringJoiner attributes = new StringJoiner(", ", " (", ")").setEmptyValue("");
    if (member.weight() != 1) {
      attributes.add("weight " + formatWeight(member));
    }
    if (member.zone() != null) {
      attributes.add("zone " + member.zone());
    }
    if (member.down()) {
      attributes.add("down");
    }
    return attributes.toString();
  }

  private static @Nullable String formatAddress(Member member) {
    return member.address() == null ? null : AddressRedactor.redactAddress(member.address());
  }

  private static String formatWeight(Member member) {
    return Double.toString(member.weight()).replaceFirst("\\.0$", "");
  }

  private static String formatOptions(Placement placement) {
    Map<String, String> options = placement.options().asMap();
    return options.isEmpty() ? "the defaults" : options.toString().replaceAll("\\p{Cc}", "?");
  }

  private static String formatFromTo(@Nullable String from, @Nullable String to) {
    return " from " + requireNonNullElse(from, "none") + " to " + requireNonNullElse(to, "none");
  }
}
