package dev.hashring.core;

import dev.hashring.api.Circle;
import dev.hashring.api.Member;
import java.util.List;
import java.util.function.IntPredicate;

/** The circle of a ring with no available member, so that lookups need no check for that case. */
record EmptyCircle(List<Member> members) implements Circle {
  @Override
  public int owner(long position) {
    throw NoMemberException.forNoAvailableMember(members);
  }

  @Override
  public int standIn(long position, IntPredicate eligible) {
    throw NoMemberException.forNoAvailableMember(members);
  }
}
