package dev.hashring.testing.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.cli.Main;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

/** The exit status, standard output and standard error of one run of the {@code ring} command. */
public record Cli(int status, String out, String err) {
  /** The directory of test vectors: ring files, and the placements that other programs computed. */
  public static final Path VECTORS = Path.of("../ring-tests/src/test/resources/vectors");

  /** Runs the command in this JVM, with empty standard input. */
  public static Cli run(Object... args) {
    return runWithInput("", args);
  }

  public static Cli runWithInput(String input, Object... args) {
    return runWithInput(new ByteArrayInputStream(input.getBytes(UTF_8)), args);
  }

  public static Cli runWithInput(InputStream input, Object... args) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int status =
        Main.run(Arrays.stream(args).map(Object::toString).toArray(String[]::new), input, out, err);
    return new Cli(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  /** Returns a builder that runs the command in a new JVM, by default with a 64 MB heap. */
  public static ProcessBuilder createProcessBuilder(List<String> jvmOptions, Object... args) {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx64m",
                "-XX:TieredStopAtLevel=1", // As bin/ring does for short commands.
                "-cp",
                System.getProperty("java.class.path")));
    command.addAll(jvmOptions);
    command.add("dev.hashring.cli.Main");
    Arrays.stream(args).map(Object::toString).forEach(command::add);
    return new ProcessBuilder(command);
  }

  /** Starts the process, closes its standard input, and waits for it to exit. */
  public static Cli runProcess(ProcessBuilder builder) throws IOException {
    Process process = builder.start();
    process.getOutputStream().close();
    String out = new String(process.getInputStream().readAllBytes(), UTF_8);
    String err = new String(process.getErrorStream().readAllBytes(), UTF_8);
    return new Cli(process.onExit().join().exitValue(), out, err);
  }

  /** Asserts that the exit status is 0, and returns the standard output. */
  public String assertSucceeds() {
    assertEquals(0, status, err);
    return out;
  }

  /** Asserts that the exit status is 0, and parses the standard output. */
  public JsonNode parseJson() {
    return new ObjectMapper().readTree(assertSucceeds());
  }

  /** Asserts the exit status, and that standard error has the fragment and no stack trace. */
  public void assertFails(int expectedStatus, String expectedFragment) {
    assertEquals(expectedStatus, status, err);
    assertTrue(err.contains(expectedFragment) && !err.contains("\tat "), err);
  }
}
