package dev.hashring.spring;

import dev.hashring.core.BoundedLoad;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.core.env.Environment;

/**
 * The {@code ring.*} properties. Those named after a ring file's field have that field's meaning.
 *
 * @param location Ring file to read instead of the other ring properties: a path, which is watched,
 *     or a resource after "classpath:".
 * @param hash Name of the hash. The default depends on the circle: xxh3 for slots and ring.
 * @param hashOptions Options of the hash, such as its seed.
 * @param circle Name of the circle. The default is slots.
 * @param options Options of the circle. An entry of an object option is named option.key.
 * @param hashTag Two delimiters. If a key has a substring between them, only that is hashed.
 * @param nodes Members of the ring.
 * @param cache Settings of the cache.
 * @param loadbalancer Services to route by key, by service ID.
 */
@ConfigurationProperties(RingProperties.PREFIX)
public record RingProperties(
    @Nullable String location,
    @Nullable String hash,
    @DefaultValue Map<String, String> hashOptions,
    @Nullable String circle,
    @DefaultValue Map<String, String> options,
    @Nullable String hashTag,
    @DefaultValue List<Node> nodes,
    @DefaultValue Cache cache,
    @DefaultValue Map<String, Service> loadbalancer) {

  static final String PREFIX = "ring";

  /** Renames options to the spelling that their plugin declares. */
  public RingProperties {
    hashOptions = OptionNames.resolveHashOptions(hashOptions, circle, hash);
    options = OptionNames.resolveCircleOptions(options, circle);
  }

  /**
   * Binds the properties. Spring Boot's automatic binding is not used, because its report of an
   * unknown property prints the value, which may be a password.
   *
   * @throws RingPropertyException for an unknown property
   */
  public static RingProperties from(Environment environment) {
    BindHandler strictHandler =
        new NoUnboundElementsBindHandler(BindHandler.DEFAULT, new UnboundElementsSourceFilter());
    try {
      return Binder.get(environment)
          .bindOrCreate(PREFIX, Bindable.of(RingProperties.class), strictHandler);
    } catch (BindException e) {
      if (e.getCause() instanceof UnboundConfigurationPropertiesException unbound) {
        throw UnknownPropertyErrors.createException(
            unbound.getUnboundProperties().iterator().next().getName());
      }
      throw e;
    }
  }

  /**
   * One member of the ring.
   *
   * @param name Name from which placement is computed. Renaming a node moves its keys.
   * @param weight Relative size of the node's share of the keys. The default is 1.
   * @param zone Failure domain. Replicas are spread across zones.
   * @param address Address of the cache server, such as redis://host:6379.
   * @param down Whether fallback nodes serve the node's keys.
   * @param password Password of this node, which overrides the cache's.
   * @param passwordEnv Environment variable or property that holds this node's password.
   */
  public record Node(
      @Nullable String name,
      @Nullable Double weight,
      @Nullable String zone,
      @Nullable String address,
      @Nullable Boolean down,
      @Nullable String password,
      @Nullable String passwordEnv) {

    /** Returns a node that has only a name. Spring calls this to bind a plain string. */
    public static Node of(String name) {
      return new Node(name, null, null, null, null, null, null);
    }

    /** Returns only the name, because other components may contain a password. */
    @Override
    public String toString() {
      return String.valueOf(name);
    }
  }

  /**
   * The settings of the cache.
   *
   * @param prefix Prefix of every key on the servers. The default is "cache:".
   * @param ttlSeconds Time to live of a value, unless ttls overrides it. The default is 3600.
   * @param copies Number of replicas of each value. The default is 1.
   * @param timeoutMillis Timeout of a call, after which the server is ejected. The default is 250.
   * @param warmupSeconds Time after a ring change during which a miss copies from the key's
   *     previous replicas. The default is 60.
   * @param loadWaitMillis Time that a sync method waits for another process's load. The default is
   *     2000.
   * @param localZone Zone whose replica of a value is read first.
   * @param poolSize Maximum connections per Redis server. The default is 16.
   * @param password Password of the servers.
   * @param passwordEnv Environment variable or property that holds the password of the servers.
   * @param sentinelPasswordEnv Environment variable or property that holds the password of Redis
   *     Sentinels.
   * @param ttls Time to live by cache name, such as 10m. A bare number means seconds.
   * @param trustedPackages Packages whose classes may be cached, in addition to the application's.
   */
  public record Cache(
      @Nullable String prefix,
      @Nullable Integer ttlSeconds,
      @Nullable Integer copies,
      @Nullable Integer timeoutMillis,
      @Nullable Integer warmupSeconds,
      @Nullable Integer loadWaitMillis,
      @Nullable String localZone,
      @Nullable Integer poolSize,
      @Nullable String password,
      @Nullable String passwordEnv,
      @Nullable String sentinelPasswordEnv,
      @DefaultValue Map<String, String> ttls,
      @DefaultValue List<String> trustedPackages) {

    /** Returns only the prefix, because other components may contain a password. */
    @Override
    public String toString() {
      return "Cache[prefix=" + prefix + "]";
    }
  }

  /**
   * The routing settings of one service. The key is the first of the header, cookie and query
   * parameter that a request has.
   *
   * @param header Header that holds the key.
   * @param cookie Cookie that holds the key.
   * @param queryParameter Query parameter that holds the key.
   * @param boundedLoad Whether an overloaded instance's requests go to fallback nodes. The default
   *     is true.
   * @param loadFactor Maximum ratio of an instance's in-flight requests to its fair share. The
   *     default is 1.25.
   * @param loadFloor Number of in-flight requests that any instance may have, regardless of its
   *     share. The default is 8.
   * @param slowStart Time over which an instance that joins or returns ramps up to its weight. A
   *     bare number means seconds. The default is 0, which disables slow start.
   * @param hash Name of the hash.
   * @param hashOptions Options of the hash.
   * @param circle Name of the circle.
   * @param options Options of the circle.
   * @param hashTag Two delimiters. If a key has a substring between them, only that is hashed.
   */
  public record Service(
      @Nullable String header,
      @Nullable String cookie,
      @Nullable String queryParameter,
      @DefaultValue("true") boolean boundedLoad,
      @DefaultValue("" + BoundedLoad.DEFAULT_FACTOR) double loadFactor,
      @DefaultValue("" + BoundedLoad.DEFAULT_FLOOR) int loadFloor,
      @DefaultValue("0") @DurationUnit(ChronoUnit.SECONDS) Duration slowStart,
      @Nullable String hash,
      @DefaultValue Map<String, String> hashOptions,
      @Nullable String circle,
      @DefaultValue Map<String, String> options,
      @Nullable String hashTag) {

    /** Renames options to the spelling that their plugin declares. */
    public Service {
      hashOptions = OptionNames.resolveHashOptions(hashOptions, circle, hash);
      options = OptionNames.resolveCircleOptions(options, circle);
    }
  }
}
