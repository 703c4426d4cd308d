package dev.hashring.spring.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.DigestUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Reads and writes the instance fields that a class and its superclasses outside the JDK declare.
 */
final class FieldLayout {
  private enum Encoding {
    BOOLEAN,
    INT,
    LONG,
    DOUBLE,
    STRING,
    ENUM,
    OBJECT
  }

  private record Slot(
      Field field, Encoding encoding, @Nullable Serializer<Object> enumSerializer) {}

  private final Slot[] slots;

  /** Orders a record's fields like the parameters of its canonical constructor. */
  FieldLayout(Class<?> type) {
    slots = listFields(type).stream().map(FieldLayout::createSlot).toArray(Slot[]::new);
  }

  static boolean isJdkClass(Class<?> type) {
    ClassLoader loader = type.getClassLoader();
    return loader == null || loader == ClassLoader.getPlatformClassLoader();
  }

  /** Returns {@code type} and its superclasses, up to but excluding the first of the JDK. */
  static List<Class<?>> listUserClasses(Class<?> type) {
    return Stream.<Class<?>>iterate(type, next -> !isJdkClass(next), Class::getSuperclass).toList();
  }

  /** Returns {@code type} or its nearest superclass that belongs to the JDK. */
  static Class<?> getJdkSuperclass(Class<?> type) {
    return isJdkClass(type) ? type : getJdkSuperclass(type.getSuperclass());
  }

  /** Returns the instance fields of {@link #listUserClasses}, in an order that every JVM shares. */
  static List<Field> listFields(Class<?> type) {
    if (type.isRecord()) {
      return Stream.of(type.getRecordComponents())
          .map(component -> requireNonNull(ReflectionUtils.findField(type, component.getName())))
          .toList();
    }
    return listUserClasses(type).stream()
        .flatMap(
            owner ->
                Stream.of(owner.getDeclaredFields()).sorted(Comparator.comparing(Field::getName)))
        .filter(field -> !Modifier.isStatic(field.getModifiers()))
        .toList();
  }

  /** Returns whether a field is named and typed like a memoized hash code. */
  static boolean isHashCodeField(Field field) {
    return field.getType() == int.class
        && field.getName().matches("(?i)[$_]*(cached|memoized)?hash(code)?(cache)?");
  }

  /** Hashes the supertypes, the fields' names and generic types, and any serialVersionUID. */
  static long computeFingerprint(Class<?> type) {
    StringBuilder declarations = new StringBuilder();
    for (Class<?> owner : listUserClasses(type)) {
      declarations
          .append(owner.getGenericSuperclass())
          .append(Arrays.toString(owner.getGenericInterfaces()));
      Field version = ReflectionUtils.findField(owner, "serialVersionUID", long.class);
      if (version != null
          && Modifier.isStatic(version.getModifiers())
          && version.trySetAccessible()) {
        declarations.append(ReflectionUtils.getField(version, null));
      }
    }
    for (Field field : listFields(type)) {
      declarations
          .append(';')
          .append(field.getGenericType().getTypeName())
          .append(' ')
          .append(field.getName());
    }
    return ByteBuffer.wrap(DigestUtils.md5Digest(declarations.toString().getBytes(UTF_8)))
        .getLong();
  }

  void write(Kryo kryo, Output output, Object owner) {
    for (Slot slot : slots) {
      Field field = slot.field;
      try {
        switch (slot.encoding) {
          case BOOLEAN -> output.writeBoolean(field.getBoolean(owner));
          case INT -> output.writeVarInt(field.getInt(owner), false);
          case LONG -> output.writeVarLong(field.getLong(owner), false);
          case DOUBLE -> output.writeLong(Double.doubleToRawLongBits(field.getDouble(owner)));
          case STRING -> output.writeString((String) field.get(owner));
          case ENUM -> requireNonNull(slot.enumSerializer).write(kryo, output, field.get(owner));
          case OBJECT -> kryo.writeClassAndObject(output, field.get(owner));
        }
      } catch (UncacheableValueException e) {
        throw e.inField(field);
      } catch (IllegalAccessException e) {
        throw new IllegalStateException(e);
      }
    }
  }

  /** Reads the fields into {@code owner}, which must not be a record. */
  void readInto(Kryo kryo, Input input, Object owner) {
    for (Slot slot : slots) {
      ReflectionUtils.setField(slot.field, owner, readValue(kryo, input, slot));
    }
  }

  @Nullable Object[] readValues(Kryo kryo, Input input) {
    @Nullable Object[] values = new Object[slots.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = readValue(kryo, input, slots[i]);
    }
    return values;
  }

  @Nullable Object[] getValues(Object owner) {
    @Nullable Object[] values = new Object[slots.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = ReflectionUtils.getField(slots[i].field, owner);
    }
    return values;
  }

  private static @Nullable Object readValue(Kryo kryo, Input input, Slot slot) {
    return switch (slot.encoding) {
      case BOOLEAN -> input.readBoolean();
      case INT -> input.readVarInt(false);
      case LONG -> input.readVarLong(false);
      case DOUBLE -> Double.longBitsToDouble(input.readLong());
      case STRING -> input.readString();
      case ENUM -> requireNonNull(slot.enumSerializer).read(kryo, input, slot.field.getType());
      case OBJECT -> kryo.readClassAndObject(input);
    };
  }

  private static Slot createSlot(Field field) {
    Class<?> owner = field.getDeclaringClass();
    if (field.isSynthetic() && field.getName().startsWith("this$")) {
      // The enclosing instance is often a service, whose state does not belong in a cache.
      throw new UncacheableValueException(
          owner.getName()
              + " refers to its enclosing instance; return a static or top-level class");
    } else if (!field.trySetAccessible()) {
      throw new UncacheableValueException(
          "the fields of "
              + owner.getName()
              + " are inaccessible; add \"opens "
              + owner.getPackageName()
              + ";\" to its module-info.java");
    }
    Class<?> type = field.getType();
    if (type.isEnum()) { // The entry does not choose this class, so it need not be trusted.
      return new Slot(field, Encoding.ENUM, new EnumNameSerializer(type));
    }
    Encoding encoding =
        switch (type.getName()) {
          case "boolean" -> Encoding.BOOLEAN;
          case "int" -> Encoding.INT;
          case "long" -> Encoding.LONG;
          case "double" -> Encoding.DOUBLE;
          case "java.lang.String" -> Encoding.STRING;
          default -> Encoding.OBJECT;
        };
    return new Slot(field, encoding, null);
  }
}
