package dev.hashring.core.cache;

import static java.util.stream.Collectors.toSet;

import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.cache.CacheStats.NodeStats;
import dev.hashring.core.cache.FillLease.Fill;
import dev.hashring.core.concurrent.Scheduler;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The default backend, whose servers hold the state against which each read is validated. */
final class ValidatingBackend implements CacheBackend {
  /** Coalesces the requests for a round that one failure causes. */
  private static final Duration REQUESTED_ROUND_DELAY = Duration.ofMillis(50);

  /** The time between rounds while a server may yet recover without being ejected. */
  private static final Duration SUSPECT_ROUND_DELAY = Duration.ofMillis(150);

  /** Outlasts the time that a revocation takes to propagate, and a brief outage of all servers. */
  private static final Duration CLOSING_TIMEOUT = Duration.ofSeconds(5);

  private static final Duration CLOSING_RETRY_DELAY = Duration.ofMillis(250);

  private final CacheContext context;
  private final CacheServerRegistry<ServerClient> registry;
  private final PendingInvalidations pending;
  private final LogSynchronizer synchronizer;
  private final EntryReader reader;
  private final EntryInvalidator invalidator;
  private final EntryWriter writer;
  private final SchedulerLock overflowLock;
  private final AtomicBoolean isRoundRequested = new AtomicBoolean();
  private final AtomicBoolean isFlushing = new AtomicBoolean();
  private volatile Set<String> membersMarkedDown = Set.of();
  private volatile Scheduler.@Nullable Task nextRound;
  private volatile Scheduler.@Nullable Task shutdownHook;
  private volatile boolean isJvmShuttingDown;
  private volatile boolean closed;

  /** Creates a backend, which proposes no ring and creates no record unless {@code isMember}. */
  ValidatingBackend(CacheContext context, boolean isMember) {
    this.context = context;
    registry =
        new CacheServerRegistry<>(
            context, source -> new ServerClient(source, context, isMember, this::requestRound));
    pending = new PendingInvalidations(context.maxPendingBytes());
    synchronizer = new LogSynchronizer(context, registry, isMember);
    reader = new EntryReader(context, synchronizer, pending);
    invalidator = new EntryInvalidator(context, synchronizer, pending);
    writer = new EntryWriter(context, synchronizer, pending, reader, invalidator);
    overflowLock = new SchedulerLock(context.runner());
  }

  @Override
  public void setRing(ConsistentHash<?> ring, Function<String, Options> findOptions) {
    synchronizer.setRing(ring, registry.openMembers(ring, findOptions));
    membersMarkedDown =
        ring.members().stream().filter(Member::down).map(Member::name).collect(toSet());
    invalidator.flushPending();
    if (nextRound == null) {
      scheduleRound(context.nanoTime());
      shutdownHook = context.scheduler().scheduleAtShutdown(this::handleShutdown);
    }
  }

  @Override
  public void read(List<CacheLookup> lookups, boolean acquiresLeases) {
    reader.read(lookups, acquiresLeases);
  }

  @Override
  public int fill(List<Fill> fills) {
    return reader.fill(fills);
  }

  @Override
  public void write(List<String> keys, Map<String, byte[]> values, long ttlMillis) {
    boolean hadPending = pending.size() > 0;
    writer.write(keys, values, ttlMillis);
    handlePending(hadPending);
  }

  @Override
  public boolean putIfAbsent(String key, byte[] value, long ttlMillis) {
    boolean hadPending = pending.size() > 0;
    boolean isStored = writer.putIfAbsent(key, value, ttlMillis);
    handlePending(hadPending);
    return isStored;
  }

  @Override
  public void clear(String keyPrefix) {
    boolean hadPending = pending.size() > 0;
    invalidator.clearPrefix(keyPrefix);
    handlePending(hadPending);
  }

