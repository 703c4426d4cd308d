import org.jspecify.annotations.NullMarked;

/** Provides the {@code crc32} hash. */
@NullMarked
module dev.hashring.hash.crc32 {
  requires dev.hashring.api;
  requires static com.google.auto.service;

  provides dev.hashring.api.HashFunction with
      dev.hashring.hash.crc32.Crc32;
}
