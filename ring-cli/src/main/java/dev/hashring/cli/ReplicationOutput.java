package dev.hashring.cli;

import dev.hashring.api.ReplicationStatus;
import dev.hashring.api.ReplicationStatus.Replica;
import dev.hashring.cli.io.StandardOutput;
import dev.hashring.cli.report.JsonOutput;
import dev.hashring.cli.report.Numbers;
import dev.hashring.cli.report.ReportTable;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/** Prints the primaries and replicas that {@code ring store status} shows. */
final class ReplicationOutput {
  private ReplicationOutput() {}

  /** Prints a row for each server, and then each node's warnings. Prints nothing for no nodes. */
  static void printTable(StandardOutput out, Map<String, ReplicationStatus> statusesByName) {
    if (statusesByName.isEmpty()) {
      return;
    }
    ReportTable table = new ReportTable("", "Node", "Server", "State", ">Lag, bytes", ">Sentinels");
    statusesByName.forEach(
        (name, status) -> {
          String sentinels = status.reachableMonitorCount() + " of " + status.monitorCount();
          table.addRow(name, status.primary(), "primary", "", sentinels);
          for (Replica replica : status.replicas()) {
            table.addRow(
                name,
                replica.address(),
                "replica, " + replica.state().name().toLowerCase(Locale.ROOT),
                replica.lagBytes().isPresent()
                    ? Numbers.formatInteger(replica.lagBytes().getAsLong())
                    : "?",
                "");
          }
        });
    out.printLine("");
    table.formatLines().forEach(out::printLine);
    statusesByName.forEach((name, status) -> printWarnings(out, name, status));
  }

  /** Writes the property {@code replication}, which is null for a node without Sentinels. */
  static void writeProperty(JsonGenerator out, @Nullable ReplicationStatus status) {
    out.writeName("replication");
    if (status == null) {
      out.writeNull();
      return;
    }
    out.writeStartObject()
        .writeStringProperty("primary", status.primary())
        .writeBooleanProperty("hasOnlineReplica", status.hasOnlineReplica())
        .writeNumberProperty("sentinels", status.monitorCount())
        .writeNumberProperty("reachableSentinels", status.reachableMonitorCount());
    JsonOutput.writeObjectArray(
        out,
        "replicas",
        status.replicas(),
        replica -> {
          out.writeStringProperty("address", replica.address())
              .writeStringProperty("state", replica.state().name());
          JsonOutput.writeOptionalNumber(out, "lagBytes", replica.lagBytes());
        });
    out.writeEndObject();
  }

  private static void printWarnings(StandardOutput out, String name, ReplicationStatus status) {
    String subject = "Warning: node \"" + name + "\" ";
    if (!status.hasOnlineReplica()) {
      out.printLine(subject + "has no replica online, so a failover could lose its writes.");
    }
    if (status.reachableMonitorCount() <= status.monitorCount() / 2) {
      out.printLine(
          subject
              + "has no majority of its Sentinels reachable, so it may be unable to fail over.");
    }
  }
}
