package dev.hashring.spring.cache;

import static dev.hashring.testing.Awaits.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.transaction.TransactionAwareCacheManagerProxy;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Transactions on H2, each observed by another application that shares the servers. */
class TransactionTest {
  @RegisterExtension static final SharedServers SERVERS = new SharedServers();

  private static final DataSource DATABASE =
      new DriverManagerDataSource("jdbc:h2:mem:transactions;DB_CLOSE_DELAY=-1");
  private static final JdbcTemplate JDBC = new JdbcTemplate(DATABASE);
  private static final AtomicInteger NEXT_ID = new AtomicInteger();
  private static final AtomicInteger QUERY_COUNT = new AtomicInteger();
  private static final Map<Setup, ApplicationContext> APPLICATIONS = new EnumMap<>(Setup.class);

  private final int id = NEXT_ID.incrementAndGet();

  record User(int id, String name) {}

  static class Users {
    @Cacheable("users")
    public User find(int id) {
      QUERY_COUNT.incrementAndGet();
      return new User(
          id, JDBC.queryForObject("select name from users where id = ?", String.class, id));
    }

    @Cacheable(cacheNames = "users", sync = true)
    public User findSync(int id) {
      return find(id);
    }

    @Cacheable("users")
    public CompletableFuture<User> findFuture(int id) {
      return CompletableFuture.completedFuture(find(id));
    }

    @Transactional
    @CachePut(cacheNames = "users", key = "#id")
    public User put(int id, String name, Runnable afterCommit) {
      TransactionSynchronizationManager.registerSynchronization(
          new TransactionSynchronization() {
            @Override
            public int getOrder() {
              return HIGHEST_PRECEDENCE; // Precedes the cache's, if that is registered later.
            }

            @Override
            public void afterCommit() {
              afterCommit.run();
            }
          });
      return update(id, name);
    }

    @Transactional
    @CachePut(cacheNames = "users", key = "#result.id")
    public User putByResult(int id, String name, Runnable afterCommit) {
      return put(id, name, afterCommit);
    }

    @Transactional
    @CachePut(cacheNames = "users", key = "#id")
    public User putAndRollBack(int id, String name) {
      TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
      return update(id, name);
    }

    @Transactional
    @Cacheable(cacheNames = "users", key = "#id", sync = true)
    public User loadAndRollBack(int id, String name) {
      return putAndRollBack(id, name);
    }

    @Transactional
    @Cacheable(cacheNames = "users", key = "#id")
    public CompletableFuture<User> loadFutureAndRollBack(int id, String name) {
      return CompletableFuture.completedFuture(putAndRollBack(id, name));
    }

    @Transactional
    @Cacheable(cacheNames = "users", key = "#id", sync = true)
    public CompletableFuture<User> loadSyncFutureAndRollBack(int id, String name) {
      return loadFutureAndRollBack(id, name);
    }

    @CachePut(cacheNames = "users", key = "#id.get()")
    public User commitAndNegateId(AtomicInteger id, Runnable commit) {
      commit.run();
      return new User(id.updateAndGet(value -> -value), "new");
    }

    @Transactional(isolation = Isolation.REPEATABLE_READ)
    @Cacheable("users")
    public User findInTransaction(int id) {
      return find(id);
    }

    @Transactional(isolation = Isolation.READ_UNCOMMITTED)
    @Cacheable("users")
    public User findUncommitted(int id) {
      return find(id);
    }

    @Transactional
    @CacheEvict(cacheNames = "users", key = "#id")
    public void evict(int id, String name) {
      update(id, name);
    }

    @Transactional(propagation = Propagation.REQUIRES_NEW)
    @CacheEvict(cacheNames = "users", key = "#id")
    public void evictInNewTransaction(int id, String name) {
      update(id, name);
    }

    @Transactional
    @CacheEvict(cacheNames = "users", key = "#id", beforeInvocation = true)
    public void evictBefore(int id, String name, Runnable beforeCommit) {
      update(id, name);
      beforeCommit.run();
    }

    @Transactional
    @CacheEvict(cacheNames = "users", allEntries = true)
    public void evictAll(int id, String name) {
      update(id, name);
    }
  }

  @EnableCaching(order = 0)
  @EnableTransactionManagement(order = 1)
  static class CacheAdviceFirst {}

  @EnableCaching(order = 1)
  @EnableTransactionManagement(order = 0)
  static class TransactionAdviceFirst {}

  static class ProxiedManager extends TransactionAdviceFirst {
    @Bean
    CacheManager cacheManager(RingCacheManager target) {
      return new TransactionAwareCacheManagerProxy(target);
    }
  }

