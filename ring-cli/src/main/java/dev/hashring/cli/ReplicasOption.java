package dev.hashring.cli;

import picocli.CommandLine.Option;

/** The {@code --replicas} option of {@code balance} and {@code plan}. */
final class ReplicasOption {
  @Option(
      names = "--replicas",
      paramLabel = "N",
      description = "Count N copies of each key instead of only its owner.")
  int count = 1;
}
