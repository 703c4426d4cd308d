package dev.hashring.api;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * A node on a server that several processes share, and can rebalance while they use it.
 *
 * <p>In addition to its values, the server stores a {@link State} and an <em>imported-key set</em>:
 * the keys that it has {@linkplain Request.Adopt imported} in the current migration. {@link #keys}
 * lists neither. Every request is atomic on the server, including with respect to {@link #install}.
 * A request that gets no reply throws an {@link OutcomeUnknownException}, and is never resent, if
 * it {@linkplain Request#isWrite is a write} that may have reached the server; otherwise it throws
 * a {@link NodeUnavailableException}.
 *
 * <p>A node that fails over to a replica must not reply, to a request or with its state, until no
 * failover can undo what the call has written or read. A failover changes {@link #serverRun}.
 */
public interface FencedNode extends Node {
  /**
   * The identity and topology version that a caller expects a node to have. A request has an effect
   * only if its fence equals the node's.
   *
   * @param identity a single line, assigned to the node once
   * @param epoch the number of the node's topology record; 0 before the first
   * @param change the change id: one word that distinguishes concurrent records of the same epoch;
   *     empty before the first record
   */
  record Fence(String identity, long epoch, String change) {}

  /**
   * The metadata of an enrolled node.
   *
   * @param fence its current fence
   * @param record the topology record that was installed with {@code fence}; empty before the first
   */
  record State(Fence fence, String record) {}

  /**
   * A server's key count and memory usage, as far as they are known without a scan.
   *
   * @param keys the number of keys, including those of other programs
   * @param usedBytes the memory that counts towards {@code limitBytes}
   * @param limitBytes the memory usage at which it rejects writes or evicts keys, if it has a limit
   */
  record Usage(OptionalLong keys, OptionalLong usedBytes, OptionalLong limitBytes) {
    /** The usage of a node that reports none. */
    public static final Usage UNKNOWN =
        new Usage(OptionalLong.empty(), OptionalLong.empty(), OptionalLong.empty());
  }

  /**
   * Checks that the server can safely hold a store's data, and would execute every request of a
   * migration. Modifies nothing.
   *
   * @throws StoreException if it could lose data, such as by eviction, or would reject a request
   */
  void checkServer();

  /**
   * Checks that the server may receive a store's keys: a restart must keep either all of its writes
   * or none. Modifies nothing.
   *
   * @throws StoreException if a restart would silently undo some writes
   */
  default void checkDurability() {}

  /**
   * Waits until a crash of the server's process can no longer undo the writes that it has
   * acknowledged. A migration deletes a key from its source only after this. A server that persists
   * nothing returns at once.
   *
   * @param runId the value of {@link #serverRun} from before those writes
   * @return false if the server has restarted since, so that the writes must be repeated
   * @throws StoreException if the server cannot persist them, or could evict them
   */
  default boolean awaitDurable(String runId) {
    return true;
  }

  /** Returns whether this node follows a promoted replica by itself. Contacts no server. */
  default boolean canFailOver() {
    return false;
  }

  /**
   * Returns the primary and the replicas of a node that fails over, as far as they are known, even
   * while the primary is down. Returns empty for any other node.
   */
  default Optional<ReplicationStatus> readReplicationStatus() {
    return Optional.empty();
  }

  /**
   * Waits, after a failed call, until this node responds again, for as long as a failover may take.
   * A migration then resumes.
   *
   * @return false if it still fails; at once if this node does not fail over
   */
  default boolean awaitFailover() {
    return false;
  }

  /**
   * Checks that the server was not rolled back, as by a restart from a snapshot that may lack
   * acknowledged writes. After a rollback, {@link #call} and {@link #install} throw the same
   * exception and have no effect.
   *
   * @throws NodeUnavailableException one that {@linkplain NodeUnavailableException#isRolledBack
   *     reports the rollback}, until {@link #acceptRollback} is called
   */
  default void checkNotRolledBack() {}

  /**
   * As {@link #install}, but also works on a node that was rolled back, which then serves again.
   */
  default void acceptRollback(State state, boolean keepImportedSet) {
    var unused = install(state, keepImportedSet);
  }

  /**
   * Returns a string that is equal for two nodes if and only if they use the same storage, whatever
   * their addresses. A copy of a server is different storage.
   */
  String storageId();

  /**
   * Describes another store on this server whose keys include this node's, such as one with a
   * shorter prefix, if there is one. Scans no keys.
   */
  default Optional<String> enclosingStore() {
    return Optional.empty();
  }

  /** Returns the server's memory usage. A migration starts only if it fits within the limit. */
  default Usage usage() {
    return Usage.UNKNOWN;
  }

  /**
   * Returns an upper bound on the memory that importing {@code key} with a value of {@code
   * valueBytes} adds to {@link #usage}, including its entry in the imported-key set.
   */
  default long bytesToAdopt(String key, long valueBytes) {
    return 2L * key.length() + valueBytes;
  }

  /**
   * Returns the batch size, at least 1, for a migration's next call to this node as a source.
   * Larger batches raise the migration's throughput, and the latency of the node's clients.
   */
  default int keysPerMoveCall() {
    return 150;
  }

  /**
   * Checks that this type of node can store {@code key}, before any request of its batch is sent.
   *
   * @throws IllegalArgumentException if it cannot
   */
  default void checkKey(String key) {}

  /**
   * Checks that the server would accept a value of {@code valueBytes}. Modifies nothing.
   *
   * @throws StoreException if it would not
   */
  default void checkValueSize(long valueBytes) {}

  /** Returns the state, if the node is enrolled. */
  Optional<State> state();

  /**
   * Returns the fence of {@link #state}. Override this to avoid reading the topology record, which
   * can be large.
   */
  default Optional<Fence> fence() {
    return state().map(State::fence);
  }

  /**
   * Stores {@code identity} at epoch 0 unless the node has an identity, and returns the resulting
   * state. Only a node that is not yet part of the store is enrolled, so this also clears a
   * rollback.
   */
  State enrol(String identity);

  /**
   * Stores {@code state} if it has the node's identity and a higher epoch, and returns the
   * resulting state.
   *
   * @param keepImportedSet whether {@code state} continues a migration; if not, storing it clears
   *     the imported-key set
   */
  Optional<State> install(State state, boolean keepImportedSet);

  /**
   * Executes {@code request} if {@code fence} equals the node's, and otherwise returns {@link
   * Reply.Status#FENCED}.
   *
   * @param isMigrating whether the key is migrating to this node, in which case the reply is {@link
   *     Reply.Status#UNSETTLED} unless the key is in the imported-key set; never true for an import
   * @throws StoreException if the imported-key set is missing, and either {@code isMigrating} is
   *     true or {@code request} is an import
   */
  Reply call(Fence fence, Request request, boolean isMigrating);

  /**
   * As {@link #call} for each of {@code requests}, which have the same type, in order. An override
   * saves round trips, and may {@linkplain Reply.Status#DEFERRED defer} some requests.
   *
   * @throws OutcomeUnknownException if it fails after a write may have been executed
   */
  default List<Reply> callAll(Fence fence, List<? extends Request> requests, boolean isMigrating) {
    List<Reply> replies = new ArrayList<>(requests.size());
    for (Request request : requests) {
      try {
        replies.add(call(fence, request, isMigrating));
      } catch (StoreException e) {
        if (request.isWrite() && !replies.isEmpty()) {
          throw new OutcomeUnknownException(name(), "within a batch, " + e.description(), e)
              .withHints(e.hints());
        }
        throw e;
      }
    }
    return replies;
  }

  /**
   * Returns a call whose result is that of {@link #callAll}. An override saves the store a thread
   * for each server of a batch.
   */
  default PreparedCall<List<Reply>> prepareAll(
      Fence fence, List<? extends Request> requests, boolean isMigrating) {
    return () -> callAll(fence, requests, isMigrating);
  }

  /**
   * As {@link #keys}, but also reports each key whose value is not of this store's type, and so
   * cannot be migrated.
   *
   * @param foreignKeyAction receives the key and a reason, such as "is a hash, not a plain value"
   */
  default Stream<String> auditKeys(BiConsumer<byte[], String> foreignKeyAction) {
    return keys();
  }
}
