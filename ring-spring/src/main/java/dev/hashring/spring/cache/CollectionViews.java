package dev.hashring.spring.cache;

import java.lang.reflect.Modifier;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Replaces the JDK's views, such as sublists, key sets and map entries, with copies. */
final class CollectionViews {
  private static final ClassValue<Boolean> IS_VIEW =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          return FieldLayout.isJdkClass(type)
              && !Modifier.isPublic(type.getModifiers())
              && Stream.of(Collection.class, Map.class, Map.Entry.class)
                  .anyMatch(supertype -> supertype.isAssignableFrom(type))
              && !Queue.class.isAssignableFrom(type)
              && !EnumSet.class.isAssignableFrom(type)
              && CollectionWrappers.find(type) == null;
        }
      };

  private CollectionViews() {}

  static boolean isView(Class<?> type) {
    return IS_VIEW.get(type);
  }

  /** Returns a modifiable copy of a collection, map or entry, with the same iteration order. */
  static Object copy(Object view) {
    if (view instanceof Map.Entry<?, ?> entry) {
      return new AbstractMap.SimpleEntry<>(entry);
    } else if (view instanceof SortedMap<?, ?> map) {
      return new TreeMap<>(map);
    } else if (view instanceof SortedSet<?> set) {
      return new TreeSet<>(set);
    } else if (view instanceof Map<?, ?> map) {
      return new LinkedHashMap<>(map);
    } else if (view instanceof Set<?> set) {
      Set<?> copy = new LinkedHashSet<>(set);
      if (copy.size() != set.size()) {
        throw new UncacheableValueException(
            "a " + view.getClass().getName() + " has equal elements; copy it into an ArrayList");
      }
      return copy;
    }
    return new ArrayList<>((Collection<?>) view);
  }
}
