package dev.hashring.core.store;

import static java.util.Objects.requireNonNull;

import dev.hashring.core.ConsistentHash;
import dev.hashring.core.migration.MigrationThrottle;
import dev.hashring.core.store.client.NodeSettings;
import dev.hashring.core.store.rebalance.RebalanceCoordinator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A builder for one rebalance, from {@link StoreAdmin#to}. Not thread-safe. {@link StoreAdmin}
 * states the contract of a rebalance.
 */
public final class Rebalance {
  private final RebalanceCoordinator rebalanceCoordinator;
  private final ConsistentHash<?> target;
  private final NodeSettings settings;
  private final Set<String> lostNodeNames = new LinkedHashSet<>();
  private @Nullable ConsistentHash<?> expectedRing;
  private double keysPerSecond = Double.POSITIVE_INFINITY;
  private MoveListener listener = (movedCount, expectedCount) -> {};

  Rebalance(
      RebalanceCoordinator rebalanceCoordinator, ConsistentHash<?> target, NodeSettings settings) {
    this.rebalanceCoordinator = rebalanceCoordinator;
    this.target = target;
    this.settings = settings;
  }

  /**
   * Sets the ring that the store is expected to have. If it has another, the rebalance is rejected
   * with a list of the differences, unless it repeats or resumes an earlier one.
   */
  public Rebalance from(ConsistentHash<?> ring) {
    expectedRing = requireNonNull(ring, "ring");
    return this;
  }

  /**
   * Declares nodes permanently lost. Their keys are absent afterwards, and keys that were migrating
   * to them may have older values; no other key is lost. The target ring must omit each such node,
   * or give it an empty server's address. The rebalance is rejected if one of them responds.
   */
  public Rebalance lost(String... nodeNames) {
    lostNodeNames.addAll(List.of(nodeNames));
    return this;
  }

  /**
   * Limits the migration's rate.
   *
   * @param keysPerSecond positive; infinite for no limit
   */
  public Rebalance rate(double keysPerSecond) {
    this.keysPerSecond = MigrationThrottle.checkRate(keysPerSecond);
    return this;
  }

  /** Sets the listener that receives the migration's progress. */
  public Rebalance listener(MoveListener listener) {
    this.listener = requireNonNull(listener, "listener");
    return this;
  }

  /** Runs every check, and reports the keys to migrate and the memory headroom. Changes no key. */
  public StoreReport dryRun() {
    return rebalanceCoordinator.withPreparedRebalance(
        createRequest(),
        prepared ->
            StoreReports.of(
                prepared.rebalancer().dryRun(), prepared.lostNodes().estimateKeyShare()));
  }

  /** Runs the rebalance. A repeated call resumes an unfinished migration, or does nothing. */
  public Result run() {
    return rebalanceCoordinator.withPreparedRebalance(
        createRequest(),
        prepared ->
            new Result(
                prepared
                    .rebalancer()
                    .run(prepared.baseTopology(), keysPerSecond, listener::progress),
                prepared.lostNodes().estimateKeyShare()));
  }

  private RebalanceCoordinator.RebalanceRequest createRequest() {
    return new RebalanceCoordinator.RebalanceRequest(
        topology -> target, settings, expectedRing, lostNodeNames);
  }

  /**
   * The result of a rebalance.
   *
   * @param movedKeys the number of keys that it migrated
   * @param lostShare the estimated fraction of all keys, from 0 to 1, that was on the lost nodes;
   *     an upper bound if a migration was in progress
   */
  public record Result(long movedKeys, double lostShare) {}
}
