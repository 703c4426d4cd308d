package dev.hashring.store.memcached;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A parsed address and its validated connection settings. */
final class MemcachedSettings {
  private static final String PASSWORD_ENV = "passwordEnv";
  private static final String PREFIX = "prefix";
  private static final String TIMEOUT_MILLIS = "timeoutMillis";
  private static final String POOL_SIZE = "poolSize";

  /** Is small, because a server accepts only 1,024 connections by default. */
  private static final int DEFAULT_POOL_SIZE = 4;

  // Accepted and ignored, because the same settings may also apply to Redis nodes.
  private static final String SENTINEL_PASSWORD_ENV = "sentinelPasswordEnv";

  // java.net.URI does not accept host names with underscores, which container names often have.
  private static final Pattern ADDRESS_PATTERN =
      Pattern.compile(
          "(?i)memcached://((?<user>[^:@/\\s]+)@)?(\\[(?<ipv6>[0-9a-f:.]+)]|(?<host>[\\w.-]+))(:(?<port>\\d{1,5}))?/?");

  final String host;
  final int port;
  final int timeoutMillis;
  final int poolSize;
  final MemcachedKeyCodec keyCodec;

  /** The user name and password in memcached's format, or null without authentication. */
  final byte @Nullable [] credentials;

  MemcachedSettings(String address, Options settings) {
    Matcher matcher = ADDRESS_PATTERN.matcher(address);
    port =
        matcher.matches()
            ? Integer.parseInt(requireNonNullElse(matcher.group("port"), "11211"))
            : 0;
    if (port < 1 || port > 65_535) {
      // The message omits the address, which may contain a password.
      throw new SettingException(
          "address",
          "the address must have the form memcached://[user@]host[:port], without a password");
    }
    settings.requireOnly(
        List.of(PASSWORD_ENV, PREFIX, TIMEOUT_MILLIS, POOL_SIZE, SENTINEL_PASSWORD_ENV));
    host = requireNonNullElse(matcher.group("ipv6"), matcher.group("host"));
    timeoutMillis = settings.integer(TIMEOUT_MILLIS, 2000, 1, 3_600_000);
    poolSize = settings.integer(POOL_SIZE, DEFAULT_POOL_SIZE, 1, 10_000);
    try {
      keyCodec = new MemcachedKeyCodec(settings.text(PREFIX, ""));
    } catch (IllegalArgumentException e) {
      throw settings.refuse(PREFIX, "cannot be used: " + e.getMessage());
    }
    credentials = parseCredentials(matcher.group("user"), settings);
  }

  private static byte @Nullable [] parseCredentials(@Nullable String user, Options settings) {
    String passwordVariable = settings.text(PASSWORD_ENV, "");
    if (user == null && passwordVariable.isEmpty()) {
      return null;
    }
    if (user == null || passwordVariable.isEmpty()) {
      throw new SettingException(
          "address",
          "memcached authentication needs both a user, as in memcached://user@host, and \"passwordEnv\", the name of an environment variable that holds the password");
    }
    return (user + " " + settings.secret(PASSWORD_ENV)).getBytes(UTF_8);
  }
}
