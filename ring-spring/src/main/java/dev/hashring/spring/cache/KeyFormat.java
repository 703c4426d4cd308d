package dev.hashring.spring.cache;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URI;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * How the keys of one class are written: a name, and the components that determine equality.
 *
 * @param isOrdered whether the order of the components matters
 */
record KeyFormat(String name, Function<Object, List<?>> getComponents, boolean isOrdered) {
  /** The JDK's classes whose {@code toString} is equal exactly for equal instances. */
  private static final Pattern STRING_VALUED =
      Pattern.compile(
          "java\\.(lang\\.(Boolean|Character|Byte|Short|Integer|Long|Class)"
              + "|math\\.Big(Integer|Decimal)|time\\.\\w+|util\\.(UUID|Currency))");

  /**
   * Classes whose {@code equals} compares all fields in a way that the analyzer does not follow.
   */
  private static final Set<String> FIELD_VALUED = Set.of("org.springframework.data.domain.Sort");

  private static final Pattern PERCENT_ESCAPE = Pattern.compile("%\\p{XDigit}{2}");

  /**
   * Returns the format of {@code type}.
   *
   * @throws IllegalArgumentException if equality of its instances cannot be derived from their
   *     state
   */
  @SuppressWarnings("JavaUtilDate") // The date is the user's.
  static KeyFormat of(Class<?> type) {
    String name =
        type.getTypeName()
            .replaceFirst("^(java\\.lang|org\\.springframework\\.cache\\.interceptor)\\.", ".");
    if (STRING_VALUED.matcher(type.getName()).matches()) {
      return ofString(name, Object::toString);
    } else if (type == Double.class
        || type == Float.class) { // The decimal form changed in Java 19.
      return ofString(name, key -> Double.toHexString(((Number) key).doubleValue()));
    } else if (Enum.class.isAssignableFrom(type)) {
      return ofString(
          (type.isEnum() ? type : type.getSuperclass()).getName(), key -> ((Enum<?>) key).name());
    } else if (type == Timestamp.class) {
      return ofString(name, key -> ((Timestamp) key).toInstant().toString());
    } else if (Date.class.isAssignableFrom(type) && FieldLayout.isJdkClass(type)) {
      return ofString(Date.class.getName(), key -> Long.toString(((Date) key).getTime()));
    } else if (type == URI.class) {
      return new KeyFormat(name, key -> splitUri((URI) key), true);
    } else if (type == Locale.class) {
      return new KeyFormat(
          name, key -> List.of(key.toString(), ((Locale) key).toLanguageTag()), true);
    } else if (type.isArray()) {
      return new KeyFormat(name, key -> Arrays.asList(ObjectUtils.toObjectArray(key)), true);
    } else if (type == Optional.class) {
      return new KeyFormat(name, key -> ((Optional<?>) key).stream().toList(), true);
    } else if (Map.class.isAssignableFrom(type) || Collection.class.isAssignableFrom(type)) {
      return ofContainer(name, type);
    }
    return ofFields(name, type);
  }

  static IllegalArgumentException createRejection(Class<?> type, String reason) {
    return new IllegalArgumentException(
        type.getName()
            + " "
            + reason
            + ", so it cannot be in a cache key; specify the values that identify the result, as in key = \"#order.id\" or key = \"{#tenant, #query.text}\"");
  }

  private static KeyFormat ofString(String name, Function<Object, String> toString) {
    return new KeyFormat(name, key -> List.of(toString.apply(key)), true);
  }

  private static KeyFormat ofContainer(String name, Class<?> type) {
    boolean isJdkClass = FieldLayout.isJdkClass(type);
    Class<?> superclass = FieldLayout.getJdkSuperclass(type);
    if (superclass == IdentityHashMap.class) {
      throw createRejection(type, "compares its keys by identity");
    } else if (superclass != Object.class && !Modifier.isAbstract(superclass.getModifiers())) {
      for (Field field : FieldLayout.listFields(type)) {
        if (!field.isSynthetic()) {
          throw createRejection(
              type, "has the field " + field.getName() + " in addition to its elements");
        }
      }
    }
    KeyFormat format;
    if (Map.class.isAssignableFrom(type)) {
      format = new KeyFormat(".Map", key -> listEntries((Map<?, ?>) key), false);
    } else if (Set.class.isAssignableFrom(type)) {
      format = new KeyFormat(".Set", key -> new ArrayList<>((Set<?>) key), false);
    } else if (List.class.isAssignableFrom(type) || isJdkClass) {
      format =
          new KeyFormat(
              List.class.isAssignableFrom(type) ? ".List" : name,
              key -> new ArrayList<>((Collection<?>) key),
              true);
    } else {
      return ofFields(name, type);
    }
    return isJdkClass
        ? format
        : format.withCheck(
            key -> key.equals(CollectionViews.copy(key)),
            "does not equal a standard collection of its elements");
  }

