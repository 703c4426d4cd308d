import org.jspecify.annotations.NullMarked;

/** Provides the nodes for addresses of the scheme {@code memcached}. */
@NullMarked
module dev.hashring.store.memcached {
  requires dev.hashring.api;
  requires static com.google.auto.service;

  provides dev.hashring.api.NodeProvider with
      dev.hashring.store.memcached.MemcachedProvider;
}
