package dev.hashring.spring;

import java.io.StringWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.util.StringUtils;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/** Converts properties to a ring file's JSON, so that the ring file parser validates both. */
final class PropertiesToJsonConverter {
  private final Map<String, Object> rootFields = new LinkedHashMap<>();
  private final List<String> propertyNames = new ArrayList<>();

  /** Passwords by property name. The JSON contains only that name, as {@code passwordEnv}. */
  private final Map<String, String> passwords = new HashMap<>();

  PropertiesToJsonConverter(RingProperties properties) {
    Section root = new Section(RingProperties.PREFIX, rootFields);
    root.put("hash", properties.hash());
    root.put("hashOptions", properties.hashOptions().isEmpty() ? null : properties.hashOptions());
    root.put("circle", properties.circle());
    Map<String, Object> options = OptionNames.groupObjectOptions(properties);
    root.put("options", options.isEmpty() ? null : options);
    root.put("hashTag", properties.hashTag());
    rootFields.put("cache", convertCache(properties.cache()));
    rootFields.put(
        "nodes",
        IntStream.range(0, properties.nodes().size())
            .mapToObj(i -> convertNode(i, properties.nodes().get(i)))
            .toList());
  }

  /** Uses no mapper, because Jackson 3's does not load with the annotations of Spring Boot 3. */
  String toJson() {
    StringWriter json = new StringWriter();
    try (var generator = new JsonFactory().createGenerator(ObjectWriteContext.empty(), json)) {
      writeValue(generator, rootFields);
    }
    return json.toString();
  }

  /** Returns the names of the properties that were converted. */
  List<String> getPropertyNames() {
    return propertyNames;
  }

  Optional<String> findPassword(String propertyName) {
    return Optional.ofNullable(passwords.get(propertyName));
  }

  private static void writeValue(JsonGenerator generator, Object value) {
    if (value instanceof Map<?, ?> fields) {
      generator.writeStartObject();
      fields.forEach((name, field) -> writeValue(generator.writeName((String) name), field));
      generator.writeEndObject();
    } else if (value instanceof List<?> elements) {
      generator.writeStartArray();
      elements.forEach(element -> writeValue(generator, element));
      generator.writeEndArray();
    } else if (value instanceof Boolean flag) {
      generator.writeBoolean(flag);
    } else if (value instanceof Number number && Double.isFinite(number.doubleValue())) {
      generator.writeNumber(number.toString());
    } else {
      generator.writeString(value.toString());
    }
  }

  private Map<String, Object> convertCache(RingProperties.Cache cache) {
    Section section = new Section("ring.cache", new LinkedHashMap<>());
    section.put("prefix", cache.prefix());
    section.put("ttlSeconds", cache.ttlSeconds());
    section.put("copies", cache.copies());
    section.put("timeoutMillis", cache.timeoutMillis());
    section.put("warmupSeconds", cache.warmupSeconds());
    section.put("loadWaitMillis", cache.loadWaitMillis());
    section.put("localZone", cache.localZone());
    section.put("sentinelPasswordEnv", cache.sentinelPasswordEnv());
    section.put("poolSize", cache.poolSize());
    section.putPassword(cache.password(), cache.passwordEnv());
    return section.fields;
  }

  private Map<String, Object> convertNode(int index, RingProperties.Node node) {
    Section section = new Section("ring.nodes[" + index + "]", new LinkedHashMap<>());
    section.put("name", node.name());
    section.put("weight", node.weight());
    section.put("zone", node.zone());
    section.put("address", node.address());
    section.put("down", node.down());
    section.putPassword(node.password(), node.passwordEnv());
    return section.fields;
  }

  /** One JSON object and the prefix of its properties. */
  private final class Section {
    final String prefix;
    final Map<String, Object> fields;

    Section(String prefix, Map<String, Object> fields) {
      this.prefix = prefix;
      this.fields = fields;
    }

    void put(String field, @Nullable Object value) {
      if (value != null) {
        fields.put(field, value);
        propertyNames.add(prefix + "." + DataObjectPropertyName.toDashedForm(field));
      }
    }

    void putPassword(@Nullable String password, @Nullable String passwordEnv) {
      String property = prefix + ".password";
      if (password == null || password.isEmpty()) {
        put("passwordEnv", passwordEnv);
      } else if (StringUtils.hasLength(passwordEnv)) {
        throw new RingPropertyException(property, "set either password or password-env, not both");
      } else {
        fields.put("passwordEnv", property);
        propertyNames.add(property);
        passwords.put(property, password);
      }
    }
  }
}
