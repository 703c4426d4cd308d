package dev.hashring.core.cache;

import dev.hashring.api.SettingException;
import dev.hashring.core.concurrent.TaskRunner;
import dev.hashring.core.config.RingConfig;
import java.lang.System.Logger.Level;
import java.util.function.Function;

/** Opens caches from ring files. */
final class CacheFile {
  private CacheFile() {}

  static RingCache open(RingConfig config, boolean isMember) {
    return open(config, isMember, cache -> () -> {});
  }

  static RingCache watch(RingConfig first) {
    return open(
        first,
        /* isMember= */ true,
        cache -> first.follow(next -> applyEdit(cache, first, next))::close);
  }

  private static void applyEdit(RingCache cache, RingConfig first, RingConfig next) {
    try {
      CacheSettings edited = CacheSettings.of(next.cache());
      cache.setRing(next::ring, next::cacheFor);
      if (!edited.equals(CacheSettings.of(first.cache()))) {
        CacheContext.LOGGER.log(
            Level.WARNING,
            next.name()
                + ": changes to the cache's settings, other than passwords and poolSize, take effect when it is opened again");
      }
    } catch (SettingException e) {
      throw next.refuse(e);
    }
  }

  private static RingCache open(
      RingConfig config, boolean isMember, Function<RingCache, Runnable> watch) {
    try {
      return RingCache.create(
          CacheContext.create(
              CacheSettings.of(config.cache()), config.plugins(), TaskRunner.SHARED),
          isMember,
          cache -> {
            cache.setRing(config::ring, config::cacheFor);
            return watch.apply(cache);
          });
    } catch (SettingException e) {
      throw config.refuse(e);
    }
  }
}
