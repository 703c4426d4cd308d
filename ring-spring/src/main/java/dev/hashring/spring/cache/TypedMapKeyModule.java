package dev.hashring.spring.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.KeyDeserializer;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.module.SimpleSerializers;

/**
 * Keeps the types of a map's keys, which JSON would convert to strings. A key that is not a plain
 * string is written as {@code @} and its own JSON.
 */
final class TypedMapKeyModule extends SimpleModule {
  private static final long serialVersionUID = 1;
  private static final String TYPED_KEY_PREFIX = "@";

  private final transient JsonCacheSerializer json;

  TypedMapKeyModule(JsonCacheSerializer json) {
    this.json = json;
  }

  @Override
  public void setupModule(SetupContext setup) {
    SimpleSerializers writers = new SimpleSerializers();
    writers.addSerializer(Object.class, new TypedKeySerializer());
    setup.addKeySerializers(writers);
    setup.addKeyDeserializers((type, config, description) -> new TypedKeyDeserializer());
  }

  private final class TypedKeySerializer extends ValueSerializer<Object> {
    @Override
    public void serialize(Object key, JsonGenerator map, SerializationContext context) {
      map.writeName(
          key instanceof String string && !string.startsWith(TYPED_KEY_PREFIX)
              ? string
              : TYPED_KEY_PREFIX + new String(json.serialize(key), UTF_8));
    }
  }

  private final class TypedKeyDeserializer extends KeyDeserializer {
    @Override
    public @Nullable Object deserializeKey(String name, DeserializationContext context) {
      return name.startsWith(TYPED_KEY_PREFIX)
          ? json.deserialize(name.substring(TYPED_KEY_PREFIX.length()).getBytes(UTF_8))
          : name;
    }
  }
}
