package dev.hashring.core.migration;

import dev.hashring.api.internal.Batches;
import dev.hashring.core.concurrent.TaskRunner;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;

/** Batches the keys of scans and migrations, which stop between batches when interrupted. */
public final class MigrationBatches {
  /** The maximum number of keys in one call to a server, which serves no one else meanwhile. */
  public static final int MAX_KEYS = 500;

  /** The maximum size of a batch's values. A larger value is sent alone. */
  public static final int MAX_BYTES = 512 << 10;

  private MigrationBatches() {}

  /** As {@link Batches#takeNext}, unless the thread is interrupted. */
  public static <E> List<E> takeNext(Iterator<E> items, int maxSize) {
    TaskRunner.requireNotInterrupted();
    return Batches.takeNext(items, maxSize);
  }

  /** As {@link Batches#forEach}, until the thread is interrupted. */
  public static <E> void forEach(Iterator<E> items, int maxSize, Consumer<List<E>> action) {
    Batches.forEach(
        items,
        maxSize,
        batch -> {
          TaskRunner.requireNotInterrupted();
          action.accept(batch);
        });
  }
}
