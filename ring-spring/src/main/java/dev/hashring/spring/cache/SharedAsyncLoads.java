package dev.hashring.spring.cache;

import dev.hashring.core.cache.CacheRead;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lets the callers in this process that miss under one lease share a load. Thread-safe. */
final class SharedAsyncLoads {
  private record Load(CacheRead miss, CompletableFuture<@Nullable Object> result) {}

  private final CacheNamespace namespace;

  private final Map<String, Load> loadsByKey = new ConcurrentHashMap<>();

  SharedAsyncLoads(CacheNamespace namespace) {
    this.namespace = namespace;
  }

  /** Returns the result of a running load, or else of {@code loader}, and ends {@code miss}. */
  CompletableFuture<@Nullable Object> joinOrStart(
      String key,
      CacheRead miss,
      Supplier<CompletableFuture<@Nullable Object>> loader,
      Function<@Nullable Object, byte @Nullable []> encoder) {
    Load created = new Load(miss, new CompletableFuture<>());
    Load load =
        loadsByKey.merge(
            key,
            created,
            (running, unused) -> running.miss.sharesLeaseWith(miss) ? running : created);
    if (load.equals(created)) {
      startLoad(key, created, loader, encoder);
    }
    // Any of the callers may own the lease. After a fill, releasing it has no effect.
    return load.result.whenComplete((value, failure) -> namespace.runWriteAsync(key, miss::cancel));
  }

  private void startLoad(
      String key,
      Load load,
      Supplier<CompletableFuture<@Nullable Object>> loader,
      Function<@Nullable Object, byte @Nullable []> encoder) {
    var unused =
        CompletableFuture.completedFuture(loader)
            .thenCompose(Supplier::get)
            .whenComplete(
                (value, failure) -> {
                  if (failure == null) {
                    fillAsync(key, load, encoder.apply(value));
                  }
                })
            .whenComplete(
                (value, failure) -> {
                  if (failure == null) {
                    load.result.complete(value);
                  } else {
                    loadsByKey.remove(key, load);
                    load.result.completeExceptionally(failure);
                  }
                });
  }

  /** The load stays registered until it is stored, for the callers that miss in the meantime. */
  private void fillAsync(String key, Load load, byte @Nullable [] value) {
    namespace.runWriteAsync(
        key,
        () -> {
          try {
            namespace.fill(load.miss, value);
          } finally {
            loadsByKey.remove(key, load);
          }
        });
  }
}
