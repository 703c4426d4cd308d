package dev.hashring.spring.cache;

import org.hibernate.Hibernate;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.proxy.HibernateProxy;

/** Detaches Hibernate's proxies and collections. Only usable with Hibernate on the class path. */
final class HibernateValues {
  private HibernateValues() {}

  static boolean isLazy(Object value) {
    return value instanceof HibernateProxy || value instanceof PersistentCollection;
  }

  /** Returns a proxy's entity, or a copy of a collection, without querying the database. */
  static Object unwrap(Object lazy) {
    if (!Hibernate.isInitialized(lazy)) {
      throw new UncacheableValueException(
          "a lazy Hibernate association or proxy is not initialized; load it with a fetch join or Hibernate.initialize, or return a record with the data that callers need");
    }
    return lazy instanceof HibernateProxy ? Hibernate.unproxy(lazy) : CollectionViews.copy(lazy);
  }
}
