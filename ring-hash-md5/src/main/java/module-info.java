import org.jspecify.annotations.NullMarked;

/** Provides the {@code md5} hash. */
@NullMarked
module dev.hashring.hash.md5 {
  requires dev.hashring.api;
  requires static com.google.auto.service;

  provides dev.hashring.api.HashFunction with
      dev.hashring.hash.md5.Md5;
}
