package dev.hashring.spring.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Cached publishers inside a reactive transaction, observed by another application. */
class ReactiveTransactionTest {
  @RegisterExtension static final SharedServers SERVERS = new SharedServers();

  private static final AtomicInteger NEXT_KEY = new AtomicInteger();
  private static Repository repository;
  private static Cache remoteCache;

  private final int key = NEXT_KEY.incrementAndGet();

  @EnableCaching
  static class Repository {
    @Cacheable(cacheNames = "c", key = "#key")
    public Mono<String> find(int key, String value) {
      return Mono.just(value);
    }

    @Cacheable(cacheNames = "c", key = "#key", sync = true)
    public Mono<String> findSync(int key, String value) {
      return Mono.just(value);
    }

    @CachePut(cacheNames = "c", key = "#key")
    public Mono<String> put(int key) {
      return Mono.just("uncommitted");
    }

    @CacheEvict("c")
    public Mono<Void> evict(int key) {
      return Mono.empty();
    }

    @CacheEvict(cacheNames = "c", beforeInvocation = true)
    public Mono<Void> evictBefore(int key) {
      return Mono.empty();
    }

    @CacheEvict(cacheNames = "c", allEntries = true)
    public Flux<String> evictAll() {
      return Flux.just("row");
    }
  }

  enum Write {
    PUT,
    EVICT,
    EVICT_BEFORE,
    EVICT_ALL;

    Mono<?> apply(int key) {
      return switch (this) {
        case PUT -> repository.put(key);
        case EVICT -> repository.evict(key);
        case EVICT_BEFORE -> repository.evictBefore(key);
        case EVICT_ALL -> repository.evictAll().then();
      };
    }
  }

  /** Has no resource, and commits on a non-blocking thread, as a database driver does. */
  @SuppressWarnings("serial")
  private static final class FakeTransactionManager extends AbstractReactiveTransactionManager {
    @Override
    protected Object doGetTransaction(TransactionSynchronizationManager manager) {
      return new Object();
    }

    @Override
    protected Mono<Void> doBegin(
        TransactionSynchronizationManager manager,
        Object transaction,
        TransactionDefinition definition) {
      return Mono.empty();
    }

    @Override
    protected Mono<Void> doCommit(
        TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
      return Mono.<Void>empty().publishOn(Schedulers.parallel());
    }

    @Override
    protected Mono<Void> doRollback(
        TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
      return Mono.empty();
    }
  }

  @BeforeAll
  static void startApplications() {
    repository = SERVERS.startApplication(Repository.class).getBean(Repository.class);
    remoteCache =
        SERVERS.startApplication(Repository.class).getBean(CacheManager.class).getCache("c");
  }

  @ParameterizedTest
  @EnumSource
  void commitRemovesValueThatWasCachedDuringTransaction(Write write) {
    Mono<?> remoteLoad =
        Mono.fromRunnable(() -> assertThat(remoteCache.get(key, () -> "old")).isEqualTo("old"));
    runInTransaction(write.apply(key).then(remoteLoad), false, Isolation.DEFAULT);
    assertThat(remoteCache.get(key)).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    "true,READ_COMMITTED,first",
    "false,READ_COMMITTED,second",
    "true,DEFAULT,second",
    "true,REPEATABLE_READ,second"
  })
  void loadIsCachedOnlyInReadOnlyTransactionWithoutSnapshot(
      boolean isReadOnly, Isolation isolation, String expected) {
    runInTransaction(repository.find(key, "first"), isReadOnly, isolation);
    assertThat(repository.find(key, "second").block()).isEqualTo(expected);
  }

  @Test
  void putOutsideTransactionIsCached() {
    String value = repository.put(key).block();
    assertThat(remoteCache.get(key, String.class)).isEqualTo(value);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void publisherReadsAtSubscription(boolean isSync) {
    remoteCache.put(key, "old");
    Mono<String> find = isSync ? repository.findSync(key, "new") : repository.find(key, "new");
    assertThat(repository.find(key, "unused").block()).isEqualTo("old");
    assertThat(repository.evict(key).then(find).block()).isEqualTo("new");
  }

  private static void runInTransaction(Mono<?> body, boolean isReadOnly, Isolation isolation) {
    var definition = new DefaultTransactionDefinition();
    definition.setReadOnly(isReadOnly);
    definition.setIsolationLevel(isolation.value());
    TransactionalOperator.create(new FakeTransactionManager(), definition)
        .transactional(body)
        .block();
  }
}
