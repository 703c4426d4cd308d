package dev.hashring.core.cache;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.internal.Batches;
import dev.hashring.core.cache.Generation.KeyRange;
import dev.hashring.core.cache.PendingInvalidations.Invalidation;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Invalidates keys and prefixes in every live topology, and retries what fails. Thread-safe. */
final class EntryInvalidator {
  private static final int MAX_ATTEMPTS = 3;

  private final CacheContext context;
  private final LogSynchronizer synchronizer;
  private final PendingInvalidations pending;

  EntryInvalidator(
      CacheContext context, LogSynchronizer synchronizer, PendingInvalidations pending) {
    this.context = context;
    this.synchronizer = synchronizer;
    this.pending = pending;
  }

  /** Removes the keys of {@code writes} from their replicas in each live topology. */
  void invalidateKeys(TopologyView view, List<KeyWrite> writes) {
    revokeLatePuts(view, writes);
    OperationBatch batch = new OperationBatch(synchronizer, context.runner());
    writes.forEach(
        write -> addSteps(batch, write, view.findInvalidationSteps(write.key), () -> {}));
    batch.execute();
  }

  /**
   * Removes a key from the servers of each of {@code steps} in turn, and then runs {@code next}. A
   * value that {@code write} has stored stays.
   */
  static void addSteps(
      OperationBatch batch, KeyWrite write, List<List<Long>> steps, Runnable next) {
    if (steps.isEmpty()) {
      next.run();
      return;
    }
    List<List<Long>> laterSteps = steps.subList(1, steps.size());
    AtomicInteger remainingCount = new AtomicInteger(steps.get(0).size());
    for (Long serverId : steps.get(0)) {
      Consumer<OperationBatch.Outcome> onDone =
          outcome -> {
            write.checkOutcome(serverId, outcome);
            if (remainingCount.decrementAndGet() == 0) {
              addSteps(batch, write, laterSteps, next);
            }
          };
      if (!write.isStored) {
        batch.addRemove(serverId, write.key, onDone);
        continue;
      }
      batch.addGet(
          serverId,
          write.key,
          outcome -> {
            CacheEntry entry = outcome.parseEntry();
            if (outcome.isFailed() || (entry != null && entry.hasValue(write.value))) {
              onDone.accept(outcome);
            } else {
              batch.addRemove(serverId, write.key, onDone);
            }
          });
    }
  }

  /**
   * Records each key as cleared on the servers where its put may still arrive. That put then has an
   * old stamp, whereas a removal could be overtaken by it.
   */
  void revokeLatePuts(TopologyView view, List<KeyWrite> writes) {
    Map<Long, List<KeyWrite>> writesByServer = new LinkedHashMap<>();
    for (KeyWrite write : writes) {
      for (Long serverId : write.latePutIds) {
        if (view.isLiveServer(serverId)) {
          writesByServer.computeIfAbsent(serverId, unused -> new ArrayList<>()).add(write);
        }
      }
    }
    if (!writesByServer.isEmpty()) {
      Function<Long, List<KeyRange>> listKeys =
          serverId ->
              requireNonNull(writesByServer.get(serverId)).stream()
                  .map(write -> new KeyRange(write.key, true))
                  .toList();
      for (Long serverId : clearRanges(writesByServer.keySet(), listKeys)) {
        requireNonNull(writesByServer.get(serverId))
            .forEach(write -> write.recordFailure(serverId, synchronizer.findServer(serverId)));
      }
    }
  }

  /**
   * Completes {@code writes}, which were sent under {@code firstView}. They are invalidated again
   * if that has expired or a server failed, and else become pending.
   */
  void completeWrites(@Nullable TopologyView firstView, List<KeyWrite> writes) {
    List<KeyWrite> incomplete = writes;
    TopologyView view = firstView;
    for (int attempt = 1; view != null; attempt++) {
      if (isStillFresh(view)) {
        incomplete = acknowledgeWrites(view, incomplete);
        // One retry covers an interrupt or a closed connection. A suspended server fails at once.
        if (incomplete.isEmpty() || attempt > 1) {
          break;
        }
      }
      view = attempt < MAX_ATTEMPTS ? synchronizer.getFreshView() : null;
      if (view != null) {
        incomplete.forEach(write -> write.failedIds = Set.of());
        TopologyView retryView = view;
        List<KeyWrite> retried = incomplete;
        runUninterrupted(() -> invalidateKeys(retryView, retried));
      }
    }
    incomplete.forEach(write -> pending.addKey(write.key, write.toInvalidation()));
  }

