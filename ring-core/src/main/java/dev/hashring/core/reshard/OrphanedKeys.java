package dev.hashring.core.reshard;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.StoreException;
import dev.hashring.core.migration.MigrationBatches;
import dev.hashring.core.migration.MigrationThrottle;
import dev.hashring.core.reshard.ReshardCluster.KeyLocation;
import dev.hashring.core.store.MisplacedKey;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The keys that are not on their old owners, and that no reshard has migrated. */
final class OrphanedKeys {
  /**
   * Growing from three servers to four orphans a quarter of the keys; a wrong ring, half or more.
   */
  private static final double MAX_ORPHANED_SHARE = 1 / 3.0;

  private static final RemediationHint LIST_HINT =
      RemediationHint.of("List the orphaned keys", Action.RESHARD_LIST_STRAYS);

  final long keyCount;

  private final ReshardCluster cluster;
  private final ClusterScan clusterScan;

  /** Whether every key is on its new owner, as after a finished reshard. */
  private final boolean matchesNewRing;

  OrphanedKeys(ReshardCluster cluster, ClusterScan clusterScan) {
    this.cluster = cluster;
    this.clusterScan = clusterScan;
    matchesNewRing =
        !cluster.checkpoints.isResuming
            && clusterScan.countKeys(KeyLocation.OLD_OWNER) == 0
            && clusterScan.countKeys(KeyLocation.NON_OWNER) == 0;
    keyCount = clusterScan.serverScans.stream().mapToLong(this::countOrphans).sum();
  }

  /**
   * Throws if there are orphaned keys that must not be deleted.
   *
   * @param maxCount the caller's limit, which replaces the check for a wrong old ring
   */
  void requireDeletable(boolean isDeletionEnabled, OptionalLong maxCount) {
    if (keyCount == 0) {
      return;
    }
    Optional<String> mismatchReason =
        maxCount.isPresent() ? Optional.empty() : findRingMismatchReason();
    if (mismatchReason.isPresent()) {
      throw createException(
          mismatchReason.get()
              + ", so the likely cause is that "
              + cluster.oldConfig.name()
              + " is not the ring that the clients use",
          RemediationHint.of("Check its circle, hash, names and weights"),
          LIST_HINT,
          new RemediationHint(
              "Only if they are all stale, delete them",
              Action.RESHARD_DELETE_STRAYS,
              Long.toString(keyCount)));
    } else if (!isDeletionEnabled) {
      throw createException(
          "A resize without a migration leaves such keys",
          LIST_HINT,
          RemediationHint.of("If they are stale, delete them", Action.RESHARD_DELETE_STRAYS));
    } else if (keyCount > maxCount.orElse(keyCount)) {
      throw createException(
          "That is more than the deletion limit of " + maxCount.orElseThrow(), LIST_HINT);
    }
  }

  /** Passes each orphaned key to {@code action}, and returns their number. */
  long listKeys(Consumer<MisplacedKey> action) {
    long[] listedCount = {0};
    for (ReshardServer server : findServersWithOrphans()) {
      server.scanKeys(
          key -> isOrphaned(server, cluster.classifyKey(key, server)),
          MigrationBatches.MAX_KEYS,
          keys -> {
            keys.forEach(key -> action.accept(describeKey(server, key)));
            listedCount[0] += keys.size();
          });
    }
    return listedCount[0];
  }

  /**
   * Deletes every orphaned key. If there is no key to migrate, those on their new owners are
   * deleted first: if only they remained after a crash, the next run would find that the cluster
   * matches the new ring, and keep them.
   */
  void deleteKeys(MigrationThrottle throttle) {
    if (clusterScan.countKeys(KeyLocation.OLD_OWNER) == 0
        && clusterScan.countKeys(KeyLocation.NEW_OWNER) > 0) {
      deleteKeys(throttle, location -> location == KeyLocation.NEW_OWNER);
    }
    deleteKeys(throttle, location -> true);
  }

  private void deleteKeys(MigrationThrottle throttle, Predicate<KeyLocation> locationFilter) {
    cluster.runInParallel(
        findServersWithOrphans(),
        server ->
            server.scanKeys(
                key -> {
                  KeyLocation location = cluster.classifyKey(key, server);
                  return locationFilter.test(location) && isOrphaned(server, location);
                },
                throttle.getBatchSize(),
                keys -> {
                  throttle.acquire(keys.size());
                  server.requireNoExternalChanges();
                  throttle.recordProgress(server.deleteKeys(keys));
                }));
  }

  private boolean isOrphaned(ReshardServer server, KeyLocation location) {
    return location == KeyLocation.NON_OWNER
        || (location == KeyLocation.NEW_OWNER
            && !matchesNewRing
            && !cluster.checkpoints.mayHoldMigratedKeys(server));
  }

  private Stream<KeyLocation> findOrphanLocations(ServerScan scan) {
    return scan.exampleKeys.keySet().stream().filter(location -> isOrphaned(scan.server, location));
  }

  private long countOrphans(ServerScan scan) {
    return findOrphanLocations(scan).mapToLong(scan::countKeys).sum();
  }

  private List<ReshardServer> findServersWithOrphans() {
    return clusterScan.serverScans.stream()
        .filter(scan -> countOrphans(scan) > 0)
        .map(scan -> scan.server)
        .toList();
  }

  /** Returns any evidence that the old ring is wrong, and the keys are live and not orphaned. */
  private Optional<String> findRingMismatchReason() {
    long onNewOwnerCount = keyCount - clusterScan.countKeys(KeyLocation.NON_OWNER);
    if (keyCount > MAX_ORPHANED_SHARE * (double) clusterScan.countKeys()) {
      return Optional.of("That is more than a third of all keys");
    } else if (onNewOwnerCount > clusterScan.countKeys(KeyLocation.OLD_OWNER)) {
      return Optional.of("The placement is closer to " + cluster.newConfig.name());
    }
    // One wrong name or weight among many servers affects only a small share of all keys.
    return clusterScan.serverScans.stream()
        .filter(scan -> 2 * countOrphans(scan) > scan.countKeys() && mayBeInUse(scan))
        .findFirst()
        .map(scan -> "They are most of the keys on \"" + scan.server.getName() + "\"")
        .or(
            () ->
                clusterScan
                    .findEmptyOldOwner()
                    .map(owner -> "Some belong on \"" + owner.getName() + "\", which is empty"));
  }

  /** A server outside the old ring may be in use if it has over a tenth of the mean key count. */
  private boolean mayBeInUse(ServerScan scan) {
    return cluster.isOldOwner(scan.server)
        || 10 * scan.countKeys() * clusterScan.serverScans.size() > clusterScan.countKeys();
  }

  private StoreException createException(String explanation, RemediationHint... hints) {
    String description =
        String.format(
            Locale.ROOT,
            "%,d of %,d keys are orphaned (on servers that do not own them in %s), such as %s; nothing was changed. %s",
            keyCount,
            clusterScan.countKeys(),
            cluster.oldConfig.name(),
            findExample(),
            explanation);
    return new StoreException(description).withHints(hints);
  }

  private MisplacedKey findExample() {
    ServerScan scan =
        clusterScan.serverScans.stream()
            .filter(each -> countOrphans(each) > 0)
            .findFirst()
            .orElseThrow();
    KeyLocation location = findOrphanLocations(scan).findFirst().orElseThrow();
    return describeKey(scan.server, requireNonNull(scan.exampleKeys.get(location)));
  }

  private MisplacedKey describeKey(ReshardServer server, byte[] key) {
    return new MisplacedKey(
        server.getName(), key, "belongs on " + cluster.getOldOwner(key).getName());
  }
}
