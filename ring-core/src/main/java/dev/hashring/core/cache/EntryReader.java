package dev.hashring.core.cache;

import static java.util.Objects.requireNonNull;

import dev.hashring.core.cache.FillLease.Fill;
import dev.hashring.core.cache.FillLease.HeldEntry;
import dev.hashring.core.cache.FillLease.Role;
import dev.hashring.core.cache.OperationBatch.Outcome;
import dev.hashring.core.cache.PendingInvalidations.Invalidation;
import dev.hashring.core.cache.TopologyView.Replica;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Reads and validates entries, acquires and fills leases, and warms up new replicas. */
final class EntryReader {
  private static final int MAX_LEASE_ATTEMPTS = 3;

  /** What one replica held, which is not a valid value. {@code lease} is null unless valid. */
  private record Observation(Long serverId, Outcome outcome, @Nullable CacheEntry lease) {}

  private final CacheContext context;
  private final LogSynchronizer synchronizer;
  private final PendingInvalidations pending;

  EntryReader(CacheContext context, LogSynchronizer synchronizer, PendingInvalidations pending) {
    this.context = context;
    this.synchronizer = synchronizer;
    this.pending = pending;
  }

  /**
   * Implements {@link CacheBackend#read}. The view need be fresh only at the start, since a read
   * must reflect only the writes that finished before that.
   */
  void read(List<CacheLookup> lookups, boolean acquiresLeases) {
    // The view comes second, so that it is no older than the one that flushed a key.
    List<@Nullable Invalidation> invalidations = new ArrayList<>(lookups.size());
    lookups.forEach(lookup -> invalidations.add(pending.findCovering(lookup.key)));
    TopologyView view = synchronizer.getFreshView();
    OperationBatch batch = new OperationBatch(synchronizer, context.runner());
    for (int i = 0; i < lookups.size(); i++) {
      CacheLookup lookup = lookups.get(i);
      if (view == null) {
        lookup.lease = null;
        lookup.isUnavailable = true;
      } else {
        new KeyRead(lookup, invalidations.get(i), acquiresLeases, view, batch).start();
      }
    }
    batch.execute();
  }

  /** Implements {@link CacheBackend#fill}. */
  int fill(List<Fill> fills) {
    AtomicInteger storedCount = new AtomicInteger();
    OperationBatch batch = new OperationBatch(synchronizer, context.runner());
    for (Fill fill : fills) {
      if (fill.value() == null || pending.findCovering(fill.key()) == null) {
        long expiryMillis = context.wallClock().getAsLong() + fill.ttlMillis();
        addFill(batch, fill, expiryMillis, storedCount::incrementAndGet);
      }
    }
    batch.execute();
    return storedCount.get();
  }

  /** Returns whether {@code entry}, which {@code replica} holds, reflects every finished write. */
  static boolean isValid(
      TopologyView view, String key, Replica replica, CacheEntry entry, Outcome outcome) {
    return outcome.isCurrent(key, entry) && view.isContinuous(key, replica, entry.getEpoch());
  }

  /** Returns whether all writers were still invalidating the source when it was read. */
  private static boolean isSourceStillLive(TopologyView view) {
    return view.isFresh();
  }

  /** The first replica decides between callers that share the lease; the others then follow. */
  private static void addFill(
      OperationBatch batch, Fill fill, long expiryMillis, Runnable onStored) {
    List<HeldEntry> replicas = fill.lease().replicas();
    replaceLease(
        batch,
        fill,
        replicas.get(0),
        expiryMillis,
        () -> {
          if (fill.value() != null) {
            onStored.run();
          }
          for (HeldEntry other : replicas.subList(1, replicas.size())) {
            replaceLease(batch, fill, other, expiryMillis, () -> {});
          }
        });
  }

  private static void replaceLease(
      OperationBatch batch, Fill fill, HeldEntry held, long expiryMillis, Runnable onReplaced) {
    CacheEntry lease = held.entry();
    byte[] value = fill.value();
    CacheEntry entry =
        value == null
            ? (fill.retainsLease() ? lease.toRetainedLease() : lease.toReleasedLease())
            : CacheEntry.ofValue(lease.getStamp(), lease.getEpoch(), expiryMillis, value);
    batch.addCompareAndSet(
        held.serverId(),
        fill.key(),
        lease.bytes,
        entry,
        fill.ttlMillis(),
        outcome -> {
          if (outcome.result().rejection() != null) {
            batch.addRemove(held.serverId(), fill.key(), unused -> {});
          } else if (outcome.result().applied() && outcome.isCurrent(fill.key(), entry)) {
            onReplaced.run();
          }
        });
  }

  /**
   * The steps of one key's read. Each adds its request to the batch, and continues in a callback.
   */
  private final class KeyRead {
    private final CacheLookup lookup;
    private final String key;
    private final @Nullable Invalidation invalidation;
    private final boolean keepsLease;
    private final TopologyView view;
    private final OperationBatch batch;
    private final List<Long> replicas;
    private final List<Observation> observations = new ArrayList<>();

    /** The lease of this caller's previous read. */
    private final @Nullable FillLease previousLease;

    private int leaseAttempts;

    KeyRead(
        CacheLookup lookup,
        @Nullable Invalidation invalidation,
        boolean keepsLease,
        TopologyView view,
        OperationBatch batch) {
      this.lookup = lookup;
      this.invalidation = invalidation;
      this.keepsLease = keepsLease;
      this.view = view;
      this.batch = batch;
      key = lookup.key;
      replicas = view.findActiveReplicas(key);
      previousLease = lookup.lease;
    }

