package dev.hashring.spring.cache;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Calls a collection's or a map's methods as its JDK class implements them, because a subclass's
 * overrides may convert or count elements. A map's elements are its keys and values, alternating.
 */
final class ContainerAccessor {
  private final boolean isMap;

  /** Null unless the container is a subclass from outside the JDK. */
  private final MethodHandles.@Nullable Lookup subclassLookup;

  private final Class<?> declaringClass;
  private final MethodHandle iterate;
  private final MethodHandle insert;
  private final MethodHandle clear;

  /** For a {@code type} that is used through its own methods. */
  static ContainerAccessor ofInterface(Class<?> type) {
    return new ContainerAccessor(
        Map.class.isAssignableFrom(type) ? Map.class : Collection.class, null);
  }

  static ContainerAccessor ofSubclass(Class<?> type) {
    List<Class<?>> classes = FieldLayout.listUserClasses(type);
    try {
      return new ContainerAccessor(
          FieldLayout.getJdkSuperclass(type),
          MethodHandles.privateLookupIn(classes.get(classes.size() - 1), MethodHandles.lookup()));
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  private ContainerAccessor(
      Class<?> declaringClass, MethodHandles.@Nullable Lookup subclassLookup) {
    this.declaringClass = declaringClass;
    this.subclassLookup = subclassLookup;
    isMap = Map.class.isAssignableFrom(declaringClass);
    iterate =
        isMap
            ? findMethod("entrySet", methodType(Set.class))
            : findMethod("iterator", methodType(Iterator.class));
    insert =
        isMap
            ? findMethod("put", MethodType.genericMethodType(2))
            : MethodHandles.dropArguments(
                findMethod("add", methodType(boolean.class, Object.class)), 2, Object.class);
    clear = findMethod("clear", methodType(void.class));
  }

  /** Returns the distance between consecutive keys among the elements. */
  int getKeyStride() {
    return isMap ? 2 : 1;
  }

  Object[] getElements(Object container) {
    List<Object> elements = new ArrayList<>();
    Object source = invoke(iterate, container);
    if (isMap) {
      for (Object entry : (Set<?>) source) {
        elements.add(((Map.Entry<?, ?>) entry).getKey());
        elements.add(((Map.Entry<?, ?>) entry).getValue());
      }
    } else {
      ((Iterator<?>) source).forEachRemaining(elements::add);
    }
    return elements.toArray();
  }

  void addElements(Object container, Object[] elements) {
    try {
      for (int i = 0; i < elements.length; i += getKeyStride()) {
        Object unused =
            (Object)
                insert.invokeExact(container, elements[i], isMap ? elements[i + 1] : container);
      }
    } catch (Throwable e) {
      ReflectionUtils.rethrowRuntimeException(e);
    }
  }

  void clear(Object container) {
    invoke(clear, container);
  }

  /** Probes a clone, because a {@code LinkedHashMap} does not expose its ordering mode. */
  boolean isAccessOrdered(Object linkedHashMap) {
    Object clone =
        subclassLookup == null
            ? ((HashMap<?, ?>) linkedHashMap).clone()
            : invoke(findMethod("clone", methodType(Object.class)), linkedHashMap);
    clear(clone);
    addElements(clone, new Object[] {"a", "", "b", "", "a", ""});
    Object[] elements = getElements(clone);
    return elements.length > 0 && elements[0].equals("b");
  }

  private MethodHandle findMethod(String name, MethodType type) {
    try {
      MethodHandle method =
          subclassLookup == null
              ? MethodHandles.publicLookup().findVirtual(declaringClass, name, type)
              : subclassLookup.findSpecial(
                  declaringClass, name, type, subclassLookup.lookupClass());
      return method.asType(method.type().generic());
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Object invoke(MethodHandle method, Object container) {
    try {
      return (Object) method.invokeExact(container);
    } catch (Throwable e) {
      ReflectionUtils.rethrowRuntimeException(e);
      throw new AssertionError(e);
    }
  }
}
