package dev.hashring.core.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.HashFunction;
import dev.hashring.testing.Javac;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.core.JsonParser;

/**
 * On the module path, a plugin may come from a static method that returns the service's own type.
 */
class ProviderMethodsTest {
  @TempDir Path directory;

  @Test
  void discoversEachProviderMethodOnceAndReportsFailingOne() throws IOException {
    String modulePath =
        Stream.of(HashFunction.class, Plugins.class, JsonParser.class, NullMarked.class)
            .map(type -> type.getProtectionDomain().getCodeSource().getLocation().toString())
            .map(location -> Path.of(URI.create(location)).toString())
            .collect(Collectors.joining(File.pathSeparator));
    List<String> arguments =
        new ArrayList<>(List.of("-p", modulePath, "--module-source-path", directory.toString()));
    arguments.addAll(writeModule("one", "return new DigestHash(\"one\", \"MD5\") {};"));
    arguments.addAll(writeModule("two", "return new DigestHash(\"two\", \"MD5\") {};"));
    arguments.addAll(writeModule("broken", "throw new IllegalStateException(\"no licence\");"));
    Path classes = directory.resolve("classes");
    Javac.compileFiles(classes, arguments);

    Process java =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-p",
                modulePath + File.pathSeparator + classes,
                "-m",
                "one/one.Factory")
            .redirectErrorStream(true)
            .start();
    List<String> lines = new String(java.getInputStream().readAllBytes(), UTF_8).lines().toList();
    assertEquals("[one, two, ring, slots]", lines.get(0));
    assertTrue(lines.get(1).matches(".*broken\\.Factory.*no licence.*"), lines.get(1));
  }

  /** Writes a module whose main method searches two loaders that provide the same plugins. */
  private List<String> writeModule(String name, String providerBody) throws IOException {
    Path moduleDirectory = Files.createDirectory(directory.resolve(name));
    String descriptor =
        "module %1$s { requires dev.hashring.core; provides dev.hashring.api.HashFunction with %1$s.Factory; }";
    String factory =
        """
        package %s;
        import dev.hashring.api.*;
        import dev.hashring.core.plugin.Plugins;
        public class Factory {
          public static HashFunction provider() { %s }
          public static void main(String[] args) {
            Thread.currentThread().setContextClassLoader(new ClassLoader() {});
            Plugins plugins = Plugins.installed();
            System.out.println(plugins.list().stream().map(Plugins.Plugin::name).toList());
            System.out.println(plugins.failures());
          }
        }
        """;
    return List.of(
        Files.writeString(moduleDirectory.resolve("module-info.java"), descriptor.formatted(name))
            .toString(),
        Files.writeString(
                moduleDirectory.resolve("Factory.java"), factory.formatted(name, providerBody))
            .toString());
  }
}
