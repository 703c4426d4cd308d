import org.jspecify.annotations.NullMarked;

/** Provides the {@code fnv1a} hash to Ring. */
@NullMarked
module com.example.fnv {
  requires dev.hashring.api;
  requires static com.google.auto.service;

  // AutoService writes the file that the class path needs. The module path needs this line.
  provides dev.hashring.api.HashFunction with
      com.example.fnv.Fnv1a;
}
