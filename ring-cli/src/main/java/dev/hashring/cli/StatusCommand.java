package dev.hashring.cli;

import dev.hashring.api.ReplicationStatus;
import dev.hashring.api.StoreException;
import dev.hashring.cli.report.JsonOutput;
import dev.hashring.cli.report.Numbers;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.core.store.NodeReport;
import dev.hashring.core.store.StoreAdmin;
import dev.hashring.core.store.StoreOverview;
import dev.hashring.core.store.StoreOverview.NodeOverview;
import dev.hashring.core.store.StoreReport;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.core.JsonGenerator;

@Command(
    name = "status",
    description = "Show the phase and each node's keys and replicas; exit with 1 if a node fails.",
    footer = {
      "%nExamples:",
      "  ring store status -c ring.json",
      "  ring store status -c ring.json --json"
    })
final class StatusCommand extends ScanCommand {
  @Option(
      names = "--json",
      description = "Print the ring and each node's keys, memory and health, without a scan.")
  boolean json;

  StatusCommand(CommandContext context) {
    super(context);
  }

  @Override
  int run(ConsistentHashNode store, RingConfig config) {
    StoreAdmin admin = store.admin();
    boolean healthy = json ? printJson(admin) : printText(admin);
    return healthy ? Main.EXIT_SUCCESS : Main.EXIT_FAILURE;
  }

  private boolean printText(StoreAdmin admin) {
    StoreReport report = admin.status();
    context.out.printLine("Phase: " + formatPhase(report.moving()) + ", epoch " + report.epoch());
    if (report.moving()) {
      context.out.printLine(
          Numbers.formatCount(report.leaving(), "key")
              + " yet to migrate. If no migrator is running, run the rebalance again.");
    }
    printNodeTable(report);
    ReplicationOutput.printTable(context.out, admin.readReplicationStatus());
    Map<String, StoreException> warnings = admin.findNonDurableNodes();
    for (NodeReport node : report.nodes()) {
      StoreException warning = warnings.get(node.name());
      if (warning != null && node.error() == null) {
        context.out.printLine("Warning: " + createErrorFormatter().format(warning));
      }
    }
    return report.nodes().stream().allMatch(node -> node.error() == null);
  }

  private boolean printJson(StoreAdmin admin) {
    StoreOverview overview = admin.overview();
    Map<String, ReplicationStatus> replication = admin.readReplicationStatus();
    Map<String, StoreException> warnings = admin.findNonDurableNodes();
    JsonOutput.printObject(
        context.out,
        out -> {
          out.writeStringProperty("phase", formatPhase(overview.moving()))
              .writeNumberProperty("epoch", overview.epoch())
              .writeName("ring")
              .writeRawValue(RingConfig.toJson(overview.ring()));
          JsonOutput.writeStringArray(out, "lost", overview.lost());
          JsonOutput.writeObjectArray(
              out,
              "nodes",
              overview.nodes(),
              node -> {
                writeNode(out, node, node.error() == null ? warnings.get(node.name()) : null);
                ReplicationOutput.writeProperty(out, replication.get(node.name()));
              });
        });
    return overview.nodes().stream().allMatch(node -> node.error() == null);
  }

  private void writeNode(JsonGenerator out, NodeOverview node, @Nullable StoreException warning) {
    out.writeStringProperty("name", node.name())
        .writeStringProperty("address", node.address())
        .writeBooleanProperty("healthy", node.error() == null)
        .writeStringProperty(
            "failure", node.error() == null ? null : createErrorFormatter().format(node.error()))
        .writeStringProperty(
            "warning", warning == null ? null : createErrorFormatter().format(warning));
    JsonOutput.writeOptionalNumber(out, "keys", node.usage().keys());
    JsonOutput.writeOptionalNumber(out, "usedBytes", node.usage().usedBytes());
    JsonOutput.writeOptionalNumber(out, "limitBytes", node.usage().limitBytes());
  }

  private static String formatPhase(boolean migrating) {
    return migrating ? "MOVING" : "STABLE";
  }
}
