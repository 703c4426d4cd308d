package dev.hashring.spring.cache;

import static dev.hashring.spring.ContextRunners.createCachingRunner;
import static dev.hashring.spring.RedisEntries.readTtlSeconds;
import static dev.hashring.testing.Awaits.waitUntilAsserted;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hashring.core.cache.RingCache;
import dev.hashring.servers.LocalRedis;
import dev.hashring.servers.LocalServer;
import dev.hashring.testing.MemcachedServers;
import dev.hashring.testing.RedisServers;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.core.env.MapPropertySource;
import org.springframework.http.HttpStatus;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Spring's annotations, on a Redis and a memcached. */
class CachingTest {
  @RegisterExtension final RedisServers redis = new RedisServers();
  @RegisterExtension final MemcachedServers memcached = new MemcachedServers();

  private final Map<Long, String> database = new ConcurrentHashMap<>(Map.of(1L, "Ada"));
  private final AtomicInteger readCount = new AtomicInteger();
  private final CompletableFuture<Void> databaseResponse = new CompletableFuture<>();

  private final Logger logger = Logger.getLogger(NamedCache.class.getPackageName());

  record User(long id, String name) {}

  class Users {
    @Cacheable("users")
    public User find(long id) {
      readCount.incrementAndGet();
      return database.containsKey(id) ? new User(id, database.get(id)) : null;
    }

    @Cacheable("users:old")
    public Optional<User> findOld(long id) {
      return Optional.ofNullable(find(id));
    }

    @Cacheable(cacheNames = "users", sync = true)
    public User findSync(long id) throws IOException {
      User found = find(id);
      databaseResponse.join();
      if (found == null) {
        throw new IOException("no such user");
      }
      return found;
    }

    @Cacheable("users")
    public Mono<User> findMono(long id) {
      return Mono.fromCallable(() -> find(id)).subscribeOn(Schedulers.parallel());
    }

    @Cacheable(cacheNames = "users", sync = true)
    public CompletableFuture<User> findSyncFuture(long id) {
      User found = find(id);
      return databaseResponse.thenApply(response -> found);
    }

    @Cacheable("users:old")
    public Flux<User> findFlux(long id) {
      return Flux.just(find(id));
    }

    @CachePut(cacheNames = "users", key = "#id")
    public User rename(long id, String name) {
      database.put(id, name);
      return new User(id, name);
    }

    @CacheEvict("users")
    public void evict(long id) {}

    @CacheEvict(cacheNames = "users", allEntries = true)
    public void evictAll() {}
  }

  @AfterEach
  void resetLogger() {
    logger.setLevel(null);
    logger.setFilter(null);
  }

  @Test
  void annotationsWorkAcrossRedisAndMemcached() {
    createRunner(redis.start(), memcached.start())
        .run(
            app -> {
              Users users = app.getBean(Users.class);
              Runnable findAll = () -> LongStream.range(0, 40).forEach(users::find);
              findAll.run();
              assertThat(users.findOld(1)).contains(new User(1, "Ada"));
              assertThat(countReads(findAll)).as("null is cached too").isZero();
              assertThat(app.getBean(RingCache.class).stats().nodes().values())
                  .allMatch(node -> node.hits() > 5);

              users.rename(1, "Grace");
              assertThat(users.find(1)).isEqualTo(new User(1, "Grace"));
              users.evict(2);
              assertThat(countReads(findAll)).isOne();
              users.evictAll();
              assertThat(countReads(findAll)).isEqualTo(40);
              assertThat(users.findOld(1)).contains(new User(1, "Ada"));
            });
  }

  @Test
  void cachingContinuesWhileServersHangCrashAndRecover() {
    LocalServer hanging = redis.start();
    LocalServer crashing = memcached.start();
    createRunner(hanging, crashing)
        .run(
            app -> {
              Users users = app.getBean(Users.class);
              HealthIndicator health = app.getBean(HealthIndicator.class);
              Consumer<String> renameAndFindAll =
                  name -> {
                    for (long id = 0; id < 20; id++) {
                      users.rename(id, name);
                      assertThat(users.find(id).name()).isEqualTo(name);
                    }
                  };
              renameAndFindAll.accept("first");
              hanging.pause();
              renameAndFindAll.accept("second");
              // The hanging server's keys miss until the fallback topology is active.
              waitUntilAsserted(
                  () -> assertThat(countReads(() -> renameAndFindAll.accept("third"))).isZero());
              assertThat(health.health().getStatus()).isEqualTo(Status.UP);
              assertThat(health.health().getDetails())
                  .containsEntry("nodes", Map.of("n0", "DOWN", "n1", "UP"));

              crashing.kill();
              renameAndFindAll.accept("last");
              users.evictAll();
              waitUntilAsserted(
                  () -> assertThat(health.health().getStatus()).isEqualTo(Status.DOWN));

              hanging.resume();
              crashing.restart();
              waitUntilAsserted(
                  () ->
                      assertThat(health.health().getDetails())
                          .containsEntry("nodes", Map.of("n0", "UP", "n1", "UP")));
              assertThat(LongStream.range(0, 20).mapToObj(users::find))
                  .allMatch(user -> user.name().equals("last"));
            });
  }

