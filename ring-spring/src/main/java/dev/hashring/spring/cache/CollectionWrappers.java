package dev.hashring.spring.cache;

import com.esotericsoftware.kryo.kryo5.Serializer;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The serializers of the JDK's objects that a factory creates from their content: immutable
 * collections, wrappers, map entries, optionals and comparators.
 */
@SuppressWarnings({"unchecked", "rawtypes", "JdkObsolete"})
final class CollectionWrappers {
  private static final Map<Class<?>, Serializer<?>> SERIALIZERS = new HashMap<>();

  static {
    add(List.of(1), List::toArray, elements -> List.of(elements));
    // Stream.toList() returns this class too, and allows null.
    add(List.of(), List::toArray, elements -> Arrays.stream(elements).toList());
    add(Arrays.asList(1, 2), List::toArray, elements -> Arrays.asList(elements));
    for (Set<?> sample : List.of(Set.of(), Set.of(1))) {
      add(sample, Set::toArray, elements -> Set.of(elements));
    }
    for (Map<?, ?> sample : List.of(Map.of(), Map.of(1, 1))) {
      add(
          sample,
          map -> map.entrySet().toArray(Map.Entry[]::new),
          entries -> Map.ofEntries(entries));
    }
    add(Collections.singletonList(1), list -> list.get(0), Collections::singletonList);
    add(Collections.singleton(1), set -> set.iterator().next(), Collections::singleton);
    add(
        Collections.singletonMap(1, 1),
        map -> map.entrySet().iterator().next(),
        entry -> Collections.singletonMap(entry.getKey(), entry.getValue()));
    addEntry(Map::entry);
    addEntry(AbstractMap.SimpleEntry::new);
    addEntry(AbstractMap.SimpleImmutableEntry::new);
    add(Optional.<Object>empty(), optional -> optional.orElse(null), Optional::ofNullable);
    add(new AtomicReference<Object>(), AtomicReference::get, AtomicReference::new);
    add(String.CASE_INSENSITIVE_ORDER.reversed(), Comparator::reversed, Comparator::reversed);
    for (Object constant :
        List.of(
            Collections.emptyList(),
            Collections.emptySet(),
            Collections.emptyMap(),
            Collections.emptySortedSet(),
            Collections.emptySortedMap(),
            Collections.reverseOrder(),
            String.CASE_INSENSITIVE_ORDER)) {
      add(constant, value -> 0, state -> constant);
    }
    for (List list : List.of(new ArrayList<>(), new LinkedList<>())) {
      CollectionWrappers.<List>addWrappers(
          list, Collections::unmodifiableList, Collections::synchronizedList);
    }
    CollectionWrappers.<Collection>addWrappers(
        new ArrayList<>(),
        Collections::unmodifiableCollection,
        Collections::synchronizedCollection);
    CollectionWrappers.<Set>addWrappers(
        new TreeSet<>(), Collections::unmodifiableSet, Collections::synchronizedSet);
    CollectionWrappers.<SortedSet>addWrappers(
        new TreeSet<>(), Collections::unmodifiableSortedSet, Collections::synchronizedSortedSet);
    CollectionWrappers.<NavigableSet>addWrappers(
        new TreeSet<>(),
        Collections::unmodifiableNavigableSet,
        Collections::synchronizedNavigableSet);
    CollectionWrappers.<Map>addWrappers(
        new TreeMap<>(), Collections::unmodifiableMap, Collections::synchronizedMap);
    CollectionWrappers.<SortedMap>addWrappers(
        new TreeMap<>(), Collections::unmodifiableSortedMap, Collections::synchronizedSortedMap);
    CollectionWrappers.<NavigableMap>addWrappers(
        new TreeMap<>(),
        Collections::unmodifiableNavigableMap,
        Collections::synchronizedNavigableMap);
  }

  private CollectionWrappers() {}

  static @Nullable Serializer<?> find(Class<?> type) {
    return SERIALIZERS.get(type);
  }

  private static <T, S> void add(
      T sample, Function<T, @Nullable S> toState, Function<S, ?> fromState) {
    SERIALIZERS.put(sample.getClass(), ConvertingSerializer.of(toState, fromState));
  }

  private static void addEntry(BiFunction<Object, Object, Map.Entry<?, ?>> factory) {
    add(
        factory.apply(1, 1),
        entry -> new Object[] {entry.getKey(), entry.getValue()},
        parts -> factory.apply(parts[0], parts[1]));
  }

  /** A wrapper is written as its backing collection, which determines its order and lookups. */
  private static <T> void addWrappers(
      T backingSample, UnaryOperator<T> unmodifiable, UnaryOperator<T> synchronizing) {
    for (UnaryOperator<T> factory : List.of(unmodifiable, synchronizing)) {
      add(
          factory.apply(backingSample),
          wrapper -> (T) SerialFormInspector.getBackingCollection(wrapper),
          factory);
    }
  }
}
