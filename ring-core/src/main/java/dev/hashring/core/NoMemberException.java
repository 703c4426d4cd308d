package dev.hashring.core;

import dev.hashring.api.Member;
import java.util.List;

/**
 * Thrown when a ring has no {@linkplain Member#takesKeys available} member, or none that matches a
 * lookup's predicate.
 */
public final class NoMemberException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  private NoMemberException(String message) {
    super(message);
  }

  static NoMemberException forNoAvailableMember(List<Member> members) {
    if (members.isEmpty()) {
      return new NoMemberException("the ring has no members");
    }
    return new NoMemberException(
        members.stream().allMatch(Member::down)
            ? "every member of the ring is down"
            : "every member of the ring that is up has weight 0");
  }

  static NoMemberException forNoEligibleMember(List<Member> members) {
    long count = members.stream().filter(Member::takesKeys).count();
    return new NoMemberException(
        "none of the " + count + " available members matches the `eligible` predicate");
  }
}
