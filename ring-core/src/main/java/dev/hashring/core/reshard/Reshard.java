package dev.hashring.core.reshard;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.RemediationHint;
import dev.hashring.api.StoreException;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.config.RingFileException;
import dev.hashring.core.migration.MigrationThrottle;
import dev.hashring.core.reshard.ReshardCluster.KeyLocation;
import dev.hashring.core.store.MisplacedKey;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;

/**
 * Migrates every key of a cluster, of any type and with its expiry, to its owner in another ring.
 * The servers must not hold a Ring store, and their writers must be stopped. Not thread-safe.
 *
 * <pre>{@code
 * Reshard.between(RingConfig.read(oldFile), RingConfig.read(newFile)).run();
 * }</pre>
 *
 * <p>A key is deleted from its source only after the target has acknowledged it. After a failure or
 * a crash, the same reshard resumes, the reverse reshard migrates the keys back, and any other is
 * rejected. A server that fails or rejects a request causes a {@link StoreException}, and an
 * invalid ring file a {@link RingFileException}. Each call opens and closes its own connections.
 *
 * <p>An <em>orphaned key</em>, or stray, is a key on a server that does not own it in the old ring.
 */
public final class Reshard {
  /** A stage of a reshard. */
  public enum Stage {
    /** Scanning every key, before anything changes. */
    CHECKING,
    /** Deleting orphaned keys. */
    DELETING,
    /** Migrating keys. */
    MOVING,
    /** Scanning every key again, to verify that it is on its new owner. */
    VERIFYING
  }

  /**
   * Receives progress, from one thread at a time. An exception that it throws stops the reshard.
   */
  @FunctionalInterface
  public interface Listener {
    /** Reports that {@code stage} has processed {@code done} keys, initially 0, of an estimate. */
    void progress(Stage stage, long done, long expected);
  }

  private final RingConfig oldConfig;
  private final RingConfig newConfig;
  private boolean deleteOrphans;
  private OptionalLong maxOrphanCount = OptionalLong.empty();
  private boolean acceptLoss;
  private double keysPerSecond = Double.POSITIVE_INFINITY;
  private Listener listener = (stage, done, expected) -> {};

  private Reshard(RingConfig oldConfig, RingConfig newConfig) {
    this.oldConfig = requireNonNull(oldConfig, "oldConfig");
    this.newConfig = requireNonNull(newConfig, "newConfig");
  }

  /**
   * Creates a reshard from {@code oldConfig}, which the clients have used, to {@code newConfig}.
   */
  public static Reshard between(RingConfig oldConfig, RingConfig newConfig) {
    return new Reshard(oldConfig, newConfig);
  }

  /**
   * Enables deleting orphaned keys, which otherwise fail the reshard. It still fails if their
   * number or distribution suggests that the old ring is wrong.
   */
  public Reshard deleteStrays() {
    deleteOrphans = true;
    return this;
  }

  /** Enables deleting up to {@code maxCount} orphaned keys, whatever their share. More fail it. */
  public Reshard deleteStrays(long maxCount) {
    if (maxCount < 0) {
      throw new IllegalArgumentException(
          "the maximum count of orphaned keys to delete must not be negative: " + maxCount);
    }
    maxOrphanCount = OptionalLong.of(maxCount);
    return deleteStrays();
  }

  /**
   * Resumes even if, since the reshard began, a server may have lost keys by a restart or eviction,
   * or clients have written. If a key is on both its owners, the old owner's value is kept, unless
   * that server was rolled back to a state before the reshard.
   */
  public Reshard acceptLoss() {
    acceptLoss = true;
    return this;
  }

  /**
   * Limits the rate at which keys are migrated or deleted.
   *
   * @param keysPerSecond positive; infinite for no limit
   */
  public Reshard rate(double keysPerSecond) {
    this.keysPerSecond = MigrationThrottle.checkRate(keysPerSecond);
    return this;
  }

  /** Sets the progress listener. */
  public Reshard listener(Listener listener) {
    this.listener = requireNonNull(listener, "listener");
    return this;
  }

  /**
   * Passes each orphaned key to {@code action}, from one thread at a time, and returns their
   * number. Modifies no key.
   */
  public long listStrays(Consumer<MisplacedKey> action) {
    try (ReshardCluster cluster = ReshardCluster.open(oldConfig, newConfig)) {
      return new OrphanedKeys(cluster, scanCluster(cluster)).listKeys(action);
    }
  }

  /** Makes every check of {@link #run}, and reports what it would do. Modifies no key. */
  public ReshardReport dryRun() {
    try (ReshardCluster cluster = ReshardCluster.open(oldConfig, newConfig)) {
      return createPlan(cluster).report();
    }
  }

