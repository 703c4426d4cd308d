package dev.hashring.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.servers.LocalRedis;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.params.ScanParams;
import redis.clients.jedis.resps.ScanResult;

/**
 * Four Redis servers, with ring files for the first three and for all four. Keys are binary, and
 * their types rotate through string, hash, list, set and sorted set, with about 100 bytes each.
 * Every third key has a TTL.
 */
record MixedTypeCluster(List<LocalRedis> servers, Path threeNodeFile, Path fourNodeFile) {
  private static final int BATCH_SIZE = 10_000;
  private static final long BASE_EXPIRY_MILLIS = 9_000_000_000_000L;

  MixedTypeCluster(List<LocalRedis> servers) {
    this(
        servers,
        MigrationReport.writeRingFile(servers.subList(0, 3)),
        MigrationReport.writeRingFile(servers));
  }

  static void writeKey(AbstractPipeline pipeline, int index) {
    byte[] key = createKey(index);
    byte[] firstElement =
        toBytes(Long.toBinaryString(index * 0x9E3779B97F4A7C15L | Long.MIN_VALUE).substring(14));
    byte[] secondElement =
        toBytes(Long.toBinaryString(index * 0xBF58476D1CE4E5B9L | Long.MIN_VALUE).substring(14));
    switch (index % 5) {
      case 0 -> pipeline.set(key, Arrays.copyOf(firstElement, 100));
      case 1 -> pipeline.hset(key, firstElement, secondElement);
      case 2 -> pipeline.rpush(key, firstElement, secondElement);
      case 3 -> pipeline.sadd(key, firstElement, secondElement);
      default -> pipeline.zadd(key, Map.of(firstElement, 1.0, secondElement, 2.0));
    }
    if (index % 3 == 0) {
      pipeline.pexpireAt(key, BASE_EXPIRY_MILLIS + index);
    }
  }

  /** Writes {@code keyCount} keys to their owners in the three-node ring. */
  void populate(int keyCount) {
    ConsistentHash<LocalRedis> ring = readRing(threeNodeFile);
    for (LocalRedis server : ring.values()) {
      try (Jedis jedis = new Jedis(LocalRedis.HOST, server.port())) {
        IntPredicate isOwned = i -> ring.locate(createKey(i)) == server;
        for (int start = 0; start < keyCount; start += BATCH_SIZE) {
          try (Pipeline pipeline = jedis.pipelined()) {
            IntStream.range(start, Math.min(keyCount, start + BATCH_SIZE))
                .filter(isOwned)
                .forEach(i -> writeKey(pipeline, i));
          }
        }
      }
    }
  }

  /**
   * Throws unless the servers hold exactly {@code keyCount} keys, each only on its owner in {@code
   * ringFile}.
   */
  void verifyPlacement(int keyCount, Path ringFile) {
    ConsistentHash<LocalRedis> ring = readRing(ringFile);
    BitSet found = new BitSet();
    for (LocalRedis server : servers) {
      try (Jedis jedis = new Jedis(LocalRedis.HOST, server.port())) {
        ScanResult<byte[]> page = null;
        while (page == null || !page.isCompleteIteration()) {
          byte[] cursor =
              page == null ? ScanParams.SCAN_POINTER_START_BINARY : page.getCursorAsBytes();
          page = jedis.scan(cursor, new ScanParams().count(BATCH_SIZE));
          for (byte[] key : page.getResult()) {
            String string = new String(key, ISO_8859_1);
            if (ring.locate(key) != server) {
              throw new IllegalStateException(string + " is not on its owner");
            }
            found.set(Integer.parseInt(string.substring(string.indexOf(':') + 1)));
          }
        }
      }
    }
    if (found.cardinality() != keyCount) {
      throw new IllegalStateException(
          "expected " + keyCount + " keys, found " + found.cardinality());
    }
  }

  ConsistentHash<LocalRedis> readRing(Path ringFile) {
    RingConfig config = RingConfig.read(ringFile);
    return config.ring(member -> servers.get(config.members().indexOf(member)));
  }

  private static byte[] createKey(int index) {
    return toBytes("key\u00ff:" + index);
  }

  private static byte[] toBytes(String string) {
    return string.getBytes(ISO_8859_1);
  }
}
