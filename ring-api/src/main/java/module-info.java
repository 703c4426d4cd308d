import org.jspecify.annotations.NullMarked;

/** The interfaces that Ring's plugins implement. */
@NullMarked
module dev.hashring.api {
  requires static transitive org.jspecify;

  exports dev.hashring.api;
  exports dev.hashring.api.internal to
      dev.hashring.store.redis,
      dev.hashring.store.memcached,
      dev.hashring.core;
  exports dev.hashring.api.internal.transport to
      dev.hashring.store.redis,
      dev.hashring.store.memcached;
}
