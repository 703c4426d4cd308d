package dev.hashring.core.store;

import dev.hashring.api.FencedNode;
import dev.hashring.api.Member;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A store's topology and the health of its nodes, read without a key scan.
 *
 * @param epoch the epoch of the topology record
 * @param moving whether a migration is in progress
 * @param ring the current ring; during a migration, the new ring
 * @param lost the nodes of {@code ring} that were declared lost, until a rebalance removes them
 * @param nodes each node that may hold keys
 */
public record StoreOverview(
    long epoch,
    boolean moving,
    ConsistentHash<Member> ring,
    List<String> lost,
    List<NodeOverview> nodes) {
  /**
   * The health and usage of one node.
   *
   * @param name the node's name
   * @param address its address in the topology record; empty for a node that was passed in code
   * @param usage its key count and memory usage, as far as it reports them
   * @param error why it cannot serve, or null if it is healthy
   */
  public record NodeOverview(
      String name, String address, FencedNode.Usage usage, @Nullable StoreException error) {
    /** Returns the message of {@link #error}, or null if the node is healthy. */
    public @Nullable String failure() {
      return error == null ? null : error.getMessage();
    }
  }

  /** Creates an overview. */
  public StoreOverview {
    lost = List.copyOf(lost);
    nodes = List.copyOf(nodes);
  }
}
