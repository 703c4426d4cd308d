package dev.hashring.store.memcached;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.hashring.api.CacheNode;
import dev.hashring.api.CacheNode.CompareAndSet;
import dev.hashring.api.CacheNode.Put;
import dev.hashring.api.CacheNode.Result;
import dev.hashring.api.Options;
import dev.hashring.api.StoreException;
import dev.hashring.servers.LocalMemcached;
import dev.hashring.tck.CacheNodeContract;
import dev.hashring.testing.MemcachedServers;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class MemcachedCacheNodeTest extends CacheNodeContract {
  @RegisterExtension final MemcachedServers servers = new MemcachedServers();

  @Override
  protected CacheNode newNode() {
    return openNode(servers.start());
  }

  @Test
  void rejectsOnlyOversizedValuesOfBatch() {
    try (CacheNode node = newNode()) {
      List<Result> results =
          node.execute(
              Stream.of(1 << 20, 1, 2 << 20)
                  .map(size -> new Put("k" + size, new byte[size], 60_000, false))
                  .toList());
      assertEquals(
          List.of(true, false, true),
          results.stream().map(result -> result.rejection() != null).toList());
    }
  }

  @Test
  void reportsDisabledCas() {
    Put put = new Put("k", new byte[1], 60_000, false);
    try (CacheNode node = openNode(servers.start("-C"))) {
      node.execute(List.of(put));
      assertEquals(
          "node \"n\" has CAS disabled; start memcached without -C",
          assertThrows(
                  StoreException.class,
                  () -> node.execute(List.of(new CompareAndSet(new byte[1], put))))
              .getMessage());
    }
  }

  private static CacheNode openNode(LocalMemcached server) {
    return (CacheNode)
        new MemcachedProvider()
            .open("n", server.address(), new Options("cache", Map.of("prefix", "p:")));
  }
}
