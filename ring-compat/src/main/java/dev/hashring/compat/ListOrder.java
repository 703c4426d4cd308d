package dev.hashring.compat;

import dev.hashring.api.Member;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** The preference list of a circle whose fallback nodes follow the owner in a fixed order. */
final class ListOrder {
  private ListOrder() {}

  /**
   * Returns the first eligible element of {@code memberIndexes} from {@code start}, wrapping
   * around, or -1 if there is none.
   */
  static int findFirstEligible(int[] memberIndexes, int start, IntPredicate eligible) {
    for (int step = 0; step < memberIndexes.length; step++) {
      int memberIndex = memberIndexes[(start + step) % memberIndexes.length];
      if (eligible.test(memberIndex)) {
        return memberIndex;
      }
    }
    return -1;
  }

  /** Returns the indexes of the members that take keys, sorted by {@code order}. */
  static int[] sortActiveIndexes(List<Member> members, Comparator<Integer> order) {
    return IntStream.range(0, members.size())
        .filter(i -> members.get(i).takesKeys())
        .boxed()
        .sorted(order)
        .mapToInt(i -> i)
        .toArray();
  }

  /** As {@link #sortActiveIndexes}, by name. */
  static int[] sortActiveIndexesByName(List<Member> members) {
    return sortActiveIndexes(members, Comparator.comparing(members::get, Member.BY_NAME));
  }
}
