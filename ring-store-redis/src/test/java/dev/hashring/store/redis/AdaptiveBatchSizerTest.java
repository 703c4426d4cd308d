package dev.hashring.store.redis;

import static dev.hashring.testing.Awaits.waitUntil;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.Options;
import dev.hashring.api.Request;
import dev.hashring.servers.LocalProxy;
import dev.hashring.servers.LocalRedis;
import dev.hashring.testing.RedisServers;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(30)
class AdaptiveBatchSizerTest {
  private static final int MAX_BATCH_SIZE = 500;

  @RegisterExtension final RedisServers servers = new RedisServers();

  @Test
  void usesMaxBatchSizeOnlyWhileNoClientIsActive() {
    LocalRedis server = servers.start();
    try (FencedNode migrator = openNode(server.address());
        FencedNode client = openNode(server.address())) {
      Fence fence = migrator.enrol("one").fence();
      for (Request request :
          List.of(
              new Request.Get("k"),
              new Request.Put("k", new byte[] {'1'}, 0),
              new Request.Increment("k", 1, 0))) {
        waitUntil(
            () -> {
              assertTrue(migrator.keys().count() <= 1);
              migrator.call(fence, new Request.Measure("k"), false);
              migrator.call(fence, new Request.Fetch("k", 10), false);
              migrator.call(fence, new Request.Remove("other"), false);
              return migrator.keysPerMoveCall() == MAX_BATCH_SIZE;
            });
        waitUntil(
            () -> {
              client.call(fence, request, false);
              // Back-to-back calls measure the loopback round trip without a scheduling delay.
              for (int i = 0; i < 20; i++) {
                migrator.fence();
              }
              return migrator.keysPerMoveCall() < MAX_BATCH_SIZE;
            });
        assertTrue(migrator.keysPerMoveCall() >= 32);
      }
    }
  }

  @Test
  void usesMaxBatchSizeImmediatelyUnderHighLatency() throws IOException {
    try (LocalProxy relay =
            new LocalProxy(
                servers.start(),
                reply -> {
                  LockSupport.parkNanos(2_000_000);
                  return reply;
                });
        FencedNode node = openNode(relay.address())) {
      node.get("k");
      node.get("k");
      assertEquals(MAX_BATCH_SIZE, node.keysPerMoveCall());
    }
  }

  private static FencedNode openNode(String address) {
    return (FencedNode) new RedisProvider().open("n", address, new Options("store", Map.of()));
  }
}
