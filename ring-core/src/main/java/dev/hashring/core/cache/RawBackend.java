package dev.hashring.core.cache;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.cache.CacheStats.NodeStats;
import dev.hashring.core.cache.FillLease.Fill;
import dev.hashring.core.cache.FillLease.Role;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The backend for an empty prefix, which shares plain values with other programs. The servers hold
 * no state, so it protects only this process from its own stale values. A failed server has no
 * fallback.
 */
final class RawBackend implements CacheBackend {
  private static final int MAX_RINGS = 64;

  /** A ring that is in use, or that was until {@code replacedNanos}. */
  private record RawRing(
      long id,
      Map<String, RawShard> shards,
      ReplicaSelector<RawShard> selector,
      long replacedNanos) {}

  private final CacheContext context;
  private final CacheServerRegistry<RawServer> registry;
  private final RawLeases leases;
  private final AtomicLong maxTtlMillis;
  private final Map<Object, RawShard> shardsByIdentity = new ConcurrentHashMap<>();

  /** The current ring, and then those whose values may not have expired, newest first. */
  private volatile List<RawRing> rings = List.of();

  private volatile Set<RawShard> shardsMarkedDown = Set.of();
  private volatile boolean closed;

  RawBackend(CacheContext context) {
    this.context = context;
    registry = new CacheServerRegistry<>(context, source -> new RawServer(source, context));
    leases = new RawLeases(context);
    maxTtlMillis = new AtomicLong(context.settings().timeToLive().toMillis());
  }

  @Override
  public void setRing(ConsistentHash<?> ring, Function<String, Options> findOptions) {
    Map<String, RawServer> members = registry.openMembers(ring, findOptions);
    Map<String, RawShard> shards = new LinkedHashMap<>();
    members.forEach((name, server) -> shards.put(name, attachShard(server, members.size())));
    ConsistentHash<?> allUp = RingDefinition.markAllUp(ring);
    int copies = context.settings().copies();
    boolean isFirst = rings.isEmpty();
    addRing(
        new RawRing(
            RingDefinition.of(allUp, copies).id(),
            shards,
            new ReplicaSelector<>(allUp, copies, member -> shards.get(member.name())),
            0));
    shardsMarkedDown =
        ring.members().stream()
            .filter(Member::down)
            .map(member -> shards.get(member.name()))
            .collect(toSet());
    registry.setMembers(members);
    shardsByIdentity.values().stream()
        .filter(shard -> !shards.containsValue(shard))
        .forEach(shard -> shard.server = null);
    registry.closeRemovedServers(server -> true);
    flushPending();
    if (isFirst) {
      schedulePoll();
    }
  }

  @Override
  public void read(List<CacheLookup> lookups, boolean acquiresLeases) {
    readValues(lookups);
    if (acquiresLeases) {
      List<CacheLookup> misses = lookups.stream().filter(lookup -> lookup.value == null).toList();
      misses.forEach(lookup -> lookup.lease = leases.acquireLease(lookup.key));
      // Another thread's load may have ended between the miss and the lease.
      List<CacheLookup> owned =
          misses.stream()
              .filter(lookup -> requireNonNull(lookup.lease).role() == Role.OWNER)
              .toList();
      readValues(owned);
      owned.stream()
          .filter(lookup -> lookup.value != null)
          .forEach(
              lookup -> leases.completeLease(lookup.key, requireNonNull(lookup.lease), () -> true));
    }
  }

  @Override
  public int fill(List<Fill> fills) {
    int storedCount = 0;
    for (Fill fill : fills) {
      if (fill.retainsLease() && leases.tryRetainLease(fill.key(), fill.lease())) {
        continue;
      }
      byte[] value = fill.value();
      BooleanSupplier store =
          () ->
              value != null
                  && sendWrites(List.of(fill.key()), Map.of(fill.key(), value), fill.ttlMillis());
      storedCount += leases.completeLease(fill.key(), fill.lease(), store) ? 1 : 0;
    }
    return storedCount;
  }

  @Override
  public void write(List<String> keys, Map<String, byte[]> values, long ttlMillis) {
    keys.forEach(leases::destroyLease);
    sendWrites(keys, values, ttlMillis);
    keys.forEach(leases::destroyLease);
  }

  /** Is atomic within this process only, because one thread at a time can complete a lease. */
  @Override
  public boolean putIfAbsent(String key, byte[] value, long ttlMillis) {
    CacheLookup lookup = new CacheLookup(key);
    return leases.completeLease(
        key,
        leases.acquireLease(key),
        () -> {
          readValues(List.of(lookup));
          return lookup.value == null
              && !lookup.isUnavailable
              && sendWrites(List.of(key), Map.of(key, value), ttlMillis);
        });
  }

  @Override
  public void clear(String keyPrefix) {
    leases.destroyLeasesWithPrefix(keyPrefix);
    context.runner().forEach(shardsByIdentity.values(), shard -> shard.clearPrefix(keyPrefix));
    leases.destroyLeasesWithPrefix(keyPrefix);
  }

  @Override
  public Map<String, NodeStats> getNodeStats() {
    Map<String, NodeStats> nodes = new LinkedHashMap<>();
    registry
        .getMembers()
        .forEach(
            (name, server) -> {
              RawShard shard = shardsByIdentity.get(server.source.getIdentity());
              nodes.put(
                  name,
                  CacheBackend.createNodeStats(
                      server,
                      shard != null && isReadable(shard),
                      shard == null ? 0 : shard.pending.size()));
            });
    return nodes;
  }

