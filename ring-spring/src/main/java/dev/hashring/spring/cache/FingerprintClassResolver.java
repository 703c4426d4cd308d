package dev.hashring.spring.cache;

import com.esotericsoftware.kryo.kryo5.Registration;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.esotericsoftware.kryo.kryo5.util.DefaultClassResolver;
import dev.hashring.spring.cache.SerializerRegistry.Descriptor;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes a class's name and fingerprint at its first occurrence in a graph, and its index at later
 * ones. Not thread-safe.
 */
final class FingerprintClassResolver extends DefaultClassResolver {
  private static final int NULL_TAG = 0;
  private static final int NAME_TAG = 1;
  private static final int FIRST_INDEX_TAG = 2;

  private final SerializerRegistry registry;
  private final List<Registration> graphClasses = new ArrayList<>();

  FingerprintClassResolver(SerializerRegistry registry) {
    this.registry = registry;
  }

  @Override
  @SuppressWarnings("rawtypes")
  public @Nullable Registration writeClass(Output output, @Nullable Class type) {
    if (type == null) {
      output.writeVarInt(NULL_TAG, true);
      return null;
    }
    Descriptor descriptor = registry.getDescriptor(type);
    Registration registration = descriptor.registration();
    int index = graphClasses.indexOf(registration);
    if (index >= 0) {
      output.writeVarInt(FIRST_INDEX_TAG + index, true);
    } else {
      graphClasses.add(registration);
      output.writeVarInt(NAME_TAG, true);
      output.writeString(registration.getType().getName());
      output.writeLong(descriptor.fingerprint());
    }
    return registration;
  }

  @Override
  public @Nullable Registration readClass(Input input) {
    int tag = input.readVarInt(true);
    if (tag != NAME_TAG) {
      return tag == NULL_TAG ? null : graphClasses.get(tag - FIRST_INDEX_TAG);
    }
    String name = input.readString();
    Descriptor descriptor = registry.getDescriptor(name);
    if (input.readLong() != descriptor.fingerprint()) {
      throw new IllegalArgumentException("the entry was written by another version of " + name);
    }
    graphClasses.add(descriptor.registration());
    return descriptor.registration();
  }

  @Override
  public void reset() {
    graphClasses.clear();
  }
}
