package dev.hashring.core.cache;

import java.util.Comparator;
import java.util.HashSet;
import java.util.Set;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;

/**
 * A process's ring, and the servers that it can use. Processes that agree share one report, which
 * expires unless one of them renews it.
 *
 * @param id a hash of the other fields
 * @param sequence orders the rings in use by when they appeared
 * @param retainedIds usable servers that have left the ring, and that a live topology still has
 */
record ConfigurationReport(
    long id, long sequence, ServerAssignment assignment, SortedSet<Long> retainedIds) {

  static final Comparator<ConfigurationReport> NEWEST_FIRST =
      Comparator.comparingLong(ConfigurationReport::sequence)
          .thenComparingLong(report -> report.assignment.ring().id())
          .thenComparingLong(ConfigurationReport::id)
          .reversed();

  static ConfigurationReport of(
      long sequence, ServerAssignment assignment, SortedSet<Long> retainedIds) {
    long id = RecordCodec.hashFields(sequence, assignment.computeHash(), retainedIds);
    return new ConfigurationReport(id, sequence, assignment, retainedIds);
  }

  Set<Long> getUsableIds() {
    Set<Long> usableIds = new HashSet<>(retainedIds);
    usableIds.addAll(assignment.serverIds().values());
    return usableIds;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ConfigurationReport that && id == that.id;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(id);
  }
}