  static class DatabaseConfiguration {
    @Bean
    PlatformTransactionManager transactionManager() {
      return new DataSourceTransactionManager(DATABASE);
    }
  }

  enum Setup {
    CACHE_ADVICE_FIRST(CacheAdviceFirst.class),
    TRANSACTION_ADVICE_FIRST(TransactionAdviceFirst.class),
    PROXIED_MANAGER(ProxiedManager.class);

    private final Class<?> configuration;

    Setup(Class<?> configuration) {
      this.configuration = configuration;
    }

    Users getUsers() {
      return APPLICATIONS.get(this).getBean(Users.class);
    }

    Cache getCache() {
      return APPLICATIONS.get(this).getBean(CacheManager.class).getCache("users");
    }

    Setup getOther() {
      return this == CACHE_ADVICE_FIRST ? TRANSACTION_ADVICE_FIRST : CACHE_ADVICE_FIRST;
    }

    TransactionTemplate createTemplate() {
      return new TransactionTemplate(
          APPLICATIONS.get(this).getBean(PlatformTransactionManager.class));
    }

    void runInTransaction(Consumer<TransactionStatus> body) {
      createTemplate().executeWithoutResult(body);
    }

    void runInSnapshot(boolean isReadOnly, Runnable body) {
      TransactionTemplate template = createTemplate();
      template.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
      template.setReadOnly(isReadOnly);
      template.executeWithoutResult(status -> body.run());
    }

    String find(int id, boolean isSync) {
      return (isSync ? getUsers().findSync(id) : getUsers().find(id)).name();
    }
  }

  @BeforeAll
  static void startApplications() {
    JDBC.execute("create table users (id int primary key, name varchar)");
    for (Setup setup : Setup.values()) {
      APPLICATIONS.put(
          setup,
          SERVERS.startApplication(setup.configuration, DatabaseConfiguration.class, Users.class));
    }
  }

  @BeforeEach
  void insertUser() {
    JDBC.update("insert into users values (?, 'old')", id);
  }

  @ParameterizedTest
  @EnumSource
  void evictionIsVisibleToItsTransactionAndToOthersAfterCommit(Setup setup) {
    Users users = setup.getUsers();
    List<BiConsumer<Integer, String>> evictions = List.of(users::evict, users::evictAll);
    for (var eviction : evictions) {
      String committed = findElsewhere(setup);
      String updated = committed + "+";
      setup.runInTransaction(
          status -> {
            eviction.accept(id, updated);
            assertThat(findElsewhere(setup)).isEqualTo(committed);
            assertThat(List.of(users.find(id), users.findSync(id), users.findFuture(id).join()))
                .containsOnly(new User(id, updated));
            assertThat(findElsewhere(setup)).isEqualTo(committed);
          });
      assertThat(findElsewhere(setup)).isEqualTo(updated);
    }
  }

  @ParameterizedTest
  @EnumSource
  void evictionBeforeInvocationIsRepeatedAfterCommit(Setup setup) {
    setup
        .getUsers()
        .evictBefore(id, "new", () -> assertThat(findElsewhere(setup)).isEqualTo("old"));
    assertThat(findElsewhere(setup)).isEqualTo("new");
  }

  @ParameterizedTest
  @EnumSource
  void rolledBackPutIsVisibleOnlyToItsTransaction(Setup setup) {
    setup.runInTransaction(
        status -> {
          setup.getUsers().put(id, "new", () -> {});
          assertThat(findElsewhere(setup)).isEqualTo("old");
          assertThat(
                  countQueries(() -> assertThat(setup.getUsers().find(id).name()).isEqualTo("new")))
              .isZero();
          status.setRollbackOnly();
        });
    assertThat(findElsewhere(setup)).isEqualTo("old");
  }

  @ParameterizedTest
  @EnumSource
  void resultOfMethodsOwnRollbackOrDirtyReadIsNotCached(Setup setup) {
    Users users = setup.getUsers();
    for (Runnable call :
        List.<Runnable>of(
            () -> users.putAndRollBack(id, "undone"),
            () -> users.loadAndRollBack(id, "undone"),
            () -> users.findUncommitted(id))) {
      call.run();
      assertThat(setup.getCache().get(id)).isNull();
    }
  }

