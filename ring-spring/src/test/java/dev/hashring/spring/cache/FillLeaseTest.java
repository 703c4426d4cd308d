package dev.hashring.spring.cache;

import static dev.hashring.testing.Awaits.waitUntilAsserted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ApplicationContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Loads that race with another application's writes, for each kind of method. */
class FillLeaseTest {
  @RegisterExtension static final SharedServers SERVERS = new SharedServers();

  private static final AtomicInteger NEXT_KEY = new AtomicInteger();
  private static Loaders loaders;
  private static Cache remoteCache;
  private static CacheManager localManager;

  private final int key = NEXT_KEY.incrementAndGet();

  @EnableCaching
  static class Loaders {
    @Cacheable(cacheNames = "c", key = "#key", unless = "#result == 'skip'")
    public String load(int key, Supplier<String> source) {
      return source.get();
    }

    @Cacheable(cacheNames = "c", key = "#key", cacheManager = "cacheManager")
    public String loadWithNamedManager(int key, Supplier<String> source) {
      return source.get();
    }

    @Cacheable(cacheNames = "c", key = "#key", sync = true)
    public String loadSync(int key, Supplier<String> source) {
      return source.get();
    }

    @Cacheable(cacheNames = "c", key = "#key", unless = "#result == 'skip'")
    public CompletableFuture<String> loadFuture(int key, Supplier<String> source) {
      return CompletableFuture.supplyAsync(source);
    }

    @Cacheable(cacheNames = "c", key = "#key", sync = true)
    public CompletableFuture<String> loadSyncFuture(
        int key, Supplier<CompletableFuture<String>> source) {
      return source.get();
    }

    @Cacheable(cacheNames = "c", key = "#key", unless = "#result == 'skip'")
    public Mono<String> loadMono(int key, Supplier<String> source) {
      return Mono.fromSupplier(source)
          .subscribeOn(Schedulers.boundedElastic())
          .publishOn(Schedulers.parallel());
    }

    @Cacheable(cacheNames = "c", key = "#key", unless = "#result[0] == 'skip'")
    public Flux<String> loadFlux(int key, Supplier<String> source) {
      return loadMono(key, source).flux();
    }

    @Cacheable(cacheNames = "c", key = "#key")
    public Mono<String> loadForever(int key, CountDownLatch started) {
      return Mono.<String>never().doOnSubscribe(subscription -> started.countDown());
    }

    @Caching(
        cacheable = {
          @Cacheable(
              cacheNames = {"c", "d"},
              key = "#key"),
          @Cacheable(cacheNames = "e", key = "-#key")
        })
    public CompletableFuture<String> loadIntoThreeCaches(int key, Supplier<String> source) {
      return CompletableFuture.completedFuture(source.get());
    }
  }

  enum MethodKind {
    BLOCKING,
    FUTURE,
    MONO,
    FLUX,
    NAMED_MANAGER,
    SYNC,
    SYNC_FUTURE;

    String load(int key, Supplier<String> source) {
      return switch (this) {
        case BLOCKING -> loaders.load(key, source);
        case FUTURE -> loaders.loadFuture(key, source).join();
        case MONO -> loaders.loadMono(key, source).block();
        case FLUX -> loaders.loadFlux(key, source).blockLast();
        case NAMED_MANAGER -> loaders.loadWithNamedManager(key, source);
        case SYNC -> loaders.loadSync(key, source);
        case SYNC_FUTURE ->
            loaders.loadSyncFuture(key, () -> CompletableFuture.supplyAsync(source)).join();
      };
    }
  }

  @BeforeAll
  static void startApplications() {
    ApplicationContext local = SERVERS.startApplication(Loaders.class);
    loaders = local.getBean(Loaders.class);
    localManager = local.getBean(CacheManager.class);
    remoteCache = SERVERS.startApplication(Loaders.class).getBean(CacheManager.class).getCache("c");
  }

  @ParameterizedTest
  @EnumSource
  void evictionOrClearDuringLoadRejectsItsValue(MethodKind kind) {
    assertThat(kind.load(key, returnAfter(() -> remoteCache.evict(key), "old"))).isEqualTo("old");
    assertThat(kind.load(key, returnAfter(remoteCache::clear, "newer"))).isEqualTo("newer");
    assertThat(kind.load(key, () -> "newest")).isEqualTo("newest");
    assertThat(kind.load(key, () -> "not cached")).isEqualTo("newest");
  }

  @ParameterizedTest
  @EnumSource
  void putDuringLoadIsKept(MethodKind kind) {
    Object value = kind == MethodKind.FLUX ? List.of("new") : "new";
    assertThat(kind.load(key, returnAfter(() -> remoteCache.put(key, value), "old")))
        .isEqualTo("old");
    assertThat(kind.load(key, () -> "not cached")).isEqualTo("new");
  }

