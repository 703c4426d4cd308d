package dev.hashring.spring.cache;

import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;

/**
 * Adds listeners to each transaction manager, which record starts, and report commits and rollbacks
 * to the cached methods on the stack. By default Spring's cache advice runs outside its transaction
 * advice, so a method's own transaction has ended when the cache is written. Requires spring-tx.
 */
final class TransactionListenerInstaller implements BeanPostProcessor, PriorityOrdered {
  private static final TransactionExecutionListener LISTENER =
      new TransactionExecutionListener() {
        @Override
        public void beforeCommit(TransactionExecution transaction) {
          if (transaction.isNewTransaction()
              && !transaction.isReadOnly()
              && !transaction.isNested()) {
            CacheInvocation.prepareCommit();
          }
          if (BufferSynchronization.readsUncommittedData()) {
            CacheInvocation.markResultsUncommitted();
          }
        }

        /** A method may mark its transaction as rollback-only and still return a value. */
        @Override
        public void beforeRollback(TransactionExecution transaction) {
          if (!transaction.isReadOnly() || BufferSynchronization.readsUncommittedData()) {
            CacheInvocation.markResultsUncommitted();
          }
        }
      };

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    if (bean instanceof AbstractPlatformTransactionManager manager) {
      // The existing collection may be unmodifiable.
      List<TransactionExecutionListener> listeners =
          new ArrayList<>(manager.getTransactionExecutionListeners());
      listeners.add(LISTENER);
      listeners.add(TransactionStart.LISTENER);
      manager.setTransactionExecutionListeners(listeners);
    }
    return bean;
  }

  @Override
  public int getOrder() {
    return LOWEST_PRECEDENCE;
  }
}
