package dev.hashring.spring.cache;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One invocation of a method that has cache annotations, until its result is complete. */
final class CacheInvocation {
  private static final ThreadLocal<@Nullable CacheInvocation> CURRENT = new ThreadLocal<>();
  private static final boolean HAS_REACTIVE_TRANSACTIONS =
      CacheExecutors.HAS_REACTOR && NamedCache.HAS_TRANSACTIONS;

  private final @Nullable CacheInvocation caller = CURRENT.get();

  /** Completes when asynchronous reads may begin. */
  private final CompletableFuture<Void> start = new CompletableFuture<>();

  /** Filled by the invoking thread, before any cache is called. */
  private final List<OperationCache> caches = new ArrayList<>(1);

  private volatile boolean isAsync;
  private volatile boolean hasCommitted;
  private volatile boolean isResultUncacheable;
  private volatile boolean isClosed;

  private CacheInvocation() {}

  /** Returns an invocation whose reads begin immediately, and which is never closed. */
  static CacheInvocation createDetached() {
    CacheInvocation invocation = new CacheInvocation();
    invocation.start.complete(null);
    return invocation;
  }

  /** Returns the innermost invocation of this thread, or else a detached one. */
  static CacheInvocation getCurrent() {
    CacheInvocation current = CURRENT.get();
    return current == null ? createDetached() : current;
  }

  /** Applies {@code body} to a new invocation, and closes that when the result is complete. */
  static @Nullable Object run(Function<CacheInvocation, @Nullable Object> body) {
    CacheInvocation invocation = new CacheInvocation();
    Object result = null;
    try {
      result = invocation.callAsCurrent(() -> body.apply(invocation));
    } finally {
      if (!invocation.isAsync || result == null) {
        invocation.close();
      }
    }
    if (invocation.isAsync && result != null) {
      result = invocation.closeOnCompletion(result);
    }
    return HAS_REACTIVE_TRANSACTIONS && result != null && !invocation.caches.isEmpty()
        ? ReactiveTransactions.joinOnSubscription(result, invocation)
        : result;
  }

  static boolean isLeasedByCurrentThread(String key) {
    for (var invocation = CURRENT.get(); invocation != null; invocation = invocation.caller) {
      for (OperationCache cache : invocation.caches) {
        if (cache.hasLease(key)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Notifies the invocations on this thread's stack that a transaction is about to commit. */
  static void prepareCommit() {
    for (var invocation = CURRENT.get(); invocation != null; invocation = invocation.caller) {
      if (!invocation.hasCommitted) {
        invocation.hasCommitted = true;
        invocation.caches.forEach(OperationCache::prepareCommit);
      }
      if (invocation.isAsync) {
        return; // Its callers may be running on another thread.
      }
    }
  }

  /** Notifies the invocations on this thread's stack that they may have read uncommitted data. */
  static void markResultsUncommitted() {
    for (var invocation = CURRENT.get(); invocation != null; invocation = invocation.caller) {
      invocation.markResultUncacheable();
    }
  }

  /** Runs {@code body} with this as the innermost invocation of the current thread. */
  @Nullable Object callAsCurrent(Supplier<@Nullable Object> body) {
    CacheInvocation previous = CURRENT.get();
    CURRENT.set(this);
    try {
      return body.get();
    } finally {
      CURRENT.set(previous);
    }
  }

  void markResultUncacheable() {
    isResultUncacheable = true;
  }

  void addCache(OperationCache cache) {
    caches.add(cache);
  }

  List<OperationCache> getCaches() {
    return caches;
  }

  /**
   * Records that a read continues after the method has returned its future or publisher.
   *
   * @return completes when the future has been returned, or the publisher has a subscriber
   */
  CompletableFuture<Void> beginAsyncRead() {
    isAsync = true;
    return start;
  }

  boolean isAsync() {
    return isAsync;
  }

  boolean hasCommitted() {
    return hasCommitted;
  }

  boolean isResultUncacheable() {
    return isResultUncacheable;
  }

  boolean isClosed() {
    return isClosed;
  }

  private void close() {
    isClosed = true;
    caches.forEach(OperationCache::close);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The future is the method's result.
  private Object closeOnCompletion(Object result) {
    if (result instanceof CompletableFuture<?> future) {
      future.whenComplete((value, failure) -> close());
      start.complete(null);
      return future.copy(); // A caller's timeout must not keep a late result from being cached.
    }
    ReactiveAdapter adapter =
        ReactiveAdapterRegistry.getSharedInstance().getAdapter(result.getClass());
    if (adapter == null) {
      start.complete(null);
      return result;
    }
    // In update().then(find()), find is called first, and must not read before the update.
    return Publishers.addCallbacks(adapter, result, () -> start.complete(null), this::close);
  }

  /** A separate class, because Reactor is optional. */
  private static final class Publishers {
    static Object addCallbacks(
        ReactiveAdapter adapter, Object source, Runnable onSubscription, Runnable onTermination) {
      Publisher<?> publisher = adapter.toPublisher(source);
      return adapter.fromPublisher(
          adapter.isMultiValue()
              ? Flux.from(publisher)
                  .doFirst(onSubscription)
                  .doFinally(signal -> onTermination.run())
              : Mono.from(publisher)
                  .doFirst(onSubscription)
                  .doFinally(signal -> onTermination.run()));
    }
  }
}