  private static KeyFormat ofFields(String name, Class<?> type) {
    List<Field> fields = new ArrayList<>(FieldLayout.listFields(type));
    Class<?> superclass = FieldLayout.getJdkSuperclass(type);
    if (FieldLayout.isJdkClass(type)
        || (superclass != Object.class && superclass != Record.class && superclass != Number.class)
        || type.isHidden()
        || !fields.stream().allMatch(Field::trySetAccessible)) {
      throw createRejection(type, "has state that cannot be read");
    }
    KeyFormat format =
        new KeyFormat(
            name,
            key -> fields.stream().map(field -> ReflectionUtils.getField(field, key)).toList(),
            true);
    Method equals = ClassUtils.getMethod(type, "equals", Object.class);
    if (FIELD_VALUED.contains(type.getName())) {
      return format;
    } else if (equals.getDeclaringClass() == Object.class) {
      for (Field field : fields) {
        if (Modifier.isTransient(field.getModifiers()) && !Modifier.isFinal(field.getModifiers())) {
          throw createRejection(
              type,
              "has no equals to tell whether its transient field " + field.getName() + " matters");
        }
      }
      return format;
    }
    EqualsAnalyzer analysis = new EqualsAnalyzer(type, equals);
    fields.removeIf(field -> !analysis.compares(field) && FieldLayout.isHashCodeField(field));
    requireComparison(type, fields, analysis);
    return analysis.comparesFloatsByOperator()
        ? format.withCheck(
            key -> format.getComponents.apply(key).stream().noneMatch(KeyFormat::isNegativeZero),
            "has a field that is -0.0, which its equals does not distinguish from 0.0")
        : format;
  }

  private static void requireComparison(
      Class<?> type, List<Field> fields, EqualsAnalyzer analysis) {
    String obstacle = analysis.findObstacle();
    if (obstacle != null) {
      throw createRejection(type, obstacle);
    }
    for (Field field : fields) {
      if (!analysis.compares(field)) {
        throw createRejection(type, "has an equals that ignores the field " + field.getName());
      } else if (FieldLayout.isHashCodeField(field) && !type.isRecord()) {
        throw createRejection(
            type, "compares the field " + field.getName() + ", which may differ between JVMs");
      }
    }
  }

  private KeyFormat withCheck(Predicate<Object> isValid, String reason) {
    return new KeyFormat(
        name,
        key -> {
          if (!isValid.test(key)) {
            throw createRejection(key.getClass(), reason);
          }
          return getComponents.apply(key);
        },
        isOrdered);
  }

  private static boolean isNegativeZero(@Nullable Object value) {
    return Objects.equals(value, -0.0) || Objects.equals(value, -0.0f);
  }

  private static List<?> listEntries(Map<?, ?> map) {
    return map.entrySet().stream()
        .map(entry -> Arrays.asList(entry.getKey(), entry.getValue()))
        .toList();
  }

  /** {@link URI#equals} ignores the case of the scheme, the host and percent escapes. */
  private static List<?> splitUri(URI uri) {
    String host = uri.getHost();
    return Stream.of(
            uri.getScheme() == null ? null : uri.getScheme().toLowerCase(Locale.ROOT),
            uri.getRawUserInfo(),
            host == null
                ? uri.getRawAuthority()
                : host.toLowerCase(Locale.ROOT) + ":" + uri.getPort(),
            uri.isOpaque() ? uri.getRawSchemeSpecificPart() : uri.getRawPath(),
            uri.getRawQuery(),
            uri.getRawFragment())
        .map(
            part ->
                part == null
                    ? null
                    : PERCENT_ESCAPE
                        .matcher(part)
                        .replaceAll(escape -> escape.group().toUpperCase(Locale.ROOT)))
        .toList();
  }
}
