package dev.hashring.bench;

import static dev.hashring.servers.LocalSentinelGroup.waitUntil;
import static dev.hashring.servers.LocalServer.HOST;

import dev.hashring.servers.LocalServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.params.SetParams;

/** A Redis Cluster, and a Jedis client with the store's timeout. It migrates no slots. */
final class ClusterDeployment implements FailoverDeployment {
  private static final int SLOT_COUNT = 16_384;

  /** A server's id, and the proxy of its cluster bus. */
  private record Bus(String nodeId, PartitionProxy proxy) {}

  private final Map<ProxiedServer, Bus> busesByServer = new LinkedHashMap<>();
  private final List<List<ProxiedServer>> shards = new ArrayList<>();
  private final RedisClusterClient client;

  ClusterDeployment() {
    for (int i = 0; i < SHARD_COUNT; i++) {
      shards.add(Stream.generate(this::startServer).limit(1 + REPLICA_COUNT).toList());
      int firstSlot = SLOT_COUNT * i / SHARD_COUNT;
      int lastSlot = SLOT_COUNT * (i + 1) / SHARD_COUNT - 1;
      var unused =
          shards.get(i).get(0).redis.call(jedis -> jedis.clusterAddSlotsRange(firstSlot, lastSlot));
    }
    ProxiedServer seed = shards.get(0).get(0);
    String[] meet = {"MEET", HOST, "" + seed.getPort(), "" + getBus(seed).proxy().getPort()};
    busesByServer.keySet().stream()
        .skip(1)
        .forEach(
            server ->
                server.redis.call(jedis -> jedis.sendCommand(Protocol.Command.CLUSTER, meet)));
    for (List<ProxiedServer> servers : shards) {
      String primaryId = getBus(servers.get(0)).nodeId();
      for (ProxiedServer replica : servers.subList(1, servers.size())) {
        waitUntil(
            "a replica knows its primary",
            () -> replica.redis.call(Jedis::clusterNodes).contains(primaryId));
        var unused = replica.redis.call(jedis -> jedis.clusterReplicate(primaryId));
      }
    }
    waitUntilStable();
    client =
        RedisClusterClient.builder()
            .nodes(
                busesByServer.keySet().stream()
                    .map(server -> new HostAndPort(HOST, server.getPort()))
                    .collect(Collectors.toSet()))
            .maxAttempts(2)
            .maxTotalRetriesDuration(Duration.ofSeconds(2))
            .build();
  }

  @Override
  public List<ProxiedServer> getServers(int shardIndex) {
    return shards.get(shardIndex);
  }

  /** Asks a server of another shard, which no fault affects. */
  @Override
  public ProxiedServer findPrimary(int shardIndex) {
    String nodes =
        getServers((shardIndex + 1) % SHARD_COUNT).get(0).redis.call(Jedis::clusterNodes);
    return getServers(shardIndex).stream()
        .filter(
            server ->
                nodes
                    .lines()
                    .anyMatch(
                        line ->
                            line.startsWith(getBus(server).nodeId())
                                && line.matches(".* \\d+-\\d+")))
        .findFirst()
        .orElseThrow();
  }

  /** The first message on a bus connection has its sender's id before any other. */
  @Override
  public void isolateServers(List<ProxiedServer> minority) {
    busesByServer.forEach(
        (server, bus) -> {
          boolean isIsolated = minority.contains(server);
          bus.proxy()
              .blockConnections(
                  signature ->
                      isIsolated
                          != minority.stream()
                              .anyMatch(other -> signature.startsWith(getBus(other).nodeId(), 40)));
          server.proxy.blockConnections(
              signature ->
                  ProxiedServer.REPLICATION.test(signature)
                      && isIsolated
                          != minority.stream()
                              .anyMatch(other -> other.isOwnReplicationLink(signature)));
        });
  }

  @Override
  public void waitUntilStable() {
    waitUntil(
        "the cluster is stable",
        () ->
            busesByServer.keySet().stream().allMatch(this::seesHealthyCluster)
                && shards.stream()
                    .allMatch(
                        servers ->
                            servers.stream()
                                    .filter(
                                        server ->
                                            server
                                                .redis
                                                .call(jedis -> jedis.info("replication"))
                                                .contains("master_link_status:up"))
                                    .count()
                                == REPLICA_COUNT));
  }

  @Override
  public boolean putIfAbsent(String key, String value) {
    return client.set(key, value, SetParams.setParams().nx()) != null;
  }

  @Override
  public long incrementCounter(String key) {
    return client.incr(key);
  }

  @Override
  public @Nullable String getValue(String key) {
    return client.get(key);
  }

  @Override
  public void removeKey(String key) {
    client.del(key);
  }

  @Override
  public void close() {
    client.close();
    busesByServer.forEach(
        (server, bus) -> {
          server.close();
          bus.proxy().close();
        });
  }

  private boolean seesHealthyCluster(ProxiedServer server) {
    String nodes = server.redis.call(Jedis::clusterNodes);
    return server.redis.call(Jedis::clusterInfo).contains("cluster_state:ok")
        && !nodes.contains("fail")
        && nodes.lines().filter(line -> line.contains("slave")).count()
            == SHARD_COUNT * REPLICA_COUNT;
  }

  private Bus getBus(ProxiedServer server) {
    return Objects.requireNonNull(busesByServer.get(server));
  }

  private ProxiedServer startServer() {
    PartitionProxy busProxy = new PartitionProxy();
    int busPort = LocalServer.findFreePort();
    busProxy.setTargetPort(busPort);
    ProxiedServer server =
        new ProxiedServer(
            port ->
                Stream.of(
                        List.of("--cluster-enabled", "yes"),
                        List.of("--cluster-node-timeout", DOWN_AFTER.toMillis()),
                        List.of("--cluster-allow-replica-migration", "no"),
                        List.of("--cluster-require-full-coverage", "no"),
                        List.of("--cluster-port", busPort),
                        List.of("--cluster-announce-ip", HOST),
                        List.of("--cluster-announce-port", port),
                        List.of("--cluster-announce-bus-port", busProxy.getPort()))
                    .flatMap(List::stream));
    busesByServer.put(server, new Bus(server.redis.call(Jedis::clusterMyId), busProxy));
    return server;
  }
}
