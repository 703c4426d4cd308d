import org.jspecify.annotations.NullMarked;

/** Provides the {@code murmur3} hash. */
@NullMarked
module dev.hashring.hash.murmur3 {
  requires dev.hashring.api;
  requires com.dynatrace.hash4j;
  requires static com.google.auto.service;

  provides dev.hashring.api.HashFunction with
      dev.hashring.hash.murmur3.Murmur3;
}