  /** Omits servers that have left the ring, since nobody should be reading them. */
  @Override
  public long countPendingInvalidations() {
    return shardsByIdentity.values().stream()
        .filter(shard -> shard.server != null)
        .mapToLong(shard -> shard.pending.size())
        .sum();
  }

  @Override
  public int getEpoch() {
    return 0;
  }

  @Override
  public CacheStatus getStatus() {
    return CacheStatus.of(TopologyLog.EMPTY, Set.of(), registry.getMembers());
  }

  @Override
  public void close() {
    closed = true;
    flushPending();
    registry.closeAll();
  }

  private void flushPending() {
    List<RawShard> shards =
        shardsByIdentity.values().stream().filter(shard -> shard.pending.size() > 0).toList();
    context.runner().forEach(shards, RawShard::pollServer);
  }

  private RawShard attachShard(RawServer server, int memberCount) {
    RawShard shard =
        shardsByIdentity.computeIfAbsent(
            server.source.getIdentity(),
            identity ->
                new RawShard(
                    context, context.maxPendingBytes() / memberCount, this::getMaxTtlNanos));
    shard.server = server;
    return shard;
  }

  /** Is at most 100 years, so that adding it to a time does not overflow. */
  private long getMaxTtlNanos() {
    return Math.min(
        TimeUnit.MILLISECONDS.toNanos(maxTtlMillis.get()), TimeUnit.DAYS.toNanos(36_500));
  }

  private void addRing(RawRing ring) {
    List<RawRing> next = new ArrayList<>(List.of(ring));
    for (RawRing earlier : rings) {
      long replacedNanos =
          earlier.equals(rings.get(0)) ? context.nanoTime() : earlier.replacedNanos;
      boolean isSame = earlier.id == ring.id && earlier.shards.equals(ring.shards);
      if (isSame || context.nanoTime() - replacedNanos > getMaxTtlNanos()) {
        continue;
      }
      if (next.size() < MAX_RINGS) {
        next.add(new RawRing(earlier.id, earlier.shards, earlier.selector, replacedNanos));
      } else {
        earlier.shards.values().forEach(RawShard::suspendReads);
      }
    }
    rings = List.copyOf(next);
    Set<RawShard> used =
        next.stream().flatMap(kept -> kept.shards.values().stream()).collect(toSet());
    shardsByIdentity
        .values()
        .removeIf(shard -> !used.contains(shard) && !shard.areReadsSuspended());
  }

  private boolean isReadable(RawShard shard) {
    return shard.isReadable() && !shardsMarkedDown.contains(shard);
  }

  /** Asks the first replicas of all keys in parallel, then the second for the rest, and so on. */
  private void readValues(List<CacheLookup> lookups) {
    ReplicaSelector<RawShard> selector = rings.get(0).selector;
    for (int rank = 0; rank < context.settings().copies(); rank++) {
      Map<RawShard, List<CacheLookup>> lookupsByShard = new LinkedHashMap<>();
      for (CacheLookup lookup : lookups) {
        List<RawShard> replicas =
            lookup.value == null ? selector.findReplicas(lookup.key) : List.of();
        if (rank == 0) {
          lookup.server = replicas.isEmpty() ? null : replicas.get(0).server;
          lookup.isUnavailable = replicas.stream().noneMatch(this::isReadable);
        }
        if (rank < replicas.size() && isReadable(replicas.get(rank))) {
          lookupsByShard
              .computeIfAbsent(replicas.get(rank), shard -> new ArrayList<>())
              .add(lookup);
        }
      }
      context
          .runner()
          .forEach(
              lookupsByShard.entrySet(),
              request -> request.getKey().readValues(request.getValue()));
    }
  }

  /**
   * Writes the current replicas, and removes each key from its replicas in earlier rings, which may
   * return. Returns whether every value was stored.
   */
  private boolean sendWrites(List<String> keys, Map<String, byte[]> values, long ttlMillis) {
    maxTtlMillis.accumulateAndGet(ttlMillis, Math::max);
    List<RawRing> usedRings = rings;
    Map<RawShard, Map<String, byte @Nullable []>> writesByShard = new LinkedHashMap<>();
    for (int i = usedRings.size() - 1; i >= 0; i--) {
      RawRing ring = usedRings.get(i);
      if (i == 0 || context.nanoTime() - ring.replacedNanos <= getMaxTtlNanos()) {
        for (String key : keys) {
          byte[] value = i == 0 ? values.get(key) : null;
          ring.selector
              .findReplicas(key)
              .forEach(
                  shard ->
                      writesByShard
                          .computeIfAbsent(shard, unused -> new HashMap<>())
                          .put(key, value));
        }
      }
    }
    AtomicBoolean isStored = new AtomicBoolean(!writesByShard.isEmpty());
    context
        .runner()
        .forEach(
            writesByShard.entrySet(),
            request -> {
              if (!request.getKey().writeValues(request.getValue(), Duration.ofMillis(ttlMillis))) {
                isStored.set(false);
              }
            });
    if (!usedRings.equals(rings)) {
      sendWrites(keys, Map.of(), ttlMillis);
    }
    return isStored.get();
  }

  private void schedulePoll() {
    context
        .scheduler()
        .schedule(
            POLL_INTERVAL,
            () -> {
              if (!closed) {
                schedulePoll();
                leases.destroyExpiredLeases();
                context.runner().forEach(rings.get(0).shards.values(), RawShard::pollServer);
              }
            });
  }
}
