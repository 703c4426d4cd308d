package dev.hashring.api;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The difference between two member lists, for {@link CircleProvider#change}. Immutable.
 *
 * <p>A member is <i>retained</i> if it {@linkplain Member#takesKeys takes keys} in both lists with
 * the same name and weight, at any index. Every other member that takes keys is removed, added, or
 * both.
 */
public final class MemberDiff {
  /** The new index of a member that is not retained. */
  public static final int GONE = -1;

  private final List<Member> before;
  private final List<Member> after;
  private final int[] newIndexes;

  // Whether each member is retained, by old index and by new index.
  private final boolean[] retainedBefore;
  private final boolean[] retainedAfter;

  /** Compares two lists, in each of which names are distinct. */
  public MemberDiff(List<Member> before, List<Member> after) {
    this.before = before;
    this.after = after;
    newIndexes = new int[before.size()];
    retainedBefore = new boolean[before.size()];
    retainedAfter = new boolean[after.size()];
    Arrays.fill(newIndexes, GONE);
    // Most changes keep a common prefix and suffix, which are matched without a map of names.
    int minSize = Math.min(before.size(), after.size());
    int prefix = 0;
    while (prefix < minSize && matchMembers(prefix, prefix)) {
      prefix++;
    }
    int suffix = 0;
    while (prefix + suffix < minSize
        && matchMembers(before.size() - 1 - suffix, after.size() - 1 - suffix)) {
      suffix++;
    }
    Map<String, Integer> oldIndexes = new HashMap<>();
    for (int oldIndex = prefix; oldIndex < before.size() - suffix; oldIndex++) {
      oldIndexes.put(before.get(oldIndex).name(), oldIndex);
    }
    for (int index = prefix; index < after.size() - suffix; index++) {
      Integer oldIndex = oldIndexes.get(after.get(index).name());
      if (oldIndex != null) {
        matchMembers(oldIndex, index);
      }
    }
  }

  /** Returns the new index of each old member, or {@link #GONE}. */
  public int[] newIndexes() {
    return newIndexes.clone();
  }

  /** Returns the new indexes of the added members: those that take keys and are not retained. */
  public int[] joining() {
    return findUnretained(retainedAfter, after);
  }

  /** Returns the old indexes of the removed members: those that took keys and are not retained. */
  public int[] leaving() {
    return findUnretained(retainedBefore, before);
  }

  private static int[] findUnretained(boolean[] retained, List<Member> members) {
    IntStream.Builder indexes = IntStream.builder();
    for (int i = 0; i < retained.length; i++) {
      if (!retained[i] && members.get(i).takesKeys()) {
        indexes.add(i);
      }
    }
    return indexes.build().toArray();
  }

  /** Returns whether two entries have the same name, and records the member if it is retained. */
  private boolean matchMembers(int oldIndex, int index) {
    Member oldMember = before.get(oldIndex);
    Member newMember = after.get(index);
    boolean sameName = oldMember.name().equals(newMember.name());
    if (sameName
        && oldMember.takesKeys()
        && newMember.takesKeys()
        && oldMember.weight() == newMember.weight()) {
      newIndexes[oldIndex] = index;
      retainedBefore[oldIndex] = true;
      retainedAfter[index] = true;
    }
    return sameName;
  }
}
