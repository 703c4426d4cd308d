package dev.hashring.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static redis.clients.jedis.Protocol.Command.GET;
import static redis.clients.jedis.Protocol.Command.MGET;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.FencedNode.State;
import dev.hashring.api.FencedNode.Usage;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.PreparedCall;
import dev.hashring.api.ReplicationStatus;
import dev.hashring.api.Reply;
import dev.hashring.api.Request;
import dev.hashring.api.TransferNode;
import dev.hashring.store.redis.transport.RedisCommand;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A Redis node that holds a store's metadata along with its values, and can be resharded. */
final class RedisNode extends PlainRedisNode implements FencedNode, TransferNode {
  /** The time for an election and a promotion, after the Sentinels have found a primary down. */
  private static final Duration ELECTION_TIMEOUT = Duration.ofSeconds(30);

  private static final Duration FAILOVER_POLL_INTERVAL = Duration.ofMillis(50);

  /** Reads and writes a store's or a reshard's data, which no failover may undo. */
  private final RedisServerClient replicatedClient = client.withReplication();

  private final FencedRequestExecutor requestExecutor =
      new FencedRequestExecutor(replicatedClient, keyCodec);
  private final RollbackDetector rollbackDetector =
      new RollbackDetector(replicatedClient, keyCodec);
  private final RedisPersistence persistence = new RedisPersistence(client);
  private final KeyTransferClient transferClient =
      new KeyTransferClient(replicatedClient, keyCodec, inspector, persistence);
  private final WriteStatsReader writeStatsReader;

  /** Caches the encoding of the last fence, since nearly every call uses the same one. */
  private volatile Map.@Nullable Entry<Fence, byte[]> lastFence;

  RedisNode(String name, RedisSettings settings) {
    super(name, settings);
    writeStatsReader =
        new WriteStatsReader(client, keyCodec, inspector, settings.transport.database());
  }

  @Override
  public void checkServer() {
    inspector.checkServer();
  }

  @Override
  public void checkDurability() {
    persistence.checkDurability();
  }

  @Override
  public boolean awaitDurable(String runId) {
    List<RedisCommand> commands = List.of(ServerInfo.createCommand("memory", "persistence"));
    try {
      persistence.flushAof(
          () -> {
            ServerInfo info = ServerInfo.parse(replicatedClient.readAll(runId, commands).get(0));
            inspector.requireNoEviction(info);
            return info;
          });
      return true;
    } catch (RedisServerClient.RunIdMismatchException e) {
      return false;
    }
  }

  @Override
  public boolean canFailOver() {
    return client.transport.usesSentinels();
  }

  @Override
  public Optional<ReplicationStatus> readReplicationStatus() {
    return client.transport.readReplicationStatus(inspector::formatStorageId);
  }

  @Override
  public boolean awaitFailover() {
    OptionalLong downAfterMillis = client.transport.findDownAfterMillis();
    if (downAfterMillis.isEmpty()) {
      return false;
    }
    long deadlineNanos =
        System.nanoTime() + ELECTION_TIMEOUT.plusMillis(downAfterMillis.getAsLong()).toNanos();
    while (deadlineNanos - System.nanoTime() > 0) {
      try {
        var unused = fence();
        return true;
      } catch (NodeUnavailableException e) {
        LockSupport.parkNanos(FAILOVER_POLL_INTERVAL.toNanos());
      }
    }
    return false;
  }

  @Override
  public void checkNotRolledBack() {
    rollbackDetector.checkNotRolledBack();
  }

  /**
   * Installs {@code state} first, so that the node never serves under its stale fence. Rejects a
   * server that would be rolled back again, perhaps undetected, by an append-only file that it has
   * stopped writing.
   */
  @Override
  public void acceptRollback(State state, boolean keepImportedSet) {
    if (persistence.isSnapshotOnly()) {
      throw client.errors.createSnapshotOnlyRollbackException();
    }
    var unused =
        rollbackDetector.callUnverified(
            runId -> {
              rollbackDetector.recordAcceptance(runId);
              Optional<State> installed = install(runId, state, keepImportedSet);
              return installed.map(current -> enrol(runId, current.fence()));
            });
  }

  @Override
  public String storageId() {
    return inspector.readStorageId();
  }

  @Override
  public Optional<String> enclosingStore() {
    return inspector.findEnclosingStore();
  }

  @Override
  public Usage usage() {
    return inspector.readUsage();
  }

  @Override
  public long bytesToAdopt(String key, long valueBytes) {
    return inspector.estimateImportBytes(key, valueBytes);
  }

  @Override
  public int keysPerMoveCall() {
    return client.batchSizer.computeBatchSize();
  }

  @Override
  public void checkKey(String key) {
    keyCodec.toPrefixedKey(key);
  }

  @Override
  public void checkValueSize(long bytes) {
    inspector.checkValueSize(bytes);
  }

  @Override
  public Optional<Fence> fence() {
    RedisCommand readFence = RedisCommand.of(GET).add(keyCodec.fenceKey);
    if (!canFailOver()) {
      return decodeFence(client.read(readFence));
    }
    // Another client may have found a rollback that this one could not. Clients poll the fence.
    List<?> replies =
        replicatedClient.readAll(List.of(readFence, RedisCommand.of(GET).add(keyCodec.runIdKey)));
    rollbackDetector.observeRecordedRunId(RedisReplies.asString(replies.get(1)));
    return decodeFence(replies.get(0));
  }

  @Override
  public Optional<State> state() {
    return decodeState(
        replicatedClient.read(
            RedisCommand.of(MGET).add(keyCodec.fenceKey).add(keyCodec.recordKey)));
  }