    void start() {
      lookup.value = null;
      lookup.lease = null;
      lookup.server = replicas.isEmpty() ? null : synchronizer.findServer(replicas.get(0));
      observations.clear();
      readReplica(sortLocalFirst(), 0);
    }

    private List<Long> sortLocalFirst() {
      if (replicas.size() == 1 || context.settings().localZone().isEmpty()) {
        return replicas;
      }
      return replicas.stream().sorted(Comparator.comparing(this::isRemote)).toList();
    }

    private boolean isRemote(Long serverId) {
      ServerClient server = synchronizer.findServer(serverId);
      return server == null || !server.isLocal;
    }

    private void readReplica(List<Long> readOrder, int index) {
      if (index == readOrder.size() || (invalidation != null && invalidation.value == null)) {
        handleMiss();
        return;
      }
      Long serverId = readOrder.get(index);
      batch.addGet(
          serverId,
          key,
          outcome -> {
            CacheEntry entry =
                findValidEntry(new Replica(serverId, view.getActiveEpoch()), outcome);
            if (entry != null && entry.isValue()) {
              lookup.value = entry.getValue();
              lookup.server = outcome.server();
              return;
            } else if (!outcome.isFailed()) {
              observations.add(new Observation(serverId, outcome, entry));
            }
            readReplica(readOrder, index + 1);
          });
    }

    private @Nullable CacheEntry findValidEntry(Replica replica, Outcome outcome) {
      CacheEntry entry = outcome.parseEntry();
      return entry != null
              && isValid(view, key, replica, entry, outcome)
              && (invalidation == null || entry.hasValue(invalidation.value))
          ? entry
          : null;
    }

    private void handleMiss() {
      lookup.isUnavailable =
          invalidation != null || (observations.isEmpty() && view.getActiveEpoch() > 0);
      if (invalidation != null) {
        return;
      }
      List<Replica> sources = view.findWarmupSources(key);
      if (observations.isEmpty() || (sources.isEmpty() && !keepsLease)) {
        readSource(sources, 0);
        return;
      }
      observations.sort(Comparator.comparingInt(seen -> replicas.indexOf(seen.serverId)));
      CacheEntry existing = observations.get(0).lease;
      boolean isKnown =
          existing != null && previousLease != null && previousLease.token() == existing.getToken();
      if (existing == null || (existing.isReleasedLease() && !isKnown)) {
        createLease(sources);
        return;
      }
      Role role = isKnown ? requireNonNull(previousLease).role() : Role.WAITER;
      lookup.lease =
          new FillLease(
              existing.getToken(),
              existing.isOwnedLease() ? role : Role.SUCCESSOR,
              observations.stream()
                  .filter(seen -> seen.lease != null)
                  .map(seen -> new HeldEntry(seen.serverId, requireNonNull(seen.lease)))
                  .toList());
      readSource(sources, 0);
    }

    /** Creates the lease on each replica in turn, or reads again if the first has changed. */
    private void createLease(List<Replica> sources) {
      long token = FillLease.createToken(context.random());
      placeLease(new FillLease(token, Role.OWNER, new ArrayList<>()), 0, sources);
    }

    private void placeLease(FillLease lease, int index, List<Replica> sources) {
      if (index == observations.size()) {
        lookup.lease = lease;
        readSource(sources, 0);
        return;
      }
      Observation seen = observations.get(index);
      long stamp = requireNonNull(seen.outcome.generation()).stamp();
      CacheEntry entry = CacheEntry.ofLease(stamp, view.getActiveEpoch(), lease.token());
      batch.addCompareAndSet(
          seen.serverId,
          key,
          seen.outcome.result().value(),
          entry,
          FillLease.TTL_MILLIS,
          outcome -> {
            if (outcome.result().applied()) {
              lease.replicas().add(new HeldEntry(seen.serverId, entry));
            }
            if (!lease.replicas().isEmpty()) {
              placeLease(lease, index + 1, sources);
            } else if (outcome.result().rejection() == null
                && ++leaseAttempts < MAX_LEASE_ATTEMPTS) {
              start();
            } else {
              readSource(sources, 0);
            }
          });
    }

    /**
     * Tries the previous replicas. The lease comes first, so that a later write rejects the copy.
     */
    private void readSource(List<Replica> sources, int index) {
      if (index == sources.size()) {
        if (!keepsLease) {
          releaseLease();
        }
        return;
      }
      Replica source = sources.get(index);
      batch.addGet(
          source.serverId(),
          key,
          outcome -> {
            CacheEntry entry = findValidEntry(source, outcome);
            if (entry != null && entry.isValue()) {
              lookup.value = entry.getValue();
              copyEntry(entry);
            } else {
              readSource(sources, index + 1);
            }
          });
    }

    private void copyEntry(CacheEntry entry) {
      FillLease lease = lookup.lease;
      long ttlMillis = entry.getExpiryMillis() - context.wallClock().getAsLong();
      if (lease != null && ttlMillis > 0 && isSourceStillLive(view)) {
        addFill(
            batch,
            new Fill(key, lease, lookup.value, ttlMillis),
            entry.getExpiryMillis(),
            () -> context.counters().increment(CacheCounters.Event.WARMUP_COPY));
        lookup.lease = null;
      } else {
        releaseLease();
      }
    }

    private void releaseLease() {
      FillLease lease = lookup.lease;
      if (lease != null && lease.role() == Role.OWNER) {
        addFill(batch, Fill.ofRelease(key, lease), 0, () -> {});
      }
      lookup.lease = null;
    }
  }
}
