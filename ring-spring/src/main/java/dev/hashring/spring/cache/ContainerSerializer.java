package dev.hashring.spring.cache;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Hashtable;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.Stack;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.Vector;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.LinkedCaseInsensitiveMap;

/**
 * Writes a modifiable collection or map of the JDK, or a subclass of one, as its constructor's
 * argument, the subclass's fields and its elements.
 */
@SuppressWarnings({"unchecked", "rawtypes"})
final class ContainerSerializer extends Serializer<Object> {
  /** These insert an element without calling another method that a subclass may override. */
  private static final Set<Class<?>> EXTENSIBLE_TYPES =
      Set.of(
          ArrayList.class,
          LinkedList.class,
          Vector.class,
          Stack.class,
          CopyOnWriteArrayList.class,
          HashSet.class,
          LinkedHashSet.class,
          TreeSet.class,
          HashMap.class,
          LinkedHashMap.class,
          TreeMap.class,
          Hashtable.class,
          ConcurrentHashMap.class);

  private static final Set<Class<?>> OTHER_TYPES =
      Set.of(
          ArrayDeque.class,
          PriorityQueue.class,
          IdentityHashMap.class,
          CopyOnWriteArraySet.class,
          ConcurrentLinkedQueue.class,
          ConcurrentLinkedDeque.class,
          ConcurrentSkipListSet.class,
          ConcurrentSkipListMap.class);

  /** Extracts a container's construction parameter, and creates an empty container from it. */
  private record Factory(
      Function<Object, @Nullable Object> getParameter, Function<Object, Object> create) {}

  private final ContainerAccessor accessor;
  private final Factory factory;

  /** Null unless the container is a subclass from outside the JDK. */
  private final @Nullable FieldLayout layout;

  private ContainerSerializer(
      ContainerAccessor accessor, Factory factory, @Nullable FieldLayout layout) {
    this.accessor = accessor;
    this.factory = factory;
    this.layout = layout;
  }

  static @Nullable ContainerSerializer find(Class<?> type) {
    Factory special = findSpecialFactory(type);
    if (special != null) {
      return new ContainerSerializer(ContainerAccessor.ofInterface(type), special, null);
    } else if (EXTENSIBLE_TYPES.contains(type) || OTHER_TYPES.contains(type)) {
      ContainerAccessor accessor = ContainerAccessor.ofInterface(type);
      return new ContainerSerializer(accessor, createFactory(type, accessor), null);
    } else if (!FieldLayout.isJdkClass(type)
        && EXTENSIBLE_TYPES.contains(FieldLayout.getJdkSuperclass(type))) {
      FieldLayout layout = new FieldLayout(type);
      ContainerAccessor accessor = ContainerAccessor.ofSubclass(type);
      return new ContainerSerializer(accessor, createFactory(type, accessor), layout);
    }
    return null;
  }

  /** If {@code value} is a set or a map, checks at the end that it finds each of its keys. */
  static void deferLookupCheck(GraphKryo graph, Object value) {
    if (value instanceof Set<?> set) {
      graph.deferCheck(() -> requireIntact(value, set.stream().allMatch(set::contains)));
    } else if (value instanceof Map<?, ?> map) {
      graph.deferCheck(
          () -> requireIntact(value, map.keySet().stream().allMatch(map::containsKey)));
    }
  }

  @Override
  public void write(Kryo kryo, Output output, Object container) {
    kryo.writeClassAndObject(output, factory.getParameter.apply(container));
    if (layout != null) {
      layout.write(kryo, output, container);
    }
    ((GraphKryo) kryo).writeElements(output, accessor.getElements(container));
  }