  /**
   * Checks the servers, migrates the keys, verifies that each is only on its new owner, and saves
   * the servers that persist their data. If every key is already on its new owner, none is
   * modified.
   */
  public ReshardReport run() {
    try (ReshardCluster cluster = ReshardCluster.open(oldConfig, newConfig)) {
      Plan plan = createPlan(cluster);
      try {
        return plan.report().withWarnings(executePlan(cluster, plan));
      } catch (StoreException e) {
        List<RemediationHint> hints = new ArrayList<>(e.hints());
        hints.add(
            RemediationHint.of("Keep the clients stopped, and run the reshard again to resume"));
        throw new StoreException(e.description(), e).withHints(hints);
      }
    }
  }

  /** The work of a reshard that has passed every check. */
  private record Plan(ClusterScan scan, OrphanedKeys orphans, ReshardReport report) {}

  private ClusterScan scanCluster(ReshardCluster cluster) {
    return new ClusterScan(cluster, startStage(Stage.CHECKING, cluster.countInitialKeys()));
  }

  private Plan createPlan(ReshardCluster cluster) {
    ReshardPreflight preflight = new ReshardPreflight(cluster);
    if (!acceptLoss) {
      cluster.checkpoints.requireNoDataLoss();
    }
    ClusterScan scan = scanCluster(cluster);
    preflight.requireNoWrites();
    if (!acceptLoss) {
      scan.requireNoConflict();
    }
    OrphanedKeys orphans = new OrphanedKeys(cluster, scan);
    orphans.requireDeletable(deleteOrphans, maxOrphanCount);
    ReshardReport report =
        new ReshardReport(
            scan.countKeys() - orphans.keyCount,
            orphans.keyCount,
            scan.countKeys(KeyLocation.NEW_OWNER)
                + scan.countKeys(KeyLocation.NON_OWNER)
                - orphans.keyCount,
            scan.listTransfers().stream().map(TransferTotals::toMove).toList(),
            preflight.requireMemoryHeadroom(scan.listTransfers()),
            cluster.checkpoints.isResuming,
            preflight.createOtherDatabaseWarnings(scan.listSources()));
    if (report.moving() + orphans.keyCount > 0) {
      preflight.requireNoWritesForQuietPeriod();
      preflight.requireRestorablePayloads(scan.listTransfers());
    }
    return new Plan(scan, orphans, report);
  }

  /** Returns a warning for each server that could not be saved. */
  private List<String> executePlan(ReshardCluster cluster, Plan plan) {
    ReshardReport report = plan.report();
    if (report.strays() > 0) {
      plan.orphans().deleteKeys(startStage(Stage.DELETING, report.strays()));
    }
    if (report.moving() > 0 || report.resumed()) {
      List<ReshardServer> sources = plan.scan().listSources();
      OutboundKeys outboundKeys = plan.scan().outboundKeys;
      // A server that was rolled back holds stale copies of migrated keys. Delete them first,
      // because the rollback is undetectable once the server has a checkpoint again.
      cluster.runInParallel(
          sources.stream().filter(cluster.checkpoints::wasRolledBack).toList(),
          outboundKeys::deleteMigratedKeys);
      cluster.checkpoints.beginMigration(acceptLoss);
      MigrationThrottle throttle = startStage(Stage.MOVING, report.moving());
      cluster.runInParallel(
          sources, new DumpRestoreMigrator(cluster, outboundKeys, throttle)::drainSource);
    }
    if (report.moving() + report.strays() == 0 && !report.resumed()) {
      cluster.checkpoints.endMigration();
      return List.of();
    }
    cluster.verifyPlacement(startStage(Stage.VERIFYING, report.keys()));
    // A later run needs the checkpoints to detect a loss, so they stay until the keys are saved.
    // The second save removes them from the snapshots.
    var unused = cluster.saveServers();
    cluster.checkpoints.endMigration();
    return cluster.saveServers().stream()
        .map(
            server ->
                "The server of \""
                    + server.getName()
                    + "\" forbids BGSAVE; if it persists by snapshots, have it take one now.")
        .toList();
  }

  /** Reports the start of {@code stage} to the listener, and returns the stage's throttle. */
  private MigrationThrottle startStage(Stage stage, long keyCount) {
    MigrationThrottle throttle =
        new MigrationThrottle(
            keysPerSecond, keyCount, (done, expected) -> listener.progress(stage, done, expected));
    throttle.recordProgress(0);
    return throttle;
  }
}
