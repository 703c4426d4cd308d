package dev.hashring.cli;

import java.nio.file.Path;
import picocli.CommandLine.Option;

/** The {@code --config} option, which names the ring file. */
final class RingOption {
  @Option(
      names = {"-c", "--config"},
      required = true,
      paramLabel = "RING",
      description = "The ring file; - is standard input.")
  Path file = Path.of("");
}
