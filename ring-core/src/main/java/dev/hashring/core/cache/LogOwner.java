package dev.hashring.core.cache;

/**
 * Records whether only one process at a time has used a log. Such a process need not wait for
 * others to learn of a topology.
 *
 * @param term counts the owners so far
 * @param isReleased whether the process has closed its cache
 */
record LogOwner(long term, long processId, boolean isReleased) {
  static final LogOwner NONE = new LogOwner(0, 0, true);

  /** Two processes have used the log at once. This state is permanent. */
  static final LogOwner SHARED = new LogOwner(Long.MAX_VALUE, 0, false);

  LogOwner merge(LogOwner other) {
    if (term != other.term) {
      return term > other.term ? this : other;
    }
    return processId == other.processId
        ? new LogOwner(term, processId, isReleased || other.isReleased)
        : SHARED;
  }

  /** Returns the state once the process {@code userId} uses the log. */
  LogOwner register(long userId) {
    if (isReleased) {
      return new LogOwner(term + 1, userId, false);
    }
    return processId == userId ? this : SHARED;
  }

  LogOwner release() {
    return isExclusive() ? new LogOwner(term, processId, true) : this;
  }

  /** Returns whether the process that registered last is the log's only user. */
  boolean isExclusive() {
    return !equals(SHARED);
  }
}
