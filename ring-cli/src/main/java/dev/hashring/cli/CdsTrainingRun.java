package dev.hashring.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Runs the common commands once, so that the launcher can record the loaded classes for its class
 * data sharing (CDS) archive.
 */
public final class CdsTrainingRun {
  private CdsTrainingRun() {}

  /** Runs the commands. {@code args[0]} is the path of a temporary file, which is overwritten. */
  public static void main(String[] args) throws IOException {
    String ringFile = args[0];
    String nodesJson =
        "{\"name\": \"a\", \"zone\": \"z\", \"address\": \"memory:\"}, {\"name\": \"b\", \"weight\": 2, \"address\": \"memory:\"}";
    Files.writeString(Path.of(ringFile), "{\"hashTag\": \"{}\", \"nodes\": [" + nodesJson + "]}");
    String keyLine = "{key}\tvalue";
    String otherRingJson = "{\"hashTag\": \"{}\", \"nodes\": [\"a\", \"c\"]}";
    runCommand(keyLine, "locate", "-c", ringFile, "--replicas", "2");
    runCommand(keyLine, "assign", "-c", ringFile);
    runCommand("", "balance", "-c", ringFile);
    runCommand(keyLine, "balance", "-c", ringFile, "--keys", "-", "--json");
    runCommand(otherRingJson, "balance", "-c", "-");
    runCommand(otherRingJson, "plan", ringFile, "-");
    runCommand(keyLine, "plan", ringFile, ringFile, "--keys", "-", "--json");
    runCommand(keyLine, "store", "load", "-c", ringFile);
    runCommand("", "store", "rebalance", "-c", ringFile, "--to", ringFile, "--dry-run");
  }

  private static void runCommand(String stdin, String... args) {
    OutputStream nullOutput = OutputStream.nullOutputStream();
    Main.run(args, new ByteArrayInputStream(stdin.getBytes(UTF_8)), nullOutput, nullOutput);
  }
}
