package dev.hashring.spring.cache;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes an enum constant or null by name. Kryo's ordinals change when constants are reordered. */
final class EnumNameSerializer extends Serializer<Object> {
  private final Map<String, Object> constantsByName = new HashMap<>();

  EnumNameSerializer(Class<?> type) {
    for (Object constant : type.getEnumConstants()) {
      constantsByName.put(((Enum<?>) constant).name(), constant);
    }
  }

  @Override
  public void write(Kryo kryo, Output output, @Nullable Object constant) {
    output.writeString(constant == null ? null : ((Enum<?>) constant).name());
  }

  @Override
  public @Nullable Object read(Kryo kryo, Input input, Class<?> type) {
    String name = input.readString();
    Object constant = constantsByName.get(name);
    if (constant == null && name != null) {
      throw new IllegalArgumentException(type.getName() + " lacks a constant that the entry has");
    }
    return constant;
  }
}