  @Test
  void appliesTtlForAnyCacheName() {
    LocalRedis server = redis.start();
    // As YAML yields it. withPropertyValues would end the name at the colon.
    var source = new MapPropertySource("yaml", Map.of("ring.cache.ttls.auth:otp", 200));
    createRunner(server)
        .withInitializer(app -> app.getEnvironment().getPropertySources().addFirst(source))
        .withPropertyValues(
            "ring.cache.ttl-seconds=100",
            "ring.cache.ttls.a=10m",
            "ring.cache.ttls.B=300",
            "ring.cache.ttls.authotp=400",
            "ring.cache.ttls.用户=500",
            "ring.cache.ttls[a/b.c]=700",
            "ring.cache.ttls.a.b=800")
        .run(
            app ->
                Map.of(
                        "a",
                        600L,
                        "b",
                        300L,
                        "c",
                        100L,
                        "auth:otp",
                        200L,
                        "authotp",
                        400L,
                        "用户",
                        500L,
                        "a/b.c",
                        700L,
                        "a.b",
                        800L)
                    .forEach(
                        (name, seconds) -> {
                          Cache cache = app.getBean(CacheManager.class).getCache(name);
                          cache.put("put", 1);
                          cache.get("loaded", () -> 1);
                          for (String key : List.of(":'put'", ":'loaded'")) {
                            long remainingSeconds =
                                readTtlSeconds(
                                    server, "cache:" + name.replace(":", "\\u003a") + key);
                            assertThat(remainingSeconds).isBetween(seconds - 20, seconds);
                          }
                        }));
  }

  @Test
  void unreadableEntryIsMissAndIsReplaced() {
    databaseResponse.complete(null);
    LocalRedis server = redis.start();
    createRunner(server)
        .run(
            app -> {
              Users users = app.getBean(Users.class);
              String older = "[\"" + User.class.getName() + "\",{\"id\":1}]";
              for (String invalid : List.of("", "not JSON", older, "[\"java.io.File\",\"x\"]")) {
                for (Callable<User> find :
                    List.<Callable<User>>of(() -> users.find(1), () -> users.findSync(1))) {
                  app.getBean(RingCache.class).put("users:.Long('1')", invalid.getBytes(UTF_8));
                  readCount.set(0);
                  assertThat(List.of(find.call(), find.call())).containsOnly(new User(1, "Ada"));
                  assertThat(readCount).hasValue(1);
                }
              }
            });
  }

  @Test
  void entryOfEarlierReturnTypeIsMissAndIsReplaced() {
    databaseResponse.complete(null);
    createInMemoryRunner()
        .run(
            app -> {
              Users users = app.getBean(Users.class);
              CacheManager caches = app.getBean(CacheManager.class);
              for (Callable<User> find :
                  List.<Callable<User>>of(
                      () -> users.find(1),
                      () -> users.findOld(1).orElseThrow(),
                      () -> users.findSync(1),
                      () -> users.findMono(1).block(),
                      () -> users.findFlux(1).blockLast(),
                      () -> users.findSyncFuture(1).join())) {
                for (Object earlier : List.of("Ada", List.of("Ada"))) {
                  caches.getCache("users").put(1L, earlier);
                  caches.getCache("users:old").put(1L, earlier);
                  readCount.set(0);
                  assertThat(List.of(find.call(), find.call())).containsOnly(new User(1, "Ada"));
                  assertThat(readCount).hasValue(1);
                }
              }
            });
  }

  @Test
  void syncMethodSharesOneInvocationAndPropagatesItsException() {
    createInMemoryRunner()
        .run(
            app -> {
              Users users = app.getBean(Users.class);
              List<FutureTask<User>> calls =
                  Stream.generate(() -> new FutureTask<>(() -> users.findSync(1)))
                      .limit(8)
                      .toList();
              List<Thread> threads = calls.stream().map(Thread::new).toList();
              threads.forEach(Thread::start);
              waitUntilAsserted(
                  () ->
                      assertThat(threads)
                          .allMatch(thread -> thread.getState() == Thread.State.WAITING));
              databaseResponse.complete(null);
              for (FutureTask<User> call : calls) {
                assertThat(call.get()).isEqualTo(new User(1, "Ada"));
              }
              assertThat(readCount).hasValue(1);
              assertThatThrownBy(() -> users.findSync(2)).isExactlyInstanceOf(IOException.class);
            });
  }

