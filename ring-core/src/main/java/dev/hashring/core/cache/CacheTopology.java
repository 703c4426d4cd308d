package dev.hashring.core.cache;

import java.util.Collection;
import java.util.Map;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;

/**
 * One version of the assignment of keys to servers. Topologies are ordered by epoch and then id.
 *
 * @param id a hash of the other fields, so that equal proposals coincide
 * @param revokedIds the servers that some process cannot invalidate, and that are therefore skipped
 *     in every older topology
 */
record CacheTopology(int epoch, long id, ServerAssignment assignment, SortedSet<Long> revokedIds)
    implements Comparable<CacheTopology> {

  static CacheTopology of(int epoch, ServerAssignment assignment, SortedSet<Long> revokedIds) {
    long id = RecordCodec.hashFields(epoch, assignment.computeHash(), revokedIds);
    return new CacheTopology(epoch, id, assignment, revokedIds);
  }

  Collection<Long> getServerIds() {
    return assignment.serverIds().values();
  }

  /**
   * Returns whether this topology invalidates every entry that {@code older} does, so that the log
   * can drop that one. A server that is newer than {@code older} has no entry that it could affect.
   */
  boolean subsumes(CacheTopology older) {
    Map<String, Long> olderIds = older.assignment.serverIds();
    return assignment.ring().equals(older.assignment.ring())
        && assignment.serverIds().keySet().equals(olderIds.keySet())
        && assignment.serverIds().entrySet().stream()
            .allMatch(
                member ->
                    member.getValue().equals(olderIds.get(member.getKey()))
                        || Generation.isCreatedAfter(member.getValue(), older.epoch));
  }

  @Override
  public int compareTo(CacheTopology other) {
    return epoch != other.epoch ? Integer.compare(epoch, other.epoch) : Long.compare(id, other.id);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof CacheTopology that && id == that.id;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(id);
  }
}
