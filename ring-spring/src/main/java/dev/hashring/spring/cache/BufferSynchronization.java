package dev.hashring.spring.cache;

import dev.hashring.spring.cache.TransactionBuffer.Visibility;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Binds a {@link TransactionBuffer} to Spring's transaction. Requires spring-tx. */
final class BufferSynchronization implements TransactionSynchronization {
  private final CacheNamespace namespace;
  private final TransactionBuffer buffer;

  /** JTA may complete a transaction on another thread, and leave this bound to the first. */
  private volatile boolean isFinished;

  private BufferSynchronization(CacheNamespace namespace) {
    this.namespace = namespace;
    buffer = new TransactionBuffer(namespace, getVisibility(), TransactionStart.findNanoTime());
  }

  /** Returns the buffer of the current thread's transaction, or null if there is no transaction. */
  static @Nullable TransactionBuffer findBuffer(CacheNamespace namespace) {
    if (!TransactionSynchronizationManager.isSynchronizationActive()
        || !TransactionSynchronizationManager.isActualTransactionActive()) {
      return null;
    }
    if (TransactionSynchronizationManager.getResource(namespace)
            instanceof BufferSynchronization bound
        && !bound.isFinished) {
      return bound.buffer;
    }
    BufferSynchronization created = new BufferSynchronization(namespace);
    TransactionSynchronizationManager.registerSynchronization(created);
    created.resume();
    return created.buffer;
  }

  /**
   * Returns whether this thread runs the {@code afterCompletion} callbacks of a transaction, which
   * has no buffer then, but still has its persistence context.
   */
  static boolean isAfterCompletion() {
    return TransactionSynchronizationManager.isActualTransactionActive()
        && !TransactionSynchronizationManager.isSynchronizationActive();
  }

  static boolean readsUncommittedData() {
    Integer isolation = TransactionSynchronizationManager.getCurrentTransactionIsolationLevel();
    return isolation != null && isolation == TransactionDefinition.ISOLATION_READ_UNCOMMITTED;
  }

  private static Visibility getVisibility() {
    if (readsUncommittedData()) {
      return Visibility.UNCOMMITTED_DATA;
    }
    return TransactionSynchronizationManager.isCurrentTransactionReadOnly()
        ? Visibility.COMMITTED_DATA
        : Visibility.OWN_WRITES;
  }

  /** Runs first, so that the application's callbacks find the cache updated. */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public void suspend() {
    TransactionSynchronizationManager.unbindResourceIfPossible(namespace);
  }

  @Override
  public void resume() {
    TransactionSynchronizationManager.unbindResourceIfPossible(namespace);
    TransactionSynchronizationManager.bindResource(namespace, this);
  }

  @Override
  public void savepointRollback(Object savepoint) {
    buffer.discardValues();
  }

  @Override
  public void beforeCommit(boolean readOnly) {
    buffer.prepareCommit();
  }

  @Override
  public void afterCommit() {
    buffer.complete(/* isCommit= */ true);
  }

  /** This is the only callback of a synchronization that is registered after the commit. */
  @Override
  public void afterCompletion(int status) {
    isFinished = true;
    TransactionSynchronizationManager.unbindResourceIfPossible(namespace);
    buffer.complete(status == STATUS_COMMITTED);
  }
}
