package dev.hashring.core.store.rebalance;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.StoreException;
import dev.hashring.core.concurrent.TaskRunner;
import dev.hashring.core.migration.Quoting;
import dev.hashring.core.migration.RemediationHints;
import dev.hashring.core.store.client.NodeClient;
import dev.hashring.core.store.topology.NodeIdentity;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Read-only checks of the servers that are to hold a store's keys. */
final class ServerChecks {
  /** A check takes a few round trips, so many servers can be checked in parallel. */
  static final int MAX_THREADS = 16;

  private ServerChecks() {}

  /**
   * Rejects a server that could lose data, would reject a migration's commands, or has two names.
   */
  static void requireUsable(TaskRunner taskRunner, List<NodeClient> clients) {
    List<String> storageIds =
        taskRunner.map(
            clients,
            MAX_THREADS,
            client -> {
              client.runIgnoringHealth(FencedNode::checkServer);
              return client.callIgnoringHealth(FencedNode::storageId);
            });
    Map<String, NodeClient> clientsByStorageId = new HashMap<>();
    for (int i = 0; i < clients.size(); i++) {
      NodeClient alias = clientsByStorageId.putIfAbsent(storageIds.get(i), clients.get(i));
      if (alias != null) {
        throw new StoreException(
                "\""
                    + alias.getName()
                    + "\" and \""
                    + clients.get(i).getName()
                    + "\" are the same server")
            .withHints(RemediationHint.of("Give each its own server or database in \"address\""));
      }
    }
  }

  /**
   * Rejects the servers that match {@code isTarget} if a crash would roll them back. That holds for
   * Redis's defaults, so the error has the remedies for all of them.
   */
  static void requireDurable(
      TaskRunner taskRunner, List<NodeClient> clients, Predicate<NodeClient> isTarget) {
    List<StoreException> failures =
        taskRunner
            .map(
                clients,
                MAX_THREADS,
                client -> findDurabilityFailure(client).filter(unused -> isTarget.test(client)))
            .stream()
            .flatMap(Optional::stream)
            .toList();
    if (!failures.isEmpty()) {
      throw failures
          .get(0)
          .withHints(
              failures.stream().flatMap(failure -> failure.hints().stream()).distinct().toList());
    }
  }

  private static Optional<StoreException> findDurabilityFailure(NodeClient client) {
    try {
      client.runIgnoringHealth(FencedNode::checkDurability);
      return Optional.empty();
    } catch (StoreException e) {
      return Optional.of(e);
    }
  }

  /**
   * Returns the fences of the enrolled servers among {@code clients}, which no record lists yet.
   */
  static Map<NodeClient, Fence> readFences(List<NodeClient> clients) {
    Map<NodeClient, Fence> fences = new LinkedHashMap<>();
    for (NodeClient client : clients) {
      try {
        client.callIgnoringHealth(FencedNode::fence).ifPresent(fence -> fences.put(client, fence));
      } catch (NodeUnavailableException e) {
        throw RemediationHints.withStartOrCorrectAddressHint(client.getName(), e);
      }
    }
    return fences;
  }

  /**
   * Rejects a server that is enrolled in another store or under another name, or whose keys are
   * within another store's prefix.
   */
  static void requireEnrollable(
      List<NodeClient> clients, Map<NodeClient, Fence> fences, String storeId) {
    fences.forEach((client, fence) -> NodeIdentity.of(fence).requireMatch(storeId, client));
    clients.forEach(ServerChecks::requireOutsideOtherStores);
  }

  /** The enclosing store would treat this store's keys as its own, and could never rebalance. */
  private static void requireOutsideOtherStores(NodeClient client) {
    client
        .callIgnoringHealth(FencedNode::enclosingStore)
        .ifPresent(
            enclosingStore -> {
              throw new StoreException(
                      "the keys of \""
                          + client.getName()
                          + "\" would be inside "
                          + enclosingStore
                          + " on its server")
                  .withHints(
                      RemediationHint.of(
                          "Choose another \"prefix\", or another database in \"address\""));
            });
  }

  static void requireEmpty(NodeClient client) {
    List<String> foundKeys = new ArrayList<>();
    client
        .callIgnoringHealth(
            node ->
                node.auditKeys((key, reason) -> foundKeys.add(Quoting.quoteKey(key))).findFirst())
        .ifPresent(key -> foundKeys.add(Quoting.quoteKey(key)));
    if (!foundKeys.isEmpty()) {
      throw new StoreException(
              "\""
                  + client.getName()
                  + "\" must be empty, but holds data such as "
                  + foundKeys.get(0))
          .withHints(RemediationHint.of("Set \"address\" to an empty server or database"));
    }
  }

  static void requireNoExpiry(NodeClient client) {
    client
        .callIgnoringHealth(
            node -> node.keys().filter(key -> node.expiry(key).isPresent()).findFirst())
        .ifPresent(
            key -> {
              throw new StoreException(
                      "the store has keys with a TTL, such as "
                          + Quoting.quoteKey(key)
                          + ", and an added node does not support TTLs")
                  .withHints(RemediationHint.of("Add a node whose canExpire() is true instead"));
            });
  }
}
