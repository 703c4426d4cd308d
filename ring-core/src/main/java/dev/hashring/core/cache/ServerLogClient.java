package dev.hashring.core.cache;

import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.CacheNode.Get;
import dev.hashring.api.CacheNode.Put;
import dev.hashring.api.CacheNode.Result;
import dev.hashring.core.cache.VersionedRecord.Snapshot;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Merges a process's log and report with one server's copy, and keeps that server's generation
 * valid. Polls must not overlap.
 */
final class ServerLogClient {
  private static final long REPORT_TTL_MILLIS = 6000;
  private static final long REPORT_RENEWAL_NANOS = Duration.ofSeconds(2).toNanos();

  /** Long enough for another process with the same report to poll twice, and renew it. */
  private static final long WITHDRAWAL_NANOS = Duration.ofMillis(950).toNanos();

  /** Ends a withdrawal for processes that did not watch it. memcached may end it a second early. */
  private static final long WITHDRAWN_REPORT_TTL_MILLIS = 2000;

  private static final byte[] IN_USE = {1};
  private static final byte[] WITHDRAWN = {0};

  /** Reading the bodies keeps a full server from evicting them as unused. */
  private static final long BODY_REFRESH_NANOS = Duration.ofSeconds(10).toNanos();

  /** Limits a poll's requests while other processes keep changing the records. */
  private static final int MAX_STEPS = 24;

  private final EntryStore store;
  private final Supplier<String> runId;
  private final CacheContext context;
  private final VersionedRecord<Generation> generationRecord;
  private final VersionedRecord<LogRecordBody> logRecord;
  private final Map<ConfigurationReport, Long> withdrawalStartNanos = new HashMap<>();
  private @Nullable ConfigurationReport renewedReport;
  private long renewalNanos;
  private long bodyRefreshNanos;

  ServerLogClient(
      EntryStore store,
      VersionedRecord<Generation> generationRecord,
      Supplier<String> runId,
      CacheContext context) {
    this.store = store;
    this.generationRecord = generationRecord;
    this.runId = runId;
    this.context = context;
    logRecord =
        new VersionedRecord<>(
            store, "log", LogRecordBody::write, LogRecordBody::read, context.random());
    bodyRefreshNanos = context.nanoTime();
  }

  /** Returns the copy that was read last. Thread-safe. */
  LogRecordBody getLatestCopy() {
    return requireNonNullElse(logRecord.getLatest().value(), LogRecordBody.EMPTY);
  }

  /**
   * Renews {@code report} if that is due, and withdraws the previous one if it differs.
   *
   * @param isForced whether to renew it anyway, which proves that the server accepts writes
   */
  void renewReport(@Nullable ConfigurationReport report, boolean isForced) {
    boolean isChanged = !Objects.equals(report, renewedReport);
    if (isChanged || isForced || context.nanoTime() - renewalNanos >= REPORT_RENEWAL_NANOS) {
      List<Put> puts = new ArrayList<>();
      if (report != null) {
        puts.add(new Put(toKey(report), IN_USE, REPORT_TTL_MILLIS, true));
      }
      if (isChanged && renewedReport != null) {
        puts.add(new Put(toKey(renewedReport), WITHDRAWN, WITHDRAWN_REPORT_TTL_MILLIS, true));
      }
      renewalNanos = context.nanoTime();
      if (!puts.isEmpty()) {
        store.execute(puts);
      }
      renewedReport = report;
    }
  }

