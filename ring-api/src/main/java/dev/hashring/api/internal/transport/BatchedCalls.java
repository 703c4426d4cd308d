package dev.hashring.api.internal.transport;

import dev.hashring.api.PreparedCall;
import dev.hashring.api.internal.Batches;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Splits a call that is too large for one request. */
public final class BatchedCalls {
  private BatchedCalls() {}

  /**
   * Returns a call with one result for each of {@code items}. If they form several batches, it
   * completes those one after another.
   */
  public static <E, R> PreparedCall<List<R>> prepareCall(
      List<E> items, int maxSize, Function<List<E>, PreparedCall<List<R>>> prepareBatch) {
    if (!items.isEmpty() && items.size() <= maxSize) {
      return prepareBatch.apply(items);
    }
    return () -> {
      List<R> results = new ArrayList<>(items.size());
      Batches.forEach(
          items.iterator(), maxSize, batch -> results.addAll(prepareBatch.apply(batch).complete()));
      return results;
    };
  }
}
