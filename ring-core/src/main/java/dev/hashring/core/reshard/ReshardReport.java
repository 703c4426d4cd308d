package dev.hashring.core.reshard;

import dev.hashring.core.store.StoreReport;
import java.util.List;
import java.util.stream.Stream;

/**
 * The work of a reshard. A server is identified by its member names, joined with {@code +}. A name
 * that the new ring reassigns to another server is followed there by {@code (new)}.
 *
 * @param keys the number of keys in the cluster, excluding orphaned keys
 * @param strays the number of orphaned keys to delete
 * @param movedEarlier the number of keys that were already migrated: on a new owner that is not
 *     their old owner
 * @param moves the keys to migrate, for each pair of source and target
 * @param room the required and available memory headroom of each server that receives keys
 * @param resumed whether an earlier run was unfinished
 * @param warnings sentences on what the operator may need to handle, such as keys in other
 *     databases
 */
public record ReshardReport(
    long keys,
    long strays,
    long movedEarlier,
    List<Move> moves,
    List<StoreReport.Room> room,
    boolean resumed,
    List<String> warnings) {
  /**
   * The keys to migrate from one server to another.
   *
   * @param from the source server
   * @param to the target server, which is their new owner
   * @param keys the number of keys
   * @param bytes their memory usage
   */
  public record Move(String from, String to, long keys, long bytes) {}

  /** Returns the number of keys to migrate. */
  public long moving() {
    return moves.stream().mapToLong(Move::keys).sum();
  }

  ReshardReport withWarnings(List<String> addedWarnings) {
    List<String> allWarnings = Stream.concat(warnings.stream(), addedWarnings.stream()).toList();
    return new ReshardReport(keys, strays, movedEarlier, moves, room, resumed, allWarnings);
  }
}
