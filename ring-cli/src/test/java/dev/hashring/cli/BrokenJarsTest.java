package dev.hashring.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.core.ConsistentHash;
import dev.hashring.core.plugin.Plugins;
import dev.hashring.testing.Javac;
import dev.hashring.testing.cli.Cli;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Loads real jars from one directory: each failure names its jar, and valid jars still load. */
class BrokenJarsTest {
  @TempDir static Path directory;

  private static Path jarDirectory;

  @BeforeAll
  static void buildJars() throws IOException {
    jarDirectory = Files.createDirectory(directory.resolve("with space"));
    buildJar("good", "Good", "good", "", classes -> {});
    Files.copy(jarDirectory.resolve("good.jar"), jarDirectory.resolve("good-again.jar"));
    buildJar(
        "throwing",
        "Throwing",
        "throwing",
        "public Throwing() { throw new IllegalStateException(\"no licence\"); }",
        classes -> {});
    buildJar("hidden", "Hidden", "hidden", "private Hidden() {}", classes -> {});
    buildJar("newer", "Newer", "newer", "", classes -> classes.get("Newer.class")[7] = 120);
    buildJar(
        "missing-class",
        "MissingClass",
        "missing-class",
        "static class Lib {} Object lib = new Lib();",
        classes -> classes.remove("MissingClass$Lib.class"));
    buildJar(
        "lazy",
        "Lazy",
        "lazy",
        "static class Lib {} public long hash(long key) { return new Lib().hashCode(); }",
        classes -> classes.remove("Lazy$Lib.class"));
    buildJar("absent", "Absent", "absent", "", Map::clear);
    buildJar("duplicate-a", "DuplicateA", "duplicate", "", classes -> {});
    buildJar("duplicate-b", "DuplicateB", "Duplicate", "", classes -> {});
    buildJar("version-1", "Versioned", "versioned", "", classes -> {});
    buildJar("version-2", "Versioned", "versioned", "int changed;", classes -> {});
    byte[] validJar = Files.readAllBytes(jarDirectory.resolve("good.jar"));
    Files.write(
        jarDirectory.resolve("truncated.jar"), Arrays.copyOf(validJar, validJar.length / 2));
  }

  @ParameterizedTest
  @CsvSource({
    "truncated, truncated.jar, not a readable jar",
    "throwing, throwing.jar, no licence",
    "hidden, hidden.jar, public constructor",
    "newer, newer.jar, newer Java",
    "missing-class, missing-class.jar, MissingClass$Lib",
    "lazy, lazy.jar, Lazy$Lib",
    "absent, absent.jar, Absent",
    "duplicate, duplicate-a.jar, duplicate-b.jar",
    "versioned, version-1.jar, version-2.jar"
  })
  void reportsJarAndReasonOfEachFailure(String hash, String jarName, String reason)
      throws IOException {
    Predicate<String> matchesFailure =
        line -> line.contains(jarDirectory.resolve(jarName).toString()) && line.contains(reason);
    String listing = Cli.run("plugins", "--plugins", jarDirectory).assertSucceeds();
    assertTrue(
        listing.lines().filter(line -> line.startsWith("failed")).anyMatch(matchesFailure),
        listing);
    Cli result = Cli.run("locate", "--plugins", jarDirectory, "-c", writeRingWithHash(hash), "k");
    assertEquals(2, result.status());
    assertTrue(result.err().lines().anyMatch(matchesFailure), result.err());
  }

  @Test
  void loadsValidPluginDespiteBrokenJars() throws IOException {
    assertEquals(
        "k\ta\n",
        Cli.run("--plugins", jarDirectory, "locate", "-c", writeRingWithHash("GOOD"), "k")
            .assertSucceeds());
    assertTrue(
        Cli.runWithInput(
                "a\nb",
                "compare",
                "-c",
                writeRingWithHash("md5"),
                "--keys",
                "-",
                "--plugins",
                jarDirectory)
            .assertSucceeds()
            .contains("\ngood "));
  }

  @Test
  void discoversPluginsInContextClassLoader() throws IOException {
    ClassLoader original = Thread.currentThread().getContextClassLoader();
    try (URLClassLoader loader =
        new URLClassLoader(
            new URL[] {jarDirectory.resolve("good.jar").toUri().toURL()}, original)) {
      Thread.currentThread().setContextClassLoader(loader);
      assertEquals("good", ConsistentHash.builder().hash("good").build().placement().hash().name());
      assertEquals(List.of(), Plugins.installed().failures());
    } finally {
      Thread.currentThread().setContextClassLoader(original);
    }
  }

  private static Path writeRingWithHash(String hash) throws IOException {
    return Files.writeString(
        directory.resolve("ring.json"),
        "{\"hash\": \"" + hash + "\", \"nodes\": [{\"name\": \"a\"}]}");
  }

  private static void buildJar(
      String jarName,
      String className,
      String hashName,
      String extraMembers,
      Consumer<Map<String, byte[]>> corruption)
      throws IOException {
    Path buildDirectory = directory.resolve(jarName);
    Javac.compileSource(
        buildDirectory,
        className,
        """
        public class %s implements dev.hashring.api.HashFunction {
          public String name() { return "%s"; }
          public int bits() { return 32; }
          public long hash(byte[] bytes, int offset, int length) { return length; }
          %s
        }"""
            .formatted(className, hashName, extraMembers));
    Map<String, byte[]> entries = new TreeMap<>();
    for (File file : buildDirectory.toFile().listFiles((parent, file) -> file.endsWith(".class"))) {
      entries.put(file.getName(), Files.readAllBytes(file.toPath()));
    }
    corruption.accept(entries);
    entries.put("META-INF/services/dev.hashring.api.HashFunction", className.getBytes(UTF_8));
    try (JarOutputStream out =
        new JarOutputStream(Files.newOutputStream(jarDirectory.resolve(jarName + ".jar")))) {
      for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
        out.putNextEntry(new JarEntry(entry.getKey()));
        out.write(entry.getValue());
      }
    }
  }
}
