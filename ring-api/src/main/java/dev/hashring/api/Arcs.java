package dev.hashring.api;

/**
 * A partition of a {@link Circle} into arcs: ranges of positions with one preference list.
 *
 * <p>Arcs are numbered from 0 in unsigned order of position. The first starts at position 0, each
 * later arc starts just after the end of the previous one, and the last ends at the hash's maximum
 * value. An arc with the same end as the previous one is empty.
 */
public interface Arcs {
  /** Returns the number of arcs, at least one. */
  int count();

  /** Returns the last position of {@code arc}, inclusive. */
  long end(int arc);

  /** Returns the index of the member that owns {@code arc}. */
  int ownerOf(int arc);

  /** Returns the index of the arc that contains {@code position}. */
  int arcAt(long position);
}
