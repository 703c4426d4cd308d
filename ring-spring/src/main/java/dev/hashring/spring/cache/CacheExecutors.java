package dev.hashring.spring.cache;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.util.ClassUtils;
import reactor.core.scheduler.Schedulers;

/** The thread pools of asynchronous calls. Their threads are daemons, and exit when idle. */
final class CacheExecutors {
  private static final int MAX_IO_THREADS = 64;
  static final boolean HAS_REACTOR =
      ClassUtils.isPresent(
          "reactor.core.scheduler.Schedulers", CacheExecutors.class.getClassLoader());

  final Executor readers = createBoundedPool("ring-cache-read-");

  /** Separate from {@link #readers}, because a read may wait for a write. */
  final Executor writers = createBoundedPool("ring-cache-write-");

  /**
   * Completes the futures that callers get. It is unbounded, because Spring invokes a cached method
   * in the thread that completes its miss, and that method may block on another one.
   */
  final Executor callbacks =
      Executors.newCachedThreadPool(createThreadFactory("ring-cache-callback-"));

  /** Returns whether Reactor marks the current thread as non-blocking. */
  static boolean isEventLoop() {
    return HAS_REACTOR && Schedulers.isInNonBlockingThread();
  }

  static ThreadFactory createThreadFactory(String namePrefix) {
    CustomizableThreadFactory factory = new CustomizableThreadFactory(namePrefix);
    factory.setDaemon(true);
    return factory;
  }

  private static Executor createBoundedPool(String namePrefix) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            MAX_IO_THREADS,
            MAX_IO_THREADS,
            10,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            createThreadFactory(namePrefix));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
