package dev.hashring.spring.cache;

import static dev.hashring.spring.ContextRunners.createCachingRunner;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hashring.testing.Javac;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;

/** Classes in class loaders of their own, as in another release or after a devtools restart. */
class ClassVersionTest {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          class V { int a = 1; }                       | class V { int a = 1; int b = 2; }
          class V { int a = 1; int b = 2; }            | class V { int a = 1; }
          class V { int euros = 1; }                   | class V { int cents = 1; }
          class V { int a = 1; }                       | class V { long a = 1; }
          class V { java.util.List<Long> a; }          | class V { java.util.List<String> a; }
          class V implements Cloneable {}              | class V {}
          class V { static final long serialVersionUID = 1; } | class V { static final long serialVersionUID = 2; }
          class V { enum E {A, B} E e = E.B; }         | class V { enum E {A, C} E e; }
          record V(int a, int b) { public V() { this(1, 2); } } | record V(int b, int a) {}
          record V(int a) { public V() { this(1); } }  | record V(int a) { public V { a *= 100; } }
          """)
  void entryOfAnotherVersionIsUnreadable(String oldSource, String newSource) throws Exception {
    try (URLClassLoader oldLoader = compile("old", oldSource);
        URLClassLoader newLoader = compile("new", newSource)) {
      byte[] entry = createSerializer(oldLoader).serialize(createValue(oldLoader));
      assertThatThrownBy(() -> createSerializer(newLoader).deserialize(entry))
          .hasMessageMatching(".*(another version|lacks a constant|changes its arguments).*");
    }
  }

  @Test
  void reorderedDeclarationsAndNewMethodsKeepEntriesReadable() throws Exception {
    try (URLClassLoader oldLoader =
            compile("old", "class V { enum E {A, B} E e = E.B; int a = 1, b = 2; }");
        URLClassLoader newLoader =
            compile(
                "new",
                "class V { enum E {B, C, A} int b, a; E e; public String toString() { return e + \"\" + a + b; } }")) {
      byte[] entry = createSerializer(oldLoader).serialize(createValue(oldLoader));
      assertThat(createSerializer(newLoader).deserialize(entry)).hasToString("B12");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void firstHitOnAnotherThreadUsesTheApplicationsClassLoader(boolean usesJson) throws Exception {
    try (URLClassLoader baseLoader = compile("base", "class V { int a = 1; }");
        URLClassLoader restartLoader = compile("restart", "class V { int a = 1; }")) {
      var runner =
          createCachingRunner()
              .withClassLoader(restartLoader)
              .withPropertyValues(
                  "ring.nodes[0].name=a",
                  "ring.nodes[0].address=memory:",
                  "ring.cache.trusted-packages=shop");
      (usesJson
              ? runner.withBean(
                  CacheSerializer.class, () -> new JsonCacheSerializer(List.of("shop")))
              : runner)
          .run(
              app -> {
                Cache cache = app.getBean(CacheManager.class).getCache("c");
                Object value = createValue(restartLoader);
                cache.put("k", value);
                FutureTask<Object> firstHit = new FutureTask<>(() -> cache.get("k").get());
                Thread thread = new Thread(firstHit);
                thread.setContextClassLoader(baseLoader);
                thread.start();
                assertThat(firstHit.get()).hasSameClassAs(value);
                assertThat(cache.get("k").get()).hasSameClassAs(value);
              });
    }
  }

  private URLClassLoader compile(String version, String source) throws IOException {
    Path outputDirectory = directory.resolve(version);
    Path sourceFile =
        Files.writeString(directory.resolve("V.java"), "package shop; public " + source);
    // Overrides the test class path, whose jars javac would open on each call.
    Javac.compileFiles(
        outputDirectory, List.of("-cp", directory.toString(), sourceFile.toString()));
    return new URLClassLoader(new URL[] {outputDirectory.toUri().toURL()});
  }

  private static BinaryCacheSerializer createSerializer(ClassLoader loader) {
    return new BinaryCacheSerializer(List.of("shop"), loader);
  }

  private static Object createValue(ClassLoader loader) throws ReflectiveOperationException {
    return loader.loadClass("shop.V").getConstructor().newInstance();
  }
}
