package dev.hashring.core.cache;

import static dev.hashring.core.cache.Safeguard.Replacement.FALSE;
import static dev.hashring.core.cache.Safeguard.Replacement.FIRST_ARGUMENT;
import static dev.hashring.core.cache.Safeguard.Replacement.NOTHING;
import static dev.hashring.core.cache.Safeguard.Replacement.NULL;
import static dev.hashring.core.cache.Safeguard.Replacement.TRUE;
import static dev.hashring.core.cache.Safeguard.Replacement.ZERO;

import java.util.concurrent.atomic.AtomicReference;

/** The rules of the protocol, each with the method that {@link SafeguardClassLoader} replaces. */
enum Safeguard {
  FILL_LEASE("SimulatedServer.ignoresLeases", TRUE),
  LOAD_SHARED_ONLY_UNDER_SAME_LEASE("CacheLoader.canShare", TRUE),
  OWN_WRITE_DETACHES_LOAD("CacheLoader.detachLoads", NOTHING),
  CLEAR_STAMP("Generation.isCurrent", TRUE),
  GENERATION_VERSION("VersionedRecord.isCurrent", TRUE),
  VERSION_REPAIR("VersionedRecord.isVersionOf", TRUE),
  RUN_ID("Generation.belongsToRun", TRUE),
  SERVER_ID("ServerClient.isExpectedServer", TRUE),
  CONTINUITY("TopologyView.isContinuous", TRUE),
  HISTORY_COMPACTION("CacheTopology.subsumes", TRUE),
  LOG_LEASE("TopologyView.isFresh", TRUE),
  LOG_LEASE_BY_WALL_CLOCK("TopologyView.isFreshByWallClock", TRUE),
  FRESH_BEFORE_COPY("EntryReader.isSourceStillLive", TRUE),
  FRESH_AFTER_WRITE("EntryInvalidator.isStillFresh", TRUE),
  ROUND_NEEDS_RESPONSE("LogSynchronizer.hasAnyResponse", TRUE),
  STAGE_STORED_BEFORE_USE("LogSynchronizer.isStoredInAll", TRUE),
  STAGE_DELAY("StageTimer.getPropagationNanos", ZERO),
  CONTESTED_FIRST_TOPOLOGY("StageTimer.isFirstTopologyUncontested", TRUE),
  SHARED_LOG_IS_NOT_EXCLUSIVE("LogOwner.isExclusive", TRUE),
  EXCLUSIVE_OWNER_EXPIRES_VIEW("TopologyView.expire", NOTHING),
  TIMERS_OUTLIVE_PROCESSES("StageTimer.saveElapsedTimes", FIRST_ARGUMENT),
  CONCURRENT_PROPOSALS_GET_SUCCESSOR("TopologyPlanner.hasConcurrentProposals", FALSE),
  COPY_FROM_REVOKED_SERVER("TopologyView.mayBeCopiedFromRevokedServer", FALSE),
  PENDING_KEY_MISSES("PendingInvalidations.findCovering", NULL),
  FAILED_SERVER_IS_REVOKED("ServerHealth.reportAsFailed", NOTHING),
  LATE_PUT_IS_REVOKED("EntryInvalidator.revokeLatePuts", NOTHING),
  PUT_VERIFIES_FIRST_REPLICA("EntryWriter$KeyPut.isOwnValue", TRUE),
  PUT_REMOVES_INACTIVE_REPLICAS("EntryWriter$KeyPut.removeInactiveReplicas", NOTHING),
  CONDITIONAL_PUT_VERIFIES_CLAIMS("EntryWriter$ConditionalPut.isClaimIntact", TRUE);

  /** What the method returns while its safeguard is disabled. */
  enum Replacement {
    TRUE,
    FALSE,
    ZERO,
    NULL,
    FIRST_ARGUMENT,
    NOTHING
  }

  private static final AtomicReference<Safeguard> DISABLED = new AtomicReference<>();

  final String method;
  final Replacement replacement;

  Safeguard(String method, Replacement replacement) {
    this.method = method;
    this.replacement = replacement;
  }

  /** Takes a name, because its caller has another class loader's constants. */
  static void disableOnly(String name) {
    DISABLED.set(valueOf(name));
  }

  boolean isDisabled() {
    return DISABLED.get() == this;
  }
}