  @Test
  void futureOfMethodsOwnRollbackIsNotCached() {
    Setup setup = Setup.CACHE_ADVICE_FIRST;
    setup.getUsers().loadFutureAndRollBack(id, "undone").join();
    assertThat(setup.getCache().get(id)).isNull();
    setup.getUsers().loadSyncFutureAndRollBack(id, "undone").join();
    assertThat(setup.getCache().get(id)).isNull();
  }

  @Test
  void putWhoseKeyChangesAfterCommitReleasesLease() {
    Setup setup = Setup.CACHE_ADVICE_FIRST;
    setup
        .getUsers()
        .commitAndNegateId(new AtomicInteger(id), () -> setup.runInTransaction(status -> {}));
    assertThat(setup.getOther().getUsers().findSync(id).name()).isEqualTo("old");
  }

  @ParameterizedTest
  @EnumSource
  void committedPutIsCached(Setup setup) {
    findElsewhere(setup);
    setup.getUsers().put(id, "first", () -> {});
    assertThat(setup.getOther().getCache().get(id, User.class)).isEqualTo(new User(id, "first"));
    setup.runInTransaction(status -> setup.getUsers().putByResult(id, "second", () -> {}));
    assertThat(setup.getOther().getCache().get(id, User.class)).isEqualTo(new User(id, "second"));
  }

  @ParameterizedTest
  @EnumSource
  void delayedPutDoesNotOverwriteLaterCommit(Setup setup) {
    Users other = setup.getOther().getUsers();
    Runnable put = () -> CompletableFuture.runAsync(() -> other.put(id, "later", () -> {})).join();
    Runnable evict = () -> CompletableFuture.runAsync(() -> other.evict(id, "later")).join();
    for (Runnable laterCommit : List.of(put, evict)) {
      setup.getUsers().put(id, "earlier", laterCommit);
      assertThat(findElsewhere(setup)).isEqualTo("later");
      setup.getUsers().putByResult(id, "earlier", laterCommit);
      assertThat(findElsewhere(setup)).isEqualTo("later");
      setup.runInTransaction(status -> setup.getUsers().put(id, "earlier", laterCommit));
      assertThat(findElsewhere(setup)).isEqualTo("later");
    }
  }

  @Test
  @SuppressWarnings("ThreadPriorityCheck") // Yielding only varies the interleavings.
  void concurrentWritersAndReadersLeaveNoStaleValue() {
    ExecutorService executor = Executors.newCachedThreadPool();
    for (int round = 0; round < 40; round++) {
      List<Runnable> tasks = new ArrayList<>();
      for (Setup setup : Setup.values()) {
        String name = setup + "-" + round;
        tasks.add(() -> setup.getUsers().put(id, name, Thread::yield));
        tasks.add(() -> setup.getUsers().find(id));
        boolean isReadOnly = round % 2 == 0;
        boolean isSync = round % 4 < 2;
        Runnable findInSnapshot =
            () -> {
              new Users().find(id);
              Thread.yield();
              setup.find(id, isSync);
            };
        tasks.add(() -> setup.runInSnapshot(isReadOnly, findInSnapshot));
      }
      tasks.stream()
          .map(task -> CompletableFuture.runAsync(task, executor))
          .toList()
          .forEach(CompletableFuture::join);
      assertThat(findElsewhere(Setup.PROXIED_MANAGER)).isEqualTo(new Users().find(id).name());
    }
    executor.shutdown();
  }

  @ParameterizedTest
  @EnumSource
  void uncommittedLoadIsNeverShared(Setup setup) {
    createEarlierLease(setup);
    setup.runInTransaction(
        status -> {
          update(id, "uncommitted");
          assertThat(List.of(setup.getUsers().findSync(id), setup.getUsers().find(id)))
              .containsOnly(new User(id, "uncommitted"));
          assertThat(
                  CompletableFuture.supplyAsync(() -> setup.getOther().getCache().get(id)).join())
              .isNull();
          status.setRollbackOnly();
        });
    assertThat(setup.getOther().getUsers().findSync(id).name()).isEqualTo("old");
  }

  @ParameterizedTest
  @EnumSource
  void loadIsReusedInItsTransactionAndCachedBySecondTransaction(Setup setup) {
    Users users = setup.getUsers();
    Runnable findTwice =
        () ->
            setup.runInTransaction(
                status -> assertThat(users.find(id)).isEqualTo(users.findSync(id)));
    assertThat(countQueries(findTwice)).isOne();
    assertThat(countQueries(findTwice)).isOne();
    assertThat(countQueries(findTwice)).isZero();
    assertThat(countQueries(() -> findElsewhere(setup))).isZero();
  }

