package dev.hashring.core.store.rebalance;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Usage;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.StoreException;
import dev.hashring.core.migration.MemoryHeadroom;
import dev.hashring.core.migration.Quoting;
import dev.hashring.core.store.client.NodeClient;
import java.util.OptionalLong;

/** Estimates the memory that a migration needs on one target node. Thread-safe. */
public final class MemoryEstimate {
  private final NodeClient target;
  private long importBytes;
  private long maxValueBytes;
  private String largestKey = "";
  private Usage usage = Usage.UNKNOWN;

  MemoryEstimate(NodeClient target) {
    this.target = target;
  }

  synchronized void addValue(String key, long valueBytes) {
    importBytes += target.getNode().bytesToAdopt(key, valueBytes);
    if (valueBytes > maxValueBytes) {
      maxValueBytes = valueBytes;
      largestKey = key;
    }
  }

  synchronized void readUsage() {
    usage = target.callIgnoringHealth(FencedNode::usage);
  }

  /** Returns the free memory that the node needs. */
  public synchronized long computeRequiredBytes() {
    return MemoryHeadroom.computeRequiredBytes(usage, importBytes, maxValueBytes);
  }

  /** Returns the node's free memory, if it has a limit. */
  public synchronized OptionalLong computeFreeBytes() {
    return MemoryHeadroom.computeFreeBytes(usage);
  }

  /** Checks the memory headroom first, because testing the largest value uses some of it. */
  synchronized void requireCapacity() {
    MemoryHeadroom.requireToStart(target.getName(), usage, computeRequiredBytes());
    // The heap must hold the value as one array, beside everything else.
    if (target.getPlainNode().isEmpty() && maxValueBytes > Runtime.getRuntime().maxMemory() / 2) {
      throw new StoreException(
              "the value of "
                  + Quoting.quoteKey(largestKey)
                  + " has "
                  + maxValueBytes
                  + " bytes, more than half of this process's heap")
          .withHints(
              RemediationHint.of(
                  "Increase the heap size, for example with JAVA_OPTS=-Xmx"
                      + (3 * (maxValueBytes >> 20) + 64)
                      + "m"));
    }
    target.runIgnoringHealth(node -> node.checkValueSize(maxValueBytes));
  }
}
