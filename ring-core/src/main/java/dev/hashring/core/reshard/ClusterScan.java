package dev.hashring.core.reshard;

import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.core.migration.MigrationThrottle;
import dev.hashring.core.migration.Quoting;
import dev.hashring.core.reshard.ReshardCluster.KeyLocation;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** The result of one read-only scan of every server. */
final class ClusterScan {
  final List<ServerScan> serverScans;
  final OutboundKeys outboundKeys;

  private final ReshardCluster cluster;

  /** Scans the servers of {@code cluster} in parallel. */
  ClusterScan(ReshardCluster cluster, MigrationThrottle progress) {
    this.cluster = cluster;
    outboundKeys = new OutboundKeys(cluster);
    serverScans =
        cluster.servers.stream()
            .map(server -> new ServerScan(cluster, server, outboundKeys))
            .toList();
    cluster.runInParallel(serverScans, scan -> scan.scanKeys(progress));
  }

  long countKeys() {
    return serverScans.stream().mapToLong(ServerScan::countKeys).sum();
  }

  long countKeys(KeyLocation location) {
    return serverScans.stream().mapToLong(scan -> scan.countKeys(location)).sum();
  }

  /** Finds an empty server that is the old owner of keys on other servers. */
  Optional<ReshardServer> findEmptyOldOwner() {
    return serverScans.stream()
        .filter(scan -> scan.countKeys() == 0)
        .map(scan -> scan.server)
        .filter(empty -> serverScans.stream().anyMatch(scan -> scan.otherOldOwners.contains(empty)))
        .findFirst();
  }

  /** Returns the totals for each pair of source and target, in server order. */
  List<TransferTotals> listTransfers() {
    return serverScans.stream()
        .flatMap(scan -> cluster.servers.stream().map(scan.transfersByTarget::get))
        .filter(Objects::nonNull)
        .toList();
  }

  List<ReshardServer> listSources() {
    return listTransfers().stream().map(transfer -> transfer.source).distinct().toList();
  }

  /** Throws if the migration could overwrite a client's write from between two runs. */
  void requireNoConflict() {
    for (ServerScan scan : serverScans) {
      byte[] key = scan.conflictingKey;
      if (key != null) {
        throw scan.server.createException(
            String.format(
                "and \"%s\" have different values for %s, and clients have written since the reshard began",
                cluster.getNewOwner(key).getName(), Quoting.quoteKey(key)),
            RemediationHint.of("Compare the two values, and delete the wrong one"),
            RemediationHint.of(
                "To keep the old owner's value of every such key", Action.RESHARD_ACCEPT_LOSS));
      }
    }
  }
}