  @ParameterizedTest
  @CsvSource({"false,false", "false,true", "true,false", "true,true"})
  void valueFromOldSnapshotIsNotCached(boolean isReadOnly, boolean isSync) {
    for (Setup setup : Setup.values()) {
      Runnable find = () -> setup.find(id, isSync);
      // The later iterations start with a lease that precedes the transaction.
      for (int i = 0; i < 3; i++) {
        String updated = setup + "-" + i;
        boolean joinsNewerLease = i == 2;
        setup.runInSnapshot(
            isReadOnly,
            () -> {
              String replaced = new Users().find(id).name();
              runElsewhere(() -> setup.getOther().getUsers().evict(id, updated));
              if (joinsNewerLease) {
                runElsewhere(() -> setup.runInSnapshot(isReadOnly, find));
              }
              assertThat(setup.find(id, isSync)).isEqualTo(replaced);
            });
        assertThat(setup.getOther().getCache().get(id)).isNull();
      }
      assertThat(setup.getOther().find(id, /* isSync= */ true)).isEqualTo(setup + "-2");
      setup.getCache().evict(id);
    }
  }

  @ParameterizedTest
  @CsvSource({"false,false", "false,true", "true,false", "true,true"})
  void keyIsCachedAfterTwoTransactionsLoadIt(boolean isReadOnly, boolean isSync) {
    Setup setup = Setup.CACHE_ADVICE_FIRST;
    Runnable findTwice =
        () -> {
          String first = setup.find(id, isSync);
          assertThat(setup.find(id, isSync)).isEqualTo(first);
        };
    assertThat(
            IntStream.range(0, 4)
                .map(i -> countQueries(() -> setup.runInSnapshot(isReadOnly, findTwice))))
        .containsExactly(1, 1, 0, 0);
  }

  @Test
  void callerNeitherWaitsForNorSharesLoadFromOldSnapshot() {
    Setup setup = Setup.CACHE_ADVICE_FIRST;
    Callable<User> loader =
        () -> {
          runElsewhere(() -> assertThat(setup.find(id, /* isSync= */ true)).isEqualTo("new"));
          return new Users().find(id);
        };
    setup.runInSnapshot(
        /* isReadOnly= */ true,
        () -> {
          new Users().find(id);
          runElsewhere(() -> setup.getOther().getUsers().evict(id, "new"));
          assertThat(setup.getCache().get(id, loader).name()).isEqualTo("old");
        });
    assertThat(findElsewhere(setup)).isEqualTo("new");
  }

  @Test
  void readOnlyTransactionsShareLoadUnderEarlierLease() {
    Setup setup = Setup.CACHE_ADVICE_FIRST;
    createEarlierLease(setup);
    Thread waiter = new Thread(() -> setup.runInSnapshot(true, () -> setup.find(id, true)));
    Callable<User> loader =
        () -> {
          waiter.start();
          waitUntil(
              () ->
                  Stream.of(waiter.getStackTrace())
                      .anyMatch(frame -> frame.getMethodName().equals("awaitLoads")));
          return new Users().find(id);
        };
    Runnable loadTogether =
        () -> {
          setup.runInSnapshot(/* isReadOnly= */ true, () -> setup.getCache().get(id, loader));
          waitUntil(() -> !waiter.isAlive());
        };
    assertThat(countQueries(loadTogether)).isOne();
  }

  @Test
  void transactionWithUnknownStartStoresNothing() {
    Setup setup = Setup.CACHE_ADVICE_FIRST;
    var template = new TransactionTemplate(new DataSourceTransactionManager(DATABASE));
    for (int i = 0; i < 3; i++) {
      template.executeWithoutResult(status -> setup.getUsers().find(id));
    }
    assertThat(setup.getCache().get(id)).isNull();
  }

