package dev.hashring.core.cache;

import dev.hashring.core.cache.CacheStatus.Stage;
import dev.hashring.core.cache.TopologyLog.Entry;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Measures how long each stage has been on the servers, and advances it. Not thread-safe. */
final class StageTimer {
  /** The time for which a process may use a log without polling the servers again. */
  static final long LOG_LEASE_NANOS = Duration.ofMillis(1500).toNanos();

  /** After this long, every process knows a stage. The margin is for clock drift. */
  private static final long PROPAGATION_NANOS = LOG_LEASE_NANOS + Duration.ofMillis(50).toNanos();

  /** An older topology's warm-up is cut short, since a write may have a step for each. */
  private static final int MAX_WARMING_TOPOLOGIES = 8;

  private record StageKey(CacheTopology topology, Stage stage) {}

  private final long warmupNanos;
  private final Map<StageKey, Long> startNanosByStage = new HashMap<>();

  StageTimer(Duration warmup) {
    warmupNanos = warmup.toNanos();
  }

  /** Starts the timers of {@code log}, which every server that responds now holds. */
  void recordStored(TopologyLog log, long nowNanos) {
    Map<StageKey, Long> previous = new HashMap<>(startNanosByStage);
    startNanosByStage.clear();
    for (Entry entry : log.getLiveEntries()) {
      StageKey key = new StageKey(entry.topology(), entry.stage());
      long elapsedNanos =
          Math.max(
              nowNanos - previous.getOrDefault(key, nowNanos),
              TimeUnit.MILLISECONDS.toNanos(entry.elapsedMillis()));
      startNanosByStage.put(key, nowNanos - elapsedNanos);
    }
  }

  /** Advances by one stage each topology that is due. A first topology is final at once. */
  TopologyLog advanceStages(TopologyLog log, long nowNanos) {
    if (!log.entries().isEmpty() && isFirstTopologyUncontested(log)) {
      return log.with(new Entry(log.getNewest().topology(), Stage.FINAL, 0));
    }
    TopologyLog advanced = log;
    for (Entry entry : log.getLiveEntries()) {
      if (computeRemainingNanos(log, entry, nowNanos) <= 0) {
        advanced = advanced.with(new Entry(entry.topology(), entry.stage().next(), 0));
      }
    }
    return advanced;
  }

  /** Returns the time until a stage is due, or {@link Long#MAX_VALUE}. */
  long computeNanosUntilDue(TopologyLog log, long nowNanos) {
    return log.getLiveEntries().stream()
        .mapToLong(entry -> computeRemainingNanos(log, entry, nowNanos))
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /** Returns {@code log} with the timers' readings, from which a later process continues. */
  TopologyLog saveElapsedTimes(TopologyLog log, long nowNanos) {
    TopologyLog saved = log;
    for (Entry entry : log.getLiveEntries()) {
      if (entry.stage() != Stage.FINAL) {
        long elapsedMillis = TimeUnit.NANOSECONDS.toMillis(getElapsedNanos(entry, nowNanos));
        saved = saved.with(new Entry(entry.topology(), entry.stage(), elapsedMillis));
      }
    }
    return saved;
  }

  private static boolean isFirstTopologyUncontested(TopologyLog log) {
    return log.entries().size() == 1;
  }

  private long computeRemainingNanos(TopologyLog log, Entry entry, long nowNanos) {
    if (entry.stage() == Stage.FINAL) {
      return Long.MAX_VALUE;
    }
    long requiredNanos = log.owner().isExclusive() ? 0 : getPropagationNanos();
    if (entry.stage() == Stage.ACTIVE
        && log.getNewestEpoch() - entry.topology().epoch() < MAX_WARMING_TOPOLOGIES) {
      requiredNanos = Math.max(requiredNanos, warmupNanos);
    }
    return requiredNanos - getElapsedNanos(entry, nowNanos);
  }

  private static long getPropagationNanos() {
    return PROPAGATION_NANOS;
  }

  private long getElapsedNanos(Entry entry, long nowNanos) {
    StageKey key = new StageKey(entry.topology(), entry.stage());
    return nowNanos - startNanosByStage.getOrDefault(key, nowNanos);
  }
}
