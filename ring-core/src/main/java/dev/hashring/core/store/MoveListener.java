package dev.hashring.core.store;

/**
 * Receives a migration's progress, from one thread at a time. If it throws, the migration stops,
 * and can be resumed.
 */
@FunctionalInterface
public interface MoveListener {
  /**
   * Reports progress; the first call has a {@code moved} of 0.
   *
   * @param moved the number of keys migrated so far
   * @param expected the number of keys to migrate, counted at the start; concurrent writes can make
   *     the final {@code moved} differ
   */
  void progress(long moved, long expected);
}
