package dev.hashring.spring.cache;

import org.springframework.beans.DirectFieldAccessor;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.transaction.TransactionAwareCacheDecorator;
import org.springframework.cache.transaction.TransactionAwareCacheManagerProxy;
import org.springframework.util.ClassUtils;

/**
 * Removes Spring's transaction-aware wrappers, which are in the optional spring-context-support.
 */
final class TransactionProxies {
  private static final boolean IS_PRESENT =
      ClassUtils.isPresent(
          "org.springframework.cache.transaction.TransactionAwareCacheDecorator",
          TransactionProxies.class.getClassLoader());

  private TransactionProxies() {}

  static Cache unwrap(Cache cache) {
    return IS_PRESENT && cache instanceof TransactionAwareCacheDecorator decorator
        ? unwrap(decorator.getTargetCache())
        : cache;
  }

  /** Reads a field, because the proxy has no getter for its target. */
  static CacheManager unwrap(CacheManager manager) {
    return IS_PRESENT
            && manager instanceof TransactionAwareCacheManagerProxy
            && new DirectFieldAccessor(manager).getPropertyValue("targetCacheManager")
                instanceof CacheManager target
        ? unwrap(target)
        : manager;
  }
}
