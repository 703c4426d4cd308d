package dev.hashring.spring.cache;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.lang.reflect.RecordComponent;
import java.util.AbstractCollection;
import java.util.AbstractList;
import java.util.AbstractMap;
import java.util.AbstractQueue;
import java.util.AbstractSequentialList;
import java.util.AbstractSet;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Writes a record or an ordinary object by its fields. An instance that is a constant of its class,
 * such as a Kotlin {@code object}, is read as that constant if their fields are equal.
 */
final class InstanceSerializer extends Serializer<Object> {
  /** The JDK's classes whose private fields hold no state of their subclasses. */
  private static final Set<Class<?>> STATELESS_SUPERCLASSES =
      Set.of(
          Object.class,
          Record.class,
          Number.class,
          AbstractCollection.class,
          AbstractList.class,
          AbstractSequentialList.class,
          AbstractSet.class,
          AbstractQueue.class,
          AbstractMap.class);

  private final boolean isRecord;
  private final boolean isKeyed;
  private final FieldLayout layout;
  private final Constructor<?> constructor;
  private final Map<String, Object> constantsByName = new HashMap<>();
  private final IdentityHashMap<Object, String> constantNames = new IdentityHashMap<>();
  private final @Nullable Field hashCodeField;

  InstanceSerializer(Class<?> type) {
    requireSupported(type);
    isRecord = type.isRecord();
    isKeyed = Set.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type);
    layout = new FieldLayout(type);
    constructor = isRecord ? getCanonicalConstructor(type) : Instantiators.getJdkConstructor(type);
    hashCodeField =
        FieldLayout.listFields(type).stream()
            .filter(
                field ->
                    FieldLayout.isHashCodeField(field)
                        && !Modifier.isFinal(field.getModifiers())
                        && field.trySetAccessible())
            .findFirst()
            .orElse(null);
    ReflectionUtils.doWithFields(
        type,
        field -> {
          Object constant = field.get(null);
          if (type.isInstance(constant)) {
            constantsByName.put(field.getName(), constant);
            constantNames.put(constant, field.getName());
          }
        },
        field ->
            Modifier.isStatic(field.getModifiers())
                && Modifier.isFinal(field.getModifiers())
                && field.getType().isAssignableFrom(type)
                && field.trySetAccessible());
  }

  @Override
  public void write(Kryo kryo, Output output, Object value) {
    output.writeString(constantNames.isEmpty() ? null : constantNames.get(value));
    layout.write(kryo, output, value);
  }

  @Override
  public Object read(Kryo kryo, Input input, Class<?> type) {
    GraphKryo graph = (GraphKryo) kryo;
    String constantName = input.readString();
    Object constant = constantName == null ? null : constantsByName.get(constantName);
    Object value = isRecord ? readRecord(graph, input) : readObject(graph, input, constant == null);
    if (isKeyed) { // Its hash table may have been laid out for identity hash codes.
      ContainerSerializer.deferLookupCheck(graph, value);
    }
    return constant != null
            && Arrays.deepEquals(layout.getValues(constant), layout.getValues(value))
        ? constant
        : value;
  }

  private Object readObject(GraphKryo graph, Input input, boolean isReferenceable) {
    Object value = Instantiators.newInstance(constructor);
    if (isReferenceable) {
      graph.reference(value);
    }
    layout.readInto(graph, input, value);
    if (hashCodeField != null) {
      if (graph.mayBeIncomplete()) {
        graph.deferRepair(() -> recomputeHashCode(value));
      } else {
        recomputeHashCode(value);
      }
    }
    return value;
  }

  /** A record's fields can be set only by its constructor, which may change its arguments. */
  private Object readRecord(GraphKryo graph, Input input) {
    @Nullable Object[] arguments = layout.readValues(graph, input);
    Object value = Instantiators.newInstance(constructor, arguments);
    if (graph.mayBeIncomplete()) {
      graph.deferCheck(() -> requireUnchanged(value, arguments));
    } else {
      requireUnchanged(value, arguments);
    }
    return value;
  }

  private void requireUnchanged(Object value, @Nullable Object[] arguments) {
    if (!Arrays.deepEquals(layout.getValues(value), arguments)) {
      throw new UncacheableValueException(
          "the canonical constructor of "
              + value.getClass().getName()
              + " changes its arguments each time that it runs; move the conversion to a static factory method");
    }
  }

  /** A memoized hash code of an enum constant, for example, is valid only in the writer's JVM. */
  private void recomputeHashCode(Object value) {
    Field field = requireNonNull(hashCodeField);
    Object stored = ReflectionUtils.getField(field, value);
    if (!Objects.equals(stored, 0)) {
      ReflectionUtils.setField(field, value, 0);
      int hashCode = value.hashCode();
      if (hashCode == 0 || !Objects.equals(ReflectionUtils.getField(field, value), hashCode)) {
        ReflectionUtils.setField(
            field, value, stored); // hashCode() does not memoize in this field.
      }
    }
  }

  private static void requireSupported(Class<?> type) {
    Class<?> superclass = FieldLayout.getJdkSuperclass(type);
    if (type.isHidden()) {
      throw new UncacheableValueException(
          "a lambda cannot be copied; replace it with an enum or a static class, or copy a collection that it sorts into a LinkedHashSet or LinkedHashMap");
    } else if (Proxy.isProxyClass(type)) {
      throw new UncacheableValueException(
          "a proxy of "
              + Arrays.toString(type.getInterfaces())
              + " cannot be copied; return a record with its data");
    } else if (!STATELESS_SUPERCLASSES.contains(superclass)) {
      throw new UncacheableValueException(
          type.getName()
              + " has private state in the JDK's "
              + superclass.getSimpleName()
              + " that cannot be copied; return its data as a String, a record or a standard collection");
    }
  }

  private static Constructor<?> getCanonicalConstructor(Class<?> type) {
    try {
      return ReflectionUtils.accessibleConstructor(
          type,
          Stream.of(type.getRecordComponents())
              .map(RecordComponent::getType)
              .toArray(Class<?>[]::new));
    } catch (NoSuchMethodException e) {
      throw new IllegalStateException(e);
    }
  }
}
