package dev.hashring.core.cache;

import static java.util.Objects.requireNonNull;

import dev.hashring.core.cache.OperationBatch.Outcome;
import dev.hashring.core.cache.TopologyView.Replica;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Stores and removes entries. Thread-safe. */
final class EntryWriter {
  /** Each failed attempt of a conditional put means that another caller changed the entry. */
  private static final int MAX_CONDITIONAL_ATTEMPTS = 16;

  private final CacheContext context;
  private final LogSynchronizer synchronizer;
  private final PendingInvalidations pending;
  private final EntryReader reader;
  private final EntryInvalidator invalidator;

  EntryWriter(
      CacheContext context,
      LogSynchronizer synchronizer,
      PendingInvalidations pending,
      EntryReader reader,
      EntryInvalidator invalidator) {
    this.context = context;
    this.synchronizer = synchronizer;
    this.pending = pending;
    this.reader = reader;
    this.invalidator = invalidator;
  }

  /** Implements {@link CacheBackend#write}. */
  void write(List<String> keys, Map<String, byte[]> values, long ttlMillis) {
    List<KeyWrite> writes = new ArrayList<>(keys.size());
    keys.forEach(key -> writes.add(new KeyWrite(key, values.get(key), pending.getForKey(key))));
    TopologyView view = synchronizer.getFreshView();
    if (view != null) {
      invalidator.revokeLatePuts(view, writes);
      OperationBatch batch = new OperationBatch(synchronizer, context.runner());
      writes.forEach(write -> new KeyPut(write, ttlMillis, view, batch).start());
      batch.execute();
    }
    invalidator.completeWrites(view, writes);
  }

  /** Implements {@link CacheBackend#putIfAbsent}. */
  boolean putIfAbsent(String key, byte[] value, long ttlMillis) {
    for (int attempt = 0; attempt < MAX_CONDITIONAL_ATTEMPTS; attempt++) {
      CacheLookup lookup = new CacheLookup(key);
      reader.read(List.of(lookup), /* acquiresLeases= */ false);
      TopologyView view = synchronizer.getFreshView();
      if (lookup.value != null || lookup.isUnavailable || view == null) {
        return false;
      }
      KeyWrite write = new KeyWrite(key, value, null);
      OperationBatch batch = new OperationBatch(synchronizer, context.runner());
      ConditionalPut put = new ConditionalPut(write, ttlMillis, view, batch);
      put.claimReplica(0);
      batch.execute();
      if (write.isStored || !write.latePutIds.isEmpty()) {
        invalidator.completeWrites(view, List.of(write));
      }
      if (!put.isContended) {
        return write.isStored;
      }
    }
    return false;
  }

  /** The steps of one key's put or removal. */
  private class KeyPut {
    final KeyWrite write;
    final long ttlMillis;
    final TopologyView view;
    final OperationBatch batch;
    final List<Long> replicas;
    private final List<List<Long>> steps;

    /** The replicas that stored the value, in order. */
    private final List<Long> storedIds = new ArrayList<>(1);

    KeyPut(KeyWrite write, long ttlMillis, TopologyView view, OperationBatch batch) {
      this.write = write;
      this.ttlMillis = ttlMillis;
      this.view = view;
      this.batch = batch;
      steps = view.findInvalidationSteps(write.key);
      replicas = write.value == null ? List.of() : view.findActiveReplicas(write.key);
    }

    final void start() {
      boolean isOverwriteEnough = steps.size() == 1 && steps.get(0).equals(replicas);
      EntryInvalidator.addSteps(
          batch, write, isOverwriteEnough ? List.of() : steps, () -> storeReplica(0));
    }

    final CacheEntry createEntry(long stamp) {
      long expiryMillis = context.wallClock().getAsLong() + ttlMillis;
      return CacheEntry.ofValue(
          stamp, view.getActiveEpoch(), expiryMillis, requireNonNull(write.value));
    }

    private void storeReplica(int index) {
      if (index == replicas.size()) {
        if (!storedIds.isEmpty()) {
          removeDivergentReplicas();
        }
        return;
      }
      Long serverId = replicas.get(index);
      ServerClient server = synchronizer.findServer(serverId);
      CacheEntry entry = createEntry(server == null ? 0 : server.getStamp());
      batch.addPut(
          serverId, write.key, entry, ttlMillis, outcome -> handlePut(index, entry, outcome));
    }

    /** Continues after {@code entry} was sent to the replica at {@code index}. */
    final void handlePut(int index, CacheEntry entry, Outcome outcome) {
      Long serverId = replicas.get(index);
      Consumer<Outcome> storeNext =
          next -> {
            write.checkPutOutcome(serverId, next);
            storeReplica(index + 1);
          };
      if (outcome.result().rejection() != null) {
        batch.addRemove(serverId, write.key, storeNext);
        return;
      } else if (outcome.result().applied()) {
        write.isStored = true;
        storedIds.add(serverId);
      }
      if (outcome.isFailed() || outcome.isCurrent(write.key, entry)) {
        storeNext.accept(outcome);
      } else {
        // This process had not seen an earlier clear, which must not cover this put.
        CacheEntry restamped = createEntry(requireNonNull(outcome.generation()).stamp());
        batch.addCompareAndSet(serverId, write.key, entry.bytes, restamped, ttlMillis, storeNext);
      }
    }

