package dev.hashring.bench;

import dev.hashring.bench.CachedValues.Order;
import dev.hashring.bench.CachedValues.User;
import dev.hashring.servers.LocalRedis;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Measures {@code @Cacheable} hits on one Redis, through Ring and through Spring Data Redis. */
final class SpringCacheBenchmark {
  private static final int USER_COUNT = 1000;
  private static final int PAGE_COUNT = 100;

  private SpringCacheBenchmark() {}

  /** Throws if any value is loaded twice, so that only hits are measured. */
  @EnableCaching
  static class CachingService {
    private final Set<Object> loadedKeys = ConcurrentHashMap.newKeySet();

    @Cacheable("users")
    public User findUser(long id) {
      requireFirstLoad("user " + id);
      return CachedValues.createUser(id);
    }

    @Cacheable("orders")
    public Page<Order> findOrders(int pageNumber) {
      requireFirstLoad("page " + pageNumber);
      return new PageImpl<>(
          CachedValues.createOrders(pageNumber),
          PageRequest.of(pageNumber, CachedValues.PAGE_SIZE, Sort.by("id")),
          (long) PAGE_COUNT * CachedValues.PAGE_SIZE);
    }

    private void requireFirstLoad(String key) {
      if (!loadedKeys.add(key)) {
        throw new IllegalStateException("unexpected cache miss for " + key);
      }
    }
  }

  static class SpringDataConfiguration {
    @Bean
    CacheManager cacheManager(LettuceConnectionFactory redis) {
      return RedisCacheManager.create(redis);
    }
  }

  static void printHitRows() {
    try (LocalRedis redis = new LocalRedis();
        var ring =
            SpringReport.startApplication(
                List.of("ring.nodes[0].name=a", "ring.nodes[0].address=" + redis.address()),
                CachingService.class);
        var springData = new AnnotationConfigApplicationContext()) {
      springData.registerBean(
          LettuceConnectionFactory.class,
          () -> new LettuceConnectionFactory(LocalRedis.HOST, redis.port()));
      springData.register(CachingService.class, SpringDataConfiguration.class);
      springData.refresh();
      SpringReport.printComparison(
          "A `@Cacheable` hit, a small record",
          createUserOperation(ring),
          createUserOperation(springData),
          1,
          16);
      SpringReport.printComparison(
          "A `@Cacheable` hit, a page of 100 entities",
          createPageOperation(ring),
          createPageOperation(springData),
          1,
          16);
    }
  }

  private static LoadGenerator.Operation createUserOperation(ApplicationContext application) {
    CachingService service = application.getBean(CachingService.class);
    IntStream.range(0, USER_COUNT).forEach(service::findUser);
    return sequenceNumber ->
        service.findUser(sequenceNumber % USER_COUNT).id() == sequenceNumber % USER_COUNT;
  }

  private static LoadGenerator.Operation createPageOperation(ApplicationContext application) {
    CachingService service = application.getBean(CachingService.class);
    IntStream.range(0, PAGE_COUNT).forEach(service::findOrders);
    return sequenceNumber ->
        service.findOrders(sequenceNumber % PAGE_COUNT).getNumber() == sequenceNumber % PAGE_COUNT;
  }
}
