package dev.hashring.core.cache;

import dev.hashring.core.cache.CacheStatus.Stage;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * One server's copy of the log, with the reports of the processes that reach that server. Each
 * distinct ring is stored once.
 */
record LogRecordBody(TopologyLog log, List<ConfigurationReport> reports) {
  static final LogRecordBody EMPTY = new LogRecordBody(TopologyLog.EMPTY, List.of());

  void write(DataOutputStream out) throws IOException {
    List<RingDefinition> rings =
        Stream.concat(
                log.entries().stream().map(entry -> entry.topology().assignment()),
                reports.stream().map(ConfigurationReport::assignment))
            .map(ServerAssignment::ring)
            .distinct()
            .toList();
    RecordCodec.writeList(rings, out, RingDefinition::write);
    RecordCodec.writeList(log.entries(), out, (entry, fields) -> writeEntry(entry, rings, fields));
    out.writeInt(log.minEpoch());
    out.writeLong(log.owner().term());
    out.writeLong(log.owner().processId());
    out.writeBoolean(log.owner().isReleased());
    RecordCodec.writeList(reports, out, (report, fields) -> writeReport(report, rings, fields));
  }

  static LogRecordBody read(DataInputStream in) throws IOException {
    List<RingDefinition> rings = RecordCodec.readList(in, RingDefinition::read);
    return new LogRecordBody(
        new TopologyLog(
            RecordCodec.readList(in, fields -> readEntry(rings, fields)),
            in.readInt(),
            new LogOwner(in.readLong(), in.readLong(), in.readBoolean())),
        RecordCodec.readList(in, fields -> readReport(rings, fields)));
  }

  private static void writeEntry(
      TopologyLog.Entry entry, List<RingDefinition> rings, DataOutputStream out)
      throws IOException {
    out.writeInt(entry.topology().epoch());
    out.writeLong(entry.topology().id());
    writeAssignment(entry.topology().assignment(), rings, out);
    writeIds(entry.topology().revokedIds(), out);
    out.writeUTF(entry.stage().name());
    out.writeLong(entry.elapsedMillis());
  }

  private static TopologyLog.Entry readEntry(List<RingDefinition> rings, DataInputStream in)
      throws IOException {
    return new TopologyLog.Entry(
        new CacheTopology(in.readInt(), in.readLong(), readAssignment(rings, in), readIds(in)),
        Stage.valueOf(in.readUTF()),
        in.readLong());
  }

  private static void writeReport(
      ConfigurationReport report, List<RingDefinition> rings, DataOutputStream out)
      throws IOException {
    out.writeLong(report.id());
    out.writeLong(report.sequence());
    writeAssignment(report.assignment(), rings, out);
    writeIds(report.retainedIds(), out);
  }

  private static ConfigurationReport readReport(List<RingDefinition> rings, DataInputStream in)
      throws IOException {
    return new ConfigurationReport(
        in.readLong(), in.readLong(), readAssignment(rings, in), readIds(in));
  }

  private static void writeAssignment(
      ServerAssignment assignment, List<RingDefinition> rings, DataOutputStream out)
      throws IOException {
    out.writeInt(rings.indexOf(assignment.ring()));
    RecordCodec.writeList(
        assignment.serverIds().entrySet(),
        out,
        (member, fields) -> {
          RecordCodec.writeString(member.getKey(), fields);
          fields.writeLong(member.getValue());
        });
  }

  private static ServerAssignment readAssignment(List<RingDefinition> rings, DataInputStream in)
      throws IOException {
    RingDefinition ring = rings.get(in.readInt());
    SortedMap<String, Long> serverIds = new TreeMap<>();
    RecordCodec.readList(in, fields -> Map.entry(RecordCodec.readString(fields), fields.readLong()))
        .forEach(member -> serverIds.put(member.getKey(), member.getValue()));
    return new ServerAssignment(ring, serverIds);
  }

  private static void writeIds(Set<Long> serverIds, DataOutputStream out) throws IOException {
    RecordCodec.writeList(serverIds, out, (serverId, fields) -> fields.writeLong(serverId));
  }

  private static SortedSet<Long> readIds(DataInputStream in) throws IOException {
    return new TreeSet<>(RecordCodec.readList(in, DataInputStream::readLong));
  }
}
