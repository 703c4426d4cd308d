package dev.hashring.store.redis;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.FencedNode;
import dev.hashring.api.Options;
import dev.hashring.api.Request;
import dev.hashring.api.SettingException;
import dev.hashring.servers.LocalRedis;
import dev.hashring.tck.FencedNodeContract;
import dev.hashring.testing.RedisServers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RedisNodeTest extends FencedNodeContract {
  private static final String PREFIX = "a[*]\\é:";

  @RegisterExtension final RedisServers servers = new RedisServers();

  private LocalRedis server;

  @Override
  protected boolean loseMarks(FencedNode node) {
    return server
        .call(jedis -> jedis.select(3) + jedis.del(PREFIX + "__ring__:marks"))
        .equals("OK1");
  }

  @Override
  protected Supplier<FencedNode> newServer() {
    server = servers.start();
    String address = server.address() + "/3";
    return () ->
        (FencedNode)
            new RedisProvider().open("n", address, new Options("store", Map.of("prefix", PREFIX)));
  }

  @Test
  void batchPreservesOrderOfPutsWithAndWithoutTtl() {
    Random random = new Random(2);
    try (FencedNode node = newServer().get()) {
      FencedNode.Fence fence = node.enrol("one").fence();
      for (int batch = 0; batch < 50; batch++) {
        List<Request.Put> puts = new ArrayList<>();
        Map<String, Request.Put> lastPutByKey = new HashMap<>();
        for (byte i = 0; i < 12; i++) {
          Request.Put put =
              new Request.Put("k" + random.nextInt(4), new byte[] {i}, random.nextInt(2) * 60_000L);
          puts.add(put);
          lastPutByKey.put(put.key(), put);
        }
        node.callAll(fence, puts, false);
        lastPutByKey.forEach(
            (key, put) -> {
              assertArrayEquals(put.value(), node.get(key));
              assertEquals(put.millisToLive() > 0, node.expiry(key).isPresent());
            });
      }
    }
  }

  @Test
  void opensOrRejectsMalformedAddressWithoutLeakingPassword() {
    Random random = new Random(1);
    String replacementChars = ":/@[]%? 0x-";
    int rejectedCount = 0;
    for (int i = 0; i < 3000; i++) {
      StringBuilder address =
          new StringBuilder(
              random.nextBoolean() ? "redis://u:hunter2@localhost:6379/1" : "redis://[::1]:6379/1");
      random
          .ints(random.nextInt(3), 0, address.length())
          .forEach(
              index ->
                  address.setCharAt(
                      index, replacementChars.charAt(random.nextInt(replacementChars.length()))));
      try {
        // Opening makes no connection.
        new RedisProvider().open("n", address.toString(), new Options("store", Map.of())).close();
        assertFalse(address.toString().contains("hunter2@"));
      } catch (SettingException e) {
        assertFalse(e.getMessage().contains("hunter2"));
        rejectedCount++;
      }
    }
    assertTrue(rejectedCount > 2000 && rejectedCount < 3000);
  }
}