  /**
   * Stores {@code log} and the renewed report in the server's copy.
   *
   * @param mayInitialize whether to create records that are missing or invalid
   * @return the copy with its unexpired reports, or null if the server has no valid records
   */
  @Nullable LogRecordBody mergeLog(TopologyLog log, boolean mayInitialize) {
    for (int step = 0; step < MAX_STEPS; step++) {
      List<ConfigurationReport> knownReports = getLatestCopy().reports();
      List<Get> queries =
          new ArrayList<>(List.of(generationRecord.versionQuery, logRecord.versionQuery));
      knownReports.forEach(report -> queries.add(new Get(toKey(report))));
      List<Result> results = store.execute(queries);
      boolean isRefreshDue = context.nanoTime() - bodyRefreshNanos >= BODY_REFRESH_NANOS;
      bodyRefreshNanos = isRefreshDue ? context.nanoTime() : bodyRefreshNanos;
      Snapshot<Generation> generation = read(generationRecord, results.get(0), isRefreshDue);
      Snapshot<LogRecordBody> copy = read(logRecord, results.get(1), isRefreshDue);
      LogRecordBody body = copy.value();
      if (body == null || !isValid(generation)) {
        if (!mayInitialize) {
          return null;
        }
        initializeRecord(generation, copy, log);
      } else if (!generationRecord.repairVersion(generation)
          && !logRecord.repairVersion(copy)
          && body.reports().equals(knownReports)) {
        List<ConfigurationReport> reports = findUnexpiredReports(knownReports, results);
        TopologyLog merged = body.log().merge(log);
        if (merged.equals(body.log()) && knownReports.containsAll(reports)) {
          return new LogRecordBody(merged, reports);
        }
        logRecord.replaceBody(copy, new LogRecordBody(merged, reports));
      }
    }
    return null;
  }

  private static <T> Snapshot<T> read(
      VersionedRecord<T> record, Result version, boolean isRefreshDue) {
    return isRefreshDue || record.getLatest().value() == null
        ? record.readBody(version.value())
        : record.resolveVersion(version.value());
  }

  private boolean isValid(Snapshot<Generation> generation) {
    return generation.value() != null && generation.value().belongsToRun(runId.get());
  }

  /**
   * Writes one of the two records. A generation that has lost its log is replaced first, since its
   * entries may name the epochs of another log. Otherwise the log comes first, so that processes
   * that start together never find a generation without one.
   */
  private void initializeRecord(
      Snapshot<Generation> generation, Snapshot<LogRecordBody> copy, TopologyLog log) {
    Generation current = generation.value();
    boolean isLogMissing = copy.value() == null;
    if (!isLogMissing
        || (current != null && !log.findLiveServerIds().contains(current.serverId()))) {
      int knownEpoch = log.merge(getLatestCopy().log()).getNewestEpoch();
      Generation next = Generation.create(runId.get(), knownEpoch, context.random());
      if (!generationRecord.replaceBody(generation, next)) {
        return;
      }
    }
    if (isLogMissing) {
      logRecord.replaceBody(copy, new LogRecordBody(log, List.of()));
    }
  }

  /** Always includes this process's report, and renews that if another process withdrew it. */
  private List<ConfigurationReport> findUnexpiredReports(
      List<ConfigurationReport> knownReports, List<Result> results) {
    List<Result> states = results.subList(results.size() - knownReports.size(), results.size());
    List<ConfigurationReport> reports = new ArrayList<>();
    withdrawalStartNanos.keySet().retainAll(knownReports);
    for (int i = 0; i < knownReports.size(); i++) {
      byte[] state = states.get(i).value();
      if (knownReports.get(i).equals(renewedReport) && !Arrays.equals(state, IN_USE)) {
        renewReport(renewedReport, /* isForced= */ true);
      } else if (state != null && !isWithdrawn(knownReports.get(i), state)) {
        reports.add(knownReports.get(i));
      }
    }
    if (renewedReport != null && !reports.contains(renewedReport)) {
      reports.add(renewedReport);
    }
    return List.copyOf(reports);
  }

  private boolean isWithdrawn(ConfigurationReport report, byte[] state) {
    if (Arrays.equals(state, IN_USE)) {
      withdrawalStartNanos.remove(report);
      return false;
    }
    long nowNanos = context.nanoTime();
    return nowNanos - withdrawalStartNanos.computeIfAbsent(report, unused -> nowNanos)
        >= WITHDRAWAL_NANOS;
  }

  private static String toKey(ConfigurationReport report) {
    return EntryStore.METADATA_PREFIX + "report:" + Long.toHexString(report.id());
  }
}
