package dev.hashring.api;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;

/**
 * Assigns every position to a member. Immutable and thread-safe.
 *
 * <p>A position is a value of the hash that the circle was {@linkplain CircleProvider#create
 * created} with. A member is identified by its index in the list that the circle was created with.
 * No method returns a member that {@linkplain Member#takesKeys takes no keys}.
 *
 * <p>Each position has a fixed <i>preference list</i>: its owner, followed by its fallback members,
 * which method names call stand-ins. Replicas and bounded load follow this list.
 */
public interface Circle {
  /** Returns the member that owns {@code position}. */
  int owner(long position);

  /**
   * Returns the first eligible member in the preference list of {@code position}, or -1 if there is
   * none.
   *
   * @param eligible must have no side effects; it may be called for any member, any number of times
   */
  int standIn(long position, IntPredicate eligible);

  /**
   * Iterates over the preference list of {@code position}, and passes to {@code consumer} each
   * member that is eligible when it is reached. The default implementation calls {@link #standIn}
   * once per member; override it if a single search can find them all.
   *
   * @param maxCount the maximum number of members to select, at least 1
   * @param eligible as for {@link #standIn}; it must reject members that are already selected, and
   *     keep rejecting any member that it has rejected once
   * @param consumer may make further members ineligible
   * @return the number of members selected
   */
  default int takeStandIns(
      long position, int maxCount, IntPredicate eligible, IntConsumer consumer) {
    int count = 0;
    for (int member; count < maxCount && (member = standIn(position, eligible)) >= 0; count++) {
      consumer.accept(member);
    }
    return count;
  }

  /** Returns this circle's arcs, if it has any. Without them, analysis has to sample. */
  default Optional<Arcs> arcs() {
    return Optional.empty();
  }

  /** Returns the approximate retained size in bytes, including lazily built tables, if known. */
  default OptionalLong estimatedBytes() {
    return OptionalLong.empty();
  }
}
