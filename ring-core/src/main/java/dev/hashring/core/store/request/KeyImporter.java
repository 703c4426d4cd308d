package dev.hashring.core.store.request;

import dev.hashring.api.Reply;
import dev.hashring.api.Reply.Status;
import dev.hashring.api.Request;
import dev.hashring.api.StoreException;
import dev.hashring.core.concurrent.TaskRunner;
import dev.hashring.core.migration.MigrationBatches;
import dev.hashring.core.store.topology.Shard;
import dev.hashring.core.store.topology.Topology;
import dev.hashring.core.store.topology.TopologyTracker;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;

/**
 * Imports keys from their old owners to their new owners, for clients and migrators. Thread-safe.
 */
public final class KeyImporter {
  /**
   * Limits the large values that this process buffers at once to a quarter of its heap, or to one
   * value.
   */
  private static final int LARGE_VALUE_BUDGET_KB =
      (int) Math.min(Integer.MAX_VALUE, Runtime.getRuntime().maxMemory() >> 12);

  private static final Semaphore LARGE_VALUE_PERMITS = new Semaphore(LARGE_VALUE_BUDGET_KB, true);

  private final RequestSender sender;
  private final TopologyTracker tracker;
  private final boolean isForMigrator;
  private final Map<String, Semaphore> permitsByTarget = new ConcurrentHashMap<>();

  private KeyImporter(TopologyTracker tracker, boolean isForMigrator) {
    this.tracker = tracker;
    this.sender = new RequestSender(tracker);
    this.isForMigrator = isForMigrator;
  }

  static KeyImporter forClients(TopologyTracker tracker) {
    return new KeyImporter(tracker, false);
  }

  /**
   * Returns the importer of a migrator, which deletes the source's keys afterwards. Its imports are
   * durable, and each target gets one batch at a time, so that clients wait for at most one batch.
   */
  public static KeyImporter forMigrator(TopologyTracker tracker) {
    return new KeyImporter(tracker, true);
  }

  /**
   * Imports {@code keys} from {@code source} to their new owners.
   *
   * @return true once every import is acknowledged; false if {@code topology} has been superseded
   * @throws StoreException if a new owner rejects the keys, as when it is full
   */
  public boolean importKeys(Topology topology, Shard source, List<String> keys) {
    List<String> pendingKeys = keys;
    while (!pendingKeys.isEmpty() && !tracker.isSuperseded(topology)) {
      List<Request.Fetch> fetches =
          pendingKeys.stream()
              .map(key -> new Request.Fetch(key, MigrationBatches.MAX_BYTES))
              .toList();
      List<Reply> fetched = sender.sendAll(topology, source, fetches, false);
      List<Request.Adopt> imports = new ArrayList<>();
      List<String> retryKeys = new ArrayList<>();
      for (int i = 0; i < fetched.size(); i++) {
        String key = pendingKeys.get(i);
        Reply reply = fetched.get(i);
        if (reply instanceof Reply.Size size) {
          if (!importLargeValue(topology, source, key, size.bytes())) {
            retryKeys.add(key);
          }
        } else if (reply.isCarriedOut()) {
          imports.add(createImportRequest(key, reply));
        } else {
          retryKeys.add(key);
        }
      }
      if (!RequestSender.groupByShard(imports, request -> topology.newRing.findOwner(request.key()))
          .entrySet()
          .stream()
          .allMatch(group -> sendImports(topology, group.getKey(), group.getValue()))) {
        return false;
      }
      pendingKeys = retryKeys;
    }
    return pendingKeys.isEmpty();
  }

  private boolean importLargeValue(Topology topology, Shard source, String key, long valueBytes) {
    return runWithPermits(
        LARGE_VALUE_PERMITS,
        (int) Math.min(LARGE_VALUE_BUDGET_KB, valueBytes >> 10),
        () -> {
          Reply reply = sender.send(topology, source, new Request.Fetch(key, valueBytes));
          return (reply instanceof Reply.Copy || reply == Status.ABSENT)
              && sendImports(
                  topology,
                  topology.newRing.findOwner(key),
                  List.of(createImportRequest(key, reply)));
        });
  }

  private boolean sendImports(Topology topology, Shard target, List<Request.Adopt> imports) {
    BooleanSupplier send =
        () -> sender.sendUntilComplete(topology, target, imports, false).isPresent();
    if (!isForMigrator) {
      return send.getAsBoolean();
    }
    Semaphore permit =
        permitsByTarget.computeIfAbsent(target.getName(), name -> new Semaphore(1, true));
    while (true) {
      String runId = target.client.getNode().serverRun();
      if (!runWithPermits(permit, 1, send)) {
        return false;
      } else if (sender.awaitDurable(topology, target, runId)) {
        return true;
      }
    }
  }

  private static Request.Adopt createImportRequest(String key, Reply fetched) {
    return new Request.Adopt(key, fetched instanceof Reply.Copy copy ? copy : null);
  }

  private static boolean runWithPermits(
      Semaphore semaphore, int permitCount, BooleanSupplier action) {
    try {
      semaphore.acquire(permitCount);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw TaskRunner.createInterruptedException();
    }
    try {
      return action.getAsBoolean();
    } finally {
      semaphore.release(permitCount);
    }
  }
}
