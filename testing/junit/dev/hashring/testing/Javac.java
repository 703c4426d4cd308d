package dev.hashring.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.tools.ToolProvider;

/** Compiles Java source against the test class path. */
public final class Javac {
  private Javac() {}

  /** Writes {@code source} to {@code outputDirectory}, and compiles it there. */
  public static void compileSource(Path outputDirectory, String className, String source)
      throws IOException {
    Path sourceFile =
        Files.writeString(
            Files.createDirectories(outputDirectory).resolve(className + ".java"), source);
    compileFiles(outputDirectory, List.of(sourceFile.toString()));
  }

  /** Compiles into {@code outputDirectory}, asserts success, and returns the warnings. */
  public static String compileFiles(Path outputDirectory, List<String> optionsAndFiles) {
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "-proc:none",
                "-encoding",
                "UTF-8",
                "-cp",
                System.getProperty("java.class.path"),
                "-d",
                outputDirectory.toString()));
    arguments.addAll(optionsAndFiles);
    ByteArrayOutputStream diagnostics = new ByteArrayOutputStream();
    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(null, null, diagnostics, arguments.toArray(String[]::new));
    assertEquals(0, status, diagnostics.toString(UTF_8));
    return diagnostics.toString(UTF_8);
  }
}
