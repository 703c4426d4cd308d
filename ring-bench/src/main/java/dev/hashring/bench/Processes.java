package dev.hashring.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;

/** Starts and times child processes. */
final class Processes {
  static final String JAVA_EXECUTABLE =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();

  private Processes() {}

  /** Returns a command that runs the packaged {@code ring} with a 64 MB heap. */
  static ProcessBuilder createRingCommand(Object... args) {
    ProcessBuilder command = createCommand("ring-cli/target/ring/bin/ring", args);
    command.environment().put("JAVA_OPTS", "-Xmx64m");
    command.environment().put("JAVA_HOME", System.getProperty("java.home"));
    return command;
  }

  /** Returns a command that runs a JVM with this JVM's class path. */
  static ProcessBuilder createJavaCommand(Object... args) {
    Stream<Object> classPath = Stream.of("-cp", System.getProperty("java.class.path"));
    return createCommand(JAVA_EXECUTABLE, Stream.concat(classPath, Stream.of(args)).toArray());
  }

  /** Returns a command that runs {@code program} and discards its standard output. */
  static ProcessBuilder createCommand(String program, Object... args) {
    return new ProcessBuilder(
            Stream.concat(Stream.of(program), Arrays.stream(args).map(Object::toString)).toList())
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .redirectError(ProcessBuilder.Redirect.INHERIT);
  }

  static Process startProcess(ProcessBuilder command) {
    try {
      return command.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs {@code command} and returns the elapsed seconds. Throws if its exit status is not 0. */
  static double runAndMeasureSeconds(ProcessBuilder command) {
    long startNanos = System.nanoTime();
    int exitStatus = startProcess(command).onExit().join().exitValue();
    if (exitStatus != 0) {
      throw new IllegalStateException("exit status " + exitStatus + " from " + command.command());
    }
    return (System.nanoTime() - startNanos) / 1e9;
  }

  /** Writes {@code lines} to a temporary file that is deleted when this JVM exits. */
  static Path writeTempFile(Stream<String> lines) {
    try {
      Path file = Files.createTempFile("ring-bench", null);
      file.toFile().deleteOnExit();
      @SuppressWarnings("StreamToIterable")
      Iterable<String> iterable = lines::iterator;
      return Files.write(file, iterable);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
