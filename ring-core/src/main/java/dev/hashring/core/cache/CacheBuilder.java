package dev.hashring.core.cache;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.Node;
import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.LiveRing;
import dev.hashring.core.concurrent.Scheduler;
import dev.hashring.core.concurrent.TaskRunner;
import dev.hashring.core.plugin.Plugins;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Configures a {@link RingCache} in code, with the settings and defaults of a ring file's {@code
 * cache} field. Each setter throws a {@link SettingException} for an invalid value. Not
 * thread-safe.
 *
 * <p>A member whose value in the ring is a {@link Node} is served by that node, which keeps its own
 * timeouts and which the cache never closes. Any other member is opened from its address.
 */
public final class CacheBuilder {
  private Options options = new Options(CacheSettings.SECTION, Map.of());
  private TaskRunner runner = TaskRunner.SHARED;
  private @Nullable Plugins plugins;

  CacheBuilder() {}

  /** Sets the string that precedes every key on the servers. The default is {@code cache:}. */
  public CacheBuilder prefix(String prefix) {
    return setOption(CacheSettings.PREFIX, prefix);
  }

  /**
   * Sets the TTL of a value whose put gives none, rounded up to seconds. The default is an hour.
   */
  public CacheBuilder timeToLive(Duration timeToLive) {
    return setOption(CacheSettings.TTL, roundUpToSeconds(timeToLive));
  }

  /** Sets how many nodes hold each value, in as many zones as there are. The default is one. */
  public CacheBuilder copies(int copies) {
    return setOption(CacheSettings.COPIES, copies);
  }

  /** Sets how long a call waits for a server that the cache opened. The default is 250 ms. */
  public CacheBuilder timeout(Duration timeout) {
    return setOption(CacheSettings.TIMEOUT, timeout.toMillis());
  }

  /**
   * Sets how long after a ring change a miss copies from the key's previous replicas, rounded up to
   * seconds. The default is a minute.
   */
  public CacheBuilder warmup(Duration warmup) {
    return setOption(CacheSettings.WARMUP, roundUpToSeconds(warmup));
  }

  /** Sets how long a caller waits for another process's load. The default is two seconds. */
  public CacheBuilder loadWait(Duration loadWait) {
    return setOption(CacheSettings.LOAD_WAIT, loadWait.toMillis());
  }

  /** Sets the zone whose copy of a value is read first. */
  public CacheBuilder localZone(String zone) {
    return setOption(CacheSettings.LOCAL_ZONE, zone);
  }

  /** Names the environment variable that holds the servers' password. */
  public CacheBuilder passwordEnv(String variable) {
    return setOption(CacheSettings.PASSWORD_ENV, variable);
  }

  /** Names the environment variable that holds the password of Redis Sentinels. */
  public CacheBuilder sentinelPasswordEnv(String variable) {
    return setOption(CacheSettings.SENTINEL_PASSWORD_ENV, variable);
  }

  /** Sets the maximum number of connections to each Redis server. */
  public CacheBuilder poolSize(int connections) {
    return setOption(CacheSettings.POOL_SIZE, connections);
  }

  /**
   * Sets where parallel requests and polls of the servers run; loaders run in their callers. These
   * tasks block, and reads miss while polls are queued for over a second. A task that {@code
   * executor} rejects runs on the default threads, which are daemons and exit when idle.
   */
  public CacheBuilder executor(Executor executor) {
    requireNonNull(executor, "executor");
    Executor withFallback =
        task -> {
          try {
            executor.execute(task);
          } catch (RejectedExecutionException e) {
            TaskRunner.SHARED.executor().execute(task);
          }
        };
    runner = new TaskRunner(withFallback, Scheduler.shared());
    return this;
  }

  /** Resolves the schemes of addresses in {@code plugins}, not in the installed ones. */
  public CacheBuilder plugins(Plugins plugins) {
    this.plugins = requireNonNull(plugins, "plugins");
    return this;
  }

  /**
   * Opens a cache on {@code ring}. Its servers need not be running.
   *
   * @throws SettingException if a member's node cannot be opened, or its values cannot expire
   * @throws StoreException if a server responds and rejects the cache, as for a wrong password, or
   *     a Ring store holds the cache's keys
   */
  public RingCache open(ConsistentHash<?> ring) {
    Options chosen = options;
    return createCache(
        cache -> {
          cache.setRing(() -> ring, name -> chosen);
          return () -> {};
        });
  }

  /**
   * As {@link #open}, following a ring that changes. A member that it marks down gets fallback
   * nodes. If a new member's node cannot be opened, that is logged and the cache keeps its ring.
   */
  public RingCache follow(LiveRing<?> live) {
    Options chosen = options;
    return createCache(
        cache -> {
          Runnable update = () -> cache.setRing(live::ring, name -> chosen);
          ConsistentHash<?> first = live.ring();
          cache.setRing(() -> first, name -> chosen);
          LiveRing.Subscription subscription = live.onChange((before, after) -> update.run());
          try {
            if (live.ring() != first) { // It changed before the subscription.
              update.run();
            }
          } catch (RuntimeException e) {
            subscription.close();
            throw e;
          }
          return subscription::close;
        });
  }

  private RingCache createCache(Function<RingCache, Runnable> follow) {
    Plugins chosen = plugins == null ? Plugins.installed() : plugins;
    return RingCache.create(
        CacheContext.create(CacheSettings.of(options), chosen, runner),
        /* isMember= */ true,
        follow);
  }

  private CacheBuilder setOption(String name, Object value) {
    Options next = options.overriddenBy(new Options(CacheSettings.SECTION, Map.of(name, value)));
    CacheSettings.of(next);
    options = next;
    return this;
  }

  private static long roundUpToSeconds(Duration duration) {
    return duration.plusSeconds(1).minusNanos(1).toSeconds();
  }
}
