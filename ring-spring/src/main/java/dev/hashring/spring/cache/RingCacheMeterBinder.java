package dev.hashring.spring.cache;

import dev.hashring.core.cache.RingCache;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Registers the meters of each manager's servers and caches, including those added later. */
final class RingCacheMeterBinder implements MeterBinder, AutoCloseable {
  private final Supplier<Map<RingCacheManager, String>> findManagers;

  /** Polls for ring changes, for which a {@link RingCache} has no listener. */
  private final ScheduledExecutorService scheduler =
      Executors.newSingleThreadScheduledExecutor(
          CacheExecutors.createThreadFactory("ring-cache-meters-"));

  /** {@code findManagers} returns each manager with its bean name. */
  RingCacheMeterBinder(Supplier<Map<RingCacheManager, String>> findManagers) {
    this.findManagers = findManagers;
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    findManagers.get().forEach((manager, beanName) -> bindManager(manager, beanName, registry));
  }

  @Override
  public void close() {
    scheduler.shutdown();
  }

  private void bindManager(RingCacheManager manager, String beanName, MeterRegistry registry) {
    Tags tags = Tags.of("cache.manager", beanName.replaceFirst("(?i)(?<=.)cacheManager$", ""));
    manager.addCacheListener(cache -> new CacheMeters(cache, tags).bindTo(registry));
    ServerMeters servers = new ServerMeters(manager.getRingCache(), tags, registry);
    var unused = scheduler.scheduleWithFixedDelay(servers::updateNodes, 1, 1, TimeUnit.SECONDS);
  }
}
