package dev.hashring.core.cache;

import dev.hashring.core.concurrent.Scheduler;
import dev.hashring.core.concurrent.TaskRunner;
import dev.hashring.core.plugin.Plugins;
import java.security.SecureRandom;
import java.util.Random;
import java.util.function.LongSupplier;

/**
 * What all parts of one cache share. A simulation replaces the runner, the clock and the random
 * numbers.
 *
 * @param wallClock gives Unix milliseconds, for the expiry of entries
 * @param maxPendingBytes the memory for pending invalidations. It depends on the heap, because long
 *     garbage collections in a nearly full one make every server time out.
 */
record CacheContext(
    CacheSettings settings,
    Plugins plugins,
    TaskRunner runner,
    LongSupplier wallClock,
    Random random,
    long maxPendingBytes,
    CacheCounters counters) {

  static final System.Logger LOGGER = System.getLogger(RingCache.class.getPackageName());

  static CacheContext create(CacheSettings settings, Plugins plugins, TaskRunner runner) {
    return new CacheContext(
        settings,
        plugins,
        runner,
        System::currentTimeMillis,
        new Random(new SecureRandom().nextLong()),
        Math.min(32 << 20, Runtime.getRuntime().maxMemory() / 16),
        new CacheCounters(null));
  }

  Scheduler scheduler() {
    return runner.scheduler();
  }

  long nanoTime() {
    return runner.scheduler().nanoTime();
  }
}