  /** Clears {@code prefix}, or makes that pending. */
  void clearPrefix(String prefix) {
    Set<Long> failedIds = new LinkedHashSet<>();
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      TopologyView view = synchronizer.getFreshView();
      failedIds.clear();
      if (view != null && tryClear(view, List.of(prefix), failedIds)) {
        return;
      }
    }
    pending.addPrefix(
        prefix,
        Invalidation.create(
            failedIds.stream().findFirst().map(synchronizer::findServer).orElse(null)));
  }

  /** Retries every pending invalidation, and tells the synchronizer which servers failed. */
  void flushPending() {
    Map<String, Invalidation> prefixes = pending.copyPrefixes();
    Map<String, Invalidation> keys = pending.copyKeys();
    Set<Long> failedIds = new HashSet<>();
    TopologyView view = prefixes.isEmpty() ? null : synchronizer.getFreshView();
    if (view != null && tryClear(view, List.copyOf(prefixes.keySet()), failedIds)) {
      prefixes.forEach(pending::acknowledgePrefix);
    }
    Batches.forEach(
        keys.entrySet().stream()
            .map(key -> KeyWrite.ofRetry(key.getKey(), key.getValue()))
            .iterator(),
        CacheBackend.MAX_BATCH_SIZE,
        writes -> {
          TopologyView batchView = synchronizer.getFreshView();
          if (batchView != null) {
            invalidateKeys(batchView, writes);
            writes.forEach(write -> failedIds.addAll(write.failedIds));
            if (isStillFresh(batchView)) {
              acknowledgeWrites(batchView, writes);
            }
          }
        });
    synchronizer.setUnflushedIds(failedIds);
  }

  /** Runs {@code action} with the interrupt status cleared, since no server would be called. */
  static void runUninterrupted(Runnable action) {
    boolean interrupted = Thread.interrupted();
    try {
      action.run();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private static boolean isStillFresh(TopologyView view) {
    return view.isFresh();
  }

  /** Drops the invalidations that complete writes supersede, and returns the other writes. */
  private List<KeyWrite> acknowledgeWrites(TopologyView view, List<KeyWrite> writes) {
    List<KeyWrite> incomplete = new ArrayList<>();
    for (KeyWrite write : writes) {
      if (!write.failedIds.isEmpty() || view.mayBeCopiedFromRevokedServer(write.key)) {
        incomplete.add(write);
      } else if (write.superseded != null) {
        pending.acknowledgeKey(write.key, write.superseded);
      }
    }
    return incomplete;
  }

  /** Returns whether the clear is complete, and adds the servers that fail to {@code failedIds}. */
  private boolean tryClear(TopologyView view, List<String> prefixes, Set<Long> failedIds) {
    List<KeyRange> ranges = prefixes.stream().map(prefix -> new KeyRange(prefix, false)).toList();
    for (List<Long> step : view.listClearSteps()) {
      runUninterrupted(() -> failedIds.addAll(clearRanges(step, serverId -> ranges)));
    }
    return failedIds.isEmpty() && isStillFresh(view) && !view.mayBeCopiedFromRevokedServer(null);
  }

  /** Returns the servers that failed. */
  private Set<Long> clearRanges(
      Collection<Long> serverIds, Function<Long, List<KeyRange>> listRanges) {
    Set<Long> failedIds = ConcurrentHashMap.newKeySet();
    context
        .runner()
        .forEach(
            serverIds,
            serverId -> {
              ServerClient server = synchronizer.findServer(serverId);
              if (server == null || !server.clearKeys(serverId, listRanges.apply(serverId))) {
                failedIds.add(serverId);
              }
            });
    return failedIds;
  }
}
