package dev.hashring.spring.cache;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds private state of the JDK's collections, which reflection cannot read, by observing their
 * documented serial form. It discards the bytes, and deserializes nothing.
 */
final class SerialFormInspector extends ObjectOutputStream {
  /** The inspected object, or its serialization proxy, followed by the objects in its fields. */
  private final List<Object> objects = new ArrayList<>();

  private final List<Class<?>> classes = new ArrayList<>();

  private SerialFormInspector() throws IOException {
    super(OutputStream.nullOutputStream());
    enableReplaceObject(true);
  }

  /**
   * Returns the collection behind an unmodifiable or synchronized wrapper, or a copy of the content
   * if that collection has a serialization proxy.
   */
  static Object getBackingCollection(Object wrapper) {
    return inspect(wrapper).objects.stream()
        .skip(1)
        .limit(1)
        .filter(object -> object instanceof Collection || object instanceof Map)
        .findFirst()
        .orElseGet(() -> CollectionViews.copy(wrapper));
  }

  /** Returns the enum of an {@code EnumSet} or an {@code EnumMap}, which may be empty. */
  static Class<?> getEnumType(Object container) {
    return inspect(container).classes.stream().filter(Class::isEnum).findFirst().orElseThrow();
  }

  private static SerialFormInspector inspect(Object object) {
    try (SerialFormInspector inspector = new SerialFormInspector()) {
      inspector.writeObject(object);
      return inspector;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  protected @Nullable Object replaceObject(Object object) {
    objects.add(object);
    return objects.size() == 1 ? object : null;
  }

  @Override
  protected void annotateClass(Class<?> type) {
    classes.add(type);
  }
}
