package dev.hashring.spring.cache;

import static org.springframework.transaction.TransactionDefinition.ISOLATION_READ_COMMITTED;

import java.util.List;
import java.util.Objects;
import org.springframework.core.Ordered;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Joins an invocation to its subscriber's transaction, which is in Reactor's context instead of a
 * thread. The invocation stores no value that may be uncommitted or from an old snapshot, and
 * repeats its evictions when the transaction completes. Requires Reactor and spring-tx.
 */
final class ReactiveTransactions {
  private ReactiveTransactions() {}

  /** Returns {@code result} itself unless it is a {@code Mono} or a {@code Flux}. */
  static Object joinOnSubscription(Object result, CacheInvocation invocation) {
    if (result instanceof Mono<?> mono) {
      return joinTransaction(invocation).then(mono);
    }
    return result instanceof Flux<?> flux ? joinTransaction(invocation).thenMany(flux) : result;
  }

  private static Mono<?> joinTransaction(CacheInvocation invocation) {
    return TransactionSynchronizationManager.forCurrentTransaction()
        .onErrorComplete(NoTransactionException.class)
        .filter(ReactiveTransactions::mayReadUncacheableData)
        .doOnNext(
            transaction -> {
              invocation.markResultUncacheable();
              transaction.registerSynchronization(new EvictionRepeater(invocation.getCaches()));
            });
  }

  /** Spring exposes no start time here, so a snapshot of any age is possible. */
  private static boolean mayReadUncacheableData(TransactionSynchronizationManager transaction) {
    return transaction.isSynchronizationActive()
        && transaction.isActualTransactionActive()
        && (!transaction.isCurrentTransactionReadOnly()
            || !Objects.equals(
                transaction.getCurrentTransactionIsolationLevel(), ISOLATION_READ_COMMITTED));
  }

  private record EvictionRepeater(List<OperationCache> caches)
      implements TransactionSynchronization, Ordered {
    /** Runs first, so that the application's callbacks find the cache updated. */
    @Override
    public int getOrder() {
      return HIGHEST_PRECEDENCE;
    }

    /** On an event loop, a removal would be asynchronous, and the commit could return before it. */
    @Override
    public Mono<Void> afterCompletion(int status) {
      return Flux.fromIterable(caches)
          .filter(OperationCache::hasEvicted)
          .flatMap(
              cache ->
                  Mono.fromRunnable(cache::repeatEviction).subscribeOn(Schedulers.boundedElastic()))
          .then();
    }
  }
}
