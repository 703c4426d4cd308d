package dev.hashring.core.cache;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Describes this process's configuration, and warns if others block it. Not thread-safe. */
final class ConfigurationReporter {
  private static final long WARNING_DELAY_NANOS = Duration.ofMinutes(1).toNanos();

  private final CacheServerRegistry<ServerClient> registry;
  private @Nullable RingDefinition ring;

  /** The ring's rank among those in use, or 0 until the others have been read. */
  private long sequence;

  private @Nullable Long blockedSinceNanos;
  private boolean hasWarned;

  ConfigurationReporter(CacheServerRegistry<ServerClient> registry) {
    this.registry = registry;
  }

  void setRing(RingDefinition next) {
    sequence = next.equals(ring) ? sequence : 0;
    ring = next;
  }

  /** Returns the id that this process reports for {@code server}, or 0 if it cannot use it. */
  static long findUsableId(ServerClient server, TopologyLog log) {
    if (server.health.isReportedAsFailed()) {
      return 0;
    } else if (server.getServerId() != 0
        || !server.health.isSuspended()
        || log.entries().isEmpty()) {
      return server.getServerId();
    }
    // A server that is slow to respond to a new process is not down for that.
    return log.getNewest()
        .topology()
        .assignment()
        .serverIds()
        .getOrDefault(server.source.name(), 0L);
  }

  ConfigurationReport createReport(TopologyLog log, Collection<ConfigurationReport> reports) {
    if (sequence == 0) {
      sequence =
          reports.stream()
              .filter(report -> report.assignment().ring().equals(ring))
              .mapToLong(ConfigurationReport::sequence)
              .max()
              .orElse(
                  1 + reports.stream().mapToLong(ConfigurationReport::sequence).max().orElse(0));
    }
    SortedMap<String, Long> serverIds = new TreeMap<>();
    registry.getMembers().forEach((name, server) -> serverIds.put(name, findUsableId(server, log)));
    serverIds.values().removeIf(serverId -> serverId == 0);
    SortedSet<Long> retainedIds = new TreeSet<>();
    registry.getRemovedServers().forEach(server -> retainedIds.add(findUsableId(server, log)));
    retainedIds.remove(0L);
    return ConfigurationReport.of(
        sequence, new ServerAssignment(requireNonNull(ring), serverIds), retainedIds);
  }

  /** Logs once if other reports have kept the log from matching {@code own} for a minute. */
  void warnIfBlocked(
      TopologyLog log,
      ConfigurationReport own,
      Collection<ConfigurationReport> reports,
      long nowNanos) {
    List<ConfigurationReport> others =
        reports.stream().filter(report -> !report.assignment().equals(own.assignment())).toList();
    if (others.isEmpty()
        || log.entries().isEmpty()
        || log.getNewest().topology().assignment().equals(own.assignment())) {
      blockedSinceNanos = null;
      hasWarned = false;
    } else if (blockedSinceNanos == null) {
      blockedSinceNanos = nowNanos;
    } else if (!hasWarned && nowNanos - blockedSinceNanos >= WARNING_DELAY_NANOS) {
      hasWarned = true;
      CacheContext.LOGGER.log(
          Level.WARNING,
          "the cache has not switched to this process's "
              + describeReport(own)
              + " for a minute, because other processes have "
              + others.stream().map(ConfigurationReporter::describeReport).collect(joining(" and "))
              + "; give every process the same ring file, and access to all of its servers");
    }
  }

  private static String describeReport(ConfigurationReport report) {
    return "ring "
        + report.assignment().ring().fingerprint()
        + " with the usable nodes "
        + report.assignment().serverIds().keySet();
  }
}