  @ParameterizedTest
  @EnumSource
  void exceptionReleasesLease(MethodKind kind) {
    Supplier<String> failing =
        () -> {
          throw new ArithmeticException("failed load");
        };
    assertThatThrownBy(() -> kind.load(key, failing)).hasMessageContaining("failed load");
    assertThat(remoteCache.get(key, () -> "remote")).isEqualTo("remote");
  }

  @ParameterizedTest
  @EnumSource(names = {"BLOCKING", "FUTURE", "MONO", "FLUX"})
  void unlessReleasesLease(MethodKind kind) {
    assertThat(kind.load(key, () -> "skip")).isEqualTo("skip");
    assertThat(remoteCache.get(key, () -> "remote")).isEqualTo("remote");
  }

  @Test
  void cancelledSubscriptionReleasesLease() throws InterruptedException {
    CountDownLatch started = new CountDownLatch(1);
    var subscription = loaders.loadForever(key, started).subscribe();
    started.await();
    subscription.dispose();
    assertThat(remoteCache.get(key, () -> "remote")).isEqualTo("remote");
  }

  @Test
  void resultIsCachedAfterCallerHasCancelledItsFuture() {
    CompletableFuture<String> source = new CompletableFuture<>();
    loaders.loadFuture(key, source::join).cancel(false);
    source.complete("late");
    waitUntilAsserted(() -> assertThat(remoteCache.get(key, String.class)).isEqualTo("late"));
  }

  @Test
  void nestedLoadOfSameKeyDoesNotRenewOuterLease() {
    Runnable evictAndLoad =
        () -> {
          remoteCache.evict(key);
          loaders.load(key, () -> "skip");
          loaders.load(-key, () -> "inner");
        };
    loaders.load(key, returnAfter(evictAndLoad, "old"));
    assertThat(remoteCache.get(key)).isNull();
    assertThat(remoteCache.get(-key, String.class)).isEqualTo("inner");
  }

  @Test
  void syncMethodDoesNotWaitForLeaseOfItsCaller() {
    assertThat(loaders.load(key, () -> loaders.loadSync(key, () -> "inner"))).isEqualTo("inner");
    assertThat(remoteCache.get(key, String.class)).isEqualTo("inner");
  }

  @Test
  void asynchronousMethodHoldsLeaseInEachOfItsCaches() {
    loaders.loadIntoThreeCaches(key, returnAfter(() -> remoteCache.evict(key), "value")).join();
    assertThat(localManager.getCache("c").get(key)).isNull();
    assertThat(localManager.getCache("d").get(key, String.class)).isEqualTo("value");
    assertThat(localManager.getCache("e").get(-key, String.class)).isEqualTo("value");
  }

  @Test
  void futureDoesNotJoinLoadThatAnotherApplicationHasInvalidated() throws InterruptedException {
    CountDownLatch started = new CountDownLatch(1);
    CompletableFuture<String> source = new CompletableFuture<>();
    var first = loaders.loadSyncFuture(key, returnAfter(started::countDown, source));
    started.await();
    remoteCache.evict(key);
    assertThat(MethodKind.SYNC_FUTURE.load(key, () -> "new")).isEqualTo("new");
    source.complete("old");
    assertThat(first.join()).isEqualTo("old");
    assertThat(MethodKind.SYNC_FUTURE.load(key, () -> "not cached")).isEqualTo("new");
  }

  @Test
  void blockedMethodsDelayNeitherEachOtherNorOtherCaches() {
    int callCount = 100;
    CountDownLatch started = new CountDownLatch(callCount);
    CompletableFuture<Void> release = new CompletableFuture<>();
    List<CompletableFuture<String>> calls = new ArrayList<>();
    for (int i = 0; i < callCount; i++) {
      int innerKey = NEXT_KEY.incrementAndGet();
      Supplier<String> body =
          () -> {
            started.countDown();
            release.join();
            return MethodKind.FUTURE.load(innerKey, () -> "inner");
          };
      int outerKey = NEXT_KEY.incrementAndGet();
      calls.add(
          i % 2 == 0
              ? loaders.loadIntoThreeCaches(outerKey, body)
              : loaders.loadSyncFuture(
                  outerKey, () -> CompletableFuture.completedFuture(body.get())));
    }
    waitUntilAsserted(() -> assertThat(started.getCount()).isZero());
    assertThat(localManager.getCache("other").retrieve(key).join()).isNull();
    release.complete(null);
    assertThat(calls.stream().map(CompletableFuture::join)).containsOnly("inner");
  }

  private static <T> Supplier<T> returnAfter(Runnable action, T value) {
    return () -> {
      action.run();
      return value;
    };
  }
}
