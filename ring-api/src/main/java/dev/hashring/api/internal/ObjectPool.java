package dev.hashring.api.internal;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A pool of reusable objects, each borrowed for the duration of one call. Thread-safe and
 * lock-free. Unlike a thread-local, it retains a bounded number of objects regardless of the thread
 * count, and is reentrant.
 *
 * @param <T> the type of the pooled objects
 */
public final class ObjectPool<T> {
  /** Large enough that concurrently running threads rarely map to the same entry. */
  private static final int CAPACITY = 64;

  private final Supplier<T> factory;

  // A benign data race: a partially constructed entry appears to be in use, and is not reused.
  @SuppressWarnings("unchecked")
  private final @Nullable Handle<T>[] entries = (Handle<T>[]) new Handle<?>[CAPACITY];

  /** Creates a pool that calls {@code factory} lazily. */
  public ObjectPool(Supplier<T> factory) {
    this.factory = factory;
  }

  /** Borrows an object. One that is never released, such as after an exception, is replaced. */
  public Handle<T> acquire() {
    int index = (int) Thread.currentThread().getId() & (CAPACITY - 1);
    Handle<T> entry = entries[index];
    if (entry == null || !entry.state.compareAndSet(Handle.FREE, Handle.IN_USE)) {
      entry = new Handle<>(factory.get());
      entries[index] = entry;
    }
    return entry;
  }

  /**
   * Exclusive access to one pooled object.
   *
   * @param <T> the type of the pooled objects
   */
  public static final class Handle<T> {
    private static final int IN_USE = 0;
    private static final int FREE = 1;

    private final AtomicInteger state = new AtomicInteger(IN_USE);
    private final T value;

    private Handle(T value) {
      this.value = value;
    }

    /** Returns the object, in the state that its previous user left it in. */
    public T value() {
      return value;
    }

    /** Releases the object to the pool. */
    public void release() {
      state.setRelease(FREE);
    }
  }
}
