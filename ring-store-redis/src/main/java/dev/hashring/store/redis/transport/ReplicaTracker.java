package dev.hashring.store.redis.transport;

import dev.hashring.store.redis.transport.SentinelReport.Eligibility;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Decides which replicas a call must wait for: every one that a Sentinel could promote, except
 * those that already lack the primary's data. Thread-safe.
 */
final class ReplicaTracker {
  /**
   * The replicas' progress towards one offset.
   *
   * @param acknowledgedCount the number of replicas that have reached it
   * @param awaited the replicas that have not, and must
   * @param skipped the replicas that have not, and need not
   */
  record Progress(
      int acknowledgedCount, List<ServerAddress> awaited, List<ServerAddress> skipped) {}

  /** How long the old primary's replicas are awaited while Sentinel points them to the new one. */
  private static final long RECONFIGURATION_NANOS = TimeUnit.MILLISECONDS.toNanos(700);

  /** A replica acknowledges at least once a second, so one that takes this long is loading data. */
  private static final long FIRST_ACKNOWLEDGMENT_NANOS = TimeUnit.MILLISECONDS.toNanos(1300);

  private @Nullable ServerAddress primary;
  private long switchNanos;

  /** The replicas that were seen online at this primary, however old the Sentinels' reports are. */
  private final Set<ServerAddress> attached = new HashSet<>();

  /** The replicas that were attached to the previous primary. */
  private Set<ServerAddress> reconfiguring = Set.of();

  /** When each connected replica that has acknowledged nothing was first seen in that state. */
  private final Map<ServerAddress, Long> unacknowledgedSinceNanos = new HashMap<>();

  /** For each replica that a call has skipped, the offset of the latest such call. */
  private final Map<ServerAddress, Long> missedOffsets = new HashMap<>();

  /**
   * Classifies the replicas of {@code view} and {@code info} by their progress to {@code offset}.
   */
  synchronized Progress checkProgress(
      SentinelView view, ReplicationInfo info, long offset, long nowNanos) {
    if (!view.primary().equals(primary)) {
      primary = view.primary();
      switchNanos = nowNanos;
      reconfiguring = Set.copyOf(attached);
      attached.clear();
    }
    Map<ServerAddress, Long> offsets = info.acknowledgedOffsets();
    unacknowledgedSinceNanos.keySet().removeIf(replica -> offsets.getOrDefault(replica, 1L) > 0);
    Set<ServerAddress> replicas = new HashSet<>(view.replicas());
    replicas.addAll(offsets.keySet());
    int acknowledgedCount = 0;
    List<ServerAddress> awaited = new ArrayList<>();
    List<ServerAddress> skipped = new ArrayList<>();
    for (ServerAddress replica : replicas) {
      Long replicaOffset = offsets.get(replica);
      if (replicaOffset != null && replicaOffset > 0 && replicaOffset >= offset) {
        acknowledgedCount++;
        attached.add(replica);
        missedOffsets.remove(replica);
      } else if (isAwaited(view, replica, replicaOffset, nowNanos)) {
        awaited.add(replica);
      } else {
        attached.remove(replica);
        skipped.add(replica);
      }
    }
    return new Progress(acknowledgedCount, awaited, skipped);
  }

  /**
   * Records that a call at {@code offset} returns without {@code skipped}. A read counts too,
   * because it follows the writes of other clients, which may exit before a failover.
   */
  synchronized void recordMissedOffset(List<ServerAddress> skipped, long offset) {
    skipped.forEach(replica -> missedOffsets.put(replica, offset));
  }

  /** Returns the offset that {@code server} needs to have all that the calls have seen. */
  synchronized OptionalLong findMissedOffset(ServerAddress server) {
    Long offset = missedOffsets.get(server);
    return offset == null ? OptionalLong.empty() : OptionalLong.of(offset);
  }

  synchronized void clearMissedOffset(ServerAddress server) {
    missedOffsets.remove(server);
  }

  /** {@code replicaOffset} is null if {@code replica} is not connected to the primary. */
  private boolean isAwaited(
      SentinelView view, ServerAddress replica, @Nullable Long replicaOffset, long nowNanos) {
    Set<Eligibility> eligibilities = view.collectEligibilities(replica);
    boolean isListed = !eligibilities.isEmpty();
    eligibilities.remove(Eligibility.DOWN);
    eligibilities.remove(Eligibility.UNPROMOTABLE);
    if (isListed && eligibilities.isEmpty()) {
      return false;
    } else if (replicaOffset == null) {
      boolean wasAttached =
          attached.contains(replica)
              || (reconfiguring.contains(replica)
                  && nowNanos - switchNanos < RECONFIGURATION_NANOS);
      return eligibilities.contains(Eligibility.ELIGIBLE)
          || (eligibilities.contains(Eligibility.UNATTACHED) && wasAttached);
    } else if (replicaOffset > 0) {
      return true;
    }
    // A replica that resumes without a full synchronization also starts at offset 0.
    if (replicaOffset == ReplicationInfo.SYNCING) {
      unacknowledgedSinceNanos.put(replica, nowNanos - FIRST_ACKNOWLEDGMENT_NANOS);
    }
    long sinceNanos = unacknowledgedSinceNanos.computeIfAbsent(replica, unused -> nowNanos);
    return nowNanos - sinceNanos < FIRST_ACKNOWLEDGMENT_NANOS;
  }
}
