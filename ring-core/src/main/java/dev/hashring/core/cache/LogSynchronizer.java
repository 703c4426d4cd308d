package dev.hashring.core.cache;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.hashring.core.ConsistentHash;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps this process's log merged with the servers' copies, advances its stages, proposes
 * topologies, and publishes it as a {@link TopologyView}. Thread-safe.
 */
final class LogSynchronizer {
  /** Enough for a topology to pass from proposal to final in one round, with retries. */
  private static final int MAX_POLLS_PER_ROUND = 12;

  /** A round during which this process is paused gives a view that has already expired. */
  private static final int MAX_ROUNDS_PER_CALL = 3;

  /** Only a process that closes within this time saves its timers, since that changes the log. */
  private static final long SHORT_LIFETIME_NANOS = Duration.ofMinutes(5).toNanos();

  private final CacheContext context;
  private final CacheServerRegistry<ServerClient> registry;
  private final boolean reportsConfiguration;
  private final long processId;
  private final long openNanos;
  private final SchedulerLock lock;

  // Guarded by the lock.
  private final StageTimer timer;
  private final RingResolver resolver;
  private final ConfigurationReporter reporter;
  private TopologyLog log = TopologyLog.EMPTY;
  private @Nullable ConfigurationReport ownReport;
  private boolean closed;

  private volatile @Nullable TopologyView view;
  private volatile Map<Long, ServerClient> serversById = Map.of();
  private volatile Set<ConfigurationReport> reports = Set.of();
  private volatile Set<Long> unflushedIds = Set.of();
  private volatile long nanosUntilDue = Long.MAX_VALUE;

  /** Whether the last round published a view. If not, callers do not wait for another. */
  private volatile boolean isConnected;

  /** Creates a synchronizer, which proposes no ring unless {@code reportsConfiguration}. */
  LogSynchronizer(
      CacheContext context,
      CacheServerRegistry<ServerClient> registry,
      boolean reportsConfiguration) {
    this.context = context;
    this.registry = registry;
    this.reportsConfiguration = reportsConfiguration;
    processId = context.random().nextLong();
    openNanos = context.nanoTime();
    lock = new SchedulerLock(context.runner());
    timer = new StageTimer(context.settings().warmup());
    resolver = new RingResolver(context.plugins());
    reporter = new ConfigurationReporter(registry);
  }

  /** Returns a view that is fresh, after a round if it needs one, or null if that fails. */
  @Nullable TopologyView getFreshView() {
    for (int roundCount = 0; ; roundCount++) {
      TopologyView current = view;
      if (current != null && current.isFresh()) {
        return current;
      } else if (!isConnected || roundCount == MAX_ROUNDS_PER_CALL) {
        return null;
      }
      lock.runLockedWhile(() -> isConnected && !requireNonNull(view).isFresh(), this::runRound);
    }
  }

  @Nullable TopologyView getLatestView() {
    return view;
  }

  /** Returns the client of the server that has {@code serverId}, or null if there is none. */
  @Nullable ServerClient findServer(Long serverId) {
    return serversById.get(serverId);
  }

  Set<ConfigurationReport> getReports() {
    return reports;
  }

  /** Returns the time from the last round until a stage is due, or {@link Long#MAX_VALUE}. */
  long getNanosUntilDue() {
    return nanosUntilDue;
  }

  /** Sets the servers on which the last retry of the pending invalidations failed. */
  void setUnflushedIds(Set<Long> serverIds) {
    unflushedIds = serverIds;
  }

  /** Switches to {@code ring}, whose servers are {@code members}, and runs a round. */
  void setRing(ConsistentHash<?> ring, Map<String, ServerClient> members) {
    RingDefinition definition = RingDefinition.of(ring, context.settings().copies());
    lock.runLocked(
        () -> {
          registry.setMembers(members);
          resolver.addOwnPlacement(ring.placement());
          reporter.setRing(definition);
          runRound();
        });
  }

  void synchronize() {
    lock.runLocked(this::runRound);
  }

  /** Revokes the servers that have unflushed invalidations, without waiting for their ejection. */
  void revokeUnflushedServers() {
    lock.runLocked(
        () -> {
          for (ServerClient server : registry.listServers()) {
            if (hasUnflushedKeys(server)) {
              server.health.reportAsFailed(context.nanoTime());
            }
          }
          runRound();
        });
  }

  /** Withdraws this process's report, and closes the servers. */
  void close() {
    lock.runLocked(
        () -> {
          if (log.owner().processId() == processId) {
            log = log.withOwner(log.owner().release());
          }
          if (context.nanoTime() - openNanos < SHORT_LIFETIME_NANOS) {
            log = timer.saveElapsedTimes(log, context.nanoTime());
          }
          expireView();
          if (isConnected) {
            LogPoll.pollServers(registry, log, null, context.runner());
          }
          closed = true;
          isConnected = false;
          registry.closeAll();
        });
  }

