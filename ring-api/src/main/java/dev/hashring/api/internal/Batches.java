package dev.hashring.api.internal;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;

/** Splits a sequence into batches, and reads it no further than the current batch. */
public final class Batches {
  private Batches() {}

  /** Returns a new list of the next {@code maxSize} items, or of all that remain. */
  public static <E> List<E> takeNext(Iterator<E> items, int maxSize) {
    List<E> batch = new ArrayList<>();
    while (batch.size() < maxSize && items.hasNext()) {
      batch.add(items.next());
    }
    return batch;
  }

  /** Calls {@code action} with each non-empty batch of at most {@code maxSize} items, in order. */
  public static <E> void forEach(Iterator<E> items, int maxSize, Consumer<List<E>> action) {
    while (items.hasNext()) {
      action.accept(takeNext(items, maxSize));
    }
  }
}