  @Override
  public Map<String, NodeStats> getNodeStats() {
    TopologyView view = synchronizer.getLatestView();
    Map<CacheServer, Long> pendingCounts = pending.countByServer();
    Map<String, NodeStats> nodes = new LinkedHashMap<>();
    registry
        .getMembers()
        .forEach(
            (name, server) -> {
              boolean isUp =
                  view != null
                      && view.isActiveServer(server.getServerId())
                      && !membersMarkedDown.contains(name);
              nodes.put(
                  name,
                  CacheBackend.createNodeStats(
                      server, isUp, pendingCounts.getOrDefault(server, 0L)));
            });
    return nodes;
  }

  @Override
  public long countPendingInvalidations() {
    return pending.size();
  }

  @Override
  public int getEpoch() {
    TopologyView view = synchronizer.getLatestView();
    return view == null ? 0 : view.getActiveEpoch();
  }

  @Override
  public CacheStatus getStatus() {
    TopologyView view = synchronizer.getLatestView();
    return CacheStatus.of(
        view == null ? TopologyLog.EMPTY : view.log,
        synchronizer.getReports(),
        registry.getMembers());
  }

  @Override
  public void close() {
    closed = true;
    Stream.of(nextRound, shutdownHook).filter(Objects::nonNull).forEach(task -> task.cancel(false));
    drainPending();
    synchronizer.close();
  }

  /** Leaves the cache open, because other shutdown hooks may still use it. */
  private void handleShutdown() {
    isJvmShuttingDown = true;
    drainPending();
  }

  /** Retries the pending invalidations, which would otherwise end with this process. */
  private void drainPending() {
    long deadlineNanos = context.nanoTime() + CLOSING_TIMEOUT.toNanos();
    for (int i = 0; pending.size() > 0 && context.nanoTime() - deadlineNanos < 0; i++) {
      if (i > 0) {
        context.runner().sleepUninterruptibly(CLOSING_RETRY_DELAY);
      }
      synchronizer.synchronize();
      if (synchronizer.getFreshView() != null) {
        flushOrRevoke();
      }
    }
  }

  /** Starts retrying new invalidations, and keeps the queue within its limit. */
  private void handlePending(boolean hadPending) {
    if (!hadPending && pending.size() > 0) {
      requestRound();
      if (isJvmShuttingDown) {
        drainPending();
      }
    }
    if (pending.isFull()) {
      overflowLock.runLockedWhile(
          pending::isFull,
          () -> {
            flushOrRevoke();
            if (pending.isFull()) {
              pending.collapse();
            }
          });
    }
  }

  private void flushOrRevoke() {
    invalidator.flushPending();
    if (pending.size() > 0) {
      synchronizer.revokeUnflushedServers();
      invalidator.flushPending();
    }
  }

  private void requestRound() {
    requestRound(REQUESTED_ROUND_DELAY);
  }

  private void requestRound(Duration delay) {
    if (isRoundRequested.compareAndSet(false, true)) {
      context
          .scheduler()
          .schedule(
              delay,
              () -> {
                isRoundRequested.set(false);
                runRound();
              });
    }
  }

  private void scheduleRound(long previousStartNanos) {
    long intervalNanos = previousStartNanos + POLL_INTERVAL.toNanos() - context.nanoTime();
    long delayNanos = Math.max(1, Math.min(intervalNanos, synchronizer.getNanosUntilDue()));
    nextRound =
        context
            .scheduler()
            .schedule(
                Duration.ofNanos(delayNanos),
                () -> {
                  long startNanos = context.nanoTime();
                  try {
                    runRound();
                  } finally {
                    if (!closed) {
                      scheduleRound(startNanos);
                    }
                  }
                });
  }

  /** Flushes on another thread, so that a hung server delays no round. */
  private void runRound() {
    if (closed) {
      return;
    }
    synchronizer.synchronize();
    if (registry.listServers().stream().anyMatch(server -> server.health.isSuspect())) {
      requestRound(SUSPECT_ROUND_DELAY);
    }
    if (pending.size() == 0) {
      synchronizer.setUnflushedIds(Set.of());
    } else if (isFlushing.compareAndSet(false, true)) {
      context
          .scheduler()
          .schedule(
              Duration.ZERO,
              () -> {
                try {
                  invalidator.flushPending();
                } finally {
                  isFlushing.set(false);
                }
              });
    }
  }
}
