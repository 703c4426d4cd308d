package dev.hashring.core.store;

import java.util.List;
import java.util.OptionalLong;

/**
 * The result of scanning a store.
 *
 * @param epoch the epoch of the topology record, which rises at the start and the end of each
 *     migration
 * @param moving whether a migration is in progress
 * @param nodes each node that may hold keys
 * @param room in a dry run, the memory headroom of each node of the new ring; otherwise empty
 * @param lostShare in a dry run, the estimated fraction of all keys that is on lost nodes
 */
public record StoreReport(
    long epoch, boolean moving, List<NodeReport> nodes, List<Room> room, double lostShare) {
  /**
   * The memory headroom that a migration requires of one node.
   *
   * @param name the node's name
   * @param neededBytes the free memory required for its imported values, its imported-key set and a
   *     reserve
   * @param freeBytes its free memory, if it has a limit
   */
  public record Room(String name, long neededBytes, OptionalLong freeBytes) {}

  /** Creates a report. */
  public StoreReport {
    nodes = List.copyOf(nodes);
    room = List.copyOf(room);
  }

  /** Returns the total number of keys on the nodes. */
  public long keys() {
    return nodes.stream().mapToLong(NodeReport::keys).sum();
  }

  /** Returns the number of keys that have yet to migrate. */
  public long leaving() {
    return nodes.stream().mapToLong(NodeReport::leaving).sum();
  }

  /** Returns whether every node was scanned and holds no misplaced key. */
  public boolean isSound() {
    return nodes.stream().allMatch(NodeReport::isSound);
  }
}
