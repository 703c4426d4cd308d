package dev.hashring.store.redis.transport;

import dev.hashring.api.ReplicationStatus;
import dev.hashring.api.ReplicationStatus.Replica;
import dev.hashring.api.ReplicationStatus.State;
import dev.hashring.api.internal.transport.CallOutcome;
import dev.hashring.store.redis.transport.SentinelReport.Eligibility;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Combines the Sentinels' reports and the primary's INFO into a {@link ReplicationStatus}. */
final class ReplicationStatusReader {
  private ReplicationStatusReader() {}

  /**
   * Returns null if no Sentinel has named the primary. A primary that fails has no replica online.
   */
  static @Nullable ReplicationStatus readStatus(
      RedisTransport transport, SentinelMonitor monitor, UnaryOperator<String> toStorageId) {
    monitor.refreshReports(true);
    ReplicationInfo info =
        transport.sendCommands(false, null, List.of(ReplicationInfo.QUERY))
                    instanceof CallOutcome.Replied replied
                && replied.replies().get(0) instanceof byte[] reply
            ? ReplicationInfo.parse(reply)
            : new ReplicationInfo(true, 0, Map.of());
    SentinelView view = monitor.awaitAllReports();
    if (view == null) {
      return null;
    }
    List<Replica> replicas =
        Stream.concat(view.replicas().stream(), info.acknowledgedOffsets().keySet().stream())
            .distinct()
            .sorted(Comparator.comparing(ServerAddress::host).thenComparing(ServerAddress::port))
            .map(address -> describeReplica(address, view, info, toStorageId))
            .toList();
    return new ReplicationStatus(
        view.primary().toString(), replicas, view.sentinelCount(), view.reports().size());
  }

  private static Replica describeReplica(
      ServerAddress address,
      SentinelView view,
      ReplicationInfo info,
      UnaryOperator<String> toStorageId) {
    Set<Eligibility> eligibilities = view.collectEligibilities(address);
    Long offset = info.acknowledgedOffsets().get(address);
    // The offsets are all 0 until the primary's first write after a replica has connected.
    boolean isOnline = offset != null && (offset > 0 || offset == info.offset());
    State state;
    if (eligibilities.equals(Set.of(Eligibility.DOWN))) {
      state = State.DOWN;
    } else if (eligibilities.equals(Set.of(Eligibility.UNPROMOTABLE))) {
      state = State.UNPROMOTABLE;
    } else if (offset == null) {
      state = State.DISCONNECTED;
    } else {
      state = isOnline ? State.ONLINE : State.SYNCING;
    }
    String runId = view.findRunId(address);
    return new Replica(
        address.toString(),
        runId.isEmpty() ? "" : toStorageId.apply(runId),
        state,
        offset != null && isOnline
            ? OptionalLong.of(Math.max(0, info.offset() - offset))
            : OptionalLong.empty());
  }
}
