import org.jspecify.annotations.NullMarked;

/** Provides the {@code xxh64} hash. */
@NullMarked
module dev.hashring.hash.xxh64 {
  requires dev.hashring.api;
  requires com.dynatrace.hash4j;
  requires static com.google.auto.service;

  provides dev.hashring.api.HashFunction with
      dev.hashring.hash.xxh64.Xxh64;
}
