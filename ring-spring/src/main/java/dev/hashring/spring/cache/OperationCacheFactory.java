package dev.hashring.spring.cache;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.core.MethodClassKey;

/** Replaces Ring's caches with their {@link OperationCache} views. Thread-safe. */
final class OperationCacheFactory {
  private final Map<MethodClassKey, ReturnType> returnTypes = new ConcurrentHashMap<>();

  /**
   * Returns a view of each of Ring's {@code caches}, and the others unchanged. A transaction-aware
   * decorator is removed, since it would hide a transaction's evictions from its own reads.
   */
  Collection<? extends Cache> createViews(
      Collection<? extends Cache> caches,
      CacheOperationInvocationContext<?> context,
      CacheInvocation invocation,
      Supplier<@Nullable Object> keyPredictor) {
    List<Cache> views = new ArrayList<>(caches.size());
    for (Cache cache : caches) {
      if (TransactionProxies.unwrap(cache) instanceof NamedCache named
          && context.getOperation() instanceof CacheOperation operation) {
        OperationCache view =
            new OperationCache(named, getReturnType(context), invocation, operation, keyPredictor);
        invocation.addCache(view);
        views.add(view);
      } else {
        views.add(cache);
      }
    }
    return views;
  }

  private ReturnType getReturnType(CacheOperationInvocationContext<?> context) {
    Method method = context.getMethod();
    Class<?> targetClass = context.getTarget().getClass();
    return returnTypes.computeIfAbsent(
        new MethodClassKey(method, targetClass), key -> new ReturnType(method, targetClass));
  }
}
