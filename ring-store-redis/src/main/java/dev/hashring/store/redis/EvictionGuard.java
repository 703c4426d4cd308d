package dev.hashring.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.Request;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Decides when a write's script must read the server's eviction policy, and reject the write if the
 * value could be evicted. Reading the policy costs more than a write, so a check that passed is not
 * repeated for a second. Thread-safe.
 */
final class EvictionGuard {
  /** The policies that could evict what a request stores, in ascending order of breadth. */
  enum Check {
    NONE(""),
    ALLKEYS_POLICIES("allkeys"),
    ANY_POLICY("any");

    private final String argument;

    Check(String argument) {
      this.argument = argument;
    }

    /** Returns the last argument of {@code guard.lua}. */
    byte[] toArgument() {
      return argument.getBytes(UTF_8);
    }
  }

  private static final long CHECK_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

  // The values of System.nanoTime() at which each check is due.
  private volatile long allkeysDueNanos = System.nanoTime();
  private volatile long anyDueNanos = allkeysDueNanos;

  /** Returns the check that is due for {@code requests}. */
  Check findDueCheck(List<? extends Request> requests) {
    Check broadest = Check.NONE;
    for (Request request : requests) {
      Check check = findCheck(request);
      broadest = check.compareTo(broadest) > 0 ? check : broadest;
    }
    long dueNanos = broadest == Check.ANY_POLICY ? anyDueNanos : allkeysDueNanos;
    return System.nanoTime() - dueNanos >= 0 ? broadest : Check.NONE;
  }

  void recordPassed(Check check) {
    if (check != Check.NONE) {
      allkeysDueNanos = System.nanoTime() + CHECK_INTERVAL_NANOS;
    }
    if (check == Check.ANY_POLICY) {
      anyDueNanos = System.nanoTime() + CHECK_INTERVAL_NANOS;
    }
  }

  private static Check findCheck(Request request) {
    long expiry;
    if (request instanceof Request.Put put) {
      expiry = put.millisToLive();
    } else if (request instanceof Request.PutIf put) {
      expiry = put.millisToLive();
    } else if (request instanceof Request.Increment increment) {
      expiry = increment.millisToLive();
    } else if (request instanceof Request.Touch touch) {
      expiry = touch.millisToLive();
    } else if (request instanceof Request.Adopt adopt && adopt.copy() != null) {
      expiry = adopt.copy().deadline();
    } else {
      return Check.NONE;
    }
    return expiry == 0 ? Check.ALLKEYS_POLICIES : Check.ANY_POLICY;
  }
}