    /**
     * Removes the key from the later replicas if a concurrent put has overwritten the first, and
     * then from the inactive replicas, where a process at another stage may have stored it.
     */
    private void removeDivergentReplicas() {
      if (storedIds.size() == 1) {
        removeInactiveReplicas();
        return;
      }
      batch.addGet(
          storedIds.get(0),
          write.key,
          outcome -> {
            CacheEntry first = outcome.parseEntry();
            if (write.checkOutcome(storedIds.get(0), outcome) && !isOwnValue(first)) {
              storedIds.stream().skip(1).forEach(this::removeReplica);
            }
            removeInactiveReplicas();
          });
    }

    private boolean isOwnValue(@Nullable CacheEntry entry) {
      return entry != null && entry.hasValue(write.value);
    }

    private void removeInactiveReplicas() {
      if (steps.size() > 1) {
        steps.stream()
            .flatMap(List::stream)
            .distinct()
            .filter(serverId -> !replicas.contains(serverId))
            .forEach(this::removeReplica);
      }
    }

    private void removeReplica(Long serverId) {
      batch.addRemove(serverId, write.key, outcome -> write.checkOutcome(serverId, outcome));
    }
  }

  /**
   * A put that stores by compare-and-set on the first replica. During a ring change, processes
   * disagree on which that is. So it first claims each candidate, and checks that no other caller
   * has replaced a claim.
   */
  private final class ConditionalPut extends KeyPut {
    /** Whether another caller changed an entry, so that the put must start again. */
    boolean isContended;

    private final List<Replica> firstReplicas;
    private final List<Long> candidates;
    private final Map<Long, byte @Nullable []> expectedEntries = new LinkedHashMap<>();
    private long stamp;

    ConditionalPut(KeyWrite write, long ttlMillis, TopologyView view, OperationBatch batch) {
      super(write, ttlMillis, view, batch);
      firstReplicas = isStorable() ? view.findFirstReplicas(write.key) : List.of();
      candidates = firstReplicas.stream().map(Replica::serverId).distinct().toList();
    }

    /** Returns false while concurrent proposals disagree on the key, since no entry is valid. */
    private boolean isStorable() {
      int epoch = view.getActiveEpoch();
      return !replicas.isEmpty()
          && view.isContinuous(write.key, new Replica(replicas.get(0), epoch), epoch);
    }

    void claimReplica(int index) {
      if (index == candidates.size()) {
        verifyClaim(0);
        return;
      }
      Long serverId = candidates.get(index);
      batch.addGet(
          serverId,
          write.key,
          outcome -> {
            if (!outcome.isFailed() && !hasValidValue(serverId, outcome)) {
              placeClaim(index, outcome);
            }
          });
    }

    private boolean hasValidValue(long serverId, Outcome outcome) {
      CacheEntry entry = outcome.parseEntry();
      return entry != null
          && entry.isValue()
          && firstReplicas.stream()
              .filter(replica -> replica.serverId() == serverId)
              .anyMatch(replica -> EntryReader.isValid(view, write.key, replica, entry, outcome));
    }

    private void placeClaim(int index, Outcome seen) {
      Long serverId = candidates.get(index);
      long seenStamp = requireNonNull(seen.generation()).stamp();
      stamp = serverId.equals(replicas.get(0)) ? seenStamp : stamp;
      if (candidates.size() == 1) {
        expectedEntries.put(serverId, seen.result().value());
        commit();
        return;
      }
      long token = FillLease.createToken(context.random());
      CacheEntry claim = CacheEntry.ofLease(seenStamp, 0, token).toReleasedLease();
      expectedEntries.put(serverId, claim.bytes);
      batch.addCompareAndSet(
          serverId,
          write.key,
          seen.result().value(),
          claim,
          FillLease.RELEASED_TTL_MILLIS,
          outcome -> {
            if (checkApplied(outcome)) {
              claimReplica(index + 1);
            }
          });
    }

    private void verifyClaim(int index) {
      if (index == candidates.size()) {
        if (index > 0) {
          commit();
        }
        return;
      }
      Long serverId = candidates.get(index);
      batch.addGet(
          serverId,
          write.key,
          outcome -> {
            if (isClaimIntact(serverId, outcome)) {
              verifyClaim(index + 1);
            } else {
              isContended = !outcome.isFailed();
            }
          });
    }

    private boolean isClaimIntact(Long serverId, Outcome outcome) {
      return Arrays.equals(outcome.result().value(), expectedEntries.get(serverId));
    }

    private void commit() {
      Long serverId = replicas.get(0);
      CacheEntry entry = createEntry(stamp);
      batch.addCompareAndSet(
          serverId,
          write.key,
          expectedEntries.get(serverId),
          entry,
          ttlMillis,
          outcome -> {
            if (write.checkPutOutcome(serverId, outcome) && checkApplied(outcome)) {
              handlePut(0, entry, outcome);
            }
          });
    }

    /** Returns whether a compare-and-set was applied, and records a mismatch as contention. */
    private boolean checkApplied(Outcome outcome) {
      isContended =
          !outcome.isFailed()
              && !outcome.result().applied()
              && outcome.result().rejection() == null;
      return outcome.result().applied();
    }
  }
}
