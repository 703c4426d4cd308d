package dev.hashring.bench;

import static dev.hashring.servers.LocalServer.HOST;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalSentinelGroup;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A store on shards that three Sentinels monitor, with two clients and a migrator. */
final class SentinelDeployment implements FailoverDeployment {
  private static final List<String> NAMES = List.of("a", "b", "c");
  private static final List<String> STATIC_KEYS = BenchmarkKeys.createSequential("static:", 3000);
  private static final int MIGRATED_KEYS_PER_SECOND = 400;

  private final LocalSentinelGroup sentinels = new LocalSentinelGroup(3);
  private final List<List<ProxiedServer>> shards = new ArrayList<>();
  private final RingConfig config;
  private final ConsistentHashNode migrator;
  private final List<ConsistentHashNode> clients;

  SentinelDeployment() {
    for (String name : NAMES) {
      List<ProxiedServer> servers =
          Stream.generate(() -> new ProxiedServer(port -> Stream.of()))
              .limit(1 + REPLICA_COUNT)
              .toList();
      int primaryPort = servers.get(0).getPort();
      servers.stream()
          .skip(1)
          .forEach(replica -> replica.redis.call(jedis -> jedis.replicaof(HOST, primaryPort)));
      shards.add(servers);
      sentinels.monitorPrimary(name, primaryPort, DOWN_AFTER);
    }
    waitUntilStable();
    config = RingConfig.parse("{" + sentinels.formatNodes(NAMES.toArray(String[]::new)) + "}");
    migrator = ConsistentHashNode.init(config);
    migrator.putAll(
        STATIC_KEYS.stream().collect(Collectors.toMap(key -> key, key -> key.getBytes(UTF_8))));
    clients = List.of(ConsistentHashNode.open(config), ConsistentHashNode.open(config));
  }

  @Override
  public List<ProxiedServer> getServers(int shardIndex) {
    return shards.get(shardIndex);
  }

  @Override
  public ProxiedServer findPrimary(int shardIndex) {
    int port = sentinels.findPrimaryPort(NAMES.get(shardIndex));
    return getServers(shardIndex).stream()
        .filter(server -> server.getPort() == port)
        .findFirst()
        .orElseThrow();
  }

  @Override
  public void isolateServers(List<ProxiedServer> minority) {
    for (ProxiedServer server : shards.stream().flatMap(List::stream).toList()) {
      boolean isIsolated = minority.contains(server);
      server.proxy.blockConnections(
          signature ->
              (isIsolated && signature.contains("sentinel-"))
                  || (ProxiedServer.REPLICATION.test(signature)
                      && isIsolated
                          != minority.stream()
                              .anyMatch(other -> other.isOwnReplicationLink(signature))));
    }
  }

  @Override
  public void waitUntilStable() {
    NAMES.forEach(name -> sentinels.waitUntilStable(name, REPLICA_COUNT));
  }

  /** Changes the shard's weight, so that it is the source or the target of every migrating key. */
  @Override
  public CompletableFuture<?> startMigration(boolean drainsShard, int shardIndex) {
    ConsistentHash<Member> ring = config.ring();
    Member member = ring.members().get(shardIndex).withWeight(drainsShard ? 0 : 4);
    CompletableFuture<Boolean> hasStarted = new CompletableFuture<>();
    CompletableFuture<?> migration =
        CompletableFuture.runAsync(
            () ->
                migrator
                    .admin()
                    .rebalance(
                        ring.with(member, member),
                        MIGRATED_KEYS_PER_SECOND,
                        (movedCount, expectedCount) -> {
                          if (movedCount > 0) {
                            hasStarted.complete(true);
                          }
                        }),
            LoadGenerator.PLATFORM_THREADS);
    CompletableFuture.anyOf(hasStarted, migration).join();
    return migration;
  }

  @Override
  public void revertMigration() {
    migrator.admin().rebalance(config.ring());
  }

  /** Throws unless the keys that no client writes are intact, and every key is on its owner. */
  void verifyStore() {
    Map<String, byte[]> values = migrator.getAll(STATIC_KEYS);
    if (!STATIC_KEYS.stream().allMatch(key -> Arrays.equals(key.getBytes(UTF_8), values.get(key)))
        || !migrator.admin().status().isSound()) {
      throw new IllegalStateException(
          "the migrations have lost or misplaced keys: " + migrator.admin().status());
    }
  }

  @Override
  public boolean putIfAbsent(String key, String value) {
    return pickClient().putIfAbsent(key, value.getBytes(UTF_8));
  }

  @Override
  public long incrementCounter(String key) {
    return pickClient().increment(key, 1);
  }

  @Override
  public @Nullable String getValue(String key) {
    byte[] value = pickClient().get(key);
    return value == null ? null : new String(value, UTF_8);
  }

  @Override
  public void removeKey(String key) {
    pickClient().remove(key);
  }

  @Override
  public void close() {
    clients.forEach(ConsistentHashNode::close);
    migrator.close();
    sentinels.close();
    shards.forEach(servers -> servers.forEach(ProxiedServer::close));
  }

  private ConsistentHashNode pickClient() {
    return clients.get(ThreadLocalRandom.current().nextInt(clients.size()));
  }
}