  @Test
  void futuresShareOneLoadThatConcurrentWriteInvalidates() {
    createInMemoryRunner()
        .run(
            app -> {
              Users users = app.getBean(Users.class);
              NamedCache cache = (NamedCache) app.getBean(CacheManager.class).getCache("users");
              var calls = Stream.generate(() -> users.findSyncFuture(1)).limit(8).toList();
              waitUntilAsserted(
                  () -> assertThat(cache.namespace.metrics.misses.sum()).isEqualTo(8));
              waitUntilAsserted(() -> assertThat(readCount).hasValue(1));
              users.rename(1, "Grace");
              databaseResponse.complete(null);
              assertThat(calls.stream().map(CompletableFuture::join)).contains(new User(1, "Ada"));
              assertThat(users.findSyncFuture(1).join()).isEqualTo(new User(1, "Grace"));

              assertThat(users.findSyncFuture(2).join()).isNull();
              assertThat(countReads(() -> users.findSyncFuture(2).join())).isZero();
              assertThat(
                      cache.retrieve(3L, () -> CompletableFuture.failedFuture(new IOException())))
                  .failsWithin(Duration.ofSeconds(10));
              assertThat(cache.retrieve(3L, () -> CompletableFuture.completedFuture(3)).join())
                  .isEqualTo(3);
            });
  }

  @Test
  void eventLoopWritesAreNonBlockingAndOrdered() {
    LocalRedis server = redis.start();
    createRunner(server)
        .withPropertyValues("ring.cache.timeout-millis=60000")
        .run(
            app -> {
              Users users = app.getBean(Users.class);
              assertThat(users.findMono(1).block()).isEqualTo(new User(1, "Ada"));
              assertThat(countReads(() -> users.findMono(1).block())).isZero();

              Cache cache = app.getBean(CacheManager.class).getCache("numbers");
              Map<Integer, Integer> expected = new HashMap<>();
              server.pause();
              Mono.fromRunnable(() -> writeRandomly(cache, expected))
                  .subscribeOn(Schedulers.parallel())
                  .block(Duration.ofSeconds(10));
              CompletableFuture<?> waiting = cache.retrieve(-1);
              assertThat(waiting).isNotDone();
              server.resume();
              assertThat(waiting.join()).isNull();
              assertThat(expected).isNotEmpty();
              for (int key = 0; key < 10; key++) {
                assertThat(cache.get(key, Integer.class)).isEqualTo(expected.get(key));
              }
            });
  }

  @Test
  void uncacheableValueIsReturnedRemovesOldEntryAndIsLoggedOnce() {
    List<String> warnings = new CopyOnWriteArrayList<>();
    logger.setLevel(Level.WARNING);
    logger.setFilter(entry -> !warnings.add(entry.getMessage()));
    createInMemoryRunner()
        .run(
            app -> {
              Cache cache = app.getBean(CacheManager.class).getCache("c");
              Object untrusted = HttpStatus.GONE;
              cache.put("k", "old");
              cache.put("k", untrusted);
              assertThat(cache.get("k")).isNull();
              assertThat(cache.get("k", () -> untrusted)).isSameAs(untrusted);
              assertThat(
                      cache
                          .retrieve("k", () -> CompletableFuture.completedFuture(untrusted))
                          .join())
                  .isSameAs(untrusted);
              assertThat(cache.get("k")).isNull();
              assertThat(warnings)
                  .singleElement()
                  .asString()
                  .contains("HttpStatus is not trusted", "ring.cache.trusted-packages");
            });
    createInMemoryRunner()
        .withPropertyValues("ring.cache.trusted-packages=org.springframework.http")
        .run(
            app -> {
              Cache cache = app.getBean(CacheManager.class).getCache("c");
              cache.put("k", HttpStatus.GONE);
              assertThat(cache.get("k", HttpStatus.class)).isEqualTo(HttpStatus.GONE);
              assertThatThrownBy(() -> cache.get("k", String.class))
                  .isInstanceOf(IllegalStateException.class);
            });
  }

  @Test
  void jsonSerializerBeanStoresJsonAndThrowsForUntrustedValue() {
    createInMemoryRunner()
        .withBean(CacheSerializer.class, () -> new JsonCacheSerializer(List.of()))
        .run(
            app -> {
              Cache cache = app.getBean(CacheManager.class).getCache("c");
              cache.put("k", 7L);
              assertThat(app.getBean(RingCache.class).get("c:'k'"))
                  .asString(UTF_8)
                  .isEqualTo("[\"java.lang.Long\",7]");
              assertThatThrownBy(() -> cache.put("k", HttpStatus.GONE))
                  .hasMessageContainingAll("\"c\"", "is not trusted");
              assertThat(cache.get("k")).isNull();
            });
  }

