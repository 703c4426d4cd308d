package dev.hashring.core.store;

import com.google.auto.service.AutoService;
import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.FencedNode.State;
import dev.hashring.api.Node;
import dev.hashring.api.NodeProvider;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.Options;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.Reply;
import dev.hashring.api.Reply.Status;
import dev.hashring.api.Request;
import dev.hashring.api.StoreException;
import dev.hashring.core.store.SimulatedReplicaSet.Primary;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Opens {@code sim:SERVER} addresses, which lead to shared nodes through a network that delays and
 * drops messages, and can partition a server from all clients. Each server has a replica, and
 * replies once that has everything that the call has written or read.
 */
@AutoService(NodeProvider.class)
public final class SimulatedNetwork implements NodeProvider {
  /**
   * The state that all connections of one simulation share.
   *
   * @param installListener receives a server's name after each {@link FencedNode#install} on it
   * @param replicationListener receives a server's name before and after each wait for its replica
   * @param restartCounts the number of restarts, by server name
   */
  record Environment(
      ActorScheduler scheduler,
      Map<String, SimulatedReplicaSet> servers,
      Set<String> partitionedServers,
      Consumer<String> installListener,
      Consumer<String> replicationListener,
      Map<String, Integer> restartCounts,
      InjectedFault fault) {}

  /** The environment of the current simulation. Simulations run one at a time. */
  static final AtomicReference<Environment> ENVIRONMENT = new AtomicReference<>();

  private static final String ADDRESS_PREFIX = "sim:";

  static String toAddress(String server) {
    return ADDRESS_PREFIX + server;
  }

  @Override
  public String scheme() {
    return "sim";
  }

  @Override
  public Node open(String name, String address, Options settings) {
    Environment environment = ENVIRONMENT.get();
    String server = address.substring(ADDRESS_PREFIX.length());
    return new RemoteNode(name, server, environment.servers().get(server), environment);
  }

  private static final class RemoteNode implements FencedNode {
    private static final int REQUEST_DROPPED = 0;
    private static final int REQUEST_DELAYED = 1;
    private static final int REPLY_DROPPED = 2;

    private final String name;
    private final String server;
    private final SimulatedReplicaSet replicaSet;
    private final Environment environment;

    /** The primary that this client knows, which may have been deposed. */
    private Primary primary;

    RemoteNode(
        String name, String server, SimulatedReplicaSet replicaSet, Environment environment) {
      this.name = name;
      this.server = server;
      this.replicaSet = replicaSet;
      this.environment = environment;
      primary = replicaSet.getPrimary();
    }

    @Override
    public String name() {
      return name;
    }

    /**
     * Executes {@code message} on the server. On an actor's thread, each of three failures has a
     * probability of 1/200: the request is dropped, it is executed after the caller has timed out,
     * or its reply is dropped. A deposed primary executes it too, and cannot replicate it.
     *
     * @param skipsReplication the fault under which the reply does not wait for the replica
     */
    private <R> R send(
        boolean isWrite, InjectedFault skipsReplication, Function<FencedNode, R> message) {
      ActorScheduler scheduler = environment.scheduler();
      yieldAndCheckReachable();
      Primary target = findPrimary();
      int outcome = scheduler.isActorThread() ? scheduler.random.nextInt(200) : -1;
      if (outcome == REQUEST_DROPPED) {
        throw new NodeUnavailableException(name, "request was not sent", null);
      }
      if (outcome == REQUEST_DELAYED) {
        scheduler.spawnActor(
            () -> {
              IntStream.range(0, 10).forEach(i -> scheduler.yieldActor());
              if (!environment.partitionedServers().contains(server)) {
                var unused = target.execute(isWrite, message);
              }
            });
      } else {
        R reply = target.execute(isWrite, message);
        int logLength = target.getLogLength();
        scheduler.yieldActor();
        if (outcome != REPLY_DROPPED && awaitReplication(target, logLength, skipsReplication)) {
          return reply;
        }
      }
      if (isWrite && environment.fault() == InjectedFault.RESEND_WRITES) {
        return send(true, skipsReplication, message);
      }
      throw isWrite
          ? new OutcomeUnknownException(name, "no reply", null)
          : NodeUnavailableException.notServing(name, "no reply", null);
    }

    /** After a failover, an actor learns of the new primary with a probability of 1/2 per call. */
    private Primary findPrimary() {
      ActorScheduler scheduler = environment.scheduler();
      if (primary != replicaSet.getPrimary()
          && (!scheduler.isActorThread() || scheduler.random.nextBoolean())) {
        primary = replicaSet.getPrimary();
      }
      return primary;
    }

    /**
     * Each fault disables one half of the wait: either the replication, or the deposition check.
     */
    private boolean awaitReplication(
        Primary target, int logLength, InjectedFault skipsReplication) {
      boolean skips =
          environment.fault() == skipsReplication && environment.scheduler().isActorThread();
      environment.replicationListener().accept(server);
      boolean isPrimary = replicaSet.replicateLog(target, skips ? 0 : logLength);
      environment.replicationListener().accept(server);
      return isPrimary || environment.fault() == InjectedFault.SERVE_FROM_DEPOSED_PRIMARY;
    }