  @Override
  public Object read(Kryo kryo, Input input, Class<?> type) {
    GraphKryo graph = (GraphKryo) kryo;
    Object container = factory.create.apply(graph.readClassAndObject(input));
    graph.reference(container);
    if (layout != null) {
      layout.readInto(graph, input, container);
    }
    Object[] elements = graph.readElements(input, new Object[graph.readElementCount(input)]);
    if (container instanceof List && layout == null) {
      Collections.addAll((List) container, elements);
    } else if (graph.mayBeIncomplete() && !hasOnlyValueKeys(elements)) {
      fillInCycle(graph, container, elements);
    } else {
      fill(container, elements);
    }
    return container;
  }

  /** In a cycle, a key's hash code or order may depend on fields that are not set yet. */
  private void fillInCycle(GraphKryo graph, Object container, Object[] elements) {
    try {
      accessor.addElements(container, elements); // A record's constructor may copy the container.
    } catch (RuntimeException e) {
      accessor.clear(container);
    }
    graph.deferRepair(
        () -> {
          accessor.clear(container);
          fill(container, elements);
        });
    if (layout == null) {
      deferLookupCheck(graph, container);
    }
  }

  private void fill(Object container, Object[] elements) {
    accessor.addElements(container, elements);
    int elementCount =
        layout != null
            ? accessor.getElements(container).length
            : container instanceof Map<?, ?> map
                ? 2 * map.size()
                : ((Collection<?>) container).size();
    requireIntact(container, elementCount == elements.length);
  }

  private boolean hasOnlyValueKeys(Object[] elements) {
    for (int i = 0; i < elements.length; i += accessor.getKeyStride()) {
      if (elements[i] != null && !JdkValueSerializers.isImmutable(elements[i].getClass())) {
        return false;
      }
    }
    return true;
  }

  private static void requireIntact(Object container, boolean isIntact) {
    if (!isIntact) {
      throw new UncacheableValueException(
          "a copy of a "
              + container.getClass().getName()
              + " loses keys, because they were modified, are compared by identity, or refer back to it; hold its elements in an ArrayList");
    }
  }

  private static @Nullable Factory findSpecialFactory(Class<?> type) {
    if (EnumSet.class.isAssignableFrom(type)) {
      return new Factory(
          SerialFormInspector::getEnumType, enumType -> EnumSet.noneOf((Class) enumType));
    } else if (type == EnumMap.class) {
      return new Factory(
          SerialFormInspector::getEnumType, enumType -> new EnumMap((Class) enumType));
    } else if (type == ConcurrentHashMap.KeySetView.class) {
      return new Factory(set -> null, unused -> ConcurrentHashMap.newKeySet());
    } else if (type == LinkedCaseInsensitiveMap.class) { // The rows that JdbcTemplate returns.
      return new Factory(
          map -> ((LinkedCaseInsensitiveMap) map).getLocale(),
          locale -> new LinkedCaseInsensitiveMap<>((Locale) locale));
    }
    return null;
  }

  private static Factory createFactory(Class<?> type, ContainerAccessor accessor) {
    if (LinkedHashMap.class.isAssignableFrom(type)) {
      var constructor =
          Instantiators.getJdkConstructor(type, int.class, float.class, boolean.class);
      return new Factory(
          accessor::isAccessOrdered,
          accessOrder -> Instantiators.newInstance(constructor, 16, 0.75f, accessOrder));
    } else if (SortedSet.class.isAssignableFrom(type)) {
      return createSortedFactory(type, set -> ((SortedSet) set).comparator());
    } else if (SortedMap.class.isAssignableFrom(type)) {
      return createSortedFactory(type, map -> ((SortedMap) map).comparator());
    } else if (type == PriorityQueue.class) {
      return createSortedFactory(type, queue -> ((PriorityQueue) queue).comparator());
    }
    var constructor = Instantiators.getJdkConstructor(type);
    return new Factory(container -> null, unused -> Instantiators.newInstance(constructor));
  }

  private static Factory createSortedFactory(
      Class<?> type, Function<Object, @Nullable Object> getComparator) {
    var constructor = Instantiators.getJdkConstructor(type, Comparator.class);
    return new Factory(
        getComparator, comparator -> Instantiators.newInstance(constructor, comparator));
  }
}
