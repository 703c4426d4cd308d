import org.jspecify.annotations.NullMarked;

/** Provides the {@code sha1} hash. */
@NullMarked
module dev.hashring.hash.sha1 {
  requires dev.hashring.api;
  requires static com.google.auto.service;

  provides dev.hashring.api.HashFunction with
      dev.hashring.hash.sha1.Sha1;
}
