package dev.hashring.core.store;

import dev.hashring.core.migration.Quoting;

/**
 * A key that prevents a store's initialization or a migration.
 *
 * @param node the name of the node that holds it
 * @param key its bytes, without the store's prefix
 * @param reason the problem, such as "is a hash, not a string value"
 */
@SuppressWarnings("ArrayRecordComponent")
public record MisplacedKey(String node, byte[] key, String reason) {
  /** Returns one line, with the key quoted and escaped as redis-cli reads it. */
  @Override
  public String toString() {
    return node + ": " + Quoting.quoteKey(key) + " " + reason;
  }
}