    private void yieldAndCheckReachable() {
      environment.scheduler().yieldActor();
      if (environment.partitionedServers().contains(server)) {
        throw new NodeUnavailableException(name, "server " + server + " is partitioned", null);
      }
    }

    @Override
    public Reply call(Fence fence, Request request, boolean migrating) {
      if (request instanceof Request.Adopt
          && environment.scheduler().isActorThread()
          && environment.scheduler().random.nextInt(20) == 0) {
        throw new StoreException("server " + server + " is out of memory");
      }
      InjectedFault skipsReplication =
          request instanceof Request.Adopt
              ? InjectedFault.ACKNOWLEDGE_UNREPLICATED_MIGRATION
              : request.isWrite()
                  ? InjectedFault.ACKNOWLEDGE_UNREPLICATED_WRITES
                  : InjectedFault.RETURN_UNREPLICATED_READS;
      // A replica replays the message, and must then take the same branch as the primary did.
      AtomicReference<Boolean> crashed = new AtomicReference<>();
      return send(
          request.isWrite(),
          skipsReplication,
          node -> {
            if (crashed.get() == null) {
              crashed.set(maybeCrashAfterImport(node, fence, request));
            }
            return crashed.get() ? Status.DONE : callWithFault(node, fence, request, migrating);
          });
    }

    /** Randomly restarts the server after it acknowledges an import and before it persists it. */
    private boolean maybeCrashAfterImport(FencedNode node, Fence fence, Request request) {
      boolean crashed =
          request instanceof Request.Adopt
              && environment.scheduler().isActorThread()
              && node.fence().equals(Optional.of(fence))
              && environment.scheduler().random.nextInt(10) == 0;
      environment.restartCounts().merge(server, crashed ? 1 : 0, Integer::sum);
      return crashed;
    }

    @Override
    public String serverRun() {
      return formatRunId(primary.node);
    }

    private String formatRunId(FencedNode node) {
      return System.identityHashCode(node)
          + " "
          + environment.restartCounts().getOrDefault(server, 0);
    }

    @Override
    public boolean awaitFailover() {
      return replicaSet.hasFailedOver();
    }

    @Override
    public boolean awaitDurable(String runId) {
      return send(
          false,
          InjectedFault.ACKNOWLEDGE_UNREPLICATED_MIGRATION,
          node ->
              runId.equals(formatRunId(node))
                  || environment.fault() == InjectedFault.DELETE_BEFORE_IMPORT_IS_DURABLE);
    }

    private Reply callWithFault(FencedNode node, Fence fence, Request request, boolean migrating) {
      InjectedFault fault = environment.fault();
      Reply.Copy importedCopy =
          request instanceof Request.Adopt importRequest ? importRequest.copy() : null;
      if (fault == InjectedFault.IMPORT_TWICE && importedCopy != null) {
        node.call(fence, new Request.Put(request.key(), importedCopy.bytes(), 0), false);
      }
      Reply reply =
          node.call(
              fault == InjectedFault.IGNORE_FENCES ? node.fence().orElseThrow() : fence,
              request,
              migrating && fault != InjectedFault.SERVE_BEFORE_IMPORT);
      if (fault == InjectedFault.REIMPORT_AFTER_REMOVE
          && importedCopy != null
          && reply == Status.DONE
          && !node.has(request.key())) {
        node.put(request.key(), importedCopy.bytes());
      }
      return reply;
    }

    @Override
    public Optional<State> state() {
      return send(false, InjectedFault.ACKNOWLEDGE_UNREPLICATED_MIGRATION, FencedNode::state);
    }

    @Override
    public State enrol(String identity) {
      return send(
          false, InjectedFault.ACKNOWLEDGE_UNREPLICATED_MIGRATION, node -> node.enrol(identity));
    }

    @Override
    public Optional<State> install(State state, boolean keepImportedKeys) {
      return send(
          false,
          InjectedFault.ACKNOWLEDGE_UNREPLICATED_MIGRATION,
          node -> {
            Optional<State> currentState =
                node.install(
                    state,
                    keepImportedKeys
                        && environment.fault()
                            != InjectedFault.CLEAR_IMPORTED_KEYS_AFTER_NODE_LOSS);
            environment.installListener().accept(server);
            return currentState;
          });
    }

    /** Checks each key at a different time, as a cursor does, so the result is not a snapshot. */
    @Override
    public Stream<String> keys() {
      return StoreSimulation.ALL_KEYS.stream()
          .filter(
              key -> {
                yieldAndCheckReachable();
                return findPrimary().node.has(key);
              });
    }

    @Override
    public boolean canExpire() {
      return true;
    }

    @Override
    public void ping() {
      yieldAndCheckReachable();
    }

    @Override
    public void checkServer() {}

    @Override
    public String storageId() {
      return server;
    }

    @Override
    public void put(String key, byte[] value) {
      throw new AssertionError("put without a fence: " + key);
    }

    @Override
    public byte[] get(String key) {
      throw new AssertionError("get without a fence: " + key);
    }

    @Override
    public boolean remove(String key) {
      throw new AssertionError("remove without a fence: " + key);
    }
  }
}
