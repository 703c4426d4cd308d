package dev.hashring.core.reshard;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.StoreException;
import dev.hashring.api.TransferNode.Status;
import dev.hashring.core.ConsistentHash;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads and writes the checkpoints of a cluster's servers, in two phases. All servers get a {@code
 * still} checkpoint before any gets a {@code moving} one, and all are {@code still} again before
 * any checkpoint is deleted. So if one checkpoint is {@code moving}, a server without a checkpoint
 * has lost its data; if none is, the keys are placed by a single ring and checkpoints are ignored.
 */
final class CheckpointCoordinator {
  private static final RemediationHint ACCEPT_LOSS_HINT =
      RemediationHint.of(
          "Only if those keys are permanently lost, resume without them",
          Action.RESHARD_ACCEPT_LOSS);

  /** Whether an earlier run is unfinished, and may have migrated only some of the keys. */
  final boolean isResuming;

  private final List<ReshardServer> servers;
  private final String ringFingerprints;
  private final String resumeCommand;
  private final String attemptId = UUID.randomUUID().toString();
  private final Map<ReshardServer, Checkpoint> initialCheckpoints = new HashMap<>();

  /** The number of keys without a TTL that the cluster must still have at the end. */
  private long persistentKeyCount;

  private boolean hasBegun;

  /** Reads the checkpoints, and throws if a reshard between other rings is unfinished. */
  CheckpointCoordinator(
      List<ReshardServer> servers,
      ConsistentHash<?> oldRing,
      ConsistentHash<?> newRing,
      String resumeCommand) {
    this.servers = servers;
    this.resumeCommand = resumeCommand;
    ringFingerprints =
        Stream.of(oldRing.fingerprint(), newRing.fingerprint())
            .sorted()
            .collect(Collectors.joining("-"));
    for (ReshardServer server : servers) {
      Checkpoint.parseInitial(server).ifPresent(parsed -> initialCheckpoints.put(server, parsed));
    }
    List<Checkpoint> migrating =
        initialCheckpoints.values().stream().filter(Checkpoint::isMigrating).toList();
    isResuming = !migrating.isEmpty();
    persistentKeyCount =
        migrating.stream().mapToLong(Checkpoint::persistentKeyCount).min().orElse(0);
    for (Checkpoint checkpoint : migrating) {
      if (!checkpoint.ringFingerprints().equals(ringFingerprints)) {
        throw new StoreException("a reshard between other rings is unfinished")
            .withHints(
                RemediationHint.of(
                    "Finish it first, with the ring files as they were then: "
                        + checkpoint.resumeCommand()));
      }
    }
  }

  /** Returns whether keys that {@code server} owns only in the new ring were migrated to it. */
  boolean mayHoldMigratedKeys(ReshardServer server) {
    return isResuming && initialCheckpoints.containsKey(server);
  }

  /** Returns whether {@code server} was rolled back to a state before the unfinished reshard. */
  boolean wasRolledBack(ReshardServer server) {
    return isResuming && !initialCheckpoints.containsKey(server);
  }

  /** Returns whether a client may have written since the last run of an unfinished reshard. */
  boolean hasClientWritesSinceLastRun() {
    return isResuming
        && initialCheckpoints.entrySet().stream()
            .anyMatch(entry -> entry.getValue().hasClientWritesSince(entry.getKey().initialStatus));
  }

  /** Throws if keys may have been lost since the unfinished reshard began. */
  void requireNoDataLoss() {
    if (isResuming) {
      for (ReshardServer server : servers) {
        if (wasRolledBack(server)) {
          throw server.createException(
              "has lost its data since the reshard began, or is a different server",
              RemediationHint.of("Restore its data, or correct its \"address\""),
              ACCEPT_LOSS_HINT);
        }
        requireNoLossSince(requireNonNull(initialCheckpoints.get(server)), server);
      }
      long lostKeyCount = persistentKeyCount - countPersistentKeys(server -> server.initialStatus);
      if (lostKeyCount > 0) {
        throw createLostKeysException(lostKeyCount)
            .withHints(RemediationHint.of("Restore that server's data"), ACCEPT_LOSS_HINT);
      }
    }
  }

  /** Keys with a TTL cannot be counted, so any restart that may have lost some counts as a loss. */
  private static void requireNoLossSince(Checkpoint checkpoint, ReshardServer server) {
    long evictedCount = checkpoint.countEvictionsSince(server.initialStatus);
    if (!checkpoint.runId().equals(server.initialStatus.process())
        && !server.node.isRecoveredFromWriteLog()) {
      throw server.createException(
          "has restarted since the reshard began, and not from an append-only file, so it may have lost keys",
          RemediationHint.of("Restore a newer copy of its data, if there is one"),
          ACCEPT_LOSS_HINT);
    } else if (evictedCount > 0) {
      throw server.createException(
          ReshardServer.formatEvictions(evictedCount),
          ReshardServer.RAISE_MAXMEMORY_HINT,
          ACCEPT_LOSS_HINT);
    }
  }

  /** Writes this run's checkpoints over any earlier run's. No orphaned key may remain. */
  void beginMigration(boolean acceptLoss) {
    if (!isResuming) {
      persistentKeyCount = countPersistentKeys(ReshardServer::requireNoExternalChanges);
    } else if (acceptLoss) {
      // Disables the check for lost keys. A recount would count a key on both owners twice.
      persistentKeyCount = 0;
    }
    hasBegun = true;
    for (ReshardServer server : servers) {
      Checkpoint initial = initialCheckpoints.get(server);
      writeCheckpoint(server, initial != null && initial.isMigrating());
    }
    servers.forEach(server -> writeCheckpoint(server, /* isMigrating= */ true));
    servers.forEach(server -> server.node.flushWriteLog());
  }

  /** Deletes the checkpoints once every key is on its new owner, or throws if keys were lost. */
  void endMigration() {
    if (hasBegun) {
      long lostKeyCount =
          persistentKeyCount - countPersistentKeys(ReshardServer::requireNoExternalChanges);
      if (lostKeyCount > 0) {
        throw createLostKeysException(lostKeyCount);
      }
      servers.forEach(server -> writeCheckpoint(server, /* isMigrating= */ false));
    }
    servers.forEach(server -> server.replaceCheckpoint(""));
  }

  private long countPersistentKeys(Function<ReshardServer, Status> statusReader) {
    return Math.max(0, servers.stream().map(statusReader).mapToLong(Status::lastingKeys).sum());
  }

  private static StoreException createLostKeysException(long lostKeyCount) {
    return new StoreException(
        "the cluster has lost "
            + lostKeyCount
            + " of its keys since the reshard began, as when a server restarts from a snapshot");
  }

  private void writeCheckpoint(ReshardServer server, boolean isMigrating) {
    Status initial = server.initialStatus;
    server.replaceCheckpoint(
        new Checkpoint(
                isMigrating,
                ringFingerprints,
                persistentKeyCount,
                initial.process(),
                initial.clientWrites(),
                OptionalLong.of(initial.evictedKeys()),
                attemptId,
                resumeCommand)
            .toStoredString());
  }
}
