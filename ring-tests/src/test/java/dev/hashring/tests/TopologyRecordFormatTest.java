package dev.hashring.tests;

import static dev.hashring.testing.store.TopologyRecordFixtures.FORMAT_1;
import static dev.hashring.testing.store.TopologyRecordFixtures.formatRing;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalRedis;
import dev.hashring.testing.RedisServers;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests that a topology record in a released format can still be read and rewritten. */
class TopologyRecordFormatTest {
  @RegisterExtension final RedisServers servers = new RedisServers();

  @Test
  void opensFormatOneRecordAndResumesItsMigration() {
    LocalRedis server = servers.start();
    String record = FORMAT_1.replace("ADDRESS", server.address());
    server.call(
        jedis -> {
          for (int nodeNumber = 1; nodeNumber <= 5; nodeNumber++) {
            jedis.select(nodeNumber);
            jedis.mset(
                "__ring__:fence",
                "2 c0de 5eed 0" + nodeNumber + " hoge" + nodeNumber,
                "__ring__:record",
                record);
            jedis.sadd("__ring__:marks", "__ring__:marks");
          }
          jedis.select(1);
          return jedis.set("key0", "kept");
        });
    try (ConsistentHashNode store =
        ConsistentHashNode.open(
            RingConfig.parse(formatRing(3).replace("ADDRESS", server.address())))) {
      assertEquals(1, store.admin().rebalance(store.admin().ring()));
      assertArrayEquals("kept".getBytes(UTF_8), store.get("key0"));
    }
    assertEquals(
        "OK" + record.replace("MOVING", "STABLE"),
        server.call(jedis -> jedis.select(5) + jedis.get("__ring__:record")));
  }
}
