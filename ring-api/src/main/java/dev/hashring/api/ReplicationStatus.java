package dev.hashring.api;

import java.util.List;
import java.util.OptionalLong;

/**
 * The servers of a node that fails over to a replica.
 *
 * @param primary the primary's host and port
 * @param replicas every replica that the primary or a monitor lists
 * @param monitorCount the number of monitors, such as Redis Sentinels, that elect the primary
 * @param reachableMonitorCount the number of those that respond and name this primary
 */
public record ReplicationStatus(
    String primary, List<Replica> replicas, int monitorCount, int reachableMonitorCount) {
  /** A replica's relation to its primary. */
  public enum State {
    /** It receives the primary's writes, and calls wait for it. */
    ONLINE,
    /** It is receiving or loading a copy of the primary's data. */
    SYNCING,
    /** It responds to the monitors, and is not connected to the primary. */
    DISCONNECTED,
    /** It does not respond to the monitors. */
    DOWN,
    /** It is configured never to be promoted, so calls do not wait for it. */
    UNPROMOTABLE
  }

  /**
   * One replica.
   *
   * @param address its host and port
   * @param storageId its {@link FencedNode#storageId}, or the empty string if that is unknown
   * @param state its relation to the primary
   * @param lagBytes the bytes of the primary's writes that it has not acknowledged, if it is
   *     connected
   */
  public record Replica(String address, String storageId, State state, OptionalLong lagBytes) {}

  /** Creates a status. */
  public ReplicationStatus {
    replicas = List.copyOf(replicas);
  }

  /** Returns whether a replica is online, so that acknowledged writes survive the primary. */
  public boolean hasOnlineReplica() {
    return replicas.stream().anyMatch(replica -> replica.state() == State.ONLINE);
  }
}
