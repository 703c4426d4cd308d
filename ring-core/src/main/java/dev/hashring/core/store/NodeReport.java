package dev.hashring.core.store;

import dev.hashring.api.StoreException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of scanning one node. Counts are approximate during concurrent writes.
 *
 * @param name the node's name
 * @param keys the number of keys on it
 * @param leaving the number of those that have another owner in the new ring
 * @param misplaced the number of keys that it does not own, or that are not string values
 * @param examples the first few misplaced keys
 * @param error why the node could not be scanned, or null
 */
public record NodeReport(
    String name,
    long keys,
    long leaving,
    long misplaced,
    List<String> examples,
    @Nullable StoreException error) {
  /** Creates a report. */
  public NodeReport {
    examples = List.copyOf(examples);
  }

  /** Returns the message of {@link #error}, or null if the node was scanned. */
  public @Nullable String failure() {
    return error == null ? null : error.getMessage();
  }

  /** Returns whether the node was scanned and holds no misplaced key. */
  public boolean isSound() {
    return misplaced == 0 && error == null;
  }
}
