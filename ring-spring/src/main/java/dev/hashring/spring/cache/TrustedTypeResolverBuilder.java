package dev.hashring.spring.cache;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;
import tools.jackson.databind.DatabindContext;
import tools.jackson.databind.DefaultTyping;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.jsontype.BasicPolymorphicTypeValidator;
import tools.jackson.databind.jsontype.NamedType;
import tools.jackson.databind.jsontype.PolymorphicTypeValidator;
import tools.jackson.databind.jsontype.TypeIdResolver;
import tools.jackson.databind.jsontype.impl.ClassNameIdResolver;
import tools.jackson.databind.jsontype.impl.DefaultTypeResolverBuilder;

/**
 * Makes Jackson write the class name of each value whose declared type is not final, and rejects
 * untrusted names.
 */
final class TrustedTypeResolverBuilder extends DefaultTypeResolverBuilder {
  private static final long serialVersionUID = 1;

  /** Allows every subtype, because the ID resolver has already checked its name. */
  private static final PolymorphicTypeValidator ALLOW_ALL =
      BasicPolymorphicTypeValidator.builder().allowIfSubType("").build();

  /**
   * Packages with collections that Jackson cannot create and no method declares, such as those of
   * {@code List.of}. These are written as the plain collections of their kind.
   */
  private static final Pattern INTERNAL_COLLECTIONS =
      Pattern.compile("(java|kotlin|org\\.hibernate)\\..*");

  private final transient TrustedClasses trusted;

  TrustedTypeResolverBuilder(TrustedClasses trusted) {
    super(ALLOW_ALL, DefaultTyping.NON_FINAL, JsonTypeInfo.As.WRAPPER_ARRAY);
    this.trusted = trusted;
  }

  @Override
  protected TypeIdResolver idResolver(
      DatabindContext context,
      JavaType base,
      PolymorphicTypeValidator validator,
      Collection<NamedType> subtypes,
      boolean forWriting,
      boolean forReading) {
    return new TrustedIdResolver(base, subtypes);
  }

  private final class TrustedIdResolver extends ClassNameIdResolver {
    private static final long serialVersionUID = 1;

    /** The name of each class that has been found trusted, so that it is checked only once. */
    private final transient Map<Class<?>, String> idsByClass = new ConcurrentHashMap<>();

    TrustedIdResolver(JavaType base, Collection<NamedType> subtypes) {
      super(base, subtypes, ALLOW_ALL);
    }

    @Override
    protected String _idFrom(DatabindContext context, @Nullable Object value, Class<?> type) {
      if ((value instanceof SortedSet<?> set && set.comparator() != null)
          || (value instanceof SortedMap<?, ?> map && map.comparator() != null)) {
        throw new IllegalArgumentException(
            "a comparator cannot be cached; copy the collection into a LinkedHashSet or LinkedHashMap");
      }
      if (value instanceof EnumSet || value instanceof EnumMap) {
        return requireTrusted(super._idFrom(context, value, type)); // It names the enum too.
      }
      return idsByClass.computeIfAbsent(
          type, key -> requireTrusted(super._idFrom(context, value, getDeserializableType(key))));
    }

    @Override
    protected JavaType _typeFromId(DatabindContext context, String id) {
      return super._typeFromId(context, requireTrusted(id));
    }

    private String requireTrusted(String id) {
      for (String name : StringUtils.tokenizeToStringArray(id, "<,>")) {
        if (!trusted.allowsJson(name) && !name.equals(_baseType.getRawClass().getName())) {
          throw new IllegalArgumentException(TrustedClasses.formatRejection(name));
        }
      }
      return id;
    }

    private Class<?> getDeserializableType(Class<?> type) {
      if (trusted.allowsJson(type.getName())
          || !INTERNAL_COLLECTIONS.matcher(type.getName()).matches()
          || (Modifier.isPublic(type.getModifiers()) && type.getName().startsWith("java."))) {
        return type;
      } else if (SortedMap.class.isAssignableFrom(type)) {
        return TreeMap.class;
      } else if (Map.class.isAssignableFrom(type)) {
        return LinkedHashMap.class;
      } else if (SortedSet.class.isAssignableFrom(type)) {
        return TreeSet.class;
      } else if (Set.class.isAssignableFrom(type)) {
        return LinkedHashSet.class;
      }
      return Collection.class.isAssignableFrom(type) ? ArrayList.class : type;
    }
  }
}
