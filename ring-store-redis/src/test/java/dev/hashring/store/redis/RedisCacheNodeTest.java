package dev.hashring.store.redis;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.hashring.api.CacheNode;
import dev.hashring.api.CacheNode.CompareAndSet;
import dev.hashring.api.CacheNode.Put;
import dev.hashring.api.CacheNode.Remove;
import dev.hashring.api.CacheNode.Result;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.Options;
import dev.hashring.servers.LocalRedis;
import dev.hashring.servers.LocalServer;
import dev.hashring.tck.CacheNodeContract;
import dev.hashring.testing.RedisServers;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RedisCacheNodeTest extends CacheNodeContract {
  @RegisterExtension final RedisServers servers = new RedisServers();

  @Override
  protected CacheNode newNode() {
    return openNode(servers.start());
  }

  @Test
  void fullServerAcceptsOnlyMetadataAndRemovals() {
    LocalRedis server = servers.start("--maxmemory-policy", "noeviction");
    try (CacheNode node = openNode(server)) {
      server.call(jedis -> jedis.configSet("maxmemory", "1"));
      List<Result> results =
          node.execute(
              List.of(
                  new Put("a", new byte[1], 60_000, false),
                  new CompareAndSet(null, new Put("b", new byte[1], 60_000, false)),
                  new Put("c", new byte[1], 60_000, true),
                  new CompareAndSet(null, new Put("d", new byte[1], 60_000, true)),
                  new Remove("e")));
      assertEquals(
          List.of(false, false, true, true, true), results.stream().map(Result::applied).toList());
      assertEquals(2, results.stream().filter(result -> result.rejection() != null).count());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void serverThatRejectsAllWritesIsUnavailable(boolean isMetadata) {
    LocalRedis server = servers.start();
    List<Put> put = List.of(new Put("k", new byte[1], 60_000, isMetadata));
    try (CacheNode node = openNode(server)) {
      node.execute(put);
      server.call(jedis -> jedis.configSet("min-replicas-to-write", "1"));
      assertThrows(NodeUnavailableException.class, () -> node.execute(put));
      server.call(jedis -> jedis.configSet("min-replicas-to-write", "0"));
      server.call(jedis -> jedis.replicaof(LocalServer.HOST, LocalServer.findFreePort()));
      assertThrows(NodeUnavailableException.class, () -> node.execute(put));
    }
  }

  private static CacheNode openNode(LocalRedis server) {
    return (CacheNode)
        new RedisProvider()
            .open("n", server.address(), new Options("cache", Map.of("prefix", "p:")));
  }
}
