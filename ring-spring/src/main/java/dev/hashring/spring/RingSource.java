package dev.hashring.spring;

import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.StoreException;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.config.RingFileException;
import java.io.FileNotFoundException;
import java.nio.file.InvalidPathException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;
import org.springframework.util.PlaceholderResolutionException;
import org.springframework.util.ResourceUtils;

/** The ring configuration from the properties, or from the file at {@code ring.location}. */
public final class RingSource {
  private static final String LOCATION_PROPERTY = "ring.location";
  private static final String CLASSPATH_PREFIX = "classpath:";

  private final String location;
  private final RingConfig config;

  RingSource(RingProperties properties, Environment environment) {
    PropertiesToJsonConverter converter = new PropertiesToJsonConverter(properties);
    location = requireNonNullElse(properties.location(), "");
    if (!location.isEmpty() && !converter.getPropertyNames().isEmpty()) {
      throw new RingPropertyException(
          converter.getPropertyNames().get(0),
          "cannot be combined with ring.location, whose file defines the whole ring; move the setting to that file (a password as \"passwordEnv\", which may name a property)");
    }
    try {
      config =
          (location.isEmpty() ? RingConfig.parse(converter.toJson()) : readConfig(location))
              .withVariables(
                  name ->
                      converter
                          .findPassword(name)
                          .orElseGet(() -> resolveVariable(name, environment)));
    } catch (RingFileException | InvalidPathException e) {
      throw toPropertyException(e);
    }
  }

  /**
   * Returns whether the ring comes from a file that can be {@linkplain RingConfig#follow watched}.
   */
  public boolean isWatched() {
    return !location.isEmpty() && !location.startsWith(CLASSPATH_PREFIX);
  }

  /**
   * Applies {@code factory} to the configuration that was read at startup.
   *
   * @throws RingPropertyException if the configuration is invalid or a server rejects it
   */
  public <T> T open(Function<RingConfig, T> factory) {
    try {
      return factory.apply(config);
    } catch (RingFileException e) {
      throw toPropertyException(e);
    } catch (StoreException e) {
      throw RingPropertyException.of(location.isEmpty() ? "ring.cache" : LOCATION_PROPERTY, e);
    }
  }

  private RingPropertyException toPropertyException(RuntimeException error) {
    return location.isEmpty()
        ? RingPropertyException.fromSetting(
            RingProperties.PREFIX, requireNonNullElse(error.getCause(), error))
        : RingPropertyException.of(LOCATION_PROPERTY, error);
  }

  private static RingConfig readConfig(String location) {
    if (location.startsWith(CLASSPATH_PREFIX)) {
      return RingConfig.readResource(location.substring(CLASSPATH_PREFIX.length()));
    }
    if (!location.startsWith("file:") && location.contains("://")) {
      throw new RingPropertyException(
          LOCATION_PROPERTY, "must be a path, or begin with file: or classpath:");
    }
    try {
      return RingConfig.read(ResourceUtils.getFile(location).toPath());
    } catch (FileNotFoundException e) {
      throw RingPropertyException.of(LOCATION_PROPERTY, e);
    }
  }

  /**
   * Returns the environment variable {@code name}, or else that property. Variables are read
   * directly, because Spring would parse <code>${</code> in a password as a placeholder.
   */
  private static @Nullable String resolveVariable(String name, Environment environment) {
    String value = System.getenv(name);
    try {
      return value == null ? environment.getProperty(name) : value;
    } catch (PlaceholderResolutionException e) {
      return null; // Not propagated, because its message quotes the password.
    }
  }
}
