package dev.hashring.spring.cache;

import java.lang.System.Logger.Level;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/**
 * Runs one cache's writes asynchronously. Writes of one key run in order, and a clear is ordered
 * with all writes. Thread-safe.
 */
final class DeferredWrites {
  private static final System.Logger LOG = System.getLogger(DeferredWrites.class.getPackageName());

  private final Executor executor;
  private final Map<String, CompletableFuture<Void>> lastByKey = new ConcurrentHashMap<>();
  private volatile CompletableFuture<Void> lastClear = CompletableFuture.completedFuture(null);

  DeferredWrites(Executor executor) {
    this.executor = executor;
  }

  /** Returns a future of the pending writes that affect {@code key}. It never fails. */
  CompletableFuture<Void> getCompletion(String key) {
    CompletableFuture<Void> last = lastByKey.get(key);
    return last == null ? lastClear : last;
  }

  /** As {@link #getCompletion}, for every key. */
  synchronized CompletableFuture<Void> getCompletionOfAll() {
    return CompletableFuture.allOf(
        Stream.concat(Stream.of(lastClear), lastByKey.values().stream())
            .toArray(CompletableFuture<?>[]::new));
  }

  synchronized void add(String key, Runnable write) {
    CompletableFuture<Void> previous = getCompletion(key);
    CompletableFuture<Void> done = new CompletableFuture<>();
    lastByKey.put(key, done); // Registered before it starts, to preserve the order.
    var unused =
        runAfter(previous, write)
            .thenRun(
                () -> {
                  lastByKey.remove(key, done);
                  done.complete(null);
                });
  }

  synchronized void addClear(Runnable clear) {
    lastClear = runAfter(getCompletionOfAll(), clear);
    lastByKey.clear();
  }

  private CompletableFuture<Void> runAfter(CompletableFuture<Void> previous, Runnable write) {
    return previous
        .thenRunAsync(write, executor)
        .exceptionally(
            failure -> {
              LOG.log(Level.WARNING, "a write to the cache failed", failure);
              return null;
            });
  }
}
