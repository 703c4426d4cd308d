package dev.hashring.cli;

import static java.util.stream.Collectors.joining;

import dev.hashring.cli.report.JsonOutput;
import dev.hashring.core.cache.CacheStatus;
import dev.hashring.core.cache.CacheStatus.Configuration;
import dev.hashring.core.cache.RingCache;
import java.util.Collections;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.core.JsonGenerator;

@Command(
    name = "status",
    description = {
      "Show the live topologies and the configurations in use.",
      "Exit with 1 if a node is down, or is missing from the ring file."
    },
    footer = {
      "%nExamples:",
      "  ring cache status -c ring.json",
      "  ring cache status -c ring.json --json"
    })
final class CacheStatusCommand extends CacheCommand {
  @Option(names = "--json", description = "Print JSON.")
  boolean json;

  CacheStatusCommand(CommandContext context) {
    super(context);
  }

  @Override
  int run(RingCache cache) {
    CacheStatus status = cache.status();
    if (json) {
      JsonOutput.printObject(context.out, out -> writeStatus(out, status));
    } else {
      printStatus(status);
    }
    return isHealthy(status) ? Main.EXIT_SUCCESS : Main.EXIT_FAILURE;
  }

  /** A missing node that only an older topology has is being removed, so the file is current. */
  private static boolean isHealthy(CacheStatus status) {
    List<CacheStatus.Topology> topologies = status.topologies();
    if (topologies.isEmpty()) {
      return status.unreachableNodes().isEmpty();
    }
    Configuration newest = topologies.get(topologies.size() - 1).configuration();
    return status.unreachableNodes().isEmpty()
        && newest.downNodes().isEmpty()
        && Collections.disjoint(newest.nodes(), status.missingNodes());
  }

  private void printStatus(CacheStatus status) {
    if (status.topologies().isEmpty()) {
      context.out.printLine("The prefix is empty, so the servers hold no topology.");
    } else {
      for (CacheStatus.Topology topology : status.topologies()) {
        context.out.printLine(
            "Epoch "
                + topology.epoch()
                + ", "
                + topology.stage()
                + ": "
                + formatConfiguration(topology.configuration()));
      }
      context.out.printLine("Configurations in use: " + status.configurations().size());
      status
          .configurations()
          .forEach(used -> context.out.printLine("  " + formatConfiguration(used)));
    }
    if (!status.unreachableNodes().isEmpty()) {
      context.out.printLine(
          "Not responding to this command: " + String.join(", ", status.unreachableNodes()));
    }
    if (!status.missingNodes().isEmpty()) {
      context.out.printLine(
          "In use, but missing from the ring file: " + String.join(", ", status.missingNodes()));
    }
  }

  private static String formatConfiguration(Configuration configuration) {
    return "ring "
        + configuration.ring()
        + (configuration.copies() == 1 ? "" : " with " + configuration.copies() + " copies")
        + " of "
        + configuration.nodes().stream()
            .map(node -> configuration.drainedNodes().contains(node) ? node + " (weight 0)" : node)
            .collect(joining(", "))
        + (configuration.downNodes().isEmpty()
            ? ""
            : "; down: " + String.join(", ", configuration.downNodes()));
  }

  private static void writeStatus(JsonGenerator out, CacheStatus status) {
    JsonOutput.writeObjectArray(
        out,
        "topologies",
        status.topologies(),
        topology -> {
          out.writeNumberProperty("epoch", topology.epoch())
              .writeStringProperty("stage", topology.stage().name());
          writeConfiguration(out, topology.configuration());
        });
    JsonOutput.writeObjectArray(
        out, "configurations", status.configurations(), used -> writeConfiguration(out, used));
    JsonOutput.writeStringArray(out, "unreachable", status.unreachableNodes());
    JsonOutput.writeStringArray(out, "missing", status.missingNodes());
  }

  private static void writeConfiguration(JsonGenerator out, Configuration configuration) {
    out.writeStringProperty("fingerprint", configuration.ring())
        .writeNumberProperty("copies", configuration.copies());
    JsonOutput.writeStringArray(out, "nodes", configuration.nodes());
    JsonOutput.writeStringArray(out, "down", configuration.downNodes());
    JsonOutput.writeStringArray(out, "drained", configuration.drainedNodes());
  }
}
