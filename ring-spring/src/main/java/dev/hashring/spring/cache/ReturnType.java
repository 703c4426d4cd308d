package dev.hashring.spring.cache;

import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.type.TypeBindings;
import tools.jackson.databind.type.TypeFactory;

/**
 * Checks whether a cached value is one that a method can return, down to its type's arguments: a
 * {@code List<User>} from an earlier release is not a {@code List<Account>}. Thread-safe.
 */
final class ReturnType {
  private static final TypeFactory TYPES = TypeFactory.createDefaultInstance();

  /** The runtime class of a value, and its declared generic type. */
  private record TypeUse(JavaType declared, Class<?> actual) {}

  /** The elements or a field of an object, and the type that they must have. */
  private record Component(JavaType type, Function<Object, Collection<?>> values) {}

  private final JavaType cached;
  private final Map<TypeUse, List<Component>> componentsByUse = new ConcurrentHashMap<>();

  /**
   * {@code target} is the class that {@code method} is called on, which may bind type variables.
   */
  ReturnType(Method method, Class<?> target) {
    cached =
        getCachedType(
            resolveType(method.getGenericReturnType(), method, TYPES.constructType(target)));
  }

  /**
   * Checks a value that was read for the method.
   *
   * @throws ClassCastException if the method cannot return it
   */
  void checkValue(@Nullable Object value) {
    checkValue(value, cached, Collections.newSetFromMap(new IdentityHashMap<>(2)));
  }

  private void checkValue(@Nullable Object value, JavaType type, Set<Object> visited) {
    if (!ClassUtils.isAssignableValue(type.getRawClass(), value)) {
      throw new ClassCastException(
          "it holds "
              + (value == null ? "null" : "a " + value.getClass().getTypeName())
              + " where the method now returns "
              + type.toCanonical());
    }
    if (value != null && type.hasGenericTypes() && visited.add(value)) {
      for (Component component :
          componentsByUse.computeIfAbsent(
              new TypeUse(type, value.getClass()), ReturnType::findComponents)) {
        component
            .values
            .apply(value)
            .forEach(element -> checkValue(element, component.type, visited));
      }
    }
  }

  /** Returns the type of what Spring caches for a result, after unwrapping it. */
  private static JavaType getCachedType(JavaType result) {
    Class<?> raw = result.getRawClass();
    ReactiveAdapter reactive = ReactiveAdapterRegistry.getSharedInstance().getAdapter(raw);
    if (raw == void.class) {
      return TypeFactory.unknownType();
    } else if (reactive != null && reactive.isMultiValue()) {
      return TYPES.constructCollectionType(List.class, result.containedTypeOrUnknown(0));
    } else if (reactive != null || raw == Optional.class || raw == CompletableFuture.class) {
      return result.containedTypeOrUnknown(0);
    }
    return result;
  }

  private static List<Component> findComponents(TypeUse use) {
    JavaType type;
    try {
      type =
          TYPES.constructSpecializedType(
              use.declared, use.actual, /* relaxedCompatibilityCheck= */ true);
    } catch (IllegalArgumentException e) {
      return List.of(); // Jackson also rejects some subclasses that a wildcard allows.
    }
    if (type.isArrayType()) {
      return List.of(
          new Component(type.getContentType(), array -> Arrays.asList((Object[]) array)));
    } else if (type.isTypeOrSubTypeOf(Collection.class)) {
      return List.of(
          new Component(type.getContentType(), collection -> (Collection<?>) collection));
    } else if (type.isTypeOrSubTypeOf(Map.class)) {
      return List.of(
          new Component(type.getKeyType(), map -> ((Map<?, ?>) map).keySet()),
          new Component(type.getContentType(), map -> ((Map<?, ?>) map).values()));
    } else if (type.hasRawClass(Optional.class)) {
      return List.of(
          new Component(
              type.getContentType(), optional -> ((Optional<?>) optional).stream().toList()));
    }
    List<Component> fields = new ArrayList<>();
    ReflectionUtils.doWithFields(
        use.actual, field -> fields.add(createFieldComponent(field, type)), ReturnType::isGeneric);
    return fields;
  }

  private static boolean isGeneric(Field field) {
    return !Modifier.isStatic(field.getModifiers())
        && !(field.getGenericType() instanceof Class)
        && field.trySetAccessible();
  }

  private static Component createFieldComponent(Field field, JavaType owner) {
    return new Component(
        resolveType(field.getGenericType(), field, owner),
        object -> Collections.singleton(ReflectionUtils.getField(field, object)));
  }

  /** Returns a member's type, with the type arguments of {@code owner}. */
  private static JavaType resolveType(Type type, Member member, JavaType owner) {
    // A proxy can have methods of an interface that its target lacks.
    JavaType declaring = owner.findSuperType(member.getDeclaringClass());
    TypeBindings bindings = (declaring == null ? owner : declaring).getBindings();
    if (member instanceof Method method) {
      for (TypeVariable<?> own : method.getTypeParameters()) {
        bindings =
            bindings.withoutVariable(own.getName()); // Jackson matches type variables by name.
      }
    }
    return TYPES.resolveMemberType(type, bindings);
  }
}
