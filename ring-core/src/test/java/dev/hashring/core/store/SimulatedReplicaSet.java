package dev.hashring.core.store;

import dev.hashring.api.FencedNode;
import dev.hashring.core.store.client.InProcessNode;
import dev.hashring.store.memory.MemoryNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;

/**
 * A primary and its asynchronous replica. The replica has a prefix of the primary's log, and a
 * failover discards the rest. A deposed primary keeps executing the calls that reach it.
 */
final class SimulatedReplicaSet {
  /** One server process in the role of the primary. */
  static final class Primary {
    final FencedNode node;

    private final List<Function<FencedNode, ?>> log;
    private int replicatedLength;
    private int lengthAtLastWrite;

    private Primary(FencedNode node, List<Function<FencedNode, ?>> log) {
      this.node = node;
      this.log = log;
      replicatedLength = log.size();
    }

    <R> R execute(boolean isWrite, Function<FencedNode, R> command) {
      R reply = command.apply(node);
      log.add(command);
      lengthAtLastWrite = isWrite ? log.size() : lengthAtLastWrite;
      return reply;
    }

    int getLogLength() {
      return log.size();
    }
  }

  private Primary primary;
  private boolean hasFailedOver;

  SimulatedReplicaSet(FencedNode node) {
    primary = new Primary(node, new ArrayList<>());
  }

  Primary getPrimary() {
    return primary;
  }

  boolean hasFailedOver() {
    return hasFailedOver;
  }

  /** Returns whether a failover could now undo a client's write. */
  boolean hasUnreplicatedWrite() {
    return primary.lengthAtLastWrite > primary.replicatedLength;
  }

  /** Replicates the log of {@code source} up to {@code length}, unless it has been deposed. */
  boolean replicateLog(Primary source, int length) {
    if (source == primary) {
      source.replicatedLength = Math.max(source.replicatedLength, length);
    }
    return source == primary;
  }

  /** Promotes the replica, which has received a random part of the unacknowledged log. */
  void promoteReplica(Random random) {
    int unreplicatedCount = primary.log.size() - primary.replicatedLength;
    int length =
        primary.replicatedLength
            + (random.nextBoolean() ? 0 : random.nextInt(unreplicatedCount + 1));
    List<Function<FencedNode, ?>> log = new ArrayList<>(primary.log.subList(0, length));
    FencedNode replica = new InProcessNode(new MemoryNode(primary.node.name()));
    for (Function<FencedNode, ?> command : log) {
      var unused = command.apply(replica);
    }
    primary = new Primary(replica, log);
    hasFailedOver = true;
  }
}