  @Test
  void serializerBeanReplacesDefault() {
    createInMemoryRunner()
        .withBean(StringSerializer.class)
        .run(
            app -> {
              Cache cache = app.getBean(CacheManager.class).getCache("c");
              cache.put("k", 42);
              assertThat(app.getBean(RingCache.class).get("c:'k'")).asString(UTF_8).isEqualTo("42");
              assertThat(cache.get("k").get()).isEqualTo("42");
            });
  }

  @Test
  void metersCoverCachesCreatedAfterStartup() {
    createInMemoryRunner()
        .run(
            app -> {
              MeterRegistry registry = new SimpleMeterRegistry();
              app.getBean(MeterBinder.class).bindTo(registry);
              Users users = app.getBean(Users.class);
              LongStream.of(1, 1, 1, 1, 2, 3).forEach(users::find);
              users.rename(2, "Grace");
              users.evict(1);
              BiFunction<String, Tags, Double> count =
                  (meter, tags) ->
                      registry
                          .get(meter)
                          .tags(tags.and("cache", "users"))
                          .functionCounter()
                          .count();
              assertThat(count.apply("cache.gets", Tags.of("result", "hit"))).isEqualTo(3);
              assertThat(count.apply("cache.gets", Tags.of("result", "miss"))).isEqualTo(3);
              assertThat(count.apply("cache.puts", Tags.of("cache.manager", "cacheManager")))
                  .isEqualTo(4);
              assertThat(count.apply("cache.removals", Tags.empty())).isOne();
              assertThat(registry.get("ring.cache.nodes").tag("state", "up").gauge().value())
                  .isOne();

              assertThat(
                      Stream.of("get", "put", "evict", "clear")
                          .map(
                              operation ->
                                  registry
                                      .get("ring.cache.latency")
                                      .tags("cache", "users", "operation", operation)
                                      .timer()
                                      .count()))
                  .containsExactly(6L, 4L, 1L, 0L);
              assertThat(
                      registry
                          .get("ring.cache.node.gets")
                          .tags("node", "n0", "result", "hit")
                          .functionCounter()
                          .count())
                  .isEqualTo(3);
            });
  }

  @Test
  void nodeMetersFollowRingChanges(@TempDir Path directory) throws IOException {
    String ring =
        "{\"nodes\": [{\"name\": \"a\", \"address\": \"memory:\"}, {\"name\": \"%s\", \"address\": \"memory:\"}]}";
    Path file = Files.writeString(directory.resolve("ring.json"), ring.formatted("b"));
    createCachingRunner()
        .withPropertyValues("ring.location=" + file)
        .run(
            app -> {
              MeterRegistry registry = new SimpleMeterRegistry();
              app.getBean(MeterBinder.class).bindTo(registry);
              Supplier<Stream<String>> listNodes =
                  () ->
                      registry.get("ring.cache.node.up").gauges().stream()
                          .map(gauge -> gauge.getId().getTag("node"));
              assertThat(listNodes.get()).containsOnly("a", "b");
              Files.writeString(file, ring.formatted("added"));
              waitUntilAsserted(() -> assertThat(listNodes.get()).containsOnly("a", "added"));
            });
  }

  private static void writeRandomly(Cache cache, Map<Integer, Integer> model) {
    Random random = new Random(1);
    for (int i = 0; i < 500; i++) {
      int key = random.nextInt(10);
      if (i % 100 == 90) {
        cache.clear();
        model.clear();
      } else if (random.nextInt(4) == 0) {
        cache.evict(key);
        model.remove(key);
      } else {
        cache.put(key, i);
        model.put(key, i);
      }
    }
  }

  private int countReads(Runnable action) {
    int before = readCount.get();
    action.run();
    return readCount.get() - before;
  }

  private ApplicationContextRunner createInMemoryRunner() {
    return createRunner(List.of("memory:"));
  }

  private ApplicationContextRunner createRunner(LocalServer... servers) {
    return createRunner(Stream.of(servers).map(LocalServer::address).toList());
  }

  private ApplicationContextRunner createRunner(List<String> addresses) {
    ApplicationContextRunner application = createCachingRunner().withBean(Users.class, Users::new);
    for (int i = 0; i < addresses.size(); i++) {
      String node = "ring.nodes[" + i + "].";
      application =
          application.withPropertyValues(node + "name=n" + i, node + "address=" + addresses.get(i));
    }
    return application;
  }

  static final class StringSerializer implements CacheSerializer {
    @Override
    public byte[] serialize(Object value) {
      return String.valueOf(value).getBytes(UTF_8);
    }

    @Override
    public Object deserialize(byte[] bytes) {
      return new String(bytes, UTF_8);
    }
  }
}
