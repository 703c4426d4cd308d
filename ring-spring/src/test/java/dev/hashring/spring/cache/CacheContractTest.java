package dev.hashring.spring.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hashring.core.cache.RingCache;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;

/** The contract in the Javadoc of Spring's {@link Cache}, between two applications. */
class CacheContractTest {
  @RegisterExtension static final SharedServers SERVERS = new SharedServers();

  private static Cache cache;
  private static Cache remoteCache;

  @EnableCaching
  static class CachingConfiguration {}

  @BeforeAll
  static void startApplications() {
    cache =
        SERVERS
            .startApplication(CachingConfiguration.class)
            .getBean(CacheManager.class)
            .getCache("c");
    remoteCache =
        SERVERS
            .startApplication(CachingConfiguration.class)
            .getBean(CacheManager.class)
            .getCache("c");
  }

  @BeforeEach
  void clearCache() {
    cache.clear();
  }

  @Test
  void getDistinguishesCachedNullFromMissAndChecksType() {
    assertThat(cache.getName()).isEqualTo("c");
    assertThat(cache.getNativeCache()).isInstanceOf(RingCache.class);
    assertThat(cache.get("k")).isNull();
    assertThat(cache.retrieve("k").join()).isNull();
    cache.put("k", null);
    assertThat(remoteCache.get("k").get()).isNull();
    assertThat(((Cache.ValueWrapper) remoteCache.retrieve("k").join()).get()).isNull();
    assertThat(remoteCache.get("k", String.class)).isNull();
    cache.put("k", 7);
    assertThat(remoteCache.get("k", (Class<Object>) null)).isEqualTo(7);
    assertThatThrownBy(() -> cache.get("k", String.class))
        .isInstanceOf(IllegalStateException.class);
  }

  @Test
  void putAfterMissReplacesAnotherApplicationsValue() {
    assertThat(cache.get("k")).isNull();
    remoteCache.put("k", "first");
    cache.put("k", "second");
    assertThat(remoteCache.get("k", String.class)).isEqualTo("second");
  }

  @Test
  void loaderResultIsCachedAndItsExceptionIsNot() {
    IOException failure = new IOException();
    assertThatThrownBy(
            () ->
                cache.get(
                    "k",
                    () -> {
                      throw failure;
                    }))
        .isInstanceOf(Cache.ValueRetrievalException.class)
        .hasCause(failure);
    assertThatThrownBy(cache.retrieve("k", () -> CompletableFuture.failedFuture(failure))::join)
        .hasCause(failure);
    assertThat(cache.<String>get("k", () -> null)).isNull();
    assertThat(remoteCache.get("k", () -> "not cached")).isNull();
    assertThat(
            remoteCache.retrieve("k", () -> CompletableFuture.completedFuture("not cached")).join())
        .isNull();
  }

  @Test
  void putIfAbsentHasOneWinnerWhoseValueTheOtherGets() {
    for (int i = 0; i < 200; i++) {
      int key = i;
      var remote = CompletableFuture.supplyAsync(() -> remoteCache.putIfAbsent(key, "remote"));
      Cache.ValueWrapper local = cache.putIfAbsent(key, "local");
      assertThat(Stream.of(local, remote.join()).filter(existing -> existing != null))
          .singleElement()
          .extracting(Cache.ValueWrapper::get)
          .isEqualTo(local == null ? "local" : "remote")
          .isEqualTo(cache.get(key, String.class));
    }
  }

  @Test
  void putIfAbsentKeepsCachedNullAndReplacesUnreadableEntry() {
    cache.put("null", null);
    assertThat(cache.putIfAbsent("null", "v").get()).isNull();
    ((RingCache) cache.getNativeCache()).put("c:'k'", new byte[] {1});
    assertThat(cache.putIfAbsent("k", "v")).isNull();
    assertThat(remoteCache.get("k", String.class)).isEqualTo("v");
  }

  @Test
  void evictIfPresentReportsPresenceAndInvalidateRemovesEveryKey() {
    cache.put("k", null);
    cache.put("other", 1);
    assertThat(remoteCache.evictIfPresent("k")).isTrue();
    assertThat(cache.evictIfPresent("k")).isFalse();
    assertThat(cache.get("other", Integer.class)).isOne();
    remoteCache.invalidate();
    assertThat(cache.get("other")).isNull();
  }
}
