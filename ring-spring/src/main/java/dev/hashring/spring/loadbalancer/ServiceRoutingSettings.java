package dev.hashring.spring.loadbalancer;

import static org.springframework.util.StringUtils.hasLength;

import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.core.BoundedLoadFactory;
import dev.hashring.core.SlowStart;
import dev.hashring.core.plugin.PluginException;
import dev.hashring.spring.RingProperties;
import dev.hashring.spring.RingPropertyException;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;

/** One service's validated properties. */
record ServiceRoutingSettings(
    RequestKeyExtractor keyExtractor,
    BoundedLoadFactory<Member> routerFactory,
    SlowStart initialSlowStart) {
  /** The syntax of a header or cookie name, from RFC 9110. */
  private static final Pattern TOKEN = Pattern.compile("[\\w!#$%&'*+.^`|~-]+");

  /** Returns the settings by service ID. IDs are case-insensitive, like host names. */
  static Map<String, ServiceRoutingSettings> parseAll(Environment environment) {
    Map<String, ServiceRoutingSettings> settingsById = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    RingProperties.from(environment)
        .loadbalancer()
        .forEach((id, service) -> settingsById.put(id, of("ring.loadbalancer." + id, service)));
    return settingsById;
  }

  private static ServiceRoutingSettings of(String prefix, RingProperties.Service service) {
    var keyExtractor =
        new RequestKeyExtractor(
            parseToken(prefix + ".header", service.header()),
            parseToken(prefix + ".cookie", service.cookie()),
            emptyToNull(service.queryParameter()));
    if (keyExtractor.equals(new RequestKeyExtractor(null, null, null))) {
      throw new RingPropertyException(
          prefix, "no source for the routing key; set header, cookie or query-parameter");
    }
    try {
      BoundedLoadFactory<Member> routerFactory =
          new BoundedLoadFactory<>(
              emptyToNull(service.hash()),
              service.hashOptions(),
              emptyToNull(service.circle()),
              service.options(),
              emptyToNull(service.hashTag()),
              service.boundedLoad(),
              service.loadFactor(),
              service.loadFloor());
      return new ServiceRoutingSettings(
          keyExtractor,
          routerFactory,
          SlowStart.of(service.slowStart(), routerFactory.createRouter().ring().placement()));
    } catch (SettingException | PluginException e) {
      throw RingPropertyException.fromSetting(prefix, e);
    }
  }

  /** The error omits {@code value}, which may be a whole header that contains a credential. */
  private static @Nullable String parseToken(String property, @Nullable String value) {
    if (hasLength(value) && !TOKEN.matcher(value).matches()) {
      throw new RingPropertyException(
          property, "must be a header or cookie name, without a space, colon or value");
    }
    return emptyToNull(value);
  }

  private static @Nullable String emptyToNull(@Nullable String value) {
    return hasLength(value) ? value : null;
  }
}
