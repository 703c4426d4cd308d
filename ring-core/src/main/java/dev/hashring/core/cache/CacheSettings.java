package dev.hashring.core.cache;

import dev.hashring.api.Options;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The settings that the cache itself reads. Each node's provider reads those of connections. */
record CacheSettings(
    String prefix,
    Duration timeToLive,
    int copies,
    Duration timeout,
    Duration warmup,
    Duration loadWait,
    String localZone) {

  static final String SECTION = "cache";
  static final String PREFIX = "prefix";
  static final String TTL = "ttlSeconds";
  static final String COPIES = "copies";
  static final String TIMEOUT = "timeoutMillis";
  static final String WARMUP = "warmupSeconds";
  static final String LOAD_WAIT = "loadWaitMillis";
  static final String LOCAL_ZONE = "localZone";
  static final String PASSWORD_ENV = "passwordEnv";
  static final String SENTINEL_PASSWORD_ENV = "sentinelPasswordEnv";
  static final String POOL_SIZE = "poolSize";

  private static final int MAX_COPIES = 16;
  private static final int MAX_WAIT_MILLIS = 3_600_000;

  /** Validates a ring file's {@code cache} field, and applies the defaults. */
  static CacheSettings of(Options options) {
    options.requireOnly(
        List.of(
            PREFIX,
            TTL,
            COPIES,
            TIMEOUT,
            WARMUP,
            LOAD_WAIT,
            LOCAL_ZONE,
            PASSWORD_ENV,
            SENTINEL_PASSWORD_ENV,
            POOL_SIZE));
    return new CacheSettings(
        options.text(PREFIX, "cache:"),
        Duration.ofSeconds(options.integer(TTL, 3600, 1, Integer.MAX_VALUE)),
        options.integer(COPIES, 1, 1, MAX_COPIES),
        Duration.ofMillis(options.integer(TIMEOUT, 250, 1, MAX_WAIT_MILLIS)),
        Duration.ofSeconds(options.integer(WARMUP, 60, 0, 86_400)),
        Duration.ofMillis(options.integer(LOAD_WAIT, 2000, 0, MAX_WAIT_MILLIS)),
        options.text(LOCAL_ZONE, ""));
  }

  /** Returns a provider's settings, given the {@code cache} field with one node's overrides. */
  Options toProviderOptions(Options nodeOptions) {
    return nodeOptions
        .without(List.of(TTL, COPIES, WARMUP, LOAD_WAIT, LOCAL_ZONE))
        .overriddenBy(new Options(SECTION, Map.of(PREFIX, prefix, TIMEOUT, timeout.toMillis())));
  }
}
