package dev.hashring.grpc;

import static io.grpc.Metadata.ASCII_STRING_MARSHALLER;

import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.core.BoundedLoad;
import dev.hashring.core.BoundedLoadFactory;
import dev.hashring.core.Placement;
import dev.hashring.core.SlowStart;
import io.grpc.Metadata;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The validated {@code ring} section of a gRPC service config. */
final class RingPolicyConfig {
  private static final List<String> KNOWN_FIELDS =
      List.of(
          "header",
          "boundedLoad",
          "loadFactor",
          "loadFloor",
          "slowStartSeconds",
          "localZone",
          "hash",
          "hashOptions",
          "circle",
          "options",
          "hashTag");

  final Metadata.@Nullable Key<String> header;
  final boolean boundedLoad;
  final int loadFloor;
  final BoundedLoadFactory<GrpcBackend> routerFactory;
  final SlowStart initialSlowStart;
  final @Nullable String localZone;

  private final Map<String, ?> fields;

  RingPolicyConfig(Map<String, ?> fields) {
    this.fields = new LinkedHashMap<>(fields);
    for (String field : fields.keySet()) {
      if (!KNOWN_FIELDS.contains(field)) {
        throw SettingException.unknown(field, "field", field, KNOWN_FIELDS);
      }
    }
    header = parseHeader();
    boundedLoad = findField("boundedLoad", Boolean.class, "true or false").orElse(true);
    double loadFactor = getNumber("loadFactor", BoundedLoad.DEFAULT_FACTOR);
    double floorValue = getNumber("loadFloor", BoundedLoad.DEFAULT_FLOOR);
    loadFloor = (int) floorValue;
    if (loadFloor != floorValue) {
      throw createFieldException("loadFloor", "an integer from 0 to " + Integer.MAX_VALUE);
    }
    routerFactory =
        new BoundedLoadFactory<>(
            getString("hash"),
            parseOptions("hashOptions"),
            getString("circle"),
            parseOptions("options"),
            getString("hashTag"),
            boundedLoad,
            loadFactor,
            loadFloor);
    Placement placement = routerFactory.createRouter().ring().placement();
    placement.requireFailover();
    initialSlowStart = parseSlowStart(placement);
    localZone = parseLocalZone();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RingPolicyConfig that && fields.equals(that.fields);
  }

  @Override
  public int hashCode() {
    return fields.hashCode();
  }

  @Override
  public String toString() {
    return "ring" + fields;
  }

  private Metadata.@Nullable Key<String> parseHeader() {
    String name = getString("header");
    if (name != null && !name.matches("(?i)[a-z0-9_.-]+(?<!-bin)")) {
      throw createFieldException(
          "header", "an ASCII header name (letters, digits and -_.) without the suffix -bin");
    }
    return name == null ? null : Metadata.Key.of(name, ASCII_STRING_MARSHALLER);
  }

  private SlowStart parseSlowStart(Placement placement) {
    double seconds = getNumber("slowStartSeconds", 0);
    if (!Double.isFinite(seconds)) {
      throw createFieldException("slowStartSeconds", "a finite number");
    }
    try {
      return SlowStart.of(Duration.ofMillis(Math.round(seconds * 1000)), placement);
    } catch (SettingException e) {
      throw new SettingException("slowStartSeconds", String.valueOf(e.getMessage()));
    }
  }

  private @Nullable String parseLocalZone() {
    String zone = getString("localZone");
    try {
      return Member.named("local").withZone(zone).zone();
    } catch (SettingException e) {
      throw new SettingException("localZone", String.valueOf(e.getMessage()));
    }
  }

  private Map<String, Object> parseOptions(String field) {
    return convertOptions(field, findField(field, Map.class, "an object").orElse(Map.of()));
  }

  private static Map<String, Object> convertOptions(String path, Map<?, ?> rawOptions) {
    Map<String, Object> options = new LinkedHashMap<>();
    rawOptions.forEach(
        (name, value) ->
            options.put(
                name.toString(),
                value instanceof Map<?, ?> object
                    ? convertOptions(path + "." + name, object)
                    : formatOption(path + "." + name, value)));
    return options;
  }

  private static String formatOption(String path, @Nullable Object value) {
    if (!(value instanceof Double number)) {
      return String.valueOf(value);
    }
    // gRPC parses every number as a double, which would silently round a large seed.
    if (!(Math.abs(number) < 0x1p53)) {
      throw new SettingException(
          path, path + " is " + number + "; a magnitude of 2^53 or more must be written in quotes");
    }
    return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
  }

  private @Nullable String getString(String field) {
    return findField(field, String.class, "a string").orElse(null);
  }

  private double getNumber(String field, double defaultValue) {
    return findField(field, Number.class, "a number").map(Number::doubleValue).orElse(defaultValue);
  }

  private <T> Optional<T> findField(String field, Class<T> type, String expected) {
    Object value = fields.get(field);
    if (value != null && !type.isInstance(value)) {
      throw createFieldException(field, expected);
    }
    return Optional.ofNullable(type.cast(value));
  }

  private SettingException createFieldException(String field, String expected) {
    Object value = fields.get(field);
    String actual = value instanceof String ? "\"" + value + "\"" : String.valueOf(value);
    return new SettingException(field, field + " must be " + expected + ", not " + actual);
  }
}
