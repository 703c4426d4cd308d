package dev.hashring.spring.cache;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.type.WritableTypeId;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.module.SimpleModule;

/**
 * Writes an {@link Optional} as an object around its content. Jackson would write the content
 * alone, and a list of optionals would then be read as a list of their contents.
 */
final class BoxedOptionalModule extends SimpleModule {
  private static final long serialVersionUID = 1;

  private record Content(@Nullable Object content) {}

  BoxedOptionalModule() {
    addSerializer(Optional.class, new OptionalSerializer());
    addDeserializer(Optional.class, new OptionalDeserializer());
  }

  private static final class OptionalSerializer extends ValueSerializer<Object> {
    @Override
    public void serialize(Object optional, JsonGenerator json, SerializationContext context) {
      context.writeValue(json, new Content(((Optional<?>) optional).orElse(null)));
    }

    @Override
    public void serializeWithType(
        Object optional, JsonGenerator json, SerializationContext context, TypeSerializer types) {
      WritableTypeId id =
          types.writeTypePrefix(json, context, types.typeId(optional, JsonToken.VALUE_STRING));
      serialize(optional, json, context);
      types.writeTypeSuffix(json, context, id);
    }
  }

  private static final class OptionalDeserializer extends ValueDeserializer<Optional<?>> {
    @Override
    public Optional<?> deserialize(JsonParser json, DeserializationContext context) {
      return Optional.ofNullable(context.readValue(json, Content.class).content());
    }
  }
}
