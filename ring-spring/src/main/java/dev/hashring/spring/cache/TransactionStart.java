package dev.hashring.spring.cache;

import java.lang.System.Logger.Level;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * When a transaction began. As a synchronization, it is suspended, resumed and discarded with its
 * transaction. Requires spring-tx.
 */
record TransactionStart(long nanoTime) implements TransactionSynchronization {
  private static final System.Logger LOG =
      System.getLogger(TransactionStart.class.getPackageName());
  private static final AtomicBoolean HAS_WARNED = new AtomicBoolean();

  /** Is taken before the transaction begins, since beginning it may already run a query. */
  private static final ThreadLocal<@Nullable Long> BEGIN_NANOS = new ThreadLocal<>();

  static final TransactionExecutionListener LISTENER =
      new TransactionExecutionListener() {
        @Override
        public void beforeBegin(TransactionExecution transaction) {
          BEGIN_NANOS.set(System.nanoTime());
        }

        @Override
        public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
          Long beginNanos = BEGIN_NANOS.get();
          if (failure == null
              && beginNanos != null
              && transaction instanceof DefaultTransactionStatus status
              && status.isNewSynchronization()) {
            TransactionSynchronizationManager.registerSynchronization(
                new TransactionStart(beginNanos));
          }
        }
      };

  /** Returns the {@link System#nanoTime} at which this thread's transaction began, if known. */
  static @Nullable Long findNanoTime() {
    for (var synchronization : TransactionSynchronizationManager.getSynchronizations()) {
      if (synchronization instanceof TransactionStart start) {
        return start.nanoTime;
      }
    }
    if (!HAS_WARNED.getAndSet(true)) {
      LOG.log(
          Level.WARNING,
          "@Cacheable stores nothing in a transaction whose start is unknown, since it may read an old snapshot. The start is unknown if the transaction manager is not a bean, or if the transaction began outside Spring or has already committed");
    }
    return null;
  }
}
