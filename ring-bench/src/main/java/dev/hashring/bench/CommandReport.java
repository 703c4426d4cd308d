package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.formatVerdict;
import static dev.hashring.bench.BenchmarkReports.measureMedians;
import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.Processes.createRingCommand;
import static dev.hashring.bench.Processes.runAndMeasureSeconds;
import static dev.hashring.bench.Processes.writeTempFile;
import static dev.hashring.bench.SyntheticCluster.ADDED_NODE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Times whole processes of the packaged {@code ring} command against minimal Java programs. */
public final class CommandReport {
  private static final int KEY_COUNT = 10_000_000;

  private CommandReport() {}

  /** The baseline for JVM startup. */
  public static final class EmptyProgram {
    private EmptyProgram() {}

    public static void main(String[] args) {}
  }

  /** The baseline for I/O: copies the lines of a file to standard output. */
  public static final class EchoProgram {
    private EchoProgram() {}

    public static void main(String[] args) throws IOException {
      try (BufferedReader in = Files.newBufferedReader(Path.of(args[0]));
          Writer out =
              new BufferedWriter(
                  new OutputStreamWriter(new FileOutputStream(FileDescriptor.out), UTF_8),
                  1 << 16)) {
        for (String line = in.readLine(); line != null; line = in.readLine()) {
          out.write(line);
          out.write('\n');
        }
      }
    }
  }

  public static void main(String[] args) {
    ConsistentHash<String> ring = new SyntheticCluster(100).createZonedRingBuilder(true).build();
    Path ringFile = writeTempFile(Stream.of(RingConfig.toJson(ring)));
    Path grownRingFile = writeTempFile(Stream.of(RingConfig.toJson(ring.with(ADDED_NODE, ""))));
    Path keyFile =
        writeTempFile(IntStream.range(0, KEY_COUNT).mapToObj(i -> "user:" + i + ":profile"));
    System.out.println(
        "| Command | Time | Baseline | Baseline time | Ratio | Target |\n|---|--:|---|--:|--:|---|");
    printRow(
        "`locate`, one key, 3 nodes",
        21,
        6,
        EmptyProgram.class,
        keyFile,
        "locate",
        "-c",
        "ring-examples/rings/cache.json",
        "user:42");
    printRow(
        "`locate`, one key, 100 nodes",
        21,
        6,
        EmptyProgram.class,
        keyFile,
        "locate",
        "-c",
        ringFile,
        "user:42");
    printRow(
        "`locate`, 10 million keys",
        3,
        2,
        EchoProgram.class,
        keyFile,
        "locate",
        "-c",
        ringFile,
        "--keys",
        keyFile);
    printRow(
        "`balance --keys`",
        3,
        2,
        EchoProgram.class,
        keyFile,
        "balance",
        "-c",
        ringFile,
        "--keys",
        keyFile);
    printRow(
        "`plan --keys`",
        3,
        2,
        EchoProgram.class,
        keyFile,
        "plan",
        ringFile,
        grownRingFile,
        "--keys",
        keyFile);
    printRow(
        "`locate --replicas 3`",
        3,
        0,
        EchoProgram.class,
        keyFile,
        "locate",
        "-c",
        ringFile,
        "--replicas",
        3,
        "--keys",
        keyFile);
    printRow(
        "`compare --keys`",
        1,
        2,
        EchoProgram.class,
        keyFile,
        "compare",
        "-c",
        ringFile,
        "--keys",
        keyFile);
  }

  private static void printRow(
      String label,
      int roundCount,
      int maxRatio,
      Class<?> baseline,
      Path keyFile,
      Object... ringArguments) {
    ProcessBuilder baselineCommand =
        Processes.createCommand(
            Processes.JAVA_EXECUTABLE,
            "-Xmx64m",
            "-cp",
            "ring-bench/target/classes",
            baseline.getName(),
            keyFile);
    double[] seconds =
        measureMedians(
            roundCount,
            List.of(
                () -> runAndMeasureSeconds(createRingCommand(ringArguments)),
                () -> runAndMeasureSeconds(baselineCommand)));
    double ratio = seconds[0] / seconds[1];

    printLine(
        "| %s | %.3f s | %s | %.3f s | %.2fx | %s |",
        label,
        seconds[0],
        baseline == EmptyProgram.class ? "a bare JVM" : "echo",
        seconds[1],
        ratio,
        formatVerdict(maxRatio, ratio <= maxRatio));
  }
}
