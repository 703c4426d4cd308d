package dev.hashring.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import dev.hashring.store.redis.transport.SentinelSettings;
import dev.hashring.store.redis.transport.ServerAddress;
import dev.hashring.store.redis.transport.TransportSettings;
import java.net.URLDecoder;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses and validates a node's address and its connection settings from the ring file. */
final class RedisSettings {
  private static final String PASSWORD_ENV = "passwordEnv";
  private static final String PREFIX = "prefix";
  private static final String TIMEOUT = "timeoutMillis";
  private static final String POOL_SIZE = "poolSize";
  private static final String SENTINEL_PASSWORD_ENV = "sentinelPasswordEnv";
  private static final String MIN_REPLICAS = "minReplicas";
  private static final int DEFAULT_PORT = 6379;
  private static final int DEFAULT_SENTINEL_PORT = 26_379;

  // java.net.URI would reject the underscores that container names have.
  private static final Pattern ADDRESS =
      Pattern.compile(
          "(?i)redis(?<tls>s)?(-sentinel)?://((?<user>(?:[^:@/%\\s]|%[0-9a-f]{2})++)@)?(?<servers>[^/#]+)(/(?<database>\\d{1,9})?)?(#(?<name>[\\w.-]+))?");
  private static final Pattern SENTINEL_SCHEME = Pattern.compile("(?i)rediss?-sentinel:");
  private static final Pattern SERVER =
      Pattern.compile("(?i)(\\[(?<ipv6>[0-9a-f:.]+)]|(?<host>[\\w.-]+))(:(?<port>\\d{1,5}))?");

  final TransportSettings transport;

  /** Null unless the address lists Sentinels. */
  final @Nullable SentinelSettings sentinel;

  final String prefix;

  RedisSettings(String address, Options settings) {
    boolean usesSentinels = SENTINEL_SCHEME.matcher(address).lookingAt();
    Matcher matcher = ADDRESS.matcher(address);
    if (!matcher.matches() || usesSentinels != (matcher.group("name") != null)) {
      throw createAddressException(usesSentinels);
    }
    List<ServerAddress> servers =
        Stream.of(matcher.group("servers").split(",", usesSentinels ? -1 : 1))
            .map(server -> parseServer(server, usesSentinels))
            .toList();
    // One ring file can have nodes with and without Sentinels, which share these settings.
    settings.requireOnly(
        List.of(PASSWORD_ENV, PREFIX, TIMEOUT, POOL_SIZE, SENTINEL_PASSWORD_ENV, MIN_REPLICAS));
    boolean tls = matcher.group("tls") != null;
    int database = Integer.parseInt(requireNonNullElse(matcher.group("database"), "0"));
    prefix = settings.text(PREFIX, "");
    if (prefix.contains(RedisKeyCodec.RESERVED)) {
      throw settings.refuse(PREFIX, "must not contain " + RedisKeyCodec.RESERVED);
    }
    int timeoutMillis = settings.integer(TIMEOUT, 2000, 1, 3_600_000);
    int poolSize = settings.integer(POOL_SIZE, 16, 1, 10_000);
    String escapedUser = matcher.group("user");
    String user =
        escapedUser == null ? null : URLDecoder.decode(escapedUser.replace("+", "%2B"), UTF_8);
    String password = settings.secret(PASSWORD_ENV);
    if (user != null && password == null) {
      // Redis's tools parse this part as a password, so it must not get into the topology record.
      throw new SettingException(
          "address",
          "an address with a user needs \"passwordEnv\", the name of an environment variable that holds the password");
    }
    ServerAddress first = servers.get(0);
    transport =
        new TransportSettings(
            first.host(), first.port(), tls, database, user, password, timeoutMillis, poolSize);
    int minReplicas = settings.integer(MIN_REPLICAS, 0, 0, 100);
    sentinel =
        usesSentinels
            ? new SentinelSettings(
                servers,
                matcher.group("name"),
                settings.secret(SENTINEL_PASSWORD_ENV),
                minReplicas,
                new RedisKeyCodec(prefix).barrierChannel)
            : null;
  }

  private static ServerAddress parseServer(String server, boolean isSentinel) {
    Matcher matcher = SERVER.matcher(server);
    if (matcher.matches()) {
      int defaultPort = isSentinel ? DEFAULT_SENTINEL_PORT : DEFAULT_PORT;
      int port =
          matcher.group("port") == null ? defaultPort : Integer.parseInt(matcher.group("port"));
      if (port >= 1 && port <= 65_535) {
        return new ServerAddress(
            requireNonNullElse(matcher.group("ipv6"), matcher.group("host")), port);
      }
    }
    throw createAddressException(isSentinel);
  }

  /** The message omits the address, which may contain a password. */
  private static SettingException createAddressException(boolean usesSentinels) {
    return new SettingException(
        "address",
        usesSentinels
            ? "the address must have the form redis-sentinel://[user@]host[:port],host[:port][/database]#name, or rediss-sentinel:// for TLS, without a password"
            : "the address must have the form redis://[user@]host[:port][/database], or rediss:// for TLS, without a password");
  }
}