  /** Polls until every server that responds has the log, and nothing in it is due. */
  private void runRound() {
    boolean hasPublished = false;
    boolean isChanged = !closed;
    for (int poll = 0; isChanged && poll < MAX_POLLS_PER_ROUND; poll++) {
      long startNanos = context.nanoTime();
      long startWallMillis = context.wallClock().getAsLong();
      List<LogRecordBody> copies = LogPoll.pollServers(registry, log, ownReport, context.runner());
      if (poll == 0) {
        recordHealth(!copies.isEmpty());
      }
      indexServers();
      if (!hasAnyResponse(copies)) {
        break;
      }
      mergeCopies();
      if (isStoredInAll(copies)) {
        timer.recordStored(log, context.nanoTime());
        hasPublished |= publishView(startNanos, startWallMillis);
        isChanged = planChanges(copies);
      }
    }
    isConnected = hasPublished;
    nanosUntilDue =
        hasPublished ? timer.computeNanosUntilDue(log, context.nanoTime()) : Long.MAX_VALUE;
  }

  private static boolean hasAnyResponse(List<LogRecordBody> copies) {
    return !copies.isEmpty();
  }

  private boolean isStoredInAll(List<LogRecordBody> copies) {
    return copies.stream().allMatch(copy -> copy.log().equals(log));
  }

  private void mergeCopies() {
    for (ServerClient server : registry.listServers()) {
      log = log.merge(server.logClient.getLatestCopy().log());
    }
    log = log.withOwner(log.owner().register(processId));
  }

  private void recordHealth(boolean hasAnyResponse) {
    for (ServerClient server : registry.listServers()) {
      server.health.recordRound(hasUnflushedKeys(server), hasAnyResponse, context.nanoTime());
    }
  }

  private boolean hasUnflushedKeys(ServerClient server) {
    return unflushedIds.contains(server.getServerId())
        || unflushedIds.contains(ConfigurationReporter.findUsableId(server, log));
  }

  private void indexServers() {
    Map<Long, ServerClient> index = new HashMap<>();
    for (ServerClient server : registry.listServers()) {
      index.merge(
          server.getServerId(),
          server,
          (first, second) ->
              first.health.isSuspended() && !second.health.isSuspended() ? second : first);
    }
    serversById = index;
  }

  /** Returns false if the log has no topology. */
  private boolean publishView(long pollStartNanos, long pollStartWallMillis) {
    if (log.entries().isEmpty()) {
      return false;
    }
    TopologyView current = view;
    if (current == null || !current.log.equals(log)) {
      current = new TopologyView(log, resolver, context);
      resolver.retainOnly(
          log.entries().stream()
              .map(entry -> entry.topology().assignment().ring())
              .collect(toSet()));
    }
    current.renew(pollStartNanos, pollStartWallMillis);
    TopologyView previous = view;
    view = current;
    // An exclusive owner advances without delay, so its own calls must not use an older view.
    if (previous != null && previous != current && previous.log.owner().isExclusive()) {
      previous.expire();
    }
    return true;
  }

  private void expireView() {
    TopologyView current = view;
    if (current != null) {
      current.expire();
    }
  }

  /** Updates the log and this process's report, and returns whether either has changed. */
  private boolean planChanges(List<LogRecordBody> copies) {
    Set<Long> liveIds = log.findLiveServerIds();
    registry.closeRemovedServers(
        server ->
            !liveIds.contains(server.getServerId()) || findServer(server.getServerId()) != server);
    Set<ConfigurationReport> current = new LinkedHashSet<>();
    if (!log.owner().isExclusive()) {
      copies.forEach(copy -> current.addAll(copy.reports()));
    }
    TopologyLog previousLog = log;
    ConfigurationReport previousReport = ownReport;
    log = timer.advanceStages(log, context.nanoTime());
    ConfigurationReport report = reporter.createReport(log, current);
    if (reportsConfiguration) {
      ownReport = report;
      current.add(report);
      log = TopologyPlanner.proposeTopology(log, current);
      reporter.warnIfBlocked(log, report, current, context.nanoTime());
    } else if (!unflushedIds.isEmpty()) {
      Set<Long> usableIds = report.getUsableIds();
      log =
          TopologyPlanner.revokeServers(
              log, serverId -> usableIds.contains(serverId) || !unflushedIds.contains(serverId));
    }
    reports = current;
    return !log.equals(previousLog) || !Objects.equals(ownReport, previousReport);
  }
}
