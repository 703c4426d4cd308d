package dev.hashring.spring.cache;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.esotericsoftware.kryo.kryo5.util.MapReferenceResolver;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** A Kryo instance with the state and the limits of one object graph at a time. Not thread-safe. */
final class GraphKryo extends Kryo {
  /** Uses less than half of a thread's default stack. */
  private static final int MAX_DEPTH = 500;

  private static final boolean HAS_HIBERNATE =
      ClassUtils.isPresent("org.hibernate.Hibernate", GraphKryo.class.getClassLoader());

  private final References references;
  private final List<Runnable> repairs = new ArrayList<>();
  private final List<Runnable> checks = new ArrayList<>();
  private IdentityHashMap<Object, Object> replacements = new IdentityHashMap<>(0);

  /** Each element takes at least a byte, so the entry's length bounds all allocations together. */
  private int remainingElementCount;

  GraphKryo(SerializerRegistry registry) {
    super(new FingerprintClassResolver(registry), new References());
    references = (References) getReferenceResolver();
    setAutoReset(false);
    setMaxDepth(MAX_DEPTH + 1); // Kryo counts a null field as a level.
  }

  void writeGraph(Output output, @Nullable Object root) {
    writeClassAndObject(output, root);
    if (!replacements.isEmpty()) {
      replacements = new IdentityHashMap<>(0);
    }
    reset();
  }

  @Nullable Object readGraph(Input input) {
    remainingElementCount = input.limit();
    Object root = readClassAndObject(input);
    repairs.forEach(Runnable::run);
    checks.forEach(Runnable::run);
    repairs.clear();
    checks.clear();
    reset();
    return root;
  }

  @Override
  public void writeClassAndObject(Output output, @Nullable Object value) {
    if (value != null && getDepth() >= MAX_DEPTH) {
      throw new UncacheableValueException(
          "the value is nested more than "
              + MAX_DEPTH
              + " objects deep; hold long chains in a list, and refer to related entities by ID");
    }
    super.writeClassAndObject(output, value == null ? null : replace(value));
  }

  void writeElements(Output output, Object[] elements) {
    output.writeVarInt(elements.length, true);
    for (Object element : elements) {
      writeClassAndObject(output, element);
    }
  }

  /** Reads the count that {@link #writeElements} wrote. */
  int readElementCount(Input input) {
    int count = input.readVarInt(true);
    if (count < 0 || count > remainingElementCount) {
      throw new IllegalArgumentException("the element count " + count + " exceeds the entry");
    }
    remainingElementCount -= count;
    return count;
  }

  Object[] readElements(Input input, Object[] elements) {
    for (int i = 0; i < elements.length; i++) {
      elements[i] = readClassAndObject(input);
    }
    return elements;
  }

  /** Returns whether an object read so far may reach one whose fields are not all set yet. */
  boolean mayBeIncomplete() {
    return references.hasBackReference;
  }

  /** Runs {@code repair} when every field of the graph is set. */
  void deferRepair(Runnable repair) {
    repairs.add(repair);
  }

  /** Runs {@code check} after all repairs. */
  void deferCheck(Runnable check) {
    checks.add(check);
  }

  /** Replaces a proxy or a view, consistently within the graph, so that it stays shared. */
  private Object replace(Object value) {
    if (HAS_HIBERNATE && HibernateValues.isLazy(value)) {
      return replacements.computeIfAbsent(value, HibernateValues::unwrap);
    }
    return CollectionViews.isView(value.getClass())
        ? replacements.computeIfAbsent(value, CollectionViews::copy)
        : value;
  }

  private static final class References extends MapReferenceResolver {
    boolean hasBackReference;

    @Override
    @SuppressWarnings("rawtypes")
    public boolean useReferences(Class type) {
      return !JdkValueSerializers.isImmutable(type);
    }

    @Override
    @SuppressWarnings("rawtypes")
    public Object getReadObject(Class type, int id) {
      hasBackReference = true;
      Object object = super.getReadObject(type, id);
      if (object == null) { // Kryo would put null in the field.
        throw new UncacheableValueException(
            "a cycle returns to a "
                + type.getName()
                + ", which can only be created after its content; use an ordinary class or a modifiable collection in its place");
      }
      return object;
    }

    @Override
    public void reset() {
      super.reset();
      hasBackReference = false;
    }
  }
}
