package dev.hashring.spring.cache;

import dev.hashring.api.Node;
import dev.hashring.spring.RingPropertyException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * The {@code ring.cache.ttls} properties. They are read from the property sources, because Boot's
 * binder removes characters such as {@code :} from a map's keys.
 */
final class CacheTtls {
  private static final Pattern PROPERTY =
      Pattern.compile("(?i)ring\\.cache\\.ttls(?:\\.?\\[(.+)]|\\.(.+))");
  private static final Pattern VARIABLE = Pattern.compile("(?i)RING_CACHE_TTLS_(.+)");

  /** A variable's name cannot contain punctuation, so it matches by letters and digits only. */
  private record Entry(String cacheName, boolean isVariable, int sourceIndex, Duration ttl) {
    boolean matches(String name) {
      return isVariable
          ? removePunctuation(cacheName).equalsIgnoreCase(removePunctuation(name))
          : cacheName.equalsIgnoreCase(name);
    }
  }

  private final List<Entry> entries = new ArrayList<>();

  CacheTtls(ConfigurableEnvironment environment) {
    List<PropertySource<?>> sources = environment.getPropertySources().stream().toList();
    for (int i = 0; i < sources.size(); i++) {
      if (sources.get(i) instanceof EnumerablePropertySource<?> source) {
        for (String property : source.getPropertyNames()) {
          boolean isVariable =
              source instanceof SystemEnvironmentPropertySource
                  && VARIABLE.matcher(property).matches();
          Matcher matcher = (isVariable ? VARIABLE : PROPERTY).matcher(property);
          if (matcher.matches()) {
            String name = matcher.group(matcher.group(1) == null ? 2 : 1);
            if (entries.stream().noneMatch(entry -> entry.cacheName.equals(name))) {
              String value =
                  environment.resolvePlaceholders(String.valueOf(source.getProperty(property)));
              entries.add(new Entry(name, isVariable, i, parseTtl(property, value)));
            }
          }
        }
      }
    }
  }

  /** Returns the names that properties spell out, which excludes those of variables. */
  List<String> getCacheNames() {
    return entries.stream().filter(entry -> !entry.isVariable).map(Entry::cacheName).toList();
  }

  /** Returns the TTL in the source of highest precedence, preferring the exact letter case. */
  @Nullable Duration findTtl(String cacheName) {
    return entries.stream()
        .filter(entry -> entry.matches(cacheName))
        .min(
            Comparator.comparingInt(Entry::sourceIndex)
                .thenComparing(entry -> !entry.cacheName.equals(cacheName)))
        .map(Entry::ttl)
        .orElse(null);
  }

  private static String removePunctuation(String name) {
    return name.replaceAll("[^\\p{L}\\p{N}]", "");
  }

  private static Duration parseTtl(String property, String value) {
    if (value.contains("=")) { // A .properties file ends the name at a colon or a space.
      throw new RingPropertyException(
          property,
          "\""
              + value
              + "\" is not a duration; in a .properties file, escape a colon or space in the cache's name, as in ring.cache.ttls[auth\\:otp]=5m");
    }
    try {
      Duration ttl = DurationStyle.detectAndParse(value.strip(), ChronoUnit.SECONDS);
      Node.millisToLive(ttl);
      return ttl;
    } catch (IllegalArgumentException e) {
      throw RingPropertyException.of(property, e);
    }
  }
}