  @Override
  public State enrol(String identity) {
    var unused = rollbackDetector.callUnverified(runId -> enrol(runId, new Fence(identity, 0, "")));
    return state()
        .orElseThrow(
            () ->
                client.errors.createException("was emptied while it was being added", "Try again"));
  }

  @Override
  public Optional<State> install(State state, boolean keepImportedSet) {
    return rollbackDetector.callIfVerified(runId -> install(runId, state, keepImportedSet));
  }

  private Optional<State> install(String runId, State state, boolean keepImportedSet) {
    return decodeState(
        replicatedClient.runScript(
            runId,
            LuaScript.INSTALL,
            false,
            List.of(keyCodec.fenceKey, keyCodec.recordKey, keyCodec.importedSetKey),
            List.of(
                encodeFence(state.fence()),
                state.record().getBytes(UTF_8),
                (keepImportedSet ? "keep" : "clear").getBytes(UTF_8))));
  }

  @Override
  public Reply call(Fence fence, Request request, boolean moved) {
    return rollbackDetector.callIfVerified(
        runId -> requestExecutor.executeOne(runId, encodeFence(fence), request, moved));
  }

  @Override
  public List<Reply> callAll(Fence fence, List<? extends Request> requests, boolean moved) {
    return prepareAll(fence, requests, moved).complete();
  }

  @Override
  public PreparedCall<List<Reply>> prepareAll(
      Fence fence, List<? extends Request> requests, boolean moved) {
    return requests.isEmpty()
        ? List::of
        : rollbackDetector.prepareIfVerified(
            runId -> requestExecutor.prepareBatch(runId, encodeFence(fence), requests, moved));
  }

  @Override
  public Stream<String> auditKeys(BiConsumer<byte[], String> onForeignKey) {
    BiConsumer<byte[], String> onNonStringKey =
        (storedKey, type) -> {
          if (keyCodec.decode(storedKey, onForeignKey) != null) {
            onForeignKey.accept(
                keyCodec.stripPrefix(storedKey), "is a " + type + ", not a string value");
          }
        };
    return KeyScanSpliterator.scanStringKeys(
            client, keyCodec.createPrefixPattern(""), onNonStringKey)
        .map(storedKey -> keyCodec.decode(storedKey, onForeignKey))
        .filter(Objects::nonNull);
  }

  @Override
  public void checkTransfers() {
    transferClient.checkServer();
  }

  @Override
  public TransferNode.Status status() {
    return writeStatsReader.readStatus();
  }

  @Override
  public Stream<byte[]> allKeys() {
    return transferClient.scanKeys();
  }

  @Override
  public List<Entry> measure(List<byte[]> keys) {
    return transferClient.measureKeys(keys);
  }

  @Override
  public List<Dump> dump(List<Entry> entries) {
    return transferClient.dumpKeys(entries);
  }

  @Override
  public void checkRestore(Dump dump) {
    transferClient.checkRestore(dump);
  }

  @Override
  public void restore(List<Dump> dumps) {
    transferClient.restoreKeys(dumps);
  }

  @Override
  public OptionalInt delete(List<byte[]> keys, String expectedCheckpoint) {
    return transferClient.updateIfCheckpointMatches(expectedCheckpoint, expectedCheckpoint, keys);
  }

  @Override
  public boolean replaceNote(String expectedCheckpoint, String newCheckpoint) {
    return transferClient
        .updateIfCheckpointMatches(expectedCheckpoint, newCheckpoint, List.of())
        .isPresent();
  }

  @Override
  public void flushWriteLog() {
    persistence.flushAof();
  }

  @Override
  public boolean isRecoveredFromWriteLog() {
    ServerInfo info = ServerInfo.parse(client.read(DataOrigin.createInfoCommand()));
    DataOrigin origin = DataOrigin.of(info);
    if (!canFailOver()) {
      return origin == DataOrigin.APPEND_ONLY_FILE;
    }
    // Each write waited for the replicas, but not for one that had restarted and not synchronized.
    return origin == DataOrigin.REPLICATION
        || (origin == DataOrigin.APPEND_ONLY_FILE && DataOrigin.findPromotionOffset(info) < 0);
  }

  @Override
  public boolean save() {
    return persistence.save();
  }

  /**
   * Sets the fence unless there is one, and records that the process has all of the node's data.
   */
  private String enrol(String runId, Fence fence) {
    List<byte[]> arguments = List.of(encodeFence(fence), runId.getBytes(UTF_8));
    return RedisReplies.asString(
        replicatedClient.runScript(
            runId,
            LuaScript.ENROL,
            false,
            List.of(keyCodec.fenceKey, keyCodec.runIdKey),
            arguments));
  }

  private Optional<State> decodeState(@Nullable Object fenceAndRecord) {
    List<?> values = RedisReplies.asList(fenceAndRecord);
    return decodeFence(values.get(0))
        .map(fence -> new State(fence, RedisReplies.asString(values.get(1))));
  }

  private Optional<Fence> decodeFence(@Nullable Object fence) {
    if (fence == null) {
      return Optional.empty();
    }
    String[] parts = RedisReplies.asString(fence).split(" ", 3);
    if (parts.length < 3 || !parts[0].matches("0|[1-9]\\d{0,14}")) {
      throw client.errors.createException(
          "holds a corrupt " + RedisReplies.asString(keyCodec.fenceKey),
          "Restore that key from a backup");
    }
    return Optional.of(new Fence(parts[2], Long.parseLong(parts[0]), parts[1]));
  }

  private byte[] encodeFence(Fence fence) {
    Map.Entry<Fence, byte[]> last = lastFence;
    if (last == null || !last.getKey().equals(fence)) {
      String encoded = fence.epoch() + " " + fence.change() + " " + fence.identity();
      last = Map.entry(fence, encoded.getBytes(UTF_8));
      lastFence = last;
    }
    return last.getValue();
  }
}
