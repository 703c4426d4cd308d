package dev.hashring.spring.cache;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Registration;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.esotericsoftware.kryo.kryo5.util.DefaultClassResolver;
import java.lang.reflect.Array;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Selects the serializer of each class, and enforces the allowlist. Thread-safe. */
final class SerializerRegistry {
  /** A class's serializer, and a hash of the declarations that determine its serialized form. */
  record Descriptor(Registration registration, long fingerprint) {}

  private final TrustedClasses trusted;
  private final @Nullable ClassLoader classLoader;
  private final Map<Class<?>, Descriptor> byClass = new ConcurrentHashMap<>();
  private final Map<String, Descriptor> byName = new ConcurrentHashMap<>();

  SerializerRegistry(TrustedClasses trusted, @Nullable ClassLoader classLoader) {
    this.trusted = trusted;
    this.classLoader = classLoader;
  }

  /** Returns the descriptor for writing. Creating one may run a static initializer, so no lock. */
  Descriptor getDescriptor(Class<?> type) {
    Descriptor descriptor = byClass.get(type);
    if (descriptor == null) {
      // An enum constant with a body has a class of its own.
      descriptor =
          type.getSuperclass() != null && type.getSuperclass().isEnum()
              ? getDescriptor(type.getSuperclass())
              : createDescriptor(type);
      byClass.put(type, descriptor);
    }
    return descriptor;
  }

  /** Returns the descriptor for reading, without loading an untrusted class. */
  Descriptor getDescriptor(String className) {
    Descriptor descriptor = byName.get(className);
    if (descriptor == null) {
      descriptor = getDescriptor(loadClass(className));
      byName.put(className, descriptor);
    }
    return descriptor;
  }

  private Descriptor createDescriptor(Class<?> type) {
    // First, so that no error advises trusting a class that has no serializer either.
    Serializer<?> serializer = createSerializer(type);
    return new Descriptor(
        new Registration(requireLoadable(type), serializer, DefaultClassResolver.NAME),
        serializer instanceof InstanceSerializer || serializer instanceof ContainerSerializer
            ? FieldLayout.computeFingerprint(type)
            : 0);
  }

  private Serializer<?> createSerializer(Class<?> type) {
    Serializer<?> serializer = JdkValueSerializers.find(type);
    if (serializer == null) {
      serializer = CollectionWrappers.find(type);
    }
    if (serializer != null) {
      return serializer;
    } else if (type == Class.class) {
      return ConvertingSerializer.<Class<?>, String>of(
          value -> requireLoadable(value).getName(), this::loadClass);
    } else if (type.isEnum()) {
      return new EnumNameSerializer(type);
    } else if (type.isArray()) {
      return new ReferenceArraySerializer();
    }
    serializer = ContainerSerializer.find(type);
    return serializer == null ? new InstanceSerializer(type) : serializer;
  }

  private Class<?> requireLoadable(Class<?> type) {
    if (loadClass(type.getName()) != type) {
      throw createClassLoaderException(type.getName());
    }
    return type;
  }

  private Class<?> loadClass(String name) {
    if (!trusted.allowsBinary(name)) {
      throw new UncacheableValueException(TrustedClasses.formatRejection(name));
    }
    try {
      return Class.forName(name, /* initialize= */ false, classLoader);
    } catch (ClassNotFoundException e) {
      throw createClassLoaderException(name);
    }
  }

  private static UncacheableValueException createClassLoaderException(String className) {
    return new UncacheableValueException(
        className
            + " is not a class of the application's class loader; return a class that is on the class path");
  }

  private static final class ReferenceArraySerializer extends Serializer<Object[]> {
    @Override
    public void write(Kryo kryo, Output output, Object[] array) {
      ((GraphKryo) kryo).writeElements(output, array);
    }

    @Override
    public Object[] read(Kryo kryo, Input input, Class<? extends Object[]> type) {
      GraphKryo graph = (GraphKryo) kryo;
      Object array = Array.newInstance(type.getComponentType(), graph.readElementCount(input));
      graph.reference(array);
      return graph.readElements(input, (Object[]) array);
    }
  }
}
