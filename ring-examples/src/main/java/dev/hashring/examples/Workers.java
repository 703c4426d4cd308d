package dev.hashring.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Starts three {@link PartitionWorker} processes and edits their ring file. They redistribute
 * twelve partitions evenly without communicating.
 */
public final class Workers {
  private Workers() {}

  public static void main(String[] args) throws IOException {
    Path ringFile = Files.createTempFile("workers", ".json");
    List<Process> workers = new ArrayList<>();
    try {
      writeRingFile(ringFile, "a and b work", "\"a\", \"b\"");
      for (String name : List.of("a", "b", "c")) {
        workers.add(startWorker(ringFile, name));
      }
      printAssignments(workers);
      writeRingFile(ringFile, "c joins", "\"a\", \"b\", \"c\"");
      printAssignments(workers);
      writeRingFile(ringFile, "a is drained", "{\"name\": \"a\", \"weight\": 0}, \"b\", \"c\"");
      printAssignments(workers);
    } finally {
      workers.forEach(Process::destroy);
      Files.delete(ringFile);
    }
  }

  private static void writeRingFile(Path ringFile, String title, String nodesJson)
      throws IOException {
    System.out.println(title + ":");
    Files.writeString(ringFile, "{\"nodes\": [" + nodesJson + "]}");
  }

  private static Process startWorker(Path ringFile, String name) throws IOException {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-cp",
            System.getProperty("java.class.path"),
            PartitionWorker.class.getName(),
            ringFile.toString(),
            name)
        .redirectError(ProcessBuilder.Redirect.INHERIT)
        .start();
  }

  private static void printAssignments(List<Process> workers) throws IOException {
    for (Process worker : workers) {
      System.out.println("  " + worker.inputReader(UTF_8).readLine());
    }
  }
}
