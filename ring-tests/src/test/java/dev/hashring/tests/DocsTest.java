package dev.hashring.tests;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import dev.hashring.core.config.RingConfig;
import dev.hashring.testing.Javac;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DocsTest {
  private static final Path ROOT = Path.of("..");
  private static final Pattern LINK = Pattern.compile("]\\(([^:#)]*)(?:#([^)]+))?\\)");
  private static final String IMPORTS =
      Stream.of(
              "java.nio.file",
              "java.time",
              "java.util",
              "java.util.function",
              "dev.hashring.api",
              "dev.hashring.core",
              "dev.hashring.core.analysis",
              "dev.hashring.core.cache",
              "dev.hashring.core.config",
              "dev.hashring.core.store",
              "dev.hashring.store.memory",
              "dev.hashring.tck")
          .map(name -> "import " + name + ".*;")
          .collect(
              Collectors.joining(
                  "",
                  "import com.google.auto.service.AutoService; import static java.nio.charset.StandardCharsets.UTF_8;",
                  ""));

  /**
   * Compiles a page's snippets, runs its statements in order, and runs its plugin contract tests.
   */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "README.md",
        "docs/routing.md",
        "docs/sharing-work.md",
        "docs/cache.md",
        "docs/store.md",
        "docs/plugins.md"
      })
  void javaSnippetsCompileAndRun(String page, @TempDir Path outputDirectory) throws Exception {
    StringBuilder classes = new StringBuilder();
    StringBuilder statements = new StringBuilder();
    for (String block : extractCodeBlocks(ROOT.resolve(page), "java")) {
      String code =
          block
              .replaceAll("(?m)^import .*;$", "")
              .replace("\"ring-examples/", "\"../ring-examples/");
      boolean isClass = Pattern.compile("(?m)^(public final )?class ").matcher(code).find();
      (isClass ? classes : statements)
          .append(code.replaceAll("(?m)^(public final )?class ", "public static final class "));
    }
    Javac.compileSource(
        outputDirectory,
        "Page",
        IMPORTS
            + "public class Page {"
            + classes
            + "public static void run() {"
            + statements
            + "}}");
    try (URLClassLoader loader = new URLClassLoader(new URL[] {outputDirectory.toUri().toURL()})) {
      Class<?> compiled = loader.loadClass("Page");
      assertDoesNotThrow(() -> compiled.getMethod("run").invoke(null));
      for (Class<?> nested : compiled.getClasses()) {
        if (nested.getSimpleName().endsWith("Test")) {
          runContractTests(nested);
        } else if (nested.getSimpleName().equals("Hello")) {
          nested.getMethod("main", String[].class).invoke(null, (Object) new String[0]);
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "README.md",
        "docs/ring-file.md",
        "docs/compatibility.md",
        "docs/cache.md",
        "docs/failover.md",
        "docs/redis.md"
      })
  void jsonSnippetsParseAsRingFiles(String page) throws IOException {
    extractCodeBlocks(ROOT.resolve(page), "json")
        .forEach(json -> assertNotNull(RingConfig.parse(json).ring().locate("k")));
  }

  @ParameterizedTest
  @CsvSource({
    "ring-api, api",
    "ring-tck, tck",
    "ring-store-memory, store/memory",
    "ring-core, core",
    "ring-core, core/analysis",
    "ring-core, core/cache",
    "ring-core, core/config",
    "ring-core, core/reshard",
    "ring-grpc, grpc",
    "ring-core, core/plugin",
    "ring-core, core/store"
  })
  void everyExportedTypeAndMethodHasJavadoc(
      String module, String packagePath, @TempDir Path outputDirectory) {
    List<String> arguments =
        new ArrayList<>(List.of("-Xdoclint:missing/protected", "-Xmaxwarns", "9999"));
    Stream.of(
            ROOT.resolve(module + "/src/main/java/dev/hashring/" + packagePath)
                .toFile()
                .listFiles(File::isFile))
        .map(File::toString)
        .forEach(arguments::add);
    assertEquals(
        List.of(),
        Javac.compileFiles(outputDirectory, arguments)
            .lines()
            .filter(line -> line.endsWith("no comment"))
            .toList());
  }

  @Test
  void everyLinkResolvesToFileAndHeading() throws IOException {
    List<Path> pages =
        new ArrayList<>(List.of(ROOT.resolve("README.md"), ROOT.resolve("CHANGELOG.md")));
    try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
      docs.filter(file -> file.toString().endsWith(".md")).forEach(pages::add);
    }
    List<String> brokenLinks = new ArrayList<>();
    for (Path page : pages) {
      for (Matcher link = LINK.matcher(Files.readString(page)); link.find(); ) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        String anchor = link.group(2);
        if (!Files.exists(target) || (anchor != null && !listAnchors(target).contains(anchor))) {
          brokenLinks.add(page + " " + link.group());
        }
      }
    }
    assertEquals(List.of(), brokenLinks);
  }

  private static List<String> listAnchors(Path page) throws IOException {
    return Files.readAllLines(page).stream()
        .filter(line -> line.startsWith("#"))
        .map(
            line ->
                line.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").strip().replace(' ', '-'))
        .toList();
  }

  private static void runContractTests(Class<?> testClass) throws ReflectiveOperationException {
    for (Method method : testClass.getMethods()) {
      // Snippets are compiled without AutoService's processor.
      if (method.isAnnotationPresent(Test.class) && !method.getName().equals("isDiscoverable")) {
        method.invoke(testClass.getConstructor().newInstance());
      }
    }
  }

  private static List<String> extractCodeBlocks(Path page, String language) throws IOException {
    List<String> blocks =
        Pattern.compile("(?s)```" + language + "\n(.*?)```")
            .matcher(Files.readString(page))
            .results()
            .map(block -> block.group(1))
            .toList();
    assertFalse(blocks.isEmpty());
    return blocks;
  }
}
