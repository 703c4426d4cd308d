import org.jspecify.annotations.NullMarked;

/** Contract tests that plugin authors inherit. */
@NullMarked
module dev.hashring.tck {
  requires transitive dev.hashring.api;
  requires transitive org.junit.jupiter.api;

  exports dev.hashring.tck;

  opens dev.hashring.tck to
      org.junit.platform.commons;

  uses dev.hashring.api.CircleProvider;
  uses dev.hashring.api.HashFunction;
}
