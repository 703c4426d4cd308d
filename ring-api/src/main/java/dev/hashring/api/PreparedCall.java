package dev.hashring.api;

import java.util.function.Function;

/**
 * A call to a server in two steps, so that one thread can have calls to many servers in flight. It
 * must be completed exactly once, by any thread. Not thread-safe.
 *
 * @param <R> the type of the result
 */
@FunctionalInterface
public interface PreparedCall<R> {
  /**
   * Sends the request if that needs no wait, and returns whether it is in flight. It is called at
   * most once, before {@link #complete}, and leaves any failure to that method.
   */
  default boolean trySend() {
    return false;
  }

  /** Sends the request unless it has been sent, and waits for the result. */
  R complete();

  /** Returns a call that applies {@code mapper} to the result of this one. */
  default <T> PreparedCall<T> map(Function<? super R, ? extends T> mapper) {
    return wrap(call -> mapper.apply(call.complete()));
  }

  /** Returns a call that {@code completion} completes, which can so handle this call's failure. */
  default <T> PreparedCall<T> wrap(Function<PreparedCall<R>, ? extends T> completion) {
    return new PreparedCall<>() {
      @Override
      public boolean trySend() {
        return PreparedCall.this.trySend();
      }

      @Override
      public T complete() {
        return completion.apply(PreparedCall.this);
      }
    };
  }
}
