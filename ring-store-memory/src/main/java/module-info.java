import org.jspecify.annotations.NullMarked;

/** Provides in-memory nodes, for addresses of the scheme {@code memory}. */
@NullMarked
module dev.hashring.store.memory {
  requires transitive dev.hashring.api;
  requires static com.google.auto.service;

  exports dev.hashring.store.memory;

  provides dev.hashring.api.NodeProvider with
      dev.hashring.store.memory.provider.MemoryProvider;
}