  @Test
  void methodsOwnTransactionFillsAtFirstMiss() {
    Setup setup = Setup.CACHE_ADVICE_FIRST;
    setup.getUsers().findInTransaction(id);
    assertThat(countQueries(() -> findElsewhere(setup))).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void anotherCommitInvalidatesTransactionsLoad(Setup setup) {
    createEarlierLease(setup);
    setup.runInTransaction(
        status -> {
          setup.getUsers().find(id);
          CompletableFuture.runAsync(() -> setup.getOther().getUsers().evict(id, "second")).join();
          assertThat(setup.getUsers().find(id).name()).isEqualTo("second");
          CompletableFuture.runAsync(() -> setup.getOther().getUsers().evict(id, "third")).join();
        });
    assertThat(findElsewhere(setup)).isEqualTo("third");
  }

  @ParameterizedTest
  @EnumSource
  void innerCommitEvictsBeforeOuterTransactionEnds(Setup setup) {
    findElsewhere(setup);
    setup.runInTransaction(
        status -> {
          setup.getUsers().find(id);
          setup.getUsers().evictInNewTransaction(id, "new");
          assertThat(findElsewhere(setup)).isEqualTo("new");
          status.setRollbackOnly();
        });
  }

  @ParameterizedTest
  @EnumSource
  void savepointRollbackDiscardsPutsAndLoads(Setup setup) {
    createEarlierLease(setup);
    TransactionTemplate nested = setup.createTemplate();
    nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);
    Runnable load = () -> setup.getUsers().find(update(id, "undone").id());
    for (Runnable step : List.of(load, () -> setup.getUsers().put(id, "undone", () -> {}))) {
      setup.runInTransaction(
          outer ->
              nested.executeWithoutResult(
                  inner -> {
                    step.run();
                    inner.setRollbackOnly();
                  }));
      assertThat(findElsewhere(setup)).isEqualTo("old");
    }
  }

  @ParameterizedTest
  @EnumSource
  void evictionFromAfterCommitCallbackIsApplied(Setup setup) {
    int otherId = -id;
    setup.getCache().put(otherId, "cached");
    setup.runInTransaction(
        status -> setup.getUsers().put(id, "new", () -> setup.getUsers().evict(otherId, "")));
    assertThat(setup.getOther().getCache().get(otherId)).isNull();
  }

  @ParameterizedTest
  @EnumSource
  void directEvictionIsAppliedOnCommit(Setup setup) {
    setup.runInTransaction(
        status -> {
          setup.getCache().evict(update(id, "new").id());
          assertThat(findElsewhere(setup)).isEqualTo("old");
        });
    assertThat(findElsewhere(setup)).isEqualTo("new");
  }

  @Test
  void valueThatIsModifiedBeforeCommitIsNotCached() {
    Setup setup = Setup.CACHE_ADVICE_FIRST;
    setup.runInTransaction(
        status -> {
          int[] version = {1};
          setup.getCache().put(id, version);
          version[0]++;
        });
    assertThat(setup.getCache().get(id)).isNull();
  }

  @Test
  void putIfAbsentIsImmediateAndUndoneByRollback() {
    Setup setup = Setup.CACHE_ADVICE_FIRST;
    setup.runInTransaction(
        status -> {
          assertThat(setup.getCache().putIfAbsent(id, "first")).isNull();
          assertThat(
                  CompletableFuture.supplyAsync(
                          () -> setup.getOther().getCache().putIfAbsent(id, "second"))
                      .join()
                      .get())
              .isEqualTo("first");
          status.setRollbackOnly();
        });
    assertThat(setup.getCache().get(id)).isNull();
  }

  @Test
  void readOnlyTransactionFillsImmediatelyUnlessItReadsUncommittedData() {
    Setup setup = Setup.CACHE_ADVICE_FIRST;
    TransactionTemplate template = setup.createTemplate();
    createEarlierLease(setup);
    template.setReadOnly(true);
    template.setIsolationLevel(TransactionDefinition.ISOLATION_READ_UNCOMMITTED);
    template.executeWithoutResult(status -> setup.getUsers().findSync(id));
    assertThat(setup.getCache().get(id)).isNull();
    template.setIsolationLevel(TransactionDefinition.ISOLATION_DEFAULT);
    template.executeWithoutResult(
        status -> {
          setup.getUsers().find(id);
          assertThat(countQueries(() -> findElsewhere(setup))).isZero();
        });
  }

  /** Leaves a lease that precedes the next transaction, which may therefore fill the key. */
  private void createEarlierLease(Setup setup) {
    setup.runInTransaction(status -> setup.getUsers().find(id));
  }

  /** Reads through another application, on a thread without a transaction. */
  private String findElsewhere(Setup setup) {
    return CompletableFuture.supplyAsync(() -> setup.getOther().getUsers().find(id).name()).join();
  }

  private static void runElsewhere(Runnable action) {
    CompletableFuture.runAsync(action, task -> new Thread(task).start())
        .orTimeout(20, TimeUnit.SECONDS)
        .join();
  }

  private static User update(int id, String name) {
    JDBC.update("update users set name = ? where id = ?", name, id);
    return new User(id, name);
  }

  private static int countQueries(Runnable action) {
    int initialCount = QUERY_COUNT.get();
    action.run();
    return QUERY_COUNT.get() - initialCount;
  }
}
