package dev.hashring.spring.cache;

import java.lang.reflect.Method;
import java.util.Collection;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.cache.interceptor.CacheOperationInvoker;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheResolver;

/**
 * Spring's interceptor, with the hooks that its {@link Cache} interface lacks: which method and
 * annotation a call belongs to, and when the invocation ends. Other providers' caches are not
 * affected.
 */
@SuppressWarnings("serial")
final class RingCacheInterceptor extends CacheInterceptor {
  private final OperationCacheFactory viewFactory = new OperationCacheFactory();

  /** Takes the configuration of {@code original}, as lazily as that does. */
  RingCacheInterceptor(CacheInterceptor original, BeanFactory beans) {
    configure(
        original::getErrorHandler,
        original::getKeyGenerator,
        original::getCacheResolver,
        () -> null);
    setCacheOperationSource(original.getCacheOperationSource());
    setBeanFactory(beans);
  }

  @Override
  protected @Nullable Object execute(
      CacheOperationInvoker invoker, Object target, Method method, @Nullable Object[] args) {
    // After an asynchronous miss, Spring calls the invoker on another thread.
    return CacheInvocation.run(
        invocation ->
            super.execute(() -> invocation.callAsCurrent(invoker::invoke), target, method, args));
  }

  @Override
  protected CacheOperationContext getOperationContext(
      CacheOperation operation,
      Method method,
      @Nullable Object[] args,
      Object target,
      Class<?> targetClass) {
    return new PredictingContext(
        getCacheOperationMetadata(operation, method, targetClass), args, target);
  }

  @Override
  protected Collection<? extends Cache> getCaches(
      CacheOperationInvocationContext<CacheOperation> context, CacheResolver cacheResolver) {
    return viewFactory.createViews(
        super.getCaches(context, cacheResolver),
        context,
        CacheInvocation.getCurrent(),
        ((PredictingContext) context)::predictKey);
  }

  private final class PredictingContext extends CacheOperationContext {
    PredictingContext(CacheOperationMetadata metadata, @Nullable Object[] args, Object target) {
      super(metadata, args, target);
    }

    @Nullable Object predictKey() {
      return getOperation().getKey().contains("#result") ? null : generateKey(null);
    }

    /** A put's key is evaluated again, because the method may have modified its arguments. */
    @Override
    protected @Nullable Object getGeneratedKey() {
      return getOperation() instanceof CachePutOperation ? null : super.getGeneratedKey();
    }
  }
}
